//! The plan for a backup that is taken once, and the changes of status that it is made from.

use jiff::Timestamp;

use crate::{
    agent::task::{Report, SnapshotSource},
    etcd::job::JobState,
    k8s::queue::Requeue,
    model::{
        action::Action,
        backup::{EtcdBackup, EtcdBackupStatus},
        condition::ConditionType::{Stalled, Verified},
        metadata::HasMetadata,
        phase::Phase,
        reason::{Cause, Reason},
        status::StatusUpdate,
        storage::Location,
    },
};

const POLL_JOB: Requeue = Requeue::after_seconds(1);
const POLL_WHILE_PENDING: Requeue = Requeue::after_seconds(2);

pub struct JobObservation {
    pub state: JobState,
    pub created_at: Option<Timestamp>,
    /// It has not started, and the settings have changed since it was made.
    pub is_outdated: bool,
}

pub struct BackupPlan {
    pub status: EtcdBackupStatus,
    pub step: Option<BackupStep>,
    pub requeue: Requeue,
}

pub enum BackupStep {
    /// With the members to ask, and no certificate yet. With none, it only looks for its object.
    StartSnapshot(Option<SnapshotSource>),
    StartVerify,
    DeleteJobs,
}

/// A backup's next status, while it is being worked out.
pub struct Draft<'a> {
    backup: &'a EtcdBackup,
    pub status: EtcdBackupStatus,
    now: Timestamp,
}

impl<'a> Draft<'a> {
    pub fn new(backup: &'a EtcdBackup, now: Timestamp) -> Self {
        let status = backup.status.clone();
        Self {
            backup,
            status,
            now,
        }
    }

    pub fn update(&mut self) -> StatusUpdate<'_> {
        self.status
            .common
            .update(self.backup.generation(), self.now)
    }

    pub fn plan(self, requeue: Requeue) -> BackupPlan {
        BackupPlan {
            status: self.status,
            step: None,
            requeue,
        }
    }

    pub fn pending(mut self, cause: &Cause) -> BackupPlan {
        self.update().unfinished(Phase::Pending, cause);
        self.plan(POLL_WHILE_PENDING)
    }

    pub fn start_job(self, step: BackupStep) -> BackupPlan {
        BackupPlan {
            step: Some(step),
            ..self.plan(POLL_JOB)
        }
    }

    pub fn follow_job(mut self, job: JobObservation) -> BackupPlan {
        if job.is_outdated {
            return self.start_job(BackupStep::DeleteJobs);
        }
        // A backup that is verified later stays Completed, so that it can be restored meanwhile.
        let is_stored = self.status.completion_time.is_some() && self.status.sha256.is_some();
        let phase = if is_stored {
            Phase::Completed
        } else {
            Phase::Running
        };
        if let Some(cause) = job.state.activity() {
            self.update().unfinished(phase, &cause);
        }
        self.status.common.advance_progress(job.state.progress());
        self.plan(POLL_JOB)
    }

    pub fn take_report(&mut self, report: Report) {
        if report.sha256.is_none() {
            self.fail(&Cause::new(
                Reason::BackupFailed,
                "the Job ended without a report",
            ));
            return;
        }
        let status = &mut self.status;
        status.sha256 = report.sha256;
        status.backup_size = report.size;
        status.cluster_id = report.cluster_id;
        status.etcd_version = report.etcd_version;
        status.etcd_revision = report.etcd_revision;
        // An object that was taken up keeps its age, by which restores and retention go.
        status.completion_time = status.completion_time.or(report.found_from);
        status.storage_path = status.location.as_ref().map(Location::url);
        if !self.backup.spec.verify {
            self.complete();
        }
    }

    pub fn verified(&mut self) {
        self.complete();
        let cause = Cause::new(
            Reason::Restorable,
            "the stored object was fetched and restored",
        );
        self.update().set(Verified, true, &cause);
        self.answer_retry(None);
    }

    pub fn damaged(&mut self, error: &str) {
        let cause = cannot_restore(Reason::Damaged, error);
        self.fail(&cause);
        self.update().set(Verified, false, &cause);
        self.answer_retry(Some(cause.message));
    }

    /// A store that is down, or a key that is wrong or missing, says nothing against the object.
    pub fn not_verified(&mut self, error: &str) {
        let cause = cannot_restore(Reason::NotVerified, error);
        self.complete();
        self.update()
            .set(Verified, false, &cause)
            .set(Stalled, true, &cause);
        self.answer_retry(Some(cause.message));
    }

    /// Ends the request to verify again, if there is one.
    pub fn answer_retry(&mut self, error: Option<String>) {
        let common = &mut self.status.common;
        if let Some(token) = common.open_request(self.backup, Action::Retry) {
            common.acknowledge(Action::Retry, token, error);
        }
    }

    pub fn complete(&mut self) {
        let path = self.status.storage_path.as_deref().unwrap_or_default();
        let cause = Cause::new(Reason::Completed, format!("the backup is stored at {path}"));
        self.status.completion_time.get_or_insert(self.now);
        self.update().succeeded(Phase::Completed, &cause);
    }

    pub fn fail(&mut self, cause: &Cause) {
        self.status.completion_time.get_or_insert(self.now);
        self.update().failed(cause);
    }
}

fn cannot_restore(reason: Reason, error: &str) -> Cause {
    Cause::new(reason, format!("the backup could not be restored: {error}"))
}
