//! Starts, observes and removes Jobs. A Job's Secret is written before the Job, so its pod never
//! waits for it.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::api::{
    batch::v1::Job,
    core::v1::{Pod, Secret},
};
use kube::api::LogParams;
use serde_json::json;
use tokio::time::timeout;

use super::{deadline, error::Error, render, request::JobRequest, state::JobState};
use crate::{
    k8s::{error::explain, owned::OwnedObjects},
    model::metadata::HasMetadata,
};

const LOG_DEADLINE: Duration = Duration::from_secs(2);
/// An older line of the log shows no progress.
const RECENT_SECONDS: i64 = 600;
const MOST_LOG_BYTES: i64 = 256 << 10;

pub async fn start(site: &OwnedObjects, request: &JobRequest) -> Result<(), Error> {
    apply_task(site, request).await?;
    site.apply(&render::job(&site.owner, request), None).await?;
    Ok(())
}

pub async fn apply_task(site: &OwnedObjects, request: &JobRequest) -> Result<(), Error> {
    // An earlier try may have left the Secret.
    let existing = site.api::<Secret>().get_opt(&request.name).await?;
    let existing = existing.filter(|secret| site.owner.owns(secret));
    let secret = render::task_secret(&site.owner, request);
    site.apply(&secret, existing.as_ref()).await?;
    Ok(())
}

/// Adds to the state of a running Job how far it has come, and gives the Job more time if it has come
/// further lately.
pub async fn follow(
    site: &OwnedObjects,
    jobs: &[Job],
    state: JobState,
    now: Timestamp,
) -> JobState {
    let JobState::Running(mut running) = state else {
        return state;
    };
    let recent = LogParams {
        since_seconds: Some(RECENT_SECONDS),
        ..tail(&running.container, 1)
    };
    let line = read_log(site, &running.pod, &recent).await;
    running.logged = line.and_then(|line| serde_json::from_str(&line).ok());

    if running.logged.is_some()
        && let Some(job) = jobs.iter().find(|job| job.name() == running.job)
        && let Some(seconds) = deadline::extended(job, now)
        && let Err(error) = site
            .patch(job, json!({"spec": {"activeDeadlineSeconds": seconds}}))
            .await
    {
        tracing::warn!(
            job = running.job,
            error = explain(&error),
            "cannot give a Job more time"
        );
    }
    JobState::Running(running)
}

/// The end of a container's log, if it can be read.
pub async fn last_lines(
    site: &OwnedObjects,
    pod: &str,
    container: &str,
    lines: usize,
) -> Option<String> {
    read_log(site, pod, &tail(container, lines)).await
}

fn tail(container: &str, lines: usize) -> LogParams {
    LogParams {
        container: Some(container.into()),
        tail_lines: lines.try_into().ok(),
        limit_bytes: Some(MOST_LOG_BYTES),
        ..LogParams::default()
    }
}

async fn read_log(site: &OwnedObjects, pod: &str, part: &LogParams) -> Option<String> {
    let log = timeout(LOG_DEADLINE, site.api::<Pod>().logs(pod, part)).await;
    log.ok()?.ok()
}

/// Removes the Jobs of a backup, with their Secrets and pods.
pub async fn delete_all(site: &OwnedObjects) -> kube::Result<()> {
    tokio::try_join!(
        site.delete_all::<Job>(),
        site.delete_all::<Secret>(),
        site.delete_all::<Pod>(),
    )?;
    Ok(())
}
