//! The Secret with the CAs and their keys. It stays on the host, and no pod mounts it.

use k8s_openapi::api::core::v1::Secret;
use serde_json::json;

use crate::{
    etcd::{
        cluster::names::{DOCUMENT_KEY, Names},
        pki::Authorities,
    },
    k8s::owner::{Owner, secret_data},
};

pub fn authorities_secret(owner: &Owner, names: &Names, authorities: &Authorities) -> Secret {
    let document = json!(authorities).to_string();
    Secret {
        metadata: owner.metadata(&names.authorities()),
        type_: Some("Opaque".into()),
        data: Some(secret_data([(DOCUMENT_KEY, document.as_bytes())])),
        ..Secret::default()
    }
}
