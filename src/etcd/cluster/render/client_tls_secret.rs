//! The Secret that a cluster's clients use. It is in the tenant's namespace on the host.

use k8s_openapi::api::core::v1::Secret;

use crate::{
    etcd::pki::Certificates,
    k8s::owner::{Owner, secret_data},
    model::cluster_status::client_secret_name,
};

pub fn client_tls_secret(owner: &Owner, certificates: &Certificates) -> Secret {
    let mut data = secret_data([
        ("ca.crt", certificates.trust.client.as_bytes()),
        ("tls.crt", certificates.client.certificate.as_bytes()),
        ("tls.key", certificates.client.key.as_bytes()),
    ]);
    if let Some(gateway) = &certificates.gateway {
        data.extend(secret_data([
            ("gateway.crt", gateway.certificate.as_bytes()),
            ("gateway.key", gateway.key.as_bytes()),
        ]));
    }
    Secret {
        metadata: owner.metadata(&client_secret_name(&owner.cluster)),
        type_: Some("kubernetes.io/tls".into()),
        data: Some(data),
        ..Secret::default()
    }
}
