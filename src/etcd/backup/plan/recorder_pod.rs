//! Says how a recorder's pod stands.

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::{apps::v1::StatefulSet, core::v1::Pod};

use crate::{
    etcd::{
        job::{JobContainer, report_of},
        pod::status::{
            container_named, containers, is_running, obstacle, refused_pod, warning_about,
        },
    },
    k8s::warnings::Warnings,
    model::{
        readiness::pod_condition,
        reason::{Cause, Reason},
    },
};

/// How long a pod's node may be silent, or the pod take to go, before another pod is started.
const PATIENCE: SignedDuration = SignedDuration::from_secs(15);

pub fn is_recording(pod: &Pod) -> bool {
    container_named(pod, JobContainer::Record.as_ref()).is_some_and(is_running)
}

/// Why a recorder whose container does not run is so.
pub fn problem(set: Option<&StatefulSet>, pod: Option<&Pod>, warnings: &Warnings) -> Cause {
    let cause = match pod {
        Some(pod) => crash(pod)
            .or_else(|| obstacle(pod).map(|obstacle| obstacle.cause))
            .or_else(|| warning_about(pod, warnings)),
        None => set.and_then(|set| refused_pod(set, warnings, "jobs.resources")),
    };
    match cause {
        Some(cause) => Cause::new(cause.reason, format!("the recorder does not run: {cause}")),
        None => Cause::new(Reason::Starting, "the recorder is starting"),
    }
}

fn crash(pod: &Pod) -> Option<Cause> {
    let container = container_named(pod, JobContainer::Record.as_ref())?;
    let states = [&container.state, &container.last_state];
    let end = states
        .into_iter()
        .find_map(|state| state.as_ref()?.terminated.as_ref())?;
    if end.reason.as_deref() == Some("OOMKilled") {
        return Some(Cause::new(
            Reason::OutOfMemory,
            "it ran out of memory; raise the limit in jobs.resources",
        ));
    }
    let message = report_of(end)
        .error
        .unwrap_or(format!("it ended with the code {}", end.exit_code));
    (end.exit_code != 0).then(|| Cause::new(Reason::Crashed, message))
}

/// Whether the pod's node is cut off. A StatefulSet would wait for it for good, but two recorders do no
/// harm. The node controller marks such a pod as not ready, and leaves its containers' states as they were.
pub fn is_stranded(pod: &Pod, now: Timestamp) -> bool {
    if let Some(grace_end) = &pod.metadata.deletion_timestamp {
        return now.duration_since(grace_end.0) >= PATIENCE;
    }
    let ready = pod
        .status
        .as_ref()
        .and_then(|status| pod_condition(status, "Ready"));
    let unready = ready.filter(|ready| ready.status == "False");
    let since = unready.and_then(|condition| condition.last_transition_time.as_ref());
    let has_gates = pod
        .spec
        .as_ref()
        .is_some_and(|spec| spec.readiness_gates.is_some());
    let seems_to_run = is_recording(pod) && containers(pod).all(|container| container.ready);
    seems_to_run && !has_gates && since.is_some_and(|since| now.duration_since(since.0) >= PATIENCE)
}
