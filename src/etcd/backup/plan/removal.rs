//! Plans the clean-up of a deleted backup: its Jobs, and its object if that is to go too.
//!
//! A backup whose object cannot be deleted stays, and says so, so that no object is lost from sight.

use jiff::{SignedDuration, Timestamp};

use super::{retention::is_being_restored, store_check};
use crate::{
    etcd::job::{self, JobState},
    k8s::{controller::CleanUp, queue::Requeue, resource::DeleteReason},
    model::{
        backup::EtcdBackup, cluster::DeletionPolicy, labels::ABANDON, reason::Reason,
        restore::EtcdRestore,
    },
};

/// A failed Job is left for this long, which spaces the tries.
const RETRY_PRUNE_AFTER: SignedDuration = SignedDuration::from_secs(60);

pub struct RemovalObservation {
    /// The restores in the backup's namespace.
    pub restores: Vec<EtcdRestore>,
    pub prune_job: JobState,
    /// That Job has not started, and the settings have changed since it was made.
    pub is_prune_job_outdated: bool,
    /// Whether the backup has any Job, or a pod or Secret of one.
    pub has_job_objects: bool,
    pub newest_job_created_at: Option<Timestamp>,
}

#[derive(Debug, PartialEq)]
pub struct RemovalPlan {
    pub step: Option<RemovalStep>,
    /// Status is to name no object any more.
    pub forgets_object: bool,
    pub outcome: Result<CleanUp, RemovalError>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RemovalStep {
    /// Start the Job that deletes the stored object.
    StartPrune,
    DeleteJobs,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum RemovalError {
    #[error("a restore is reading this backup")]
    InUse,
    #[error(
        "the stored object cannot be deleted: {0}; to leave it, annotate this EtcdBackup with \
         {ABANDON}=true"
    )]
    PruneFailed(String),
}

/// A backup that never began has neither Jobs nor an object. A schedule has a Job only during a check.
pub fn has_anything_to_remove(backup: &EtcdBackup) -> bool {
    backup.status.start_time.is_some() || store_check::is_running(&backup.status)
}

pub fn plan(backup: &EtcdBackup, observed: &RemovalObservation, now: Timestamp) -> RemovalPlan {
    let deletes_object =
        backup.spec.deletion_policy == DeletionPolicy::Delete || DeleteReason::Pruned.is_on(backup);
    if !deletes_object || !backup.names_its_own_object() {
        if observed.has_job_objects {
            return take_step(RemovalStep::DeleteJobs, Requeue::after_seconds(1));
        }
        return only(Ok(CleanUp::Done));
    }
    if is_being_restored(backup, &observed.restores) {
        return only(Err(RemovalError::InUse));
    }

    match &observed.prune_job {
        // An upload that still runs must end first.
        JobState::Absent if observed.has_job_objects => {
            take_step(RemovalStep::DeleteJobs, Requeue::after_seconds(1))
        }
        JobState::Absent => take_step(RemovalStep::StartPrune, Requeue::after_seconds(2)),
        JobState::Waiting(_) if observed.is_prune_job_outdated => {
            take_step(RemovalStep::DeleteJobs, Requeue::after_seconds(1))
        }
        JobState::Waiting(cause) if cause.reason != Reason::Starting => {
            only(Err(RemovalError::PruneFailed(cause.message.clone())))
        }
        JobState::Waiting(_) | JobState::Running(_) => {
            only(Ok(CleanUp::Pending(Requeue::after_seconds(2))))
        }
        JobState::Succeeded(_) => forget_object(),
        JobState::Failed { message, .. } => prune_failed(backup, observed, message.clone(), now),
    }
}

/// The plan that takes the place of [`RemovalStep::StartPrune`] when that fails.
pub fn prune_not_started(
    backup: &EtcdBackup,
    observed: &RemovalObservation,
    error: &job::Error,
    now: Timestamp,
) -> RemovalPlan {
    match error {
        // No Job can be made in a namespace that is being deleted, so the object stays.
        job::Error::Kubernetes(error) if error.is_namespace_terminating() => {
            only(Ok(CleanUp::Done))
        }
        _ => prune_failed(backup, observed, error.to_string(), now),
    }
}

fn prune_failed(
    backup: &EtcdBackup,
    observed: &RemovalObservation,
    error: String,
    now: Timestamp,
) -> RemovalPlan {
    // A backup that never completed has an object only if its Job's result was lost. One try will do.
    if backup.status.storage_path.is_none() {
        return forget_object();
    }
    let newest_job = observed.newest_job_created_at;
    let is_time_to_retry =
        newest_job.is_none_or(|created| now.duration_since(created) >= RETRY_PRUNE_AFTER);
    RemovalPlan {
        step: is_time_to_retry.then_some(RemovalStep::DeleteJobs),
        ..only(Err(RemovalError::PruneFailed(error)))
    }
}

fn only(outcome: Result<CleanUp, RemovalError>) -> RemovalPlan {
    RemovalPlan {
        step: None,
        forgets_object: false,
        outcome,
    }
}

fn take_step(step: RemovalStep, requeue: Requeue) -> RemovalPlan {
    RemovalPlan {
        step: Some(step),
        ..only(Ok(CleanUp::Pending(requeue)))
    }
}

fn forget_object() -> RemovalPlan {
    RemovalPlan {
        forgets_object: true,
        ..only(Ok(CleanUp::Pending(Requeue::Now)))
    }
}
