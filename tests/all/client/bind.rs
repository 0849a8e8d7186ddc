//! `bind`, with a kubeconfig as it lies on a person's disk.

use base64::{Engine, prelude::BASE64_STANDARD};

use crate::harness::*;

#[tokio::test]
async fn a_kubeconfig_with_files_and_other_contexts_binds_and_only_what_is_needed_is_sent() {
    let (tapestry, edge) = tokio::join!(Tapestry::unshared(&[]), ExtraCluster::start());
    let (cli, name) = (tapestry.cli(), &edge.name);
    let flat = edge.kubeconfig().await;
    let cluster = &flat["clusters"][0]["cluster"];
    let ca = BASE64_STANDARD
        .decode(cluster["certificate-authority-data"].text())
        .unwrap();
    let ca_key = shell("openssl genpkey -algorithm ed25519").await;
    cli.write("kube/pki/ca.pem", [ca_key.as_bytes(), b"\n", &ca].concat());
    cli.write(
        "kube/token",
        format!("{}\r\n", flat["users"][0]["user"]["token"].text()),
    );
    let kubeconfig = json!({
        "current-context": "cloud",
        "contexts": [
            {"name": "cloud", "context": {"cluster": "edge", "user": "cloud"}},
            {"name": "lost", "context": {"cluster": "edge", "user": "lost"}},
            {"name": "edge", "context": {"cluster": "edge", "user": "edge"}},
        ],
        "clusters": [{"name": "edge", "cluster": {"server": cluster["server"], "certificate-authority": "pki/ca.pem"}}],
        "users": [
            {"name": "cloud", "user": {"token": "hunter2", "exec": {"command": "false"}}},
            {"name": "lost", "user": {"client-certificate": "gone.crt"}},
            {"name": "edge", "user": {"tokenFile": "token"}},
        ],
    });
    cli.write("kube/config", serde_saphyr::to_string(&kubeconfig).unwrap());

    let bind = format!("bind {name} --kubeconfig kube/config");
    cli.refused(&bind, "runs a command").await;
    cli.refused(&format!("{bind} --context lost"), "names the file gone.crt")
        .await;
    cli.refused(&format!("{bind} --context egde"), "cloud, lost, edge")
        .await;

    let created = cli
        .ok(&format!(
            "{bind} --context edge --node-selector a=1,b=2 --allow-namespace shop --wait"
        ))
        .await;
    assert_eq!(created, format!("clusterbinding/{name} created"));
    let secret = format!(
        "/api/v1/namespaces/{}/secrets/binding.{name}.kubeconfig",
        tapestry.own_namespace()
    );
    let sent = BASE64_STANDARD
        .decode(tapestry.kube.get(&secret).await["data"]["kubeconfig"].text())
        .unwrap();
    let sent: Value = serde_json::from_slice(&sent).unwrap();
    assert!(
        !sent.mentions("hunter2") && !sent.mentions("cloud"),
        "{sent}"
    );
    let sent_ca = sent["clusters"][0]["cluster"]["certificate-authority-data"].text();
    assert!(
        !String::from_utf8(BASE64_STANDARD.decode(sent_ca).unwrap())
            .unwrap()
            .contains("PRIVATE")
    );

    cli.ok(&format!("{bind} --context edge --node-selector b=3 --wait"))
        .await;
    cli.ok(&format!("retry {name} --wait")).await;
    let binding = cli.json(&format!("get cb {name}")).await;
    assert_eq!(binding["status"]["phase"], "Ready");
    assert_eq!(binding["spec"]["nodeSelector"], json!({"b": "3"}));
    assert_eq!(binding["spec"]["allowedNamespaces"], json!(["shop"]));
    assert_eq!(
        cli.json(&format!("get nodes {name}")).await["items"],
        json!([])
    );

    cli.ok(&format!("delete binding {name} --yes --wait")).await;
    cli.refused(&format!("get cb {name}"), "not found").await;
}
