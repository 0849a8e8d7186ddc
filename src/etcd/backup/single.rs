//! Reconciles a backup that is taken once: observes what its stage needs, and does what is planned.

use super::{
    error::Error,
    jobs::BackupJobs,
    plan::{
        BackupJob, BackupPlan, BackupStep, JobObservation,
        single::{self, BackupStage},
    },
};
use crate::{
    etcd::{
        context::Context,
        job::{self, credentials},
    },
    k8s::queue::Requeue,
    model::{
        backup::{EtcdBackup, EtcdBackupStatus},
        metadata::HasMetadata,
        status::now,
    },
};

/// How long the Jobs of a finished backup wait for a bound cluster that is away.
const RETRY_DELETING_JOBS: Requeue = Requeue::after_seconds(30);

pub async fn reconcile(
    context: &Context,
    backup: &EtcdBackup,
    status: &mut EtcdBackupStatus,
) -> Result<Requeue, Error> {
    let plan = observe_and_plan(context, backup).await?;
    *status = plan.status;
    let Some(step) = plan.step else {
        return Ok(plan.requeue);
    };

    let jobs = match BackupJobs::of(context, backup) {
        Ok(jobs) => jobs,
        // A bound cluster that is away says nothing about a backup that has ended.
        Err(_) if matches!(step, BackupStep::DeleteJobs) => return Ok(RETRY_DELETING_JOBS),
        Err(error) => return Err(error.into()),
    };
    let Some(after_refusal) = take_step(&jobs, backup, step).await? else {
        return Ok(plan.requeue);
    };
    *status = after_refusal.status;
    Ok(after_refusal.requeue)
}

async fn observe_and_plan(context: &Context, backup: &EtcdBackup) -> Result<BackupPlan, Error> {
    match BackupStage::of(backup) {
        BackupStage::Pending => {
            let host = &context.host;
            let namespace = backup.namespace();
            let cluster = host.get(namespace, &backup.spec.cluster_name);
            if let Some(plan) = single::refuse(backup, cluster.as_ref(), &host.policy, now()) {
                return Ok(plan);
            }
            let keys = credentials::store_keys(&host.client, namespace, &backup.spec.destination);
            let missing_keys = job::Error::refusal(keys.await)?;
            Ok(single::begin(backup, cluster.as_ref(), missing_keys, now()))
        }
        BackupStage::Snapshot => {
            let jobs = BackupJobs::of(context, backup)?;
            let job = observe_job(&jobs, BackupJob::Snapshot).await?;
            Ok(single::snapshot(backup, jobs.cluster.as_ref(), job, now()))
        }
        BackupStage::Verify => {
            let jobs = BackupJobs::of(context, backup)?;
            let job = observe_job(&jobs, BackupJob::Verify).await?;
            Ok(single::verify(backup, job, now()))
        }
        BackupStage::Finished => Ok(single::finish(backup, now())),
    }
}

async fn observe_job(jobs: &BackupJobs<'_>, job: BackupJob) -> kube::Result<JobObservation> {
    let state = jobs.observe(job).await?;
    let progress = job::client::progress(&jobs.site, &state).await;
    Ok(JobObservation { state, progress })
}

/// Gives another plan if a Job cannot be started, for a cause that is the user's to put right.
async fn take_step(
    jobs: &BackupJobs<'_>,
    backup: &EtcdBackup,
    step: BackupStep,
) -> Result<Option<BackupPlan>, Error> {
    match step {
        BackupStep::StartSnapshot(hosts) => {
            let source = jobs.snapshot_source(hosts).await?;
            let refusal = job::Error::refusal(jobs.start_snapshot(source).await)?;
            Ok(refusal.map(|cause| single::snapshot_refused(backup, &cause, now())))
        }
        BackupStep::StartVerify => {
            let refusal = job::Error::refusal(jobs.start_verify().await)?;
            Ok(refusal.map(|cause| single::verify_refused(backup, &cause, now())))
        }
        BackupStep::DeleteJobs => {
            job::client::delete_all(&jobs.site).await?;
            Ok(None)
        }
    }
}
