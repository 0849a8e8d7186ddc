//! The Secret with the members' certificates. It also holds all certificates as one document, which
//! is what Tapestry reads back.

use k8s_openapi::api::core::v1::Secret;
use serde_json::json;

use crate::{
    etcd::{
        cluster::names::{DOCUMENT_KEY, Names},
        pki::Certificates,
    },
    k8s::owner::{Owner, secret_data},
};

/// The keys that a member mounts. The document is not among them: it has the client's key.
pub const MOUNTED_FILES: [&str; 6] = [
    "server.crt",
    "server.key",
    "peer.crt",
    "peer.key",
    "client-ca.crt",
    "peer-ca.crt",
];

pub fn member_tls_secret(owner: &Owner, names: &Names, certificates: &Certificates) -> Secret {
    let document = json!(certificates).to_string();
    Secret {
        metadata: owner.metadata(&names.certificates()),
        type_: Some("Opaque".into()),
        data: Some(secret_data([
            ("server.crt", certificates.server.certificate.as_bytes()),
            ("server.key", certificates.server.key.as_bytes()),
            ("peer.crt", certificates.peer.certificate.as_bytes()),
            ("peer.key", certificates.peer.key.as_bytes()),
            ("client-ca.crt", certificates.trust.client.as_bytes()),
            ("peer-ca.crt", certificates.trust.peer.as_bytes()),
            (DOCUMENT_KEY, document.as_bytes()),
        ])),
        ..Secret::default()
    }
}
