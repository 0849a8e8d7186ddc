//! Says why a member is not running, from its claim, its StatefulSet and its pod. No I/O.
//!
//! A webhook may have added containers to the pod. Only the one that runs etcd can crash the member.

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::{
    apps::v1::StatefulSet,
    core::v1::{ContainerStateTerminated, ContainerStatus, PersistentVolumeClaim, Pod},
};

use super::names::ETCD_CONTAINER;
use crate::{
    etcd::pod::status::{
        container_named, containers, is_running, obstacle, refused_pod, summarize_log,
        warning_about,
    },
    k8s::warnings::Warnings,
    model::{
        metadata::HasMetadata,
        reason::{Cause, Reason},
    },
};

/// What etcd logs when it finds its volume empty, or behind what the leader knows it had. Its exit
/// code is the same as for any other failure.
const WIPED_VOLUME_MESSAGES: [&str; 2] = [
    "cannot fetch cluster info from peer urls",
    "Was the raft log corrupted, truncated, or lost",
];
/// An exit code above this is a signal's number plus this.
const SIGNAL_BASE: i32 = 128;
/// How long each of these may take before it is reported.
const POD_CREATION: SignedDuration = SignedDuration::from_secs(10);
const CLAIM_BINDING: SignedDuration = SignedDuration::from_secs(5);

#[derive(Clone, Copy)]
pub struct MemberObjects<'a> {
    pub claim: Option<&'a PersistentVolumeClaim>,
    pub stateful_set: Option<&'a StatefulSet>,
    pub pod: Option<&'a Pod>,
}

impl MemberObjects<'_> {
    pub fn problem(self, warnings: &Warnings, now: Timestamp) -> Option<Cause> {
        let pending_claim = || pending_claim(self.claim?, warnings, now);
        let Some(pod) = self.pod else {
            // A claim may well be waiting for the pod.
            return self
                .stateful_set
                .and_then(|stateful_set| refused_pod(stateful_set, warnings, "resources"))
                .or_else(|| missing_pod(self.stateful_set?, now))
                .or_else(pending_claim);
        };
        // A claim that holds the pod back is better described by `pending_claim`.
        let obstacle = obstacle(pod).filter(|found| !found.is_about_claim);
        obstacle
            .map(|obstacle| obstacle.cause)
            .or_else(pending_claim)
            .or_else(|| crash(pod))
            .or_else(|| failing_sidecar(pod))
            .or_else(|| warning_about(pod, warnings))
    }
}

pub fn has_found_volume_wiped(pod: &Pod) -> bool {
    let Some(exit) = container_named(pod, ETCD_CONTAINER).and_then(last_exit) else {
        return false;
    };
    let log = exit.message.as_deref().unwrap_or_default();
    let was_killed = exit.exit_code > SIGNAL_BASE;
    !was_killed && WIPED_VOLUME_MESSAGES.iter().any(|text| log.contains(text))
}

/// An added container that keeps the pod from starting, or out of its Service.
pub fn unready_sidecar(pod: &Pod) -> Option<&ContainerStatus> {
    containers(pod).find(|container| {
        let has_succeeded = runs_once(pod, &container.name)
            && last_exit(container).is_some_and(|exit| exit.exit_code == 0);
        container.name != ETCD_CONTAINER && !container.ready && !has_succeeded
    })
}

/// An init container that is not a native sidecar.
fn runs_once(pod: &Pod, name: &str) -> bool {
    let mut init = pod
        .spec
        .iter()
        .flat_map(|spec| spec.init_containers.iter().flatten());
    init.any(|container| container.name == name && container.restart_policy.is_none())
}

/// How a container last ended, if it is not running now.
fn last_exit(container: &ContainerStatus) -> Option<&ContainerStateTerminated> {
    if is_running(container) {
        return None;
    }
    let present = container.state.as_ref()?.terminated.as_ref();
    present.or_else(|| container.last_state.as_ref()?.terminated.as_ref())
}

fn crash(pod: &Pod) -> Option<Cause> {
    if pod.is_terminating() {
        return None;
    }
    let exit = last_exit(container_named(pod, ETCD_CONTAINER)?)?;
    if exit.reason.as_deref() == Some("OOMKilled") {
        let message = "it ran out of memory; raise resources.limits.memory";
        return Some(Cause::new(Reason::OutOfMemory, message));
    }
    Some(Cause::new(
        Reason::Crashed,
        format!("it {}", describe(exit)),
    ))
}

fn failing_sidecar(pod: &Pod) -> Option<Cause> {
    let sidecar = unready_sidecar(pod).filter(|_| !pod.is_terminating())?;
    let is_etcd_ready = container_named(pod, ETCD_CONTAINER).is_some_and(|etcd| etcd.ready);
    let what = match last_exit(sidecar) {
        Some(exit) => describe(exit),
        None if is_etcd_ready => "is not ready".into(),
        None => return None,
    };
    let message = format!(
        "the container {}, which was added to its pod, {what}",
        sidecar.name
    );
    Some(Cause::new(Reason::SidecarDown, message))
}

fn describe(exit: &ContainerStateTerminated) -> String {
    if exit.exit_code > SIGNAL_BASE {
        return format!("was killed by the signal {}", exit.exit_code - SIGNAL_BASE);
    }
    let summary = summarize_log(exit.message.as_deref().unwrap_or_default());
    format!("ended with the code {}: {summary}", exit.exit_code)
}

fn pending_claim(
    claim: &PersistentVolumeClaim,
    warnings: &Warnings,
    now: Timestamp,
) -> Option<Cause> {
    let has_volume = claim
        .status
        .as_ref()
        .is_some_and(|status| status.capacity.is_some());
    if has_volume || !is_older_than(claim, CLAIM_BINDING, now) {
        return None;
    }
    let class = claim
        .spec
        .as_ref()
        .and_then(|spec| spec.storage_class_name.as_ref());
    let why = match (warnings.about(claim), class) {
        (Some(warning), _) => warning.into(),
        (None, Some(class)) => {
            format!("the StorageClass {class} does not exist, or has not provided a volume yet")
        }
        (None, None) => "there is no default StorageClass".into(),
    };
    let message = format!("claim {} is Pending: {why}", claim.name());
    Some(Cause::new(Reason::ClaimPending, message))
}

fn missing_pod(stateful_set: &StatefulSet, now: Timestamp) -> Option<Cause> {
    if !is_older_than(stateful_set, POD_CREATION, now) {
        return None;
    }
    let message = format!(
        "it has no pod; if that lasts, `kubectl describe statefulset {}` says what refuses it",
        stateful_set.name()
    );
    Some(Cause::new(Reason::NoPod, message))
}

fn is_older_than(object: &impl HasMetadata, age: SignedDuration, now: Timestamp) -> bool {
    let created = object.metadata().creation_timestamp.as_ref();
    created.is_some_and(|created| created.0 + age < now)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    fn problem_of(init: Value, containers: Value) -> Option<Reason> {
        let status = json!({"initContainerStatuses": init, "containerStatuses": containers});
        let pod =
            from_value(json!({"spec": {"initContainers": [{"name": "a"}]}, "status": status}))
                .unwrap();
        let objects = MemberObjects {
            claim: None,
            stateful_set: None,
            pod: Some(&pod),
        };
        let problem = objects.problem(&Warnings::default(), Timestamp::UNIX_EPOCH);
        problem.map(|cause| cause.reason)
    }

    #[test]
    fn an_added_container_is_a_problem_only_if_it_fails() {
        let ended = |name, code| json!({"name": name, "state": {"terminated": {"exitCode": code}}});
        let running = |name, ready| json!({"name": name, "ready": ready, "state": {"running": {}}});
        let table = [
            (
                json!([]),
                json!([ended("b", 0), running("etcd", true)]),
                Some(Reason::SidecarDown),
            ),
            (
                json!([ended("a", 0)]),
                json!([running("b", true), running("etcd", true)]),
                None,
            ),
            (
                json!([running("a", false)]),
                json!([{"name": "etcd"}]),
                None,
            ),
            (
                json!([ended("a", 1)]),
                json!([{"name": "etcd"}]),
                Some(Reason::SidecarDown),
            ),
            (
                json!([]),
                json!([running("b", false), running("etcd", true)]),
                Some(Reason::SidecarDown),
            ),
            (
                json!([]),
                json!([running("b", true), ended("etcd", 1)]),
                Some(Reason::Crashed),
            ),
        ];
        for (init, containers, reason) in table {
            assert_eq!(
                problem_of(init.clone(), containers.clone()),
                reason,
                "{init} {containers}"
            );
        }
    }
}
