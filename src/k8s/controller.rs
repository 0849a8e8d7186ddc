//! The life cycle that all kinds share: identity, finalizer, and status that is written only
//! when it differs, and on error paths too.
//!
//! kube-runtime's `finalizer` is not used because it cleans up after every delete. Here a resource
//! that Postgres owns is released untouched unless its delete was meant, an `abandon` annotation
//! ends a clean-up that fails, and a resource that cannot be parsed must still be able to go.

use std::{sync::Arc, time::Duration};

use kube::api::DynamicObject;
use serde_json::json;
use tokio::time::timeout;

use super::{
    error::{Error, NOT_FOUND, ReconcileError, none_if},
    host::Host,
    queue::{Limits, Queue, Requeue},
    resource::{annotate, patch_metadata},
    status::{report_malformed, save_status, set_blocked},
};
use crate::model::{
    condition::ConditionType,
    kind::Key,
    labels,
    metadata::HasMetadata,
    object::{CustomResource, Spec, to_json},
    reason::Cause,
    saved_status,
    status::{CommonStatus, Status},
};

const CONCURRENCY: usize = 128;
const CONCURRENCY_PER_TENANT: usize = 32;
/// The longest that a controller may take over one resource. What is slower runs in the background.
const DEADLINE: Duration = Duration::from_secs(300);

type StatusOf<C> = <<C as Controller>::Spec as Spec>::Status;

/// How far the clean-up of a deleted resource has come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CleanUp {
    /// Nothing is left, so the finalizer can go.
    Done,
    Pending(Requeue),
}

pub trait Controller: Send + Sync + 'static {
    type Spec: Spec;
    type Error: ReconcileError + From<Error>;

    /// Moves the resource toward its spec. What it leaves in `status` is written, even if it fails.
    fn reconcile(
        &self,
        resource: &CustomResource<Self::Spec>,
        status: &mut StatusOf<Self>,
    ) -> impl Future<Output = Result<Requeue, Self::Error>> + Send;

    /// Removes what a deleted resource owns.
    fn clean_up(
        &self,
        resource: &CustomResource<Self::Spec>,
        status: &mut StatusOf<Self>,
    ) -> impl Future<Output = Result<CleanUp, Self::Error>> + Send;

    /// Drops what is held in memory for a resource that is gone.
    fn forget(&self, _key: &Key) {}

    /// Whether a resource may be read from the cache this time, since no wrong write can follow.
    fn is_at_rest(&self, _cached: &DynamicObject) -> bool {
        false
    }
}

/// Never returns.
pub async fn run<C: Controller>(host: Arc<Host>, controller: Arc<C>, queue: Queue<Key>) {
    host.wait_for_caches().await;

    let kind = C::Spec::KIND;
    let limits = Limits {
        name: kind.plural(),
        concurrency: CONCURRENCY,
        per_tenant: if kind.is_namespaced() {
            CONCURRENCY_PER_TENANT
        } else {
            CONCURRENCY
        },
        // It leaves the time to say in status that the controller's own deadline has passed.
        deadline: 2 * DEADLINE,
        longest_backoff: Duration::from_secs(10),
    };
    let work = |key| {
        let host = host.clone();
        let controller = controller.clone();
        let queue = queue.clone();
        async move {
            let outcome = process(&host, &*controller, &key).await;
            queue.set_needs_repair(&key, is_degraded(&host, &key));
            outcome
        }
    };
    queue.run(limits, work).await;
}

fn is_degraded(host: &Host, key: &Key) -> bool {
    let resource = host.cache(key.kind).get(&key.namespace, &key.name);
    resource.is_some_and(|resource| CommonStatus::of(&resource).is_true(ConditionType::Degraded))
}

/// The work is boxed at once. Each future around it would otherwise hold it twice, and it is large.
fn within_deadline<T, E: From<Error>>(
    work: impl Future<Output = Result<T, E>>,
) -> impl Future<Output = Result<T, E>> {
    let work = timeout(DEADLINE, Box::pin(work));
    async { work.await.map_err(|_| Error::TookTooLong(DEADLINE))? }
}

/// The error to show as the condition `Blocked`. A lost race is none.
fn blocking_cause(
    host: &Host,
    key: &Key,
    outcome: &Result<Requeue, impl ReconcileError>,
) -> Option<Cause> {
    match outcome {
        Err(error) if error.is_conflict() => {
            let is_lasting = host.conflicts.note(key, host.now());
            is_lasting.then(|| error.to_cause())
        }
        outcome => {
            host.conflicts.end(key);
            outcome.as_ref().err().map(ReconcileError::to_cause)
        }
    }
}

/// One pass over one resource.
pub async fn process<C: Controller>(
    host: &Host,
    controller: &C,
    key: &Key,
) -> Result<Requeue, C::Error> {
    let Some(raw) = read(host, controller, key).await? else {
        controller.forget(key);
        host.conflicts.end(key);
        return Ok(Requeue::Never);
    };
    let Some(raw) = settle_finalizer(host, key, raw).await? else {
        return Ok(Requeue::Never);
    };
    let is_abandoned = raw.is_terminating() && raw.annotation(labels::ABANDON).is_some();

    let mut resource = match CustomResource::<C::Spec>::read(&raw) {
        Ok(resource) => resource,
        Err(_) if is_abandoned => {
            remove_finalizer(host, key, &raw).await?;
            return Ok(Requeue::Never);
        }
        Err(error) => {
            report_malformed(host, key, raw, &error).await?;
            return Ok(Requeue::Never);
        }
    };

    let mut status = resource.status.clone();
    let outcome = if raw.is_terminating() {
        match within_deadline(controller.clean_up(&resource, &mut status)).await {
            Ok(CleanUp::Pending(requeue)) if !is_abandoned => Ok(requeue),
            Err(error) if !is_abandoned => Err(error),
            // An abandoned resource goes after one try, however that ended.
            Ok(CleanUp::Done | CleanUp::Pending(_)) | Err(_) => {
                controller.forget(key);
                remove_finalizer(host, key, &raw).await?;
                return Ok(Requeue::Never);
            }
        }
    } else {
        within_deadline(controller.reconcile(&resource, &mut status)).await
    };

    let blocked = blocking_cause(host, key, &outcome);
    // The controller has nothing to say yet, so a Blocked condition is left for the next pass.
    if status == resource.status && matches!(outcome, Ok(Requeue::Now)) {
        return outcome;
    }

    set_blocked::<C::Spec>(&mut status, raw.generation(), blocked.as_ref(), host.now());
    status.common().let_stall_show(raw.generation());
    status
        .common()
        .keep_transition_times(resource.status.common());
    // This comes first, so that no copy of the resource has a status that its annotation lacks.
    if let Some(annotated) = save_lasting_part(host, key, &raw, &status).await? {
        resource.metadata = annotated.metadata;
    }
    if status != resource.status || resource.has_unwritten_status {
        save_status(host, &resource, status).await?;
    }
    outcome
}

/// Gives the resource as it is now, if it had to be written.
async fn save_lasting_part<T: Status>(
    host: &Host,
    key: &Key,
    raw: &DynamicObject,
    status: &T,
) -> Result<Option<DynamicObject>, Error> {
    let Some(lasting) = status.lasting_part() else {
        return Ok(None);
    };
    if saved_status::read(raw).is_some_and(|saved| !lasting.is_news_after(&saved)) {
        return Ok(None);
    }
    let text = saved_status::text(&key.name, to_json(&lasting));
    Ok(Some(
        annotate(host, key, raw, labels::SAVED_STATUS, &text).await?,
    ))
}

/// The resource as it is this moment, unless its controller is content with the cached one.
async fn read<C: Controller>(
    host: &Host,
    controller: &C,
    key: &Key,
) -> Result<Option<DynamicObject>, Error> {
    match host.cache(key.kind).get(&key.namespace, &key.name) {
        Some(cached) if controller.is_at_rest(&cached) => Ok(Some(Arc::unwrap_or_clone(cached))),
        Some(_) => Ok(host.fetch(key).await?),
        None => Ok(None),
    }
}

/// Gives a new resource its finalizer and ID. `None` if the controller has nothing more to do.
async fn settle_finalizer(
    host: &Host,
    key: &Key,
    raw: DynamicObject,
) -> Result<Option<DynamicObject>, Error> {
    // kubectl deleted what Postgres owns. The bridge makes it again, so nothing is cleaned up.
    if raw.is_terminating() && !raw.is_delete_requested() {
        remove_finalizer(host, key, &raw).await?;
        return Ok(None);
    }

    let finalizer = key.kind.finalizer().unwrap_or_default();
    let mut finalizers = raw.metadata.finalizers.clone().unwrap_or_default();
    let has_finalizer = finalizers.iter().any(|present| present == finalizer);
    if raw.is_terminating() {
        return Ok(has_finalizer.then_some(raw));
    }
    if has_finalizer && raw.annotation(labels::ID).is_some() {
        return Ok(Some(raw));
    }
    if !has_finalizer {
        finalizers.push(finalizer.into());
    }
    let patch = json!({"finalizers": finalizers, "annotations": {labels::ID: raw.id()}});
    Ok(Some(patch_metadata(host, key, &raw, patch).await?))
}

async fn remove_finalizer(host: &Host, key: &Key, raw: &DynamicObject) -> Result<(), Error> {
    let all = raw.metadata.finalizers.as_deref().unwrap_or_default();
    let others: Vec<_> = all
        .iter()
        .filter(|finalizer| Some(finalizer.as_str()) != key.kind.finalizer())
        .collect();
    if others.len() < all.len() {
        let patch = json!({"finalizers": others});
        none_if(NOT_FOUND, patch_metadata(host, key, raw, patch).await)?;
    }
    Ok(())
}
