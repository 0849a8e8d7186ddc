//! How a Job stands, and why.

use k8s_openapi::api::{batch::v1::Job, core::v1::Pod};
use kube::api::LogParams;

use crate::{
    agent::task::Report,
    etcd::pod,
    k8s::owned::Shelf,
    model::{
        marks::Marked,
        status::{Cause, Progress},
    },
};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum JobState {
    #[default]
    Absent,
    /// With the name of its pod and of the container that runs, or with what keeps it from running.
    Running(Result<(String, String), Cause>),
    Succeeded(Report),
    /// `damaged` says that the snapshot is at fault.
    Failed {
        message: String,
        damaged: bool,
    },
}

/// The pod tells of the end sooner than the Job does, and says why.
pub fn state(name: &str, jobs: &[Job], pods: &[Pod]) -> JobState {
    let Some(job) = jobs.iter().find(|job| job.name() == name) else {
        return JobState::Absent;
    };
    let is_its = |pod: &&Pod| {
        pod.metadata
            .owner_references
            .iter()
            .flatten()
            .any(|owner| owner.uid == job.uid())
    };
    let pod = pods.iter().find(is_its);
    let ended = pod
        .into_iter()
        .flat_map(pod::containers)
        .filter(|container| container.name != "replay");
    let ended: Vec<_> = ended
        .filter_map(|container| {
            Some((
                &container.name,
                container.state.as_ref()?.terminated.as_ref()?,
            ))
        })
        .collect();
    let report = |message: &Option<String>| {
        serde_json::from_str::<Report>(message.as_deref().unwrap_or_default()).ok()
    };
    if let Some((container, end)) = ended.iter().find(|(_, end)| end.exit_code != 0) {
        let words = pod::last_words(end.message.as_deref().unwrap_or_default());
        let died = format!(
            "the step {container} ended with the code {} ({}) {words}",
            end.exit_code,
            end.reason.as_deref().unwrap_or_default()
        );
        return match report(&end.message) {
            Some(Report {
                error: Some(message),
                damaged,
                ..
            }) => JobState::Failed { message, damaged },
            // Only the agent can tell a bad snapshot from a full disk or a bad image.
            _ => JobState::Failed {
                message: died.trim().into(),
                damaged: false,
            },
        };
    }
    if let Some((_, end)) = ended
        .iter()
        .find(|(container, _)| ["snapshot", "prune", "restore"].contains(&container.as_str()))
    {
        return JobState::Succeeded(report(&end.message).unwrap_or_default());
    }
    let conditions = job
        .status
        .iter()
        .flat_map(|status| status.conditions.iter().flatten());
    if let Some(end) = conditions.into_iter().find(|condition| {
        ["Failed", "Complete"].contains(&condition.type_.as_str()) && condition.status == "True"
    }) {
        let message = format!(
            "the Job's pod was removed before its result was read: {}",
            end.message.as_deref().unwrap_or_default()
        );
        return JobState::Failed {
            message,
            damaged: false,
        };
    }
    let running = |pod: &Pod| {
        let container = pod::containers(pod)
            .filter(|container| {
                container
                    .state
                    .as_ref()
                    .is_some_and(|state| state.running.is_some())
            })
            .last()?;
        Some((pod.name().to_owned(), container.name.clone()))
    };
    let starting = || {
        pod.and_then(pod::obstacle).unwrap_or(Cause::new(
            "Starting",
            format!("the Job {name} is starting"),
        ))
    };
    JobState::Running(pod.and_then(running).ok_or_else(starting))
}

pub async fn observe(shelf: &Shelf, name: &str) -> kube::Result<JobState> {
    let (jobs, pods) = tokio::try_join!(shelf.list(), shelf.list())?;
    Ok(state(name, &jobs, &pods))
}

/// What a running Job is doing, and how far it has come.
pub async fn progress(
    shelf: &Shelf,
    running: &Result<(String, String), Cause>,
) -> (Cause, Option<Progress>) {
    let (pod, container) = match running {
        Ok(running) => running,
        Err(obstacle) => return (obstacle.clone(), None),
    };
    let stage = match container.as_str() {
        "snapshot" => Cause::new("Uploading", "streaming the snapshot to the store"),
        "fetch" => Cause::new("Fetching", "fetching and checking the snapshot"),
        "prune" => Cause::new("Pruning", "deleting the stored object"),
        "restore" => Cause::new("Writing", "writing a member's data from the snapshot"),
        _ => Cause::new("Copying", "copying the claim and replaying its log"),
    };
    let last_line = LogParams {
        container: Some(container.clone()),
        tail_lines: Some(1),
        ..Default::default()
    };
    let line = tokio::time::timeout(
        std::time::Duration::from_secs(2),
        shelf.api::<Pod>().logs(pod, &last_line),
    )
    .await;
    (
        stage,
        line.ok()
            .and_then(|line| serde_json::from_str(&line.ok()?).ok()),
    )
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    fn is_damage(container: &str, code: i32, message: &str) -> bool {
        let job = json!({"metadata": {"name": "j", "uid": "1"}});
        let end = json!({"name": container, "state": {"terminated": {"exitCode": code, "message": message}}});
        let pod = json!({"metadata": {"ownerReferences": [{"uid": "1"}]}, "status": {"containerStatuses": [end]}});
        match state(
            "j",
            &[from_value(job).unwrap()],
            &[from_value(pod).unwrap()],
        ) {
            JobState::Failed { damaged, .. } => damaged,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn only_the_agent_calls_a_snapshot_damaged() {
        assert!(is_damage(
            "fetch",
            1,
            r#"{"error": "the object is damaged", "damaged": true}"#
        ));
        assert!(!is_damage(
            "fetch",
            1,
            r#"{"error": "the store cannot be reached"}"#
        ));
        assert!(!is_damage(
            "restore",
            1,
            "Error: write db: no space left on device"
        ));
        assert!(!is_damage(
            "restore",
            128,
            "exec: no such file or directory"
        ));
        assert!(!is_damage("restore", 137, ""));
    }
}
