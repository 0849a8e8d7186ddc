//! Carries out the part of a step that is in Kubernetes. An update carries the resource version
//! that was read, so a late writer cannot put an older spec back.

use kube::api::{DynamicObject, PostParams};

use super::{
    decide::{Comparison, SyncStep},
    error::Error,
    inline_secret, render,
    storable::storable,
};
use crate::{
    k8s::{
        self,
        error::{NOT_FOUND, has_code},
        host::Host,
        namespace::ensure_namespace,
        resource::{DeleteReason, same_uid},
        untyped::Untyped,
    },
    model::{
        kind::{Key, Kind},
        labels,
        metadata::HasMetadata,
    },
    store::{Row, cipher::Cipher},
};

/// After a create or an update, `comparison.resource` is the resource as it was written.
pub async fn apply(
    host: &Host,
    cipher: &Cipher,
    comparison: &mut Comparison<'_>,
) -> Result<(), Error> {
    let Some(row) = comparison.row else {
        return Ok(());
    };
    let key = &row.key;
    let step = comparison.step;
    let observed = comparison.resource.as_deref();

    // The Secret comes before the resource that refers to it.
    if matches!(key.kind, Kind::ClusterBinding | Kind::BackupStore) {
        inline_secret::sync(host, cipher, step, row, observed).await?;
    }

    let written = match (step, observed) {
        (SyncStep::Create, _) => {
            let mut desired = render::resource(row, None, cipher)?;
            if matches!(key.kind, Kind::BackupStore | Kind::TenantPolicy) {
                let annotations = desired.metadata.annotations.get_or_insert_default();
                annotations.insert(labels::INSTALLATION.into(), host.policy.namespace.clone());
            }
            create(host, key, &desired).await?
        }
        (SyncStep::Update, Some(observed)) => {
            let desired = render::resource(row, Some(observed), cipher)?;
            if desired.data.get("type") == observed.data.get("type") {
                replace(host, key, &desired).await?
            } else {
                // A Secret's type cannot be changed.
                let api = host.api(key.kind, &key.namespace);
                api.delete(&key.name, &same_uid(observed)).await?;
                create(host, key, &render::resource(row, None, cipher)?).await?
            }
        }
        (SyncStep::Delete, Some(observed)) if !observed.is_delete_requested() => {
            delete(host, row, observed).await?;
            return Ok(());
        }
        _ => return Ok(()),
    };
    host.remember(key.kind, &written);
    comparison.resource = Some(storable(written));
    Ok(())
}

/// Makes the namespace too, if it is missing.
async fn create(host: &Host, key: &Key, desired: &DynamicObject) -> kube::Result<DynamicObject> {
    let api = host.api(key.kind, &key.namespace);
    let params = PostParams::default();
    let create = async || {
        let sent = Untyped(desired.clone());
        let written = host
            .slow_lane
            .write(&desired.metadata, api.create(&params, &sent));
        written.await.map(DynamicObject::from)
    };
    match create().await {
        Err(error) if has_code(&error, NOT_FOUND) && key.kind.is_namespaced() => {
            ensure_namespace(&host.client, &key.namespace).await?;
            create().await
        }
        result => result,
    }
}

async fn replace(host: &Host, key: &Key, desired: &DynamicObject) -> kube::Result<DynamicObject> {
    let api = host.api(key.kind, &key.namespace);
    let params = PostParams::default();
    let sent = Untyped(desired.clone());
    host.slow_lane
        .write(&desired.metadata, api.replace(&key.name, &params, &sent))
        .await
        .map(DynamicObject::from)
}

/// A delete can overtake the update before it. What that update says about deleting must still
/// count, so it is written first. The rest is left out, since Kubernetes may be refusing it.
async fn delete(host: &Host, row: &Row, observed: &DynamicObject) -> kube::Result<()> {
    let mut resource = render::with_deletion_settings(row, observed);
    if resource.data != observed.data {
        resource = replace(host, &row.key, &resource).await?;
    }
    k8s::resource::delete(host, &row.key, &resource, DeleteReason::Requested).await
}
