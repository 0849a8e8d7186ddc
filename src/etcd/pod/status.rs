//! Reads why a pod is not running. The kubelet's and the scheduler's words are interpreted here and
//! nowhere else.

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{ContainerStatus, Pod};
use serde_json::Value;

use crate::{
    k8s::warnings::Warnings,
    model::{
        metadata::HasMetadata,
        readiness::pod_condition,
        reason::{Cause, Reason},
    },
};

const LONGEST_LOG_SUMMARY: usize = 400;
/// How etcd's logger, Go's runtime and etcd's tools mark a fatal line.
const FATAL_MARKERS: [&str; 4] = ["\"fatal\"", "\"panic\"", "panic: ", "Error: "];

/// What keeps a pod from starting.
pub struct Obstacle {
    pub cause: Cause,
    /// The pod is unschedulable because of a claim, as a fresh one is until its claim is bound.
    pub is_about_claim: bool,
}

/// The statuses of a pod's containers, in the order in which they start.
pub fn containers(pod: &Pod) -> impl Iterator<Item = &ContainerStatus> {
    pod.status.iter().flat_map(|status| {
        let init = status.init_container_statuses.iter().flatten();
        init.chain(status.container_statuses.iter().flatten())
    })
}

/// A webhook can add containers anywhere in a pod, so one is only ever found by its name.
pub fn container_named<'a>(pod: &'a Pod, name: &str) -> Option<&'a ContainerStatus> {
    containers(pod).find(|container| container.name == name)
}

/// Why a StatefulSet or a Job has no pod. `field` is where a spec has the settings for that pod.
pub fn refused_pod(owner: &impl HasMetadata, warnings: &Warnings, field: &str) -> Option<Cause> {
    let refusal = warnings.about(owner)?;
    let mut message = format!("Kubernetes refuses its pod: {refusal}");
    if refusal.contains("must specify") {
        message += &format!("; set those in {field}");
    }
    Some(Cause::new(Reason::PodRefused, message))
}

/// What the kubelet has said of a pod that is not running yet, such as that a volume does not mount.
pub fn warning_about(pod: &Pod, warnings: &Warnings) -> Option<Cause> {
    if pod.status.as_ref()?.phase.as_deref() != Some("Pending") {
        return None;
    }
    let message = format!("its pod has not started: {}", warnings.about(pod)?);
    Some(Cause::new(Reason::PodNotStarted, message))
}

pub fn is_running(container: &ContainerStatus) -> bool {
    let state = container.state.as_ref();
    state.is_some_and(|state| state.running.is_some())
}

pub fn running_since(container: &ContainerStatus) -> Option<Timestamp> {
    Some(
        container
            .state
            .as_ref()?
            .running
            .as_ref()?
            .started_at
            .as_ref()?
            .0,
    )
}

pub fn obstacle(pod: &Pod) -> Option<Obstacle> {
    if let Some(obstacle) = scheduling_obstacle(pod) {
        return Some(obstacle);
    }
    Some(Obstacle {
        cause: containers(pod).find_map(container_obstacle)?,
        is_about_claim: false,
    })
}

fn scheduling_obstacle(pod: &Pod) -> Option<Obstacle> {
    let scheduled = pod_condition(pod.status.as_ref()?, "PodScheduled");
    let unscheduled = scheduled.filter(|scheduled| scheduled.status == "False")?;
    let detail = unscheduled.message.as_deref().unwrap_or_default();
    let message = format!("its pod cannot be scheduled: {detail}");
    Some(Obstacle {
        cause: Cause::new(Reason::Unschedulable, message),
        // The scheduler gives one reason for every cause.
        is_about_claim: detail.contains("PersistentVolumeClaim"),
    })
}

fn container_obstacle(container: &ContainerStatus) -> Option<Cause> {
    let waiting = container.state.as_ref()?.waiting.as_ref()?;
    match waiting.reason.as_deref()? {
        "ErrImagePull" | "ImagePullBackOff" | "InvalidImageName" | "ErrImageNeverPull" => {
            let message = format!("image {} cannot be pulled", container.image);
            Some(Cause::new(Reason::ImageUnavailable, message))
        }
        "CreateContainerConfigError" | "CreateContainerError" | "RunContainerError" => {
            let detail = waiting.message.as_deref().unwrap_or_default();
            let message = format!("its container cannot start: {detail}");
            Some(Cause::new(Reason::ContainerError, message))
        }
        _ => None,
    }
}

/// The gist of what a program logged before it died: its last fatal line, or else its last.
pub fn summarize_log(log: &str) -> String {
    let is_fatal = |line: &&str| FATAL_MARKERS.iter().any(|marker| line.contains(marker));
    let last_fatal = log.lines().rfind(is_fatal);
    let last = log.lines().rfind(|line| !line.trim().is_empty());
    let line = last_fatal.or(last).unwrap_or_default();

    let text = match serde_json::from_str::<Value>(line) {
        Ok(entry) => {
            let fields = [entry["msg"].as_str(), entry["error"].as_str()];
            Vec::from_iter(fields.into_iter().flatten()).join(": ")
        }
        // A termination message holds only the end of a log, and Go's stack traces are long.
        Err(_) if last_fatal.is_none() && line.contains(".go:") => {
            "it panicked; its log says why".into()
        }
        Err(_) => line.into(),
    };
    text.chars()
        .filter(|character| !character.is_control())
        .take(LONGEST_LOG_SUMMARY)
        .collect()
}
