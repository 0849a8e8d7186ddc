//! Today's binary, started on a release's database, gives that release's answers and can decrypt
//! its credentials.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;

use super::{
    fixtures::{Release, read_json},
    schema::entries,
    superset::differences,
};
use crate::harness::{Json, Kube, Tapestry, run, unique, variable};

/// Loads the release's dump into a new database, and gives its URL.
async fn load_database(release: &Release) -> String {
    let postgres = variable("SANDBOX_POSTGRES_URL");
    let name = unique("frozen");
    let create = format!("CREATE DATABASE {name}");
    run("psql", &[&postgres, "-c", &create]).await;

    let (server, _) = postgres.rsplit_once('/').unwrap();
    let url = format!("{server}/{name}");
    let dump = release.path("database.sql").display().to_string();
    run("psql", &[&url, "-1", "-v", "ON_ERROR_STOP=1", "-f", &dump]).await;
    url
}

#[tokio::test]
async fn the_api_answers_as_each_release_did() {
    for release in Release::all() {
        let keys = read_json(&release.path("keys.json"));
        let database = load_database(&release).await;

        // Workers would act on the rows, and expire the feed and the idempotency key.
        // Without them, the age of the dump does not matter.
        let tapestry = Tapestry::unshared(&[
            ("TAPESTRY_COMPONENTS", "api"),
            ("DATABASE_URL", database.as_str()),
            ("TAPESTRY_ENCRYPTION_KEY", keys["encryptionKey"].text()),
            ("TAPESTRY_NAMESPACE", "tapestry-system"),
            ("TAPESTRY_TENANT_NAMESPACES", "*"),
        ])
        .await;

        // The replay goes first: had it written anything, the replies would differ.
        let mut breaking_changes = replay(&tapestry, &keys["idempotentRequest"]).await;
        for file in release.files("replies") {
            breaking_changes.extend(compare_reply(&tapestry, &read_json(&file)).await);
        }
        release.assert_compatible(&breaking_changes);
    }
}

async fn replay(tapestry: &Tapestry, frozen: &Value) -> Vec<String> {
    // An idempotency key belongs to the subject that sent it.
    let subject = frozen["subject"].text();
    let secret = &tapestry.variables["TAPESTRY_JWT_SECRET"];
    let arguments = [
        "token",
        "--role",
        "admin",
        "--subject",
        subject,
        "--jwt-secret",
        secret.as_str(),
    ];
    let token = run(&variable("TAPESTRY_BIN"), &arguments).await;

    let request = tapestry
        .request(frozen["method"].text(), frozen["path"].text())
        .bearer_auth(token)
        .header("idempotency-key", frozen["key"].text())
        .json(&frozen["body"]);
    let answer = tapestry.send(request).await.expect(202);
    differences("the replayed answer", &frozen["answer"], &answer)
}

async fn compare_reply(tapestry: &Tapestry, frozen: &Value) -> Vec<String> {
    let path = frozen["path"].text();
    let reply = tapestry.call("GET", path, Value::Null).await;
    assert_eq!(reply.status, 200, "{path}: {}", reply.body);

    let mut found = differences(path, &frozen["body"], &reply.body);
    let etag = reply.headers.get("etag").map(|tag| tag.to_str().unwrap());
    if let Some(frozen_etag) = frozen["etag"].as_str()
        && etag != Some(frozen_etag)
    {
        found.push(format!("{path}: ETag {frozen_etag} is now {etag:?}"));
    }
    found
}

#[tokio::test]
async fn the_secrets_of_each_release_are_decrypted() {
    let kube = Kube::at(&variable("KUBECONFIG")).await;
    for release in Release::all() {
        // A value is encrypted for its row's namespace and name, so the test cannot use its own.
        let keys = read_json(&release.path("keys.json"));
        let namespace = keys["namespace"].text();
        let secrets = format!("/api/v1/namespaces/{namespace}/secrets");

        // The bridge would import a Secret that another release or an earlier run left.
        kube.delete(&secrets).await;
        let database = load_database(&release).await;
        let keep_only_secrets = "DELETE FROM resources WHERE kind <> 'Secret'";
        run("psql", &[&database, "-c", keep_only_secrets]).await;

        let _tapestry = Tapestry::unshared(&[
            ("DATABASE_URL", database.as_str()),
            ("TAPESTRY_ENCRYPTION_KEY", keys["encryptionKey"].text()),
            ("TAPESTRY_TENANT_NAMESPACES", namespace),
        ])
        .await;

        for (name, values) in entries(&keys["secrets"]) {
            let path = format!("{secrets}/{name}");
            let secret = kube.until(&path, "it is made", Value::is_object).await;
            for (key, value) in entries(values) {
                let encoded = BASE64_STANDARD.encode(value.text());
                assert_eq!(secret["data"][key].text(), encoded, "{name}: {key}");
            }
        }
    }
}
