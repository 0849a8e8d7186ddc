//! The Secret that holds a binding's kubeconfig, if that came through REST.

use k8s_openapi::api::core::v1::Secret;

use crate::{
    k8s::owner::{Owner, secret_data},
    model::{
        binding::{KUBECONFIG_KEY, SecretRef},
        kind::Key,
        policy::Policy,
        text,
    },
};

const INSTANCE_LENGTH: usize = 10;

pub fn kubeconfig_secret(binding: &Key, policy: &Policy, kubeconfig: &[u8]) -> Secret {
    let secret_ref = SecretRef::for_inline_kubeconfig(&binding.name, policy);
    Secret {
        metadata: kubeconfig_owner(binding).metadata(&secret_ref.name),
        data: Some(secret_data([(KUBECONFIG_KEY, kubeconfig)])),
        ..Secret::default()
    }
}

/// The owner that the Secret's labels name. Unlike other owners, it is told by the binding's name
/// alone, without its ID.
pub fn kubeconfig_owner(binding: &Key) -> Owner {
    Owner {
        instance: text::digest(binding.path(), INSTANCE_LENGTH),
        path: binding.path(),
        cluster: String::new(),
    }
}
