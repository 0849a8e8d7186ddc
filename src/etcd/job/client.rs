//! Starts, observes and removes Jobs. A Job's Secret is written before the Job, so its pod never
//! waits for it.

use std::time::Duration;

use k8s_openapi::api::{
    batch::v1::Job,
    core::v1::{Pod, Secret},
};
use kube::api::LogParams;
use tokio::time::timeout;

use super::{error::Error, render, request::JobRequest, state::JobState};
use crate::{k8s::owned::OwnedObjects, model::status::Progress};

const LOG_DEADLINE: Duration = Duration::from_secs(2);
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

/// How far a running Job has come. The agent logs that, as a line of JSON.
pub async fn progress(site: &OwnedObjects, state: &JobState) -> Option<Progress> {
    let JobState::Running { pod, container } = state else {
        return None;
    };
    serde_json::from_str(&last_lines(site, pod, container, 1).await?).ok()
}

/// The end of a container's log, if it can be read.
pub async fn last_lines(
    site: &OwnedObjects,
    pod: &str,
    container: &str,
    lines: usize,
) -> Option<String> {
    let tail = LogParams {
        container: Some(container.into()),
        tail_lines: lines.try_into().ok(),
        limit_bytes: Some(MOST_LOG_BYTES),
        ..LogParams::default()
    };
    timeout(LOG_DEADLINE, site.api::<Pod>().logs(pod, &tail))
        .await
        .ok()?
        .ok()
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
