//! The life cycle that the four kinds share: identity, finalizer, and status that is written only
//! when it differs, and on error paths too.

use std::{sync::Arc, time::Duration};

use kube::api::{DeleteParams, DynamicObject, Patch, PatchParams, PostParams, Preconditions};
use serde_json::{Value, json};

use super::{
    cause_of,
    events::{self, Tone},
    host::Host,
    is_race,
    queue::{AT_ONCE, Limits, Queue, Requeue},
    unless,
};
use crate::model::{
    kind::{Key, Kind},
    marks::{self, Marked, Origin},
    object::{Object, Spec, Status, to_json},
    status::{
        self, BLOCKED, Cause, DEGRADED, PROGRESSING, READY, STALLED, VERSION_ADVISORY, phase,
    },
};

type StatusOf<C> = <<C as Controller>::Spec as Spec>::Status;

pub trait Controller: Send + Sync + 'static {
    type Spec: Spec;

    /// Moves the resource toward its spec. What it leaves in `status` is written, even if it fails.
    fn reconcile(
        &self,
        resource: &Object<Self::Spec>,
        status: &mut StatusOf<Self>,
    ) -> impl Future<Output = Requeue> + Send;

    /// Removes what a deleted resource owns. It is done when it asks for no requeue.
    fn clean_up(
        &self,
        resource: &Object<Self::Spec>,
        status: &mut StatusOf<Self>,
    ) -> impl Future<Output = Requeue> + Send;

    /// Drops what is held in memory for a resource that is gone.
    fn forget(&self, _key: &Key) {}

    /// Whether a resource may be read from the cache this time, since no write can follow from that.
    fn is_at_rest(&self, _cached: &DynamicObject) -> bool {
        false
    }
}

/// Never returns.
pub async fn run<C: Controller>(
    host: Arc<Host>,
    controller: Arc<C>,
    queue: Queue<Key>,
    deadline: Duration,
) {
    host.completed().await;
    let limits = Limits {
        name: C::Spec::KIND.plural(),
        concurrency: 128,
        deadline,
        longest_backoff: Duration::from_secs(10),
    };
    queue
        .run(limits, |key| {
            let (host, controller) = (host.clone(), controller.clone());
            async move { drive(&host, &*controller, &key).await }
        })
        .await;
}

async fn drive<C: Controller>(host: &Host, controller: &C, key: &Key) -> Requeue {
    let raw = match host.cache(key.kind).get(&key.namespace, &key.name) {
        Some(cached) if controller.is_at_rest(&cached) => Some((*cached).clone()),
        Some(_) => host.fetch(key).await?,
        None => None,
    };
    let Some(mut raw) = raw else {
        controller.forget(key);
        return Ok(None);
    };
    if raw.is_terminating() && !raw.is_deleted() {
        return release(host, key, &raw).await;
    }
    let finalizer = key.kind.finalizer().unwrap_or_default();
    let mut finalizers = raw.metadata.finalizers.clone().unwrap_or_default();
    match (
        raw.is_terminating(),
        finalizers.iter().any(|own| own == finalizer),
    ) {
        (true, false) => return Ok(None),
        (false, false) => {
            finalizers.push(finalizer.into());
            raw = patch_metadata(
                host,
                key,
                &raw,
                json!({"finalizers": finalizers, "annotations": {marks::ID: raw.id()}}),
            )
            .await?;
        }
        _ => {}
    }
    let resource = match Object::<C::Spec>::read(&raw) {
        Ok(resource) => resource,
        Err(error) => return report_malformed(host, key, raw, &error).await,
    };
    let mut status = resource.status.clone();
    let outcome = if raw.is_terminating() {
        controller.clean_up(&resource, &mut status).await
    } else {
        controller.reconcile(&resource, &mut status).await
    };
    if raw.is_terminating()
        && (matches!(outcome, Ok(None)) || raw.annotation(marks::ABANDON).is_some())
    {
        controller.forget(key);
        return release(host, key, &raw).await;
    }
    let trouble = outcome
        .as_ref()
        .err()
        .filter(|error| !is_race(error))
        .map(cause_of);
    if status == resource.status && matches!(outcome, Ok(AT_ONCE)) {
        return outcome;
    }
    note_trouble::<C::Spec>(&mut status, raw.generation(), trouble.as_ref());
    if status != resource.status || raw.data.get("status").is_none() {
        save_status(host, &resource, status).await?;
    }
    outcome
}

fn note_trouble<S: Spec>(status: &mut S::Status, generation: i64, trouble: Option<&Cause>) {
    let common = status.common();
    let unready = !common.holds(READY) && !common.holds(STALLED);
    let first = common
        .phase
        .is_empty()
        .then_some(if S::KIND == Kind::EtcdCluster {
            phase::CREATING
        } else {
            phase::PENDING
        });
    let mut judgement = common.judge(generation, status::now());
    judgement.flag(BLOCKED, trouble);
    if let Some(first) = first {
        judgement.phase(first);
    }
    if let Some(trouble) = trouble.filter(|_| unready) {
        judgement.set(READY, false, trouble);
    }
}

/// Writes status over the version of the resource that was read, and tells of what changed in events.
pub async fn save_status<S: Spec>(
    host: &Host,
    resource: &Object<S>,
    mut status: S::Status,
) -> anyhow::Result<DynamicObject> {
    let mut raw = DynamicObject::new(resource.name(), &S::KIND.api_resource())
        .data(json!({"status": to_json(&status)}));
    raw.metadata.resource_version = resource.metadata.resource_version.clone();
    let written = put_status(host, &resource.key(), &raw).await?;
    let (mut before, after) = (resource.status.clone(), status.common());
    let before = before.common();
    let changed = after.conditions.iter().filter(|new| {
        before
            .condition(&new.r#type)
            .is_none_or(|old| (&old.status, &old.reason) != (&new.status, &new.reason))
    });
    let mut told = Vec::new();
    for condition in changed {
        let bad = match condition.r#type.as_str() {
            PROGRESSING => continue,
            BLOCKED | STALLED | DEGRADED | VERSION_ADVISORY if !condition.holds() => continue,
            BLOCKED | STALLED | DEGRADED | VERSION_ADVISORY => true,
            own => !condition.holds() && (after.phase == phase::FAILED || before.holds(own)),
        };
        // A cluster tells of its own steps.
        let is_step =
            S::KIND == Kind::EtcdCluster && !condition.holds() && after.phase != phase::FAILED;
        if !is_step && !told.contains(&&condition.reason) {
            told.push(&condition.reason);
            events::publish(
                host,
                resource,
                if bad { Tone::Warning } else { Tone::Normal },
                &condition.reason,
                &condition.message,
            )
            .await;
        }
    }
    Ok(written)
}

async fn put_status(host: &Host, key: &Key, raw: &DynamicObject) -> kube::Result<DynamicObject> {
    let written = host
        .api(key.kind, &key.namespace)
        .replace_status(&key.name, &PostParams::default(), raw)
        .await?;
    host.cache(key.kind).learn(written.clone());
    Ok(written)
}

async fn report_malformed(
    host: &Host,
    key: &Key,
    mut raw: DynamicObject,
    error: &serde_json::Error,
) -> Requeue {
    if raw.is_terminating() && raw.annotation(marks::ABANDON).is_some() {
        return release(host, key, &raw).await;
    }
    let mut status: status::Common =
        serde_json::from_value(raw.data["status"].clone()).unwrap_or_default();
    let before = status.clone();
    status.judge(raw.generation(), status::now()).set(
        STALLED,
        true,
        &Cause::new("Malformed", format!("the resource cannot be read: {error}")),
    );
    if status != before {
        json_patch::merge(
            &mut raw.data,
            &json!({"status": {"conditions": status.conditions}}),
        );
        put_status(host, key, &raw).await?;
    }
    Ok(None)
}

async fn release(host: &Host, key: &Key, raw: &DynamicObject) -> Requeue {
    let finalizers = raw.metadata.finalizers.iter().flatten();
    let others: Vec<_> = finalizers
        .clone()
        .filter(|finalizer| Some(finalizer.as_str()) != key.kind.finalizer())
        .collect();
    if others.len() < finalizers.count() {
        unless(
            404,
            patch_metadata(host, key, raw, json!({"finalizers": others})).await,
        )?;
    }
    Ok(None)
}

/// A merge patch of metadata, which applies only to the version that was read.
pub async fn patch_metadata(
    host: &Host,
    key: &Key,
    read: &impl Marked,
    mut metadata: Value,
) -> kube::Result<DynamicObject> {
    metadata["resourceVersion"] = json!(read.metadata().resource_version);
    host.api(key.kind, &key.namespace)
        .patch(
            &key.name,
            &PatchParams::default(),
            &Patch::Merge(json!({"metadata": metadata})),
        )
        .await
}

/// Deletes only this very object, never one that has since taken its name.
pub fn same_uid(object: &impl Marked) -> DeleteParams {
    DeleteParams::background().preconditions(Preconditions {
        uid: Some(object.uid().into()),
        resource_version: None,
    })
}

/// Stamps a resource as meant to go, and deletes it.
pub async fn delete(
    host: &Host,
    key: &Key,
    resource: &impl Marked,
    stamp: &str,
) -> kube::Result<()> {
    if resource.annotation(marks::DELETE).is_none() {
        patch_metadata(
            host,
            key,
            resource,
            json!({"annotations": {marks::DELETE: stamp}}),
        )
        .await?;
    }
    unless(
        404,
        host.api(key.kind, &key.namespace)
            .delete(&key.name, &same_uid(resource))
            .await,
    )
    .map(drop)
}

/// How a controller deletes a resource that it made. One that Postgres owns is only stamped: the
/// bridge records the delete and then carries it out, or it would make the resource again.
pub async fn retire<S: Spec>(host: &Host, resource: &Object<S>, stamp: &str) -> kube::Result<()> {
    match resource.origin() {
        Origin::Kubernetes => delete(host, &resource.key(), resource, stamp).await,
        Origin::Api if resource.annotation(marks::DELETE).is_some() => Ok(()),
        Origin::Api => patch_metadata(
            host,
            &resource.key(),
            resource,
            json!({"annotations": {marks::DELETE: stamp}}),
        )
        .await
        .map(drop),
    }
}

/// Makes a resource on behalf of `parent`, with its origin. The same name gives the same ID.
pub async fn create_child<P: Spec, S: Spec>(
    host: &Host,
    parent: &Object<P>,
    name: &str,
    labels: marks::Labels,
    spec: &S,
) -> kube::Result<()> {
    let id = uuid::Uuid::new_v5(
        &uuid::Uuid::NAMESPACE_OID,
        format!("{}/{name}", parent.instance()).as_bytes(),
    )
    .to_string();
    let mut child =
        DynamicObject::new(name, &S::KIND.api_resource()).data(json!({"spec": to_json(spec)}));
    child.metadata.labels = Some(labels);
    child.metadata.annotations = Some(marks::labels([
        (marks::ID, &id),
        (marks::ORIGIN, parent.origin().name()),
        (marks::GENERATION, "1"),
    ]));
    child.metadata.finalizers = Some(S::KIND.finalizer().map(String::from).into_iter().collect());
    let created = host
        .api(S::KIND, parent.namespace())
        .create(&PostParams::default(), &child)
        .await?;
    host.cache(S::KIND).learn(created);
    Ok(())
}
