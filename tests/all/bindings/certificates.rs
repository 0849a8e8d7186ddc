//! Certificates of users and of servers, as a kubeconfig's fields.

use axum_server::tls_rustls::RustlsConfig;
use base64::{Engine, prelude::BASE64_STANDARD};

use super::proxies;
use crate::harness::*;

pub const SELF_SIGNED: &str = "
    openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out crt -subj /CN=server \
        -addext subjectAltName=IP:127.0.0.1
    cp crt ca.crt";
pub const UNDER_CONSTRAINED_SUBJECTS: &str = "
    printf '%s\\n' [req] distinguished_name=company [company] O=company > config
    openssl req -x509 -newkey rsa:2048 -nodes -keyout ca.key -out ca.crt -subj /CN=ca -config config \
        -addext basicConstraints=CA:TRUE -addext 'nameConstraints=permitted;dirName:company'
    openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out crt -subj /O=company/CN=server \
        -CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";
pub const UNDER_NO_CA: &str = "
    openssl req -x509 -newkey rsa:2048 -nodes -keyout ca.key -out ca.crt -subj /CN=other \
        -addext basicConstraints=CA:FALSE
    openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out crt -subj /CN=server \
        -CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";

/// The fields of the cluster behind a server whose `key`, `crt` and `ca.crt` a script makes.
pub async fn served_with(kube: &Kube, script: &str) -> Value {
    let folder = tempfile::tempdir().unwrap();
    shell(&format!("cd {}; {script}", folder.path().display())).await;
    let read = |name| std::fs::read(folder.path().join(name)).unwrap();
    let tls = RustlsConfig::from_pem(read("crt"), read("key")).await;
    json!({
        "server": proxies::under_a_prefix(kube.clone(), tls.unwrap()),
        "certificate-authority-data": BASE64_STANDARD.encode(read("ca.crt")),
    })
}

/// The fields of a user with a client certificate. `make_key` is the arguments of openssl, and with no
/// `extensions` the certificate is of X.509 version 1.
pub async fn client_certificate(make_key: &str, extensions: Option<&str>) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let pki = pki_folder();
    let extensions = extensions.map_or(String::new(), |line| format!("-extfile <(echo {line})"));
    let script = format!(
        "cd {}; openssl {make_key} > key; \
         openssl req -new -key key -subj /O=system:masters/CN=u | \
         openssl x509 -req -CA {pki}/ca.crt -CAkey {pki}/ca.key {extensions} -out crt",
        folder.path().display()
    );
    shell(&script).await;

    let read = |name| BASE64_STANDARD.encode(std::fs::read(folder.path().join(name)).unwrap());
    json!({"token": null, "client-certificate-data": read("crt"), "client-key-data": read("key")})
}

/// One that ends on the date by which RFC 5280 means "never".
pub fn endless_client_certificate() -> Value {
    let read = |name| std::fs::read_to_string(format!("{}/{name}", pki_folder())).unwrap();
    let ca_key = rcgen::KeyPair::from_pem(&read("ca.key")).unwrap();
    let ca = rcgen::Issuer::from_ca_cert_pem(&read("ca.crt"), ca_key).unwrap();

    let mut parameters = rcgen::CertificateParams::default();
    let subject = &mut parameters.distinguished_name;
    subject.push(rcgen::DnType::OrganizationName, "system:masters");
    parameters.not_after = rcgen::date_time_ymd(9999, 12, 31) + time::Duration::seconds(86_399);
    let key = rcgen::KeyPair::generate().unwrap();
    let certificate = parameters.signed_by(&key, &ca).unwrap();
    json!({
        "token": null,
        "client-certificate-data": BASE64_STANDARD.encode(certificate.pem()),
        "client-key-data": BASE64_STANDARD.encode(key.serialize_pem()),
    })
}
