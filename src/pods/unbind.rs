//! What a deleted binding waits for, and how it lets go. Both need only the host.

use k8s_openapi::api::{
    core::v1::{PersistentVolume, PersistentVolumeClaim, Pod},
    storage::v1::StorageClass,
};
use kube::{Api, Client, api::ListParams};

use super::hold::release;
use crate::{
    k8s::{
        cache::Watchable,
        error::{FORBIDDEN, NOT_FOUND, none_if},
        resource::same_uid,
    },
    model::{binding::BINDING_LABEL, lending::is_held_by, metadata::HasMetadata},
};

/// The pods, claims and volumes that the binding still has, in words.
pub async fn holdings(client: &Client, binding: &str) -> kube::Result<Vec<String>> {
    let mut holdings = Vec::new();
    for pod in held::<Pod>(client, binding).await? {
        holdings.push(format!("the pod {}/{}", pod.namespace(), pod.name()));
    }
    for claim in held::<PersistentVolumeClaim>(client, binding).await? {
        holdings.push(format!("the claim {}/{}", claim.namespace(), claim.name()));
    }
    for volume in labelled::<PersistentVolume>(client, binding).await? {
        holdings.push(format!("the volume {}", volume.name()));
    }
    Ok(holdings)
}

/// Releases what the binding still holds, and deletes its classes. Its volumes stay.
pub async fn let_go(client: &Client, binding: &str) -> kube::Result<()> {
    for pod in held::<Pod>(client, binding).await? {
        release(client, &pod, binding).await?;
    }
    for claim in held::<PersistentVolumeClaim>(client, binding).await? {
        release(client, &claim, binding).await?;
    }
    let classes = Api::<StorageClass>::all(client.clone());
    for class in labelled::<StorageClass>(client, binding).await? {
        none_if(
            NOT_FOUND,
            classes.delete(class.name(), &same_uid(&class)).await,
        )?;
    }
    Ok(())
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
