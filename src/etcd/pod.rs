//! What the pods of members and of Jobs have in common, and why one is not running.

use k8s_openapi::api::core::v1::{ContainerStatus, Pod};
use serde_json::{Value, json};

use crate::model::{object::to_json, pod::PodSettings, status::Cause};

/// Where a member's volume is mounted, and etcd's folder on it.
pub const VOLUME: &str = "/var/lib/etcd";
pub const DATA_DIR: &str = "/var/lib/etcd/data";
pub const IMAGE_UNAVAILABLE: &str = "ImageUnavailable";
const USER: i64 = 65532;

/// A pod spec that passes the `restricted` Pod Security level, completed by `rest`.
pub fn spec(settings: &PodSettings, rest: Value) -> Value {
    let mut spec = json!({
        "automountServiceAccountToken": false,
        // etcd would take the variable ETCD_PORT of a Service called `etcd` as a setting.
        "enableServiceLinks": false,
        "securityContext": {
            "runAsNonRoot": true, "runAsUser": USER, "runAsGroup": USER, "fsGroup": USER, "fsGroupChangePolicy": "OnRootMismatch",
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "nodeSelector": settings.node_selector,
        "tolerations": to_json(&settings.tolerations),
        "priorityClassName": settings.priority_class_name,
        "imagePullSecrets": settings.image_pull_secrets,
    });
    json_patch::merge(&mut spec, &rest);
    spec
}

pub fn container(name: &str, image: &str, rest: Value) -> Value {
    let mut container = json!({
        "name": name,
        "image": image,
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "securityContext": {"allowPrivilegeEscalation": false, "readOnlyRootFilesystem": true, "capabilities": {"drop": ["ALL"]}},
    });
    json_patch::merge(&mut container, &rest);
    container
}

/// The statuses of a pod's containers, in the order in which they start.
pub fn containers(pod: &Pod) -> impl Iterator<Item = &ContainerStatus> {
    pod.status
        .iter()
        .flat_map(|status| {
            status
                .init_container_statuses
                .iter()
                .chain(&status.container_statuses)
        })
        .flatten()
}

/// What keeps a pod from starting.
pub fn obstacle(pod: &Pod) -> Option<Cause> {
    let conditions = pod
        .status
        .iter()
        .flat_map(|status| status.conditions.iter().flatten());
    if let Some(unscheduled) = conditions
        .into_iter()
        .find(|condition| condition.type_ == "PodScheduled" && condition.status == "False")
    {
        return Some(Cause::new(
            "Unschedulable",
            format!(
                "its pod cannot be scheduled: {}",
                unscheduled.message.as_deref().unwrap_or_default()
            ),
        ));
    }
    containers(pod).find_map(|container| {
        let waiting = container.state.as_ref()?.waiting.as_ref()?;
        match waiting.reason.as_deref()? {
            "ErrImagePull" | "ImagePullBackOff" | "InvalidImageName" | "ErrImageNeverPull" => {
                Some(Cause::new(
                    IMAGE_UNAVAILABLE,
                    format!("image {} cannot be pulled", container.image),
                ))
            }
            "CreateContainerConfigError" | "CreateContainerError" | "RunContainerError" => {
                Some(Cause::new(
                    "ContainerError",
                    format!(
                        "its container cannot start: {}",
                        waiting.message.as_deref().unwrap_or_default()
                    ),
                ))
            }
            _ => None,
        }
    })
}

/// The gist of what a program logged before it died: its last fatal line, or else its last.
pub fn last_words(log: &str) -> String {
    let is_fatal = |line: &&str| {
        ["\"fatal\"", "\"panic\"", "panic: ", "Error: "]
            .iter()
            .any(|mark| line.contains(mark))
    };
    let line = log
        .lines()
        .rfind(is_fatal)
        .or(log.lines().rfind(|line| !line.trim().is_empty()))
        .unwrap_or_default();
    let words = match serde_json::from_str::<Value>(line) {
        Ok(entry) => [&entry["msg"], &entry["error"]]
            .into_iter()
            .filter_map(Value::as_str)
            .collect::<Vec<_>>()
            .join(": "),
        Err(_) => line.into(),
    };
    words
        .chars()
        .filter(|character| !character.is_control())
        .take(400)
        .collect()
}
