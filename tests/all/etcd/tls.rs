use crate::harness::*;

#[tokio::test]
async fn rotating_the_cas_locks_the_old_certificate_out_and_loses_no_write() {
    let tapestry = Tapestry::start().await;
    let etcd = Etcd::create(&tapestry, "a", json!({})).await;
    let (old, writer) = (etcd.files().await, etcd.writer().await);
    let cas = etcd
        .owned("secrets", "/metadata/name")
        .await
        .into_iter()
        .find(|name| name.ends_with("-ca"))
        .unwrap();
    tapestry
        .kube
        .delete(&tapestry.core(&format!("secrets/{cas}")))
        .await;
    etcd.until("the loss is reported", |seen| {
        seen.condition("Degraded")["reason"] == "CALost"
    })
    .await;
    writer.check(&etcd).await;
    assert!(!etcd.owned("secrets", "/metadata/name").await.contains(&cas));

    etcd.act("rotate-ca").await;
    std::fs::write(old.path().join("ca"), etcd.credentials().await["ca"].text()).unwrap();
    assert!(
        etcd.etcdctl_with(&old, "--command-timeout=2s get k")
            .await
            .is_err()
    );
    let acknowledged = writer.acknowledged.lock().clone();
    let stored = etcd.contents(&writer.prefix).await;
    assert!(
        acknowledged
            .iter()
            .all(|(key, ..)| stored.iter().any(|(found, ..)| found == key))
    );
    assert!(
        !tapestry
            .get("/events?pageSize=1000")
            .await
            .says("QuorumLost")
    );
}

#[tokio::test]
async fn a_users_ca_serves_strict_clients_from_outside_and_leaves_are_renewed_in_place() {
    let (tapestry, folder) = (Tapestry::start().await, tempfile::tempdir().unwrap());
    let ca = folder.path().display();
    shell(&format!(
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=mine -addext keyUsage=critical,keyCertSign -keyout {ca}/key -out {ca}/crt"
    ))
    .await;
    let read = |name| std::fs::read_to_string(folder.path().join(name)).unwrap();
    tapestry
        .secret(
            "mine",
            json!({"tls.crt": read("crt"), "tls.key": read("key")}),
        )
        .await;
    let tls = json!({"autoTLS": false, "caSecret": "mine", "extraSANs": ["etcd.example.com"]});
    let etcd = Etcd::create(
        &tapestry,
        "a",
        json!({"size": 1, "security": {"tls": tls}, "service": {"type": "NodePort"}}),
    )
    .await;
    assert_eq!(etcd.credentials().await["ca"], read("crt"));
    let (files, port) = (
        etcd.files().await,
        etcd.status().await["externalEndpoints"][0]
            .text()
            .rsplit(':')
            .next()
            .unwrap()
            .to_owned(),
    );
    let (client, service) = (
        files.path().display(),
        format!("a-client.{}.svc.cluster.local:2379", tapestry.namespace),
    );
    etcd.fill(1).await;
    // The sandbox has one kube-proxy, so a NodePort is open only at that address.
    let post = format!(
        "curl -sSf --cacert {ca}/crt --cert {client}/certificate --key {client}/key -d '{{\"key\":\"YQ==\",\"value\":\"Yg==\"}}'"
    );
    shell(&format!(
        "{post} --resolve etcd.example.com:{port}:10.77.0.1 https://etcd.example.com:{port}/v3/kv/put; {post} https://{service}/v3/kv/put"
    ))
    .await;
    let served = async || {
        let show = format!(
            "openssl s_client -connect {service} -x509_strict -verify_return_error -CAfile {ca}/crt -cert {client}/certificate -key {client}/key </dev/null | openssl x509 -noout -serial"
        );
        shell(&show).await
    };

    let (pods, first) = (etcd.owned("pods", "/metadata/uid").await, served().await);
    etcd.change(json!({"security": {"tls": {"validity": "30s"}}}))
        .await;
    let short = until("a short-lived certificate is served", served, |serial| {
        *serial != first
    })
    .await;
    until("it is renewed", served, |serial| *serial != short).await;
    etcd.change(json!({"security": {"tls": {"validity": "1d"}}}))
        .await;
    assert_eq!(etcd.owned("pods", "/metadata/uid").await, pods);

    for step in [
        "user add root --no-password",
        "user grant-role root root",
        "auth enable",
    ] {
        etcd.etcdctl(step).await;
    }
    let writer = etcd.writer().await;
    assert_eq!(etcd.change(json!({"size": 3})).await["readyReplicas"], 3);
    writer.check(&etcd).await;
}
