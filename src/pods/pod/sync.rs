//! Reads a pod on both sides, and carries out the step that `plan` gives.

use std::{sync::Arc, time::Duration};

use k8s_openapi::api::core::v1::Pod;
use kube::{
    Api,
    api::{ApiResource, DynamicObject},
};
use serde_json::Value;

use super::{
    create::create,
    follow::follow,
    plan::{Observed, Step, hand_over_mark, is_bound_pod_of, plan},
    report::{refuse, write_status},
};
use crate::{
    capacity::ObjectPath,
    k8s::{
        error::{NOT_FOUND, none_if},
        queue::Requeue,
        resource::same_uid,
    },
    model::{
        labels,
        metadata::HasMetadata,
        reason::{Cause, Reason},
        status::now,
    },
    pods::{
        context::Context,
        error::Error,
        hold::{hold, release},
        host_view::node_of,
        loads::is_guest,
        marks::HANDED_OVER,
        translate::{ended_status, has_started, is_finished, running_status},
        work::Work,
    },
};

/// A StatefulSet replaces a pod a moment before its bound pod is removed, which is worth no warning.
const USUAL_WAIT_FOR_NAME: Duration = Duration::from_secs(10);

struct Reading {
    host: Option<Arc<Pod>>,
    bound: Option<Arc<Pod>>,
    /// After a fresh read, the host pod's spec with every field that it has.
    written_spec: Value,
}

impl Reading {
    fn cached(context: &Context, path: &ObjectPath) -> Self {
        Self {
            host: context.view.pods.get(&path.namespace, &path.name),
            bound: context.guest(&path.namespace, &path.name),
            written_spec: Value::Null,
        }
    }

    /// The host pod comes first: if it was handed over, the bound pod existed before that was read.
    async fn fresh(context: &Context, path: &ObjectPath) -> Result<Self, Error> {
        let client = context.host.client.clone();
        let kind = ApiResource::erase::<Pod>(&());
        let api = Api::<DynamicObject>::namespaced_with(client, &path.namespace, &kind);
        let written = api.get_opt(&path.name).await?;
        let written_spec = written.as_ref().map(|pod| pod.data["spec"].clone());
        let host = written.map(|pod| serde_json::from_value(serde_json::to_value(pod)?));
        let host: Option<Pod> = host.transpose().map_err(kube::Error::SerdeError)?;

        let bound_pods = context.on_bound::<Pod>(&path.namespace);
        let bound = bound_pods.get_opt(&path.name).await?;
        let bound = bound.filter(|pod| is_guest(pod, context.binding()));
        Ok(Self {
            host: host.map(Arc::new),
            bound: bound.map(Arc::new),
            written_spec: written_spec.unwrap_or_default(),
        })
    }

    fn step<'a>(&'a self, context: &'a Context) -> Step<'a> {
        let host = self.host.as_deref();
        plan(&Observed {
            binding: context.binding(),
            host,
            bound: self.bound.as_deref(),
            is_on_own_node: host.is_some_and(|host| context.nodes.has(node_of(host))),
            is_vacated: context.is_vacated(),
        })
    }
}

pub async fn sync(context: &Context, work: &Work) -> Result<Requeue, Error> {
    let path = work.path();
    let departed = context.departed.lock().remove(&path);

    let mut reading = Reading::cached(context, &path);
    if reading.step(context).needs_fresh_read() {
        reading = Reading::fresh(context, &path).await?;
    }
    let result = take_step(context, &reading, departed.as_ref()).await;

    // This gives back the room that was reserved for a pod which was not made.
    context.account_for(&path);
    match (&result, &reading.host) {
        (Err(Error::Refused(cause)), Some(host)) => refuse(context, host, cause).await?,
        (Err(_), _) => context
            .departed
            .lock()
            .extend(departed.map(|pod| (path, pod))),
        (Ok(_), _) => {}
    }
    result
}

async fn take_step(
    context: &Context,
    reading: &Reading,
    departed: Option<&Pod>,
) -> Result<Requeue, Error> {
    match reading.step(context) {
        Step::Rest => Ok(Requeue::Never),
        Step::Create { host } => {
            let bound = create(context, host, &reading.written_spec).await?;
            hand_over(context, host, &bound).await
        }
        Step::AwaitName { host } if is_young(host) => Ok(Requeue::After(USUAL_WAIT_FOR_NAME)),
        Step::AwaitName { .. } => {
            let message = "an earlier pod of this name is still stopping in the bound cluster";
            Err(Cause::new(Reason::NameTaken, message).into())
        }
        Step::HandOver { host, bound } => hand_over(context, host, bound).await,
        Step::Follow { host, bound } => follow(context, host, bound).await,
        Step::Stop { bound, grace } => stop(context, bound, grace).await,
        Step::End { host } => end(context, host, departed).await,
    }
}

fn is_young(pod: &Pod) -> bool {
    let created = pod.metadata.creation_timestamp.as_ref();
    created
        .is_some_and(|created| created.0.duration_until(now()).unsigned_abs() < USUAL_WAIT_FOR_NAME)
}

async fn hand_over(context: &Context, host: &Pod, bound: &Pod) -> Result<Requeue, Error> {
    let mark = labels::from_pairs([(HANDED_OVER, &hand_over_mark(host, bound))]);
    let held = hold(&context.host.client, host, context.binding(), mark).await?;
    let held = context.view.pods.remember(held);
    context.note_uses(&ObjectPath::of(host));
    follow(context, &held, bound).await
}

async fn stop(context: &Context, bound: &Pod, grace: Option<i64>) -> Result<Requeue, Error> {
    // Without the label the namespace is no longer Tapestry's to tidy. Another host may have it now.
    if grace.is_none() && !context.is_labelled_as_lent(bound.namespace()) {
        return Ok(Requeue::Never);
    }
    let mut params = same_uid(bound);
    params.grace_period_seconds = grace.map(|seconds| seconds.try_into().unwrap_or(u32::MAX));
    let api = context.on_bound::<Pod>(bound.namespace());
    none_if(NOT_FOUND, api.delete(bound.name(), &params).await)?;
    Ok(Requeue::Never)
}

async fn end(context: &Context, host: &Pod, departed: Option<&Pod>) -> Result<Requeue, Error> {
    let mut host = Arc::new(host.clone());
    if !is_finished(&host) {
        let last_known = match departed.filter(|pod| is_bound_pod_of(pod, &host)) {
            Some(pod) if has_started(pod) => {
                running_status(&host, pod, &context.terms.settings, now())
            }
            _ => host.status.clone().unwrap_or_default(),
        };
        let status = ended_status(&host, last_known, now());
        host = write_status(context, &host, status).await?;
    }
    release(&context.host.client, &*host, context.binding()).await?;

    // A deleted pod waits for its kubelet to say that it has stopped.
    if host.metadata.deletion_grace_period_seconds > Some(0) {
        let api = context.on_host::<Pod>(host.namespace());
        let at_once = same_uid(&*host).grace_period(0);
        none_if(NOT_FOUND, api.delete(host.name(), &at_once).await)?;
    }
    Ok(Requeue::Never)
}
