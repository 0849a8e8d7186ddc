//! Reconciles a schedule: observes its runs, starts the one that is planned, deletes those that have
//! expired, has its store checked, and keeps its recorder running.
//! Its status moves on only once the run exists.
//!
//! A future has room for the largest step that it may take. Most passes only report, and many run at
//! once, so the steps with Jobs and recorders are boxed.

use super::{
    error::Error,
    jobs::BackupJobs,
    key_checks::KeyChecks,
    plan::{
        BackupJob, ScheduleObservation,
        recorder::RecorderStep,
        schedule,
        store_check::{self, CheckStep},
    },
    recorder,
    recorder::Recorder,
};
use crate::{
    etcd::{
        context::Context,
        job::{self, JobState, credentials},
    },
    k8s::{
        error::{CONFLICT, ReconcileError, none_if},
        host::Host,
        queue::Requeue,
        resource::{DeleteReason, create_child, delete_child},
    },
    model::{
        backup::{EtcdBackup, EtcdBackupStatus},
        backup_store::BackupStoreSpec,
        cluster::EtcdClusterSpec,
        kind::Kind,
        metadata::HasMetadata,
        phase::Phase,
        reason::Reason,
        schedule::run_prefix,
    },
};

pub async fn reconcile(
    context: &Context,
    key_checks: &KeyChecks,
    backup: &EtcdBackup,
    status: &mut EtcdBackupStatus,
) -> Result<Requeue, Error> {
    let host = &context.host;
    if let Some(refused) = schedule::refuse(backup, &host.policy, host.now()) {
        *status = refused;
        return Ok(Requeue::Never);
    }
    let keys = key_checks.check(host, backup.namespace(), &backup.spec.destination);
    if let Some(missing) = job::Error::refusal(keys.await)? {
        // A namespace that has lost its right to a store must not go on writing there.
        if missing.reason == Reason::StoreNotFound {
            if let Some(requeue) = unless_current(host, backup).await? {
                return Ok(requeue);
            }
            Box::pin(recorder::clean_up(context, backup)).await?;
        }
        *status = schedule::wait_for_keys(backup, &missing, host.now());
        return Ok(Requeue::after_seconds(5));
    }

    // Neither a check nor a recorder holds up a run, so their errors wait until the end.
    let check_job = observe_check(context, backup).await;
    let mut observed = observe(host, backup);
    observed.check_job = check_job.as_ref().ok().cloned().flatten();
    let recorder = find_recorder(context, backup).await;
    observed.recorder_problem = match &recorder {
        Ok(Some(recorder)) => Box::pin(recorder.observe()).await,
        Ok(None) => None,
        Err(error) => Some(error.to_cause()),
    };
    observed.recorder = context.recorders.report(&backup.key());
    let mut plan = schedule::plan(backup, &observed, host.now())?;
    if plan.does_more_than_report()
        && let Some(requeue) = unless_current(host, backup).await?
    {
        return Ok(requeue);
    }

    if let Some(run) = &plan.start {
        let created = create_child(host, backup, &run.name, run.labels.clone(), &run.spec).await;
        // A run's name follows from its cause, so one that exists is this very run.
        none_if(CONFLICT, created)?;
    }
    let requeue = plan.requeue(host.now());
    let checked = match plan.check {
        Some(step) => Box::pin(take_check_step(context, backup, step)).await,
        None => Ok(()),
    };
    if checked.is_err() {
        plan.status.store_check = backup.status.store_check.clone();
    }
    let recorded = take_recorder_step(recorder, plan.recorder).await;
    if recorded.is_err() && backup.status.recorder.is_some() {
        plan.status.recorder = backup.status.recorder.clone();
    }
    *status = plan.status;
    for run in plan.prune {
        delete_child(host, run, DeleteReason::Pruned).await?;
    }
    check_job?;
    checked?;
    recorded?;
    Ok(requeue)
}

/// What follows if the schedule, which may have come from the cache, has changed or gone since.
async fn unless_current(host: &Host, backup: &EtcdBackup) -> Result<Option<Requeue>, Error> {
    let Some(current) = host.fetch(&backup.key()).await? else {
        return Ok(Some(Requeue::Never));
    };
    if current.metadata.resource_version == backup.metadata.resource_version {
        return Ok(None);
    }
    host.remember(Kind::EtcdBackup, &current);
    Ok(Some(Requeue::Now))
}

async fn find_recorder<'a>(
    context: &'a Context,
    backup: &'a EtcdBackup,
) -> Result<Option<Recorder<'a>>, Error> {
    let Some(place) = &backup.status.recorder else {
        return Ok(None);
    };
    let binding = place.cluster_binding.as_deref();
    let recorder = Recorder::at(context, backup, binding, place.store_name());
    Box::pin(recorder).await.map(Some)
}

async fn take_recorder_step(
    recorder: Result<Option<Recorder<'_>>, Error>,
    step: Option<RecorderStep>,
) -> Result<(), Error> {
    match (recorder?, step) {
        (Some(recorder), Some(RecorderStep::Run(orders))) => Box::pin(recorder.run(orders)).await,
        (Some(recorder), Some(RecorderStep::Remove)) => Box::pin(recorder.remove()).await,
        _ => Ok(()),
    }
}

async fn observe_check(context: &Context, backup: &EtcdBackup) -> Result<Option<JobState>, Error> {
    if !store_check::is_running(&backup.status) {
        return Ok(None);
    }
    let observation = async {
        let jobs = BackupJobs::of(context, backup).await?;
        Ok(Some(jobs.observe(BackupJob::Check).await?.state))
    };
    Box::pin(observation).await
}

async fn take_check_step(
    context: &Context,
    backup: &EtcdBackup,
    step: CheckStep,
) -> Result<(), Error> {
    let jobs = BackupJobs::of(context, backup).await?;
    match step {
        CheckStep::StartJob => jobs.start(jobs.request(BackupJob::Check).await?).await?,
        CheckStep::DeleteJobs => job::client::delete_all(&jobs.site).await?,
    }
    Ok(())
}

fn observe(host: &Host, backup: &EtcdBackup) -> ScheduleObservation {
    let namespace = backup.namespace();
    let instance = backup.instance();
    let runs = host.select(namespace, &run_prefix(backup.name()), |run| {
        run.schedule_id.as_ref() == Some(&instance) && run.policy.as_deref() == backup.policy()
    });
    let cluster = host.get::<EtcdClusterSpec>(namespace, &backup.spec.cluster_name);
    // Only a continuous schedule can have a rival, and to look for one costs a pass over the namespace.
    let mut continuous_schedules = Vec::new();
    if backup.spec.continuous.is_some() {
        continuous_schedules = host.select(namespace, "", |other| other.is_continuous);
    }
    let store_name = backup.spec.destination.store_name.as_deref();
    let store = store_name.and_then(|name| host.get::<BackupStoreSpec>("", name));
    let failing_store = store.filter(|store| store.status.common.phase == Phase::Failed);
    let policy = backup
        .policy()
        .and_then(|name| host.cache(Kind::TenantPolicy).get("", name));
    ScheduleObservation {
        store_problem: failing_store.map(|store| credentials::store_not_ready(store.name())),
        run_name_salt: policy.map(|policy| policy.uid().into()),
        continuous_schedules,
        runs,
        cluster: cluster.filter(|cluster| !cluster.is_delete_requested() || cluster.is_protected()),
        restores: host.list(namespace),
        ..ScheduleObservation::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn size_of_future<A, B, C, D, F: Future>(_function: fn(A, B, C, D) -> F) -> usize {
        size_of::<F>()
    }

    #[test]
    fn a_pass_has_no_room_for_the_steps_that_it_seldom_takes() {
        let bytes = size_of_future(reconcile);
        // With those steps it would have over 30 KiB.
        assert!(bytes < 24 << 10, "it has {bytes} bytes");
    }
}
