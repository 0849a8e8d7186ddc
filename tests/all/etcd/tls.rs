//! CAs and certificates: rotation, renewal, and a CA that the user brings.

use crate::harness::*;

#[tokio::test]
async fn rotating_the_cas_locks_the_old_certificate_out_and_loses_no_write() {
    let tapestry = Tapestry::start().await;
    let etcd = Etcd::create(&tapestry, "a", json!({})).await;
    let old_files = etcd.files().await;
    let writer = etcd.writer().await;

    // Lost CAs are reported, and not replaced unasked.
    let secrets = etcd.owned_names("secrets").await;
    let ca_secret = secrets.iter().find(|name| name.ends_with("-ca")).unwrap();
    let ca_path = tapestry.core(&format!("secrets/{ca_secret}"));
    tapestry.kube.delete(&ca_path).await;
    etcd.until("the loss is reported", |cluster| {
        cluster.condition("Degraded")["reason"] == "CALost"
    })
    .await;
    writer.check(&etcd).await;
    assert!(!etcd.owned_names("secrets").await.contains(ca_secret));

    // The old client is given the new CA, so that only its own certificate can be at fault.
    etcd.act("rotate-ca").await;
    let credentials = etcd.credentials().await;
    std::fs::write(old_files.path().join("ca"), credentials["ca"].text()).unwrap();
    let read = etcd
        .etcdctl_with(&old_files, "--command-timeout=2s get k")
        .await;
    assert!(read.is_err());

    // The writer has the old certificate too, so it cannot be expected to write again.
    writer.check_nothing_is_lost(&etcd).await;
    let events = tapestry.get("/events?pageSize=1000").await;
    assert!(!events.mentions("QuorumLost"));
}

#[tokio::test]
async fn a_users_ca_serves_strict_clients_from_outside_and_leaves_are_renewed_in_place() {
    let tapestry = Tapestry::start().await;
    let ca_folder = tempfile::tempdir().unwrap();
    let ca = ca_folder.path().display();
    let make_ca = format!(
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=mine \
         -addext keyUsage=critical,keyCertSign -keyout {ca}/key -out {ca}/crt"
    );
    shell(&make_ca).await;
    let ca_certificate = std::fs::read_to_string(format!("{ca}/crt")).unwrap();
    let ca_key = std::fs::read_to_string(format!("{ca}/key")).unwrap();
    let secret = json!({"tls.crt": ca_certificate, "tls.key": ca_key});
    tapestry.secret("mine", secret).await;

    let spec = json!({
        "size": 1,
        "security": {
            "tls": {"autoTLS": false, "caSecret": "mine", "extraSANs": ["etcd.example.com"]},
        },
        "service": {"type": "NodePort"},
    });
    let etcd = Etcd::create(&tapestry, "a", spec).await;
    assert_eq!(etcd.credentials().await["ca"], ca_certificate);

    let files = etcd.files().await;
    let client = StrictClient {
        ca: format!("{ca}/crt"),
        certificate: format!("{}/certificate", files.path().display()),
        key: format!("{}/key", files.path().display()),
        service: format!("a-client.{}.svc.cluster.local:2379", tapestry.namespace),
    };
    let status = etcd.status().await;
    let external = status["externalEndpoints"][0].text();
    let node_port = external.rsplit(':').next().unwrap();
    etcd.fill(1).await;
    client.put_from_outside_and_inside(node_port).await;

    check_renewal_restarts_nothing(&etcd, &client).await;

    // Tapestry can still manage the cluster with etcd's authentication on.
    etcd.enable_authentication().await;
    let writer = etcd.writer().await;
    assert_eq!(etcd.change(json!({"size": 3})).await["readyReplicas"], 3);
    writer.check(&etcd).await;
}

async fn check_renewal_restarts_nothing(etcd: &Etcd<'_>, client: &StrictClient) {
    let validity = |duration: &str| json!({"security": {"tls": {"validity": duration}}});
    let served = async || client.served_serial_number().await;
    let pods = etcd.pod_uids().await;
    let first = served().await;

    etcd.change(validity("30s")).await;
    let short_lived = until("a short-lived certificate is served", served, |serial| {
        *serial != first
    })
    .await;
    until("it is renewed", served, |serial| *serial != short_lived).await;

    etcd.change(validity("1d")).await;
    assert_eq!(etcd.pod_uids().await, pods);
}

/// curl and openssl, with the paths of their files and the client Service's address.
struct StrictClient {
    ca: String,
    certificate: String,
    key: String,
    service: String,
}

impl StrictClient {
    /// Writes through etcd's JSON gateway, at the NodePort and at the Service.
    async fn put_from_outside_and_inside(&self, node_port: &str) {
        let Self {
            ca,
            certificate,
            key,
            service,
        } = self;
        let body = r#"{"key":"YQ==","value":"Yg=="}"#;
        let post = format!("curl -sSf --cacert {ca} --cert {certificate} --key {key} -d '{body}'");
        let outside = format!("etcd.example.com:{node_port}");

        // The sandbox has one kube-proxy, so a NodePort is open only at that address.
        let script = format!(
            "{post} --resolve {outside}:10.77.0.1 https://{outside}/v3/kv/put; \
             {post} https://{service}/v3/kv/put"
        );
        shell(&script).await;
    }

    async fn served_serial_number(&self) -> String {
        let Self {
            ca,
            certificate,
            key,
            service,
        } = self;
        let script = format!(
            "openssl s_client -connect {service} -x509_strict -verify_return_error \
             -CAfile {ca} -cert {certificate} -key {key} </dev/null | openssl x509 -noout -serial"
        );
        shell(&script).await
    }
}
