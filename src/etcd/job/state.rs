//! How a Job stands, and why. No I/O.
//!
//! The pod shows the end sooner than the Job does, and says why, so it is read first.

use k8s_openapi::api::{
    batch::v1::Job,
    core::v1::{ContainerStateTerminated, Pod},
};

use super::request::JobContainer;
use crate::{
    agent::{
        progress::{ProgressLine, Stage},
        task::Report,
    },
    etcd::pod::status::{
        container_named, containers, is_running, obstacle, refused_pod, summarize_log,
        warning_about,
    },
    k8s::warnings::Warnings,
    model::{
        metadata::HasMetadata,
        reason::{Cause, Reason},
        status::Progress,
    },
};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum JobState {
    #[default]
    Absent,
    /// No container runs, for this cause.
    Waiting(Cause),
    Running(RunningJob),
    Succeeded(Box<Report>),
    Failed {
        message: String,
        /// The snapshot is at fault.
        damaged: bool,
        /// There is no object to take up.
        missing: bool,
    },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RunningJob {
    pub job: String,
    pub pod: String,
    pub container: String,
    /// What the agent has logged lately. Only `client::follow` reads that.
    pub logged: Option<ProgressLine>,
}

impl JobState {
    pub fn of(name: &str, jobs: &[Job], pods: &[Pod], warnings: &Warnings) -> Self {
        let Some(job) = jobs.iter().find(|job| job.name() == name) else {
            return Self::Absent;
        };
        let pod = pods.iter().find(|pod| is_pod_of(pod, job));
        pod.and_then(result_of)
            .or_else(|| lost_result(job))
            .or_else(|| running_container(job, pod?))
            .unwrap_or_else(|| waiting(job, pod, warnings))
    }

    /// What the Job is doing or waiting for, unless it is absent or has ended.
    pub fn activity(&self) -> Option<Cause> {
        let running = match self {
            Self::Waiting(cause) => return Some(cause.clone()),
            Self::Running(running) => running,
            Self::Absent | Self::Succeeded(_) | Self::Failed { .. } => return None,
        };
        let (reason, message) = match running.container.parse() {
            Ok(JobContainer::Snapshot) => {
                (Reason::Uploading, "streaming the snapshot to the store")
            }
            Ok(JobContainer::Fetch) => (Reason::Fetching, "fetching and checking the snapshot"),
            Ok(JobContainer::Check) => {
                (Reason::Checking, "checking that the store takes an upload")
            }
            Ok(JobContainer::Merge) => (
                Reason::Merging,
                "fetching the data, and comparing it with the cluster's",
            ),
            Ok(JobContainer::Inspect | JobContainer::Stage) => {
                (Reason::Fetching, "fetching and checking the data")
            }
            Ok(JobContainer::Prune) => (Reason::Pruning, "deleting the stored object"),
            Ok(JobContainer::Restore) => {
                (Reason::Writing, "writing a member's data from the snapshot")
            }
            _ => (Reason::Copying, "copying the claim and replaying its log"),
        };
        let Some(line) = &running.logged else {
            return Some(Cause::new(reason, message));
        };
        // Status keeps the furthest progress of any stage or Job, so each shows its own share here.
        let stage = line.stage.describe().unwrap_or(message);
        let percent = line.progress.percent();
        Some(Cause::new(reason, format!("{stage}: {percent}%")))
    }

    /// How much of the snapshot has been moved.
    pub fn progress(&self) -> Option<Progress> {
        let Self::Running(running) = self else {
            return None;
        };
        let line = running.logged.as_ref()?;
        (line.stage == Stage::Transfer).then(|| line.progress.clone())
    }
}

fn is_pod_of(pod: &Pod, job: &Job) -> bool {
    let mut owners = pod.metadata.owner_references.iter().flatten();
    owners.any(|owner| owner.uid == job.uid())
}

/// The Job's result, if its pod has one. A container that a webhook has added may never end, and may
/// be killed when ours have ended, so it counts only where it has kept ours from running.
fn result_of(pod: &Pod) -> Option<JobState> {
    let mut foreign_failure = None;
    let mut reached = None;
    for container in containers(pod) {
        let state = container.state.as_ref();
        let Some(end) = state.and_then(|state| state.terminated.as_ref()) else {
            continue;
        };
        let has_failed = end.exit_code != 0;
        match container.name.parse::<JobContainer>() {
            // The sidecar is killed when the others have ended.
            Ok(JobContainer::Replay) => {}
            Ok(_) if has_failed => return Some(failure(&container.name, end)),
            Ok(JobContainer::Fetch) => reached = report_of(end).reached,
            Ok(own) if own.is_last() => {
                let mut report = report_of(end);
                report.reached = report.reached.or(reached);
                return Some(JobState::Succeeded(report.into()));
            }
            Err(_) if has_failed => foreign_failure = Some(failure(&container.name, end)),
            Ok(_) | Err(_) => {}
        }
    }
    let phase = pod.status.as_ref()?.phase.as_deref();
    foreign_failure.filter(|_| phase == Some("Failed"))
}

/// The report of a container that has ended, whether or not it failed.
pub fn report_in(pods: &[Pod], container: JobContainer) -> Option<Report> {
    let status = pods
        .iter()
        .find_map(|pod| container_named(pod, container.as_ref()))?;
    Some(report_of(status.state.as_ref()?.terminated.as_ref()?))
}

/// What the agent wrote as its termination message. Other programs leave an empty report.
pub fn report_of(end: &ContainerStateTerminated) -> Report {
    serde_json::from_str(end.message.as_deref().unwrap_or_default()).unwrap_or_default()
}

fn failure(container: &str, end: &ContainerStateTerminated) -> JobState {
    let report = report_of(end);
    if let Some(message) = report.error {
        return JobState::Failed {
            message,
            damaged: report.damaged,
            missing: report.missing,
        };
    }
    let message = format!(
        "the step {container} ended with the code {} ({}) {}",
        end.exit_code,
        end.reason.as_deref().unwrap_or_default(),
        summarize_log(end.message.as_deref().unwrap_or_default()),
    );
    JobState::Failed {
        message: message.trim().into(),
        // Only the agent can tell a bad snapshot from a full disk or a bad image.
        damaged: false,
        missing: false,
    }
}

/// A Job that has ended, and has no pod to say how.
fn lost_result(job: &Job) -> Option<JobState> {
    let conditions = job.status.as_ref()?.conditions.as_ref()?;
    let end = conditions.iter().find(|condition| {
        matches!(condition.type_.as_str(), "Failed" | "Complete") && condition.status == "True"
    })?;
    let detail = end.message.as_deref().unwrap_or_default();
    Some(JobState::Failed {
        message: format!("the Job's pod was removed before its result was read: {detail}"),
        damaged: false,
        missing: false,
    })
}

fn running_container(job: &Job, pod: &Pod) -> Option<JobState> {
    let container = containers(pod)
        .filter(|container| is_running(container) && container.name.parse::<JobContainer>().is_ok())
        .last()?;
    Some(JobState::Running(RunningJob {
        job: job.name().into(),
        pod: pod.name().into(),
        container: container.name.clone(),
        logged: None,
    }))
}

fn waiting(job: &Job, pod: Option<&Pod>, warnings: &Warnings) -> JobState {
    let cause = match pod {
        Some(pod) => obstacle(pod)
            .map(|obstacle| obstacle.cause)
            .or_else(|| warning_about(pod, warnings)),
        None => refused_pod(job, warnings, "jobs.resources"),
    };
    let starting = || {
        Cause::new(
            Reason::Starting,
            format!("the Job {} is starting", job.name()),
        )
    };
    JobState::Waiting(cause.unwrap_or_else(starting))
}

#[cfg(test)]
mod tests;
