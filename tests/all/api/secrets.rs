//! Credentials that come through REST: encrypted in Postgres, and kept as sent in Kubernetes.

use super::steps::{api_only, unreachable_binding};
use crate::harness::*;

/// The key that every test's installation starts with.
const OLD_KEY: &str = "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=";
const NEW_KEY: &str = "AQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQE=";

#[tokio::test]
async fn credentials_are_encrypted_under_a_key_that_can_be_rotated_and_foreign_secrets_are_left() {
    let tapestry = Tapestry::unshared(&[]).await;
    let request = tapestry
        .request("PUT", "secrets/s")
        .header("idempotency-key", "k")
        .body("stringData: {password: hunter2}");
    tapestry.send(request).await.expect(202);

    let binding = format!("/clusterbindings/{}", tapestry.prefix);
    let body = unreachable_binding("https://127.0.0.1:1", "hunter2");
    tapestry.submit("PUT", &binding, body).await;
    tapestry
        .until(&binding, "it was probed", |binding| {
            binding.condition("Connected")["reason"] == "NetworkError"
        })
        .await;

    check_nothing_is_in_the_clear(&tapestry).await;
    check_a_foreign_secret_is_left_alone(&tapestry).await;
    check_edits_are_put_back(&tapestry).await;
    check_a_pull_secret_gets_its_type(&tapestry).await;
    check_the_key_can_be_rotated(&tapestry).await;
}

async fn check_a_pull_secret_gets_its_type(tapestry: &Tapestry) {
    let table = [
        ("not JSON", "Opaque"),
        (r#"{"auths": {}}"#, "kubernetes.io/dockerconfigjson"),
    ];
    for (config, secret_type) in table {
        tapestry
            .secret("pull", json!({".dockerconfigjson": config}))
            .await;
        let secret = tapestry.kube.get(&tapestry.core("secrets/pull")).await;
        assert_eq!(secret["type"], secret_type);
    }
    tapestry.delete("secrets/pull").await;
}

/// Whether the Secret holds "hunter2".
fn has_the_password(secret: &Value) -> bool {
    secret["data"]["password"] == "aHVudGVyMg=="
}

async fn check_nothing_is_in_the_clear(tapestry: &Tapestry) {
    let dump = run("pg_dump", &[&tapestry.variables["DATABASE_URL"]]).await;
    let log = std::fs::read_to_string(tapestry.log_path()).unwrap();
    for encoded in ["hunter2", "aHVudGVyMg", &hex::encode("hunter2")] {
        assert!(!dump.contains(encoded), "the database has {encoded}");
        assert!(!log.contains(encoded), "the log has {encoded}");
    }
}

async fn check_a_foreign_secret_is_left_alone(tapestry: &Tapestry) {
    let kube = &tapestry.kube;
    let path = "secrets/foreign";
    let foreign = json!({"metadata": {"name": "foreign"}, "stringData": {"a": "b"}});
    kube.create(&tapestry.core("secrets"), foreign).await;

    let body = json!({"stringData": {"a": "c"}});
    let overwrite = tapestry.submit("PUT", path, body).await;
    tapestry
        .failed(&overwrite, "not made through this API")
        .await;
    tapestry.call("DELETE", path, Value::Null).await.expect(404);

    // "Yg==" is "b" in base64.
    assert_eq!(kube.get(&tapestry.core(path)).await["data"]["a"], "Yg==");
}

async fn check_edits_are_put_back(tapestry: &Tapestry) {
    let kube = &tapestry.kube;
    let path = tapestry.core("secrets/s");

    let edit = json!({"stringData": {"password": "edited"}});
    kube.patch(&path, edit).await;
    kube.until(&path, "it is put back", has_the_password).await;

    let unlabel = json!({"metadata": {"labels": null}});
    kube.patch(&path, unlabel).await;
    kube.until(&path, "its label is put back", |secret| {
        secret["metadata"]["labels"].is_object()
    })
    .await;

    let prefix = &tapestry.prefix;
    let path = format!("/api/v1/namespaces/{prefix}-system/secrets/binding.{prefix}.kubeconfig");
    let sent = kube.get(&path).await["data"].clone();
    let edit = json!({"stringData": {"kubeconfig": "edited"}});
    kube.patch(&path, edit).await;
    kube.until(&path, "the kubeconfig is put back", |secret| {
        secret["data"] == sent
    })
    .await;
}

async fn check_the_key_can_be_rotated(tapestry: &Tapestry) {
    let kube = &tapestry.kube;
    let path = tapestry.core("secrets/s");
    let select_key_ids = "SELECT DISTINCT substring(credential FOR 8) FROM resources";
    let key_ids = async || tapestry.sql(select_key_ids).await;
    let old_id = key_ids().await;
    let start_with = async |keys: &str| {
        let settings = [("TAPESTRY_ENCRYPTION_KEY", keys)];
        tapestry.replica(&settings).await
    };

    tapestry.stop().await;
    let with_both = start_with(&format!("{NEW_KEY},{OLD_KEY}")).await;
    until("all is under the new key", key_ids, |ids| {
        !ids.contains(&old_id)
    })
    .await;
    with_both.stop().await;

    // Making the Secret again shows that the new key alone decrypts it.
    kube.delete(&path).await;
    let with_new = start_with(NEW_KEY).await;
    kube.until(&path, "it is remade", has_the_password).await;
    with_new.delete("secrets/s").await;
    assert!(kube.get(&path).await.is_null());
}

#[tokio::test]
async fn a_guess_at_a_credential_cannot_be_tested_without_overwriting_it() {
    let tapestry = api_only(&[]).await;
    let put = async |query: &str, value: &str| {
        let body = json!({"stringData": {"password": value}});
        tapestry
            .call("PUT", &format!("secrets/s?{query}"), body)
            .await
            .status
    };
    assert_eq!(put("onlyIfChanged=true", "hunter2").await, 202);
    assert_eq!(put("onlyIfChanged=true", "hunter2").await, 204);
    assert_eq!(put("onlyIfChanged=false", "hunter2").await, 202);
    assert_eq!(put("onlyIfChanged=true", "a guess").await, 202);
    assert_eq!(put("onlyIfChanged=true", "hunter2").await, 202);

    let binding = format!("/clusterbindings/{}", tapestry.prefix);
    let body = |token| unreachable_binding("https://127.0.0.1:1", token);
    tapestry.submit("PUT", &binding, body("hunter2")).await;
    let dry_run = format!("{binding}?onlyIfChanged=true&validateOnly=true");
    let right = tapestry.call("PUT", &dry_run, body("hunter2")).await;
    let wrong = tapestry.call("PUT", &dry_run, body("guess")).await;
    assert_eq!(right.expect(200), wrong.expect(200));
}

#[tokio::test]
async fn a_secret_is_written_only_over_the_one_that_was_seen() {
    let tapestry = api_only(&[]).await;
    let put = async |header: &str, value: &str| {
        let request = tapestry.request("PUT", "secrets/s").header(header, value);
        let request = request.json(&json!({"stringData": {"password": unique("p")}}));
        tapestry.send(request).await
    };
    put("If-None-Match", "*").await.expect(202);
    put("If-None-Match", "*").await.expect(412);

    // The keys stay the same, and only the value changes.
    let read = tapestry.send(tapestry.request("GET", "secrets/s")).await;
    let etag = read.headers["etag"].to_str().unwrap();
    put("If-Match", etag).await.expect(202);
    put("If-Match", etag).await.expect(412);
}

#[tokio::test]
async fn a_backlog_of_large_secrets_takes_little_of_the_workers_memory() {
    let api = Tapestry::unshared(&[("TAPESTRY_COMPONENTS", "api")]).await;
    let worker = api.replica(&[("TAPESTRY_COMPONENTS", "workers")]).await;
    api.secret("first", json!({"k": "v"})).await;
    let at_rest = mebibytes_in_status(worker.pid(), "VmRSS:").unwrap();
    worker.stop().await;

    let body = json!({"stringData": {"k": "x".repeat(900_000)}});
    let mut operations = Vec::new();
    for number in 0..16 {
        let path = format!("secrets/s{number}");
        operations.push(api.submit("PUT", &path, body.clone()).await);
    }
    worker.resume().await;
    for operation in operations {
        api.succeeded(&operation).await;
    }

    let added = peak_mebibytes(worker.pid()).unwrap() - at_rest;
    // All sixteen at once would take 130 or more.
    assert!(added < 95.0, "they took {added:.0} MiB");
    worker.stop().await;
    api.kube.delete(&api.core("secrets")).await;
}
