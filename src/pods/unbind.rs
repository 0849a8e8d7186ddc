//! What a deleted binding waits for, and how it lets go. Both need only the host.

use futures::{StreamExt, stream};
use k8s_openapi::api::{
    core::v1::{PersistentVolume, PersistentVolumeClaim, Pod},
    storage::v1::StorageClass,
};
use kube::{
    Api, Client,
    api::{ListParams, Patch, PatchParams},
};
use serde_json::json;

use super::host_view::node_of;
use crate::{
    k8s::{
        error::{FORBIDDEN, NOT_FOUND, none_if},
        host::Host,
        owner::Namespaced,
        resource::same_uid,
        watch::Watchable,
    },
    model::{
        binding::{BINDING_LABEL, is_virtual_node},
        lending::{finalizer, is_held_by},
        metadata::HasMetadata,
    },
};

const RELEASES_AT_ONCE: usize = 16;

/// The pods, claims and volumes that the binding still has, in words. Anyone can put its finalizer on an
/// object, so only those count that a runner would look after.
pub async fn holdings(host: &Host, binding: &str) -> kube::Result<Vec<String>> {
    let client = &host.client;
    let mut holdings = Vec::new();
    for pod in held::<Pod>(client, binding).await? {
        if is_virtual_node(node_of(&pod)) {
            holdings.push(format!("the pod {}/{}", pod.namespace(), pod.name()));
        }
    }
    for claim in held::<PersistentVolumeClaim>(client, binding).await? {
        if host.policy.covers(claim.namespace()) {
            holdings.push(format!("the claim {}/{}", claim.namespace(), claim.name()));
        }
    }
    for volume in labelled::<PersistentVolume>(client, binding).await? {
        holdings.push(format!("the volume {}", volume.name()));
    }
    Ok(holdings)
}

/// Releases what the binding still holds, and deletes its classes. Its volumes stay. An abandoned binding
/// gets only one try, so no error keeps the rest from being done.
pub async fn let_go(client: &Client, binding: &str) -> kube::Result<()> {
    let pods = release_all::<Pod>(client, binding).await;
    let claims = release_all::<PersistentVolumeClaim>(client, binding).await;
    let classes = Api::<StorageClass>::all(client.clone());
    for class in labelled::<StorageClass>(client, binding).await? {
        none_if(
            NOT_FOUND,
            classes.delete(class.name(), &same_uid(&class)).await,
        )?;
    }
    pods.and(claims)
}

/// The patch applies to any version, since the host is busy with these very pods.
async fn release_all<K: Watchable + Namespaced>(
    client: &Client,
    binding: &str,
) -> kube::Result<()> {
    let removal =
        json!({"metadata": {"$deleteFromPrimitiveList/finalizers": [finalizer(binding)]}});
    let (params, patch) = (PatchParams::default(), Patch::Strategic(removal));
    let release = async |object: K| {
        let api = Api::<K>::namespaced(client.clone(), object.namespace());
        none_if(NOT_FOUND, api.patch(object.name(), &params, &patch).await).map(drop)
    };
    let releases = stream::iter(held::<K>(client, binding).await?).map(release);
    let results: Vec<_> = releases.buffer_unordered(RELEASES_AT_ONCE).collect().await;
    results.into_iter().collect()
}

async fn held<K: Watchable<DynamicType = ()>>(
    client: &Client,
    binding: &str,
) -> kube::Result<Vec<K>> {
    let mut objects = labelled::<K>(client, binding).await?;
    objects.retain(|object| is_held_by(object, binding));
    Ok(objects)
}

/// An installation that may not list a kind has made none of it.
async fn labelled<K: Watchable<DynamicType = ()>>(
    client: &Client,
    binding: &str,
) -> kube::Result<Vec<K>> {
    let selected = ListParams::default().labels(&format!("{BINDING_LABEL}={binding}"));
    let list = none_if(
        FORBIDDEN,
        Api::<K>::all(client.clone()).list(&selected).await,
    )?;
    Ok(list.map(|list| list.items).unwrap_or_default())
}
