//! One sync of one name: compare, apply the step in Kubernetes, and record the result in Postgres.
//!
//! Nothing is imported or forgotten on the word of a cache, which lags, so no stale event revives
//! what was deleted.

use kube::api::DynamicObject;

use super::{
    apply::apply,
    decide::{self, Comparison, SyncStep},
    error::Error,
    large::LargeSyncs,
    render,
    save::save,
    storable::storable,
    witness::later_status,
};
use crate::{
    k8s::{
        conflicts::Conflicts, error::ReconcileError, host::Host, queue::Requeue,
        resource::annotate, trim::is_trimmed,
    },
    model::{
        kind::{Key, Kind},
        labels::{Origin, SAVED_STATUS},
        metadata::HasMetadata,
    },
    store::{Glance, Row, Store, cipher::Cipher},
};

pub async fn sync(
    host: &Host,
    store: &Store,
    conflicts: &Conflicts,
    large_syncs: &LargeSyncs,
    key: &Key,
) -> Result<Requeue, Error> {
    let row = match store.glance(key).await? {
        Glance::Small(row) => Some(*row),
        Glance::Missing if !may_be_large(host, key) => None,
        Glance::Missing | Glance::Large => {
            let read_and_sync = async {
                let row = store.get(key).await?;
                sync_row(host, store, conflicts, key, row).await
            };
            // Boxed, or every sync would carry room for it.
            return large_syncs
                .in_turn(&key.namespace, Box::pin(read_and_sync))
                .await;
        }
    };
    sync_row(host, store, conflicts, key, row).await
}

/// The cache holds only a part of a large resource.
fn may_be_large(host: &Host, key: &Key) -> bool {
    let cached = host.cache(key.kind).get(&key.namespace, &key.name);
    cached.as_deref().is_some_and(is_trimmed)
}

async fn sync_row(
    host: &Host,
    store: &Store,
    conflicts: &Conflicts,
    key: &Key,
    row: Option<Row>,
) -> Result<Requeue, Error> {
    let mut comparison = compare(host, &store.cipher, key, row.as_ref()).await?;
    pass_on_later_status(host, &mut comparison).await?;

    let applied = apply(host, &store.cipher, &mut comparison).await;
    let Err(error) = applied else {
        conflicts.end(key);
        return save(host, store, &comparison, None).await;
    };

    if error.is_conflict()
        && let Some(row) = comparison.row
    {
        if let Some(holder) = unwatched_holder(host, key).await? {
            conflicts.end(key);
            return sync_with_holder(host, store, row, holder).await;
        }
        // It usually means that the cache lags, and a retry will do.
        if !conflicts.note(key, host.now()) {
            return Err(error);
        }
    }
    report_failed_step(host, store, &comparison, error).await
}

/// The part of a sync that the etcd controllers wait for at the start of a term.
pub async fn only_pass_on_later_status(host: &Host, store: &Store, key: &Key) -> Result<(), Error> {
    let row: Option<Row> = store.get(key).await?;
    let mut comparison = Comparison {
        key,
        row: row.as_ref(),
        resource: host.cache(key.kind).get(&key.namespace, &key.name),
        step: SyncStep::Reflect,
    };
    pass_on_later_status(host, &mut comparison).await
}

/// Finds the resource of a name, and the step that brings it and the row together.
async fn compare<'a>(
    host: &Host,
    cipher: &Cipher,
    key: &'a Key,
    row: Option<&'a Row>,
) -> Result<Comparison<'a>, Error> {
    let cached = host.cache(key.kind).get(&key.namespace, &key.name);
    let mut resource = cached.map(storable);
    let mut step = decide::step(key.kind, row, resource.as_deref());
    let is_partial = resource.as_deref().is_some_and(is_trimmed);
    if is_partial || matches!(step, SyncStep::Import | SyncStep::Forget) {
        resource = host.fetch(key).await?.map(storable);
        step = decide::step(key.kind, row, resource.as_deref());
    }

    if step == SyncStep::Reflect
        && let Some(row) = row
        && let Some(resource) = &resource
        && is_edited_secret(row, resource, cipher)
    {
        step = SyncStep::Update;
    }

    // A fresh read can find a resource that is not this installation's. It must not get a row.
    if row.is_none()
        && let Some(found) = &resource
        && !host.covers(key.kind, found)
    {
        resource = None;
    }

    Ok(Comparison {
        key,
        row,
        resource,
        step,
    })
}

/// Tells a resource what its row remembers beyond its status. If that fails, the row must keep it.
async fn pass_on_later_status(host: &Host, comparison: &mut Comparison<'_>) -> Result<(), Error> {
    let key = comparison.key;
    if let Some(row) = comparison.row
        && let Some(remembered) = &row.status
        && let Some(resource) = &comparison.resource
        && resource.id() == row.id
        && let Some(text) = later_status(key.kind, remembered, resource)
    {
        let written = annotate(host, key, &**resource, SAVED_STATUS, &text).await?;
        host.remember(key.kind, &written);
        comparison.resource = Some(storable(written));
    }
    Ok(())
}

/// Whether a Secret's values or type are not its row's. Only decrypting the row can tell.
fn is_edited_secret(row: &Row, observed: &DynamicObject, cipher: &Cipher) -> bool {
    if row.key.kind != Kind::Secret || row.origin != Origin::Api {
        return false;
    }
    let Ok(desired) = render::resource(row, Some(observed), cipher) else {
        return false;
    };
    // Kubernetes leaves out the `data` of an empty Secret.
    let values =
        |secret: &DynamicObject| secret.data["data"].as_object().cloned().unwrap_or_default();
    values(&desired) != values(observed) || desired.data["type"] != observed.data["type"]
}

/// Shows the error in the operations that wait for the step, and has the queue try again.
async fn report_failed_step(
    host: &Host,
    store: &Store,
    comparison: &Comparison<'_>,
    error: Error,
) -> Result<Requeue, Error> {
    // Recording this step deletes the row, which is all that remembers what is still to be removed.
    if comparison.step == SyncStep::Forget {
        return Err(error);
    }

    let refusal = error.to_string();
    save(host, store, comparison, Some(&refusal)).await?;
    Err(error)
}

/// The resource that has the name, if it is one that the cache does not watch, and so never gets.
async fn unwatched_holder(host: &Host, key: &Key) -> kube::Result<Option<DynamicObject>> {
    let holder = host.fetch(key).await?;
    Ok(holder.filter(|holder| !host.covers(key.kind, holder)))
}

async fn sync_with_holder(
    host: &Host,
    store: &Store,
    row: &Row,
    holder: DynamicObject,
) -> Result<Requeue, Error> {
    let key = &row.key;

    // An edit by hand can take the row's own resource out of the cache's sight.
    let is_own_resource = row.origin == Origin::Api && row.uid.as_deref() == Some(holder.uid());
    let step = if is_own_resource {
        decide::step(key.kind, Some(row), Some(&holder))
    } else {
        SyncStep::Forget
    };
    let mut comparison = Comparison {
        key,
        row: Some(row),
        resource: Some(storable(holder)),
        step,
    };
    apply(host, &store.cipher, &mut comparison).await?;
    save(host, store, &comparison, None).await
}
