//! A host pod's status. Saying the same thing again gives an equal status, and so no write.

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::{
    api::core::v1::{
        Container, ContainerState, ContainerStateTerminated, ContainerStateWaiting,
        ContainerStatus, Pod, PodCondition, PodStatus,
    },
    apimachinery::pkg::apis::meta::v1::Time,
};

use crate::{
    model::{
        lending::LendingSettings,
        metadata::HasMetadata,
        readiness::pod_condition,
        reason::{Cause, Reason},
    },
    pods::marks::in_host_names,
};

const READY: &str = "Ready";
const CONTAINERS_READY: &str = "ContainersReady";
/// The conditions that are copied as they are. `Ready` also depends on the host.
const COPIED_CONDITIONS: [&str; 4] = [
    "PodReadyToStartContainers",
    "Initialized",
    CONTAINERS_READY,
    "DisruptionTarget",
];
const FAILED: &str = "Failed";
const SUCCEEDED: &str = "Succeeded";
const LOST: &str = "its pod in the bound cluster was deleted";

fn phase_of(pod: &Pod) -> &str {
    let status = pod.status.as_ref();
    status
        .and_then(|status| status.phase.as_deref())
        .unwrap_or("Pending")
}

pub fn is_finished(pod: &Pod) -> bool {
    [FAILED, SUCCEEDED].contains(&phase_of(pod))
}

/// Whether a kubelet has taken the pod on.
pub fn has_started(pod: &Pod) -> bool {
    let status = pod.status.as_ref();
    phase_of(pod) != "Pending" || status.is_some_and(|status| status.start_time.is_some())
}

/// The pod stays Pending. Were it failed, a ReplicaSet would make new ones without end.
pub fn refused_status(host: &Pod, cause: &Cause) -> PodStatus {
    PodStatus {
        reason: Some(cause.reason.as_ref().into()),
        message: Some(cause.message.clone()),
        ..host.status.clone().unwrap_or_default()
    }
}

pub fn running_status(
    host: &Pod,
    bound: &Pod,
    settings: &LendingSettings,
    now: Timestamp,
) -> PodStatus {
    let host_spec = host.spec.clone().unwrap_or_default();
    let before = host.status.clone().unwrap_or_default();
    let real = bound.status.clone().unwrap_or_default();

    // Any other address could be a stranger's on the host's network, and Services would lead to it.
    let mut addresses = real.pod_ips.clone().unwrap_or_default();
    addresses.retain(|address| settings.is_routed(&address.ip));
    let init_containers = host_spec.init_containers.as_deref().unwrap_or_default();
    let unschedulable = pod_condition(&real, "PodScheduled")
        .filter(|scheduled| scheduled.reason.as_deref() == Some("Unschedulable"));

    let mut status = PodStatus {
        phase: Some(phase_of(bound).into()),
        reason: real.reason.clone(),
        message: real.message.as_deref().map(in_host_names),
        start_time: real.start_time.clone(),
        pod_ip: addresses.first().map(|address| address.ip.clone()),
        pod_ips: Some(addresses).filter(|addresses| !addresses.is_empty()),
        container_statuses: statuses_of(&host_spec.containers, &real.container_statuses),
        init_container_statuses: statuses_of(init_containers, &real.init_container_statuses),
        ephemeral_container_statuses: unsupported_debuggers(host),
        conditions: before.conditions,
        qos_class: before.qos_class,
        ..PodStatus::default()
    };
    if let Some(unschedulable) = unschedulable {
        let why = unschedulable.message.as_deref().unwrap_or_default();
        status.reason = unschedulable.reason.clone();
        status.message = Some(format!("in the bound cluster, {}", in_host_names(why)));
    }

    for copied in COPIED_CONDITIONS
        .iter()
        .filter_map(|name| pod_condition(&real, name))
    {
        set_condition(&mut status, copied.clone(), now);
    }
    if let Some(ready) = pod_condition(&real, READY) {
        let ready = readiness(host, bound, ready);
        set_condition(&mut status, ready, now);
    }
    if is_finished(bound) && !host.is_terminating() && was_cut_short(bound) {
        fail_as_lost(&mut status);
    }
    status
}

/// The last status of a pod whose bound pod is gone. `status` is the last that is known.
pub fn ended_status(host: &Pod, mut status: PodStatus, now: Timestamp) -> PodStatus {
    if matches!(status.phase.as_deref(), Some(FAILED | SUCCEEDED)) {
        return status;
    }
    if host.is_terminating() {
        status.phase = Some(FAILED.into());
    } else {
        fail_as_lost(&mut status);
    }

    let containers = status.container_statuses.iter_mut().flatten();
    for container in containers.chain(status.init_container_statuses.iter_mut().flatten()) {
        container.ready = false;
        container.started = Some(false);
        let state = container.state.get_or_insert_default();
        if state.terminated.is_none() {
            *state = unknown_end(now);
        }
    }
    for name in [READY, CONTAINERS_READY] {
        set_condition(&mut status, untrue(name, "PodFailed"), now);
    }
    status
}

fn fail_as_lost(status: &mut PodStatus) {
    status.phase = Some(FAILED.into());
    status.reason = Some(Reason::BoundPodLost.as_ref().into());
    status.message = Some(LOST.into());
}

/// What a kubelet reports of a container that it cannot find.
fn unknown_end(now: Timestamp) -> ContainerState {
    ContainerState {
        terminated: Some(ContainerStateTerminated {
            exit_code: 137,
            reason: Some("ContainerStatusUnknown".into()),
            finished_at: Some(Time(now)),
            ..ContainerStateTerminated::default()
        }),
        ..ContainerState::default()
    }
}

/// A program that exits with 0 when the lender evicts it has not done its work.
fn was_cut_short(bound: &Pod) -> bool {
    let Some(deadline) = &bound.metadata.deletion_timestamp else {
        return false;
    };
    let grace = bound.metadata.deletion_grace_period_seconds.unwrap_or(0);
    let asked_at = deadline.0.checked_sub(SignedDuration::from_secs(grace));
    let asked_at = asked_at.unwrap_or(Timestamp::MIN);

    let status = bound.status.iter();
    let mut containers = status.flat_map(|status| status.container_statuses.iter().flatten());
    !containers.all(|container| {
        let end = container
            .state
            .as_ref()
            .and_then(|state| state.terminated.as_ref());
        let ended_at = end.and_then(|end| end.finished_at.as_ref());
        ended_at.is_some_and(|time| time.0 < asked_at)
    })
}

fn readiness(host: &Pod, bound: &Pod, real: &PodCondition) -> PodCondition {
    if real.status != "True" {
        return real.clone();
    }
    if bound.is_terminating() && !host.is_terminating() {
        return untrue(READY, Reason::BoundPodLost.as_ref());
    }

    // Controllers on the host, such as a load balancer's, answer these.
    let spec = host.spec.iter();
    let mut gates = spec.flat_map(|spec| spec.readiness_gates.iter().flatten());
    let are_open = gates.all(|gate| {
        let status = host.status.as_ref();
        let answer = status.and_then(|status| pod_condition(status, &gate.condition_type));
        answer.is_some_and(|answer| answer.status == "True")
    });
    if are_open {
        real.clone()
    } else {
        untrue(READY, "ReadinessGatesNotReady")
    }
}

fn untrue(name: &str, reason: &str) -> PodCondition {
    PodCondition {
        type_: name.into(),
        status: "False".into(),
        reason: Some(reason.into()),
        ..PodCondition::default()
    }
}

/// The time is the host's, so that `minReadySeconds` does not depend on another cluster's clock.
fn set_condition(status: &mut PodStatus, mut new: PodCondition, now: Timestamp) {
    new.observed_generation = None;
    new.last_transition_time = Some(Time(now));

    let conditions = status.conditions.get_or_insert_default();
    let Some(old) = conditions.iter_mut().find(|old| old.type_ == new.type_) else {
        conditions.push(new);
        return;
    };
    if old.status == new.status {
        new.last_transition_time = old.last_transition_time.clone();
    }
    *old = new;
}

/// Leaves out the containers that the lender has added. Without `resources` in these, the host refuses
/// to resize the pod, which would not be passed on.
fn statuses_of(
    containers: &[Container],
    real: &Option<Vec<ContainerStatus>>,
) -> Option<Vec<ContainerStatus>> {
    let mut statuses = real.clone()?;
    statuses.retain(|status| containers.iter().any(|own| own.name == status.name));
    for status in &mut statuses {
        status.allocated_resources = None;
        status.allocated_resources_status = None;
        status.resources = None;
        status.volume_mounts = None;
        if let Some(waiting) = status
            .state
            .as_mut()
            .and_then(|state| state.waiting.as_mut())
        {
            waiting.message = waiting.message.as_deref().map(in_host_names);
        }
    }
    Some(statuses).filter(|statuses| !statuses.is_empty())
}

fn unsupported_debuggers(host: &Pod) -> Option<Vec<ContainerStatus>> {
    let debuggers = host.spec.as_ref()?.ephemeral_containers.as_ref()?;
    let waiting = ContainerStateWaiting {
        reason: Some(Reason::FieldNotAllowed.as_ref().into()),
        message: Some("ephemeral containers do not run on a virtual Node".into()),
    };
    let statuses = debuggers.iter().map(|debugger| ContainerStatus {
        name: debugger.name.clone(),
        image: debugger.image.clone().unwrap_or_default(),
        state: Some(ContainerState {
            waiting: Some(waiting.clone()),
            ..ContainerState::default()
        }),
        last_state: Some(ContainerState::default()),
        ..ContainerStatus::default()
    });
    Some(statuses.collect())
}
