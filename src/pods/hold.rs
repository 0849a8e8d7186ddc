//! The finalizer with which a binding keeps a host object until its work in the bound cluster has ended.

use kube::{Api, Client, api::PatchParams};
use serde_json::{Value, json};

use crate::{
    k8s::{
        error::{NOT_FOUND, none_if},
        owner::Namespaced,
        resource::metadata_patch,
    },
    model::{
        binding::BINDING_LABEL,
        labels::Labels,
        lending::{finalizer, is_held_by},
        metadata::HasMetadata,
    },
};

/// The label lets the binding's objects be listed.
pub async fn hold<K: Namespaced>(
    host: &Client,
    object: &K,
    binding: &str,
    annotations: Labels,
) -> kube::Result<K> {
    let mut finalizers = others_finalizers(object, binding);
    finalizers.push(finalizer(binding));
    let metadata = json!({
        "finalizers": finalizers,
        "labels": {BINDING_LABEL: binding},
        "annotations": annotations,
    });
    patch_metadata(host, object, metadata).await
}

pub async fn release<K: Namespaced>(host: &Client, object: &K, binding: &str) -> kube::Result<()> {
    if is_held_by(object, binding) {
        let metadata = json!({"finalizers": others_finalizers(object, binding)});
        none_if(NOT_FOUND, patch_metadata(host, object, metadata).await)?;
    }
    Ok(())
}

fn others_finalizers(object: &impl HasMetadata, binding: &str) -> Vec<String> {
    let mut finalizers = object.metadata().finalizers.clone().unwrap_or_default();
    finalizers.retain(|present| *present != finalizer(binding));
    finalizers
}

/// A merge patch, which applies only to the version that was read.
pub async fn patch_metadata<K: Namespaced>(
    client: &Client,
    object: &K,
    metadata: Value,
) -> kube::Result<K> {
    let patch = metadata_patch(object, metadata);
    let api = Api::<K>::namespaced(client.clone(), object.namespace());
    api.patch(object.name(), &PatchParams::default(), &patch)
        .await
}
