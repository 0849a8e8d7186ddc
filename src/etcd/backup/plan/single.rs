//! Plans a backup that is taken once: choose its object, stream a snapshot there, and verify it.
//!
//! Each stage is in status before its Job starts, and its result before the Job is deleted.

use jiff::{SignedDuration, Timestamp};

use super::draft::{BackupPlan, BackupStep, Draft, JobObservation};
use crate::{
    agent::task::SnapshotSource,
    etcd::{cluster::accepted::AcceptedCluster, job::JobState},
    k8s::queue::Requeue,
    model::{
        action::Action,
        backup::EtcdBackup,
        cluster::EtcdCluster,
        condition::ConditionType::{Available, Stalled, Verified},
        fault::Faults,
        labels,
        metadata::HasMetadata,
        phase::Phase,
        policy::Policy,
        reason::{Cause, Reason},
        storage::Location,
    },
};

/// A failed Job is left for this long, which spaces the tries.
const RETRY_TAKE_UP_AFTER: SignedDuration = SignedDuration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BackupStage {
    Pending,
    Snapshot,
    /// It completed once and has lost its status, so it looks for its object.
    TakeUp,
    Verify,
    Finished,
}

impl BackupStage {
    /// Status stores each stage's result, so the stage is the first whose result is missing.
    pub fn of(backup: &EtcdBackup) -> Self {
        let status = &backup.status;
        // A verification that failed is tried again when the spec changes, or on request.
        let has_verdict = status.common.condition(Verified).is_some_and(|verified| {
            verified.is_true() || verified.observed_generation == Some(backup.generation())
        });
        if status.common.phase == Phase::Failed {
            Self::Finished
        } else if status.location.is_none() {
            Self::Pending
        } else if backup.is_being_taken_up() {
            Self::TakeUp
        } else if status.sha256.is_none() {
            Self::Snapshot
        } else if backup.spec.verify && !has_verdict {
            Self::Verify
        } else {
            Self::Finished
        }
    }
}

/// The plan for a backup whose spec is not allowed. None of the Secrets that it names are read.
pub fn refuse(
    backup: &EtcdBackup,
    cluster: Option<&EtcdCluster>,
    policy: &Policy,
    now: Timestamp,
) -> Option<BackupPlan> {
    let refusal = refusal(backup, cluster, policy)?;
    Some(fail(backup, &Cause::new(Reason::InvalidSpec, refusal), now))
}

pub fn fail(backup: &EtcdBackup, cause: &Cause, now: Timestamp) -> BackupPlan {
    let mut draft = Draft::new(backup, now);
    draft.fail(cause);
    draft.plan(Requeue::Never)
}

/// Names the object that [`begin`] has chosen for what it will be, when it is the store that encrypts.
pub fn name_as_encrypted(plan: &mut BackupPlan) {
    if let Some(location) = &mut plan.status.location
        && !location.object.ends_with(".age")
    {
        location.object += ".age";
    }
}

/// `missing_keys` is why the store's credentials cannot be read, if they cannot.
pub fn begin(
    backup: &EtcdBackup,
    cluster: Option<&EtcdCluster>,
    missing_keys: Option<Cause>,
    now: Timestamp,
) -> BackupPlan {
    let mut draft = Draft::new(backup, now);
    if let Some(cause) = missing_keys {
        // While a run waited, its schedule could start no other, even with a corrected spec.
        if backup.label(labels::SCHEDULE).is_some() {
            draft.fail(&cause);
            return draft.plan(Requeue::Never);
        }
        return draft.pending(&cause);
    }

    let name = &backup.spec.cluster_name;
    let Some(cluster) = cluster else {
        let message = format!("waiting for the EtcdCluster {name} to exist");
        return draft.pending(&Cause::new(Reason::ClusterNotFound, message));
    };
    if !cluster.status.common.is_true(Available) {
        let message = format!("waiting for the cluster {name} to have quorum");
        return draft.pending(&Cause::new(Reason::ClusterUnavailable, message));
    }

    // Runs of data that is in doubt would make the good ones expire.
    if backup.label(labels::SCHEDULE).is_some() && cluster.status.is_data_in_doubt() {
        let message = format!("waiting until the data of the cluster {name} is no longer in doubt");
        return draft.pending(&Cause::new(Reason::ClusterUnavailable, message));
    }

    draft.status.restored_from = cluster.status.restored_from.clone();
    // The backup can outlive the cluster, and its Jobs must still get past quotas and proxies.
    draft.status.cluster_jobs = cluster.spec.jobs.clone();
    draft.status.cluster_size = Some(cluster.spec.size);
    draft.status.cluster_volume_size = Some(cluster.spec.storage.size.to_string());
    draft.status.location = Some(location(backup));
    draft.status.start_time = Some(now);
    draft.status.cluster_binding = cluster.spec.binding().map(String::from);
    let starting = Cause::new(Reason::Starting, "the backup is starting");
    draft.update().unfinished(Phase::Running, &starting);
    draft.plan(Requeue::Now)
}

/// `source` is what [`members_to_ask`] gives. It is needed only while there is no Job.
pub fn snapshot(
    backup: &EtcdBackup,
    source: Result<SnapshotSource, Cause>,
    job: JobObservation,
    now: Timestamp,
) -> BackupPlan {
    let mut draft = Draft::new(backup, now);
    match job.state {
        JobState::Absent => match source {
            Ok(source) => return draft.start_job(BackupStep::StartSnapshot(Some(source))),
            Err(cause) if cause.reason == Reason::ClusterUnavailable => {
                return draft.pending(&cause);
            }
            Err(cause) => draft.fail(&cause),
        },
        JobState::Waiting(_) | JobState::Running(_) => return draft.follow_job(job),
        JobState::Failed { message, .. } => draft.fail(&Cause::new(Reason::BackupFailed, message)),
        JobState::Succeeded(report) => draft.take_report(*report),
    }
    draft.plan(Requeue::Now)
}

/// Only the store's word that the object is gone fails such a backup. Anything else is tried again.
pub fn take_up(backup: &EtcdBackup, job: JobObservation, now: Timestamp) -> BackupPlan {
    let mut draft = Draft::new(backup, now);
    if !backup.names_its_own_object() {
        let message = "this is a copy of another backup, with that one's annotations; restore from \
                       status.location, or make the backup again without them";
        draft.fail(&Cause::new(Reason::BackupFailed, message));
        return draft.plan(Requeue::Now);
    }
    match job.state {
        JobState::Absent => return draft.start_job(BackupStep::StartSnapshot(None)),
        JobState::Waiting(_) | JobState::Running(_) => return draft.follow_job(job),
        JobState::Succeeded(report) => draft.take_report(*report),
        JobState::Failed {
            message,
            missing: true,
            ..
        } => {
            draft.status.storage_path = None;
            draft.fail(&Cause::new(Reason::ObjectGone, message));
        }
        JobState::Failed { message, .. } => {
            let message = format!("the backup's object cannot be checked: {message}");
            let mut plan = draft.pending(&Cause::new(Reason::BackupFailed, message));
            if job
                .created_at
                .is_none_or(|created| now.duration_since(created) >= RETRY_TAKE_UP_AFTER)
            {
                plan.step = Some(BackupStep::DeleteJobs);
            }
            return plan;
        }
    }
    draft.plan(Requeue::Now)
}

/// A backup that is put back can come before the Secrets that it needs.
pub fn snapshot_refused(backup: &EtcdBackup, cause: &Cause, now: Timestamp) -> BackupPlan {
    let mut draft = Draft::new(backup, now);
    if BackupStage::of(backup) == BackupStage::TakeUp {
        return draft.pending(cause);
    }
    draft.fail(cause);
    draft.plan(Requeue::Now)
}

pub fn verify(backup: &EtcdBackup, job: JobObservation, now: Timestamp) -> BackupPlan {
    let mut draft = Draft::new(backup, now);
    match job.state {
        JobState::Absent => return draft.start_job(BackupStep::StartVerify),
        JobState::Waiting(_) | JobState::Running(_) => return draft.follow_job(job),
        JobState::Succeeded(_) => draft.verified(),
        JobState::Failed {
            message,
            damaged: true,
            ..
        } => draft.damaged(&message),
        JobState::Failed {
            message,
            damaged: false,
            ..
        } => draft.not_verified(&message),
    }
    draft.plan(Requeue::Now)
}

pub fn verify_refused(backup: &EtcdBackup, cause: &Cause, now: Timestamp) -> BackupPlan {
    let mut draft = Draft::new(backup, now);
    draft.not_verified(&cause.message);
    draft.plan(Requeue::Now)
}

pub fn finish(backup: &EtcdBackup, now: Timestamp) -> BackupPlan {
    let stored = &backup.status;
    let mut draft = Draft::new(backup, now);
    // A verdict ends any request to retry, so one that is open came after it.
    let is_retried = stored.common.open_request(backup, Action::Retry).is_some();
    let is_verifiable = backup.spec.verify && stored.common.phase != Phase::Failed;
    if is_retried && is_verifiable && !stored.common.is_true(Verified) {
        draft.update().remove(Verified).remove(Stalled);
        return draft.start_job(BackupStep::DeleteJobs);
    }
    let nothing_to_retry = "only a verification that failed can be tried again";
    draft.answer_retry((!is_verifiable).then(|| nothing_to_retry.into()));

    if stored.common.phase == Phase::Failed {
        draft.status.common.carry_over_to(backup.generation());
    } else if stored.common.observed_generation != Some(backup.generation()) {
        draft.complete();
    }

    let mut plan = draft.plan(Requeue::Never);
    // The Jobs go only once their result has been stored.
    if stored.common.is_finished() && stored.start_time.is_some() {
        plan.step = Some(BackupStep::DeleteJobs);
    }
    plan
}

fn refusal(backup: &EtcdBackup, cluster: Option<&EtcdCluster>, policy: &Policy) -> Option<String> {
    if let Some(refusal) = backup.refusal(policy) {
        return Some(refusal);
    }
    let mut faults = Faults::default();
    if cluster.is_some_and(|cluster| cluster.spec.placement.is_some()) {
        backup
            .spec
            .destination
            .check_on_bound_cluster("/spec", &mut faults);
    }
    faults.into_result().err().map(|faults| faults.to_string())
}

fn location(backup: &EtcdBackup) -> Location {
    let spec = &backup.spec;
    let mut object = backup.object_stem();
    if spec.compression {
        object += ".zst";
    }
    if spec.encryption.is_some() {
        object += ".age";
    }
    Location {
        destination: spec.destination.clone(),
        object,
    }
}

/// `binding` is where the Job would run.
pub fn members_to_ask(
    binding: Option<&str>,
    cluster: Option<&EtcdCluster>,
    accepted: Option<&AcceptedCluster>,
) -> Result<SnapshotSource, Cause> {
    let Some(cluster) = cluster else {
        return Err(Cause::new(Reason::BackupFailed, "the cluster is gone"));
    };
    if cluster.spec.binding() != binding {
        let message =
            "the cluster is not on the bound cluster that the backup names, or may not be";
        return Err(Cause::new(Reason::PlacementNotAllowed, message));
    }
    let no_members = || {
        let message = format!("waiting for the cluster {} to have members", cluster.name());
        Cause::new(Reason::ClusterUnavailable, message)
    };
    accepted
        .and_then(|accepted| accepted.members(cluster))
        .ok_or_else(no_members)
}
