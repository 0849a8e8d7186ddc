//! Deletes the mirror's objects from the host. Each delete names a UID, so it cannot hit an object
//! that has taken the name since.

use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::api::{coordination::v1::Lease, core::v1::Node, storage::v1::CSINode};
use kube::{Api, Client, api::ListParams};

use super::{render::lease::LEASE_NAMESPACE, source::virtual_selector};
use crate::{
    k8s::{
        error::{NOT_FOUND, none_if},
        resource::same_uid,
        watch::Watchable,
    },
    model::metadata::HasMetadata,
};

/// An object that is gone already is no error.
pub async fn delete_object<K: Watchable>(
    api: &Api<K>,
    object: &impl HasMetadata,
) -> kube::Result<()> {
    let params = same_uid(object);
    none_if(NOT_FOUND, api.delete(object.name(), &params).await)?;
    Ok(())
}

/// Removes all that a binding's mirror made, and says how many objects that was. It needs only the
/// host.
pub async fn remove_all(host: &Client, binding: &str, concurrency: usize) -> kube::Result<usize> {
    let selected = ListParams::default().labels(&virtual_selector(binding));
    let csi_nodes = Api::<CSINode>::all(host.clone());
    let leases = Api::<Lease>::namespaced(host.clone(), LEASE_NAMESPACE);
    let nodes = Api::<Node>::all(host.clone());

    let mut removed = delete_selected(&csi_nodes, &selected, concurrency).await?;
    removed += delete_selected(&leases, &selected, concurrency).await?;
    removed += delete_selected(&nodes, &selected, concurrency).await?;
    Ok(removed)
}

async fn delete_selected<K: Watchable>(
    api: &Api<K>,
    selected: &ListParams,
    concurrency: usize,
) -> kube::Result<usize> {
    let objects = api.list_metadata(selected).await?.items;
    let count = objects.len();

    stream::iter(objects)
        .map(|object| async move { delete_object(api, &object).await })
        .buffer_unordered(concurrency)
        .try_collect::<()>()
        .await?;
    Ok(count)
}
