//! A company's CA: a rotation in stages, etcd's JSON gateway, and a CA that expires.

use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyPair};
use tempfile::TempDir;

use crate::harness::*;

fn with_own_ca(size: usize) -> Value {
    let tls = json!({"autoTLS": false, "caSecret": "mine", "caRotation": "Staged"});
    json!({"size": size, "version": newest("3.6"), "security": {"tls": tls}})
}

async fn stage(etcd: &Etcd<'_>) -> Value {
    etcd.status().await["caRotation"]["stage"].clone()
}

async fn check_works(etcd: &Etcd<'_>, files: &TempDir) {
    let put = async || etcd.etcdctl_with(files, "put k v").await;
    until("the client can write", put, Result::is_ok)
        .await
        .unwrap();
}

#[tokio::test]
async fn each_stage_of_a_rotation_waits_for_the_user_and_locks_nobody_out_early() {
    let (tapestry, cas) = tokio::join!(Tapestry::start(), SampleCas::make());
    tapestry.secret("mine", cas.secret("intermediate")).await;
    let etcd = Etcd::create(&tapestry, "a", with_own_ca(1)).await;
    let action = async |stage: &str| {
        let path = format!("{}/rotate-ca/{stage}", etcd.path);
        tapestry.submit("POST", &path, Value::Null).await
    };
    tapestry
        .failed(&action("switch").await, "no rotation is under way")
        .await;

    // A CA that etcd could not use is given to no member.
    let pods = etcd.pod_uids().await;
    tapestry.secret("mine", cas.secret("bad-purpose")).await;
    tapestry.failed(&action("trust").await, "clientAuth").await;
    assert_eq!(etcd.pod_uids().await, pods);

    let at_first = etcd.files().await;
    tapestry.secret("mine", cas.secret("repeated-dc")).await;
    tapestry.succeeded(&action("trust").await).await;
    assert_eq!(stage(&etcd).await, "Trusted");
    check_works(&etcd, &at_first).await;
    tapestry
        .failed(&action("drop").await, "switch to the new CA first")
        .await;

    let with_both_cas = etcd.files().await;
    tapestry.crash().await;
    assert_eq!(stage(&etcd).await, "Trusted");
    tapestry.succeeded(&action("switch").await).await;
    assert_eq!(stage(&etcd).await, "Switched");
    check_works(&etcd, &with_both_cas).await;

    let with_new_certificate = etcd.files().await;
    let annotate = "annotate etcd a tapestry.io/request-drop-ca=now --overwrite";
    tapestry.kubectl(annotate, "").await.unwrap();
    etcd.until("the drop has ended", |cluster| {
        cluster["status"]["requests"]["drop-ca"] == json!({"token": "now"})
    })
    .await;
    assert!(stage(&etcd).await.is_null());
    check_works(&etcd, &with_new_certificate).await;
    let old = etcd.etcdctl_with(&with_both_cas, "--command-timeout=1s get k");
    assert!(old.await.is_err());

    check_the_gateway_works_with_authentication(&etcd).await;
}

async fn check_the_gateway_works_with_authentication(etcd: &Etcd<'_>) {
    etcd.etcdctl("user add app:secret").await;
    etcd.enable_authentication().await;

    let (files, credentials) = tokio::join!(etcd.files(), etcd.credentials());
    for name in ["gatewayCert", "gatewayKey"] {
        std::fs::write(files.path().join(name), credentials[name].text()).unwrap();
    }
    let script = format!(
        r#"cd {}; curl -sSf --cacert ca --cert gatewayCert --key gatewayKey \
           -d '{{"name": "app", "password": "secret"}}' {}/v3/auth/authenticate"#,
        files.path().display(),
        credentials["endpoints"][0].text(),
    );
    assert!(shell(&script).await.contains("token"));
}

/// The values of a `caSecret`, and when the CA ends.
fn ca_for(lifetime: time::Duration) -> (Value, jiff::Timestamp) {
    let key = KeyPair::generate().unwrap();
    let mut parameters = CertificateParams::default();
    parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    parameters.not_after = time::OffsetDateTime::now_utc() + lifetime;
    let end = jiff::Timestamp::from_second(parameters.not_after.unix_timestamp()).unwrap();
    let certificate = parameters.self_signed(&key).unwrap().pem();
    (
        json!({"tls.crt": certificate, "tls.key": key.serialize_pem()}),
        end,
    )
}

#[tokio::test]
async fn a_good_ca_brings_a_cluster_back_after_its_own_has_expired() {
    let tapestry = Tapestry::start().await;
    let (short_lived, end) = ca_for(time::Duration::seconds(100));
    tapestry.secret("mine", short_lived).await;
    let etcd = Etcd::create(&tapestry, "a", with_own_ca(3)).await;
    assert_eq!(etcd.status().await["certificatesExpireAt"], json!(end));
    etcd.fill(10).await;
    let members = etcd.claim_names().await;

    let expired = etcd
        .until("status says that the CA has expired", |cluster| {
            cluster.condition("Ready")["reason"] == "InvalidCA"
        })
        .await;
    assert_eq!(expired.condition("Available")["status"], "False");
    assert!(
        expired
            .condition("Ready")
            .mentions("put a good CA in the Secret mine")
    );

    tapestry.crash().await;
    tapestry
        .secret("mine", ca_for(time::Duration::days(1)).0)
        .await;
    etcd.until("it has recovered", |cluster| {
        cluster.condition("Ready")["status"] == "True" && cluster["status"]["caRotation"].is_null()
    })
    .await;
    assert_eq!(etcd.keys("key/").await.len(), 10);
    assert_eq!(etcd.claim_names().await, members);
}
