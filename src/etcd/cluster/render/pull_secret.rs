//! The copy of a tenant's image pull secret on a bound cluster.

use k8s_openapi::api::core::v1::Secret;

use crate::{
    etcd::cluster::names::Names,
    k8s::owner::{Owner, secret_data},
};

pub const DOCKER_CONFIG_KEY: &str = ".dockerconfigjson";

pub fn pull_secret(owner: &Owner, names: &Names, original_name: &str, config: &str) -> Secret {
    Secret {
        metadata: owner.metadata(&names.pull_secret(original_name)),
        type_: Some("kubernetes.io/dockerconfigjson".into()),
        data: Some(secret_data([(DOCKER_CONFIG_KEY, config.as_bytes())])),
        ..Secret::default()
    }
}
