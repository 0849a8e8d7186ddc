//! Cleans up after a deleted backup: observes its Jobs, and does what is planned.

use k8s_openapi::api::{
    batch::v1::Job,
    core::v1::{Pod, Secret},
};

use super::{
    error::Error,
    jobs::BackupJobs,
    plan::{
        BackupJob,
        removal::{self, RemovalObservation, RemovalPlan, RemovalStep},
    },
};
use crate::{
    etcd::{context::Context, job},
    k8s::controller::CleanUp,
    model::{
        backup::{EtcdBackup, EtcdBackupStatus},
        metadata::HasMetadata,
    },
};

pub async fn clean_up(
    context: &Context,
    backup: &EtcdBackup,
    status: &mut EtcdBackupStatus,
) -> Result<CleanUp, Error> {
    if !removal::has_anything_to_remove(backup) {
        return Ok(CleanUp::Done);
    }
    let jobs = BackupJobs::of(context, backup).await?;
    let observed = observe(context, &jobs, backup).await?;

    let mut plan = removal::plan(backup, &observed, context.host.now());
    if plan.step == Some(RemovalStep::StartPrune)
        && let Err(error) = jobs.start(jobs.request(BackupJob::Prune).await?).await
    {
        plan = removal::prune_not_started(backup, &observed, &error, context.host.now());
    }
    let RemovalPlan {
        step,
        forgets_object,
        outcome,
    } = plan;
    if step == Some(RemovalStep::DeleteJobs) {
        job::client::delete_all(&jobs.site).await?;
    }
    if forgets_object {
        status.storage_path = None;
        status.location = None;
    }
    Ok(outcome?)
}

async fn observe(
    context: &Context,
    backup_jobs: &BackupJobs<'_>,
    backup: &EtcdBackup,
) -> Result<RemovalObservation, Error> {
    let site = &backup_jobs.site;
    let (jobs, secrets, pods) = tokio::try_join!(
        site.list::<Job>(),
        site.list::<Secret>(),
        site.list::<Pod>()
    )?;
    let prune = backup_jobs
        .observe_among(BackupJob::Prune, &jobs, &pods)
        .await?;
    let creation_times = jobs
        .iter()
        .filter_map(|job| job.metadata.creation_timestamp.as_ref());
    Ok(RemovalObservation {
        restores: context.host.list(backup.namespace()),
        prune_job: prune.state,
        is_prune_job_outdated: prune.is_outdated,
        has_job_objects: !(jobs.is_empty() && secrets.is_empty() && pods.is_empty()),
        newest_job_created_at: creation_times.map(|time| time.0).max(),
    })
}
