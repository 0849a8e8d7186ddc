//! What a plan of a restore consists of, and the status that each kind of outcome gives.

use jiff::Timestamp;

use crate::{
    k8s::queue::Requeue,
    model::{
        cluster::EtcdClusterSpec,
        labels::Labels,
        metadata::HasMetadata,
        phase::Phase,
        reason::{Cause, Reason},
        restore::{EtcdRestore, EtcdRestoreStatus},
    },
};

const POLL: Requeue = Requeue::after_seconds(2);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RestoreStage {
    /// Its source has not been resolved.
    Pending,
    /// The cluster controller is to carry it out.
    Running,
    Finished,
}

impl RestoreStage {
    pub fn of(restore: &EtcdRestore) -> Self {
        if restore.status.common.is_finished() {
            Self::Finished
        } else if restore.status.source.is_some() {
            Self::Running
        } else {
            Self::Pending
        }
    }
}

pub struct RestorePlan {
    /// It is written only once the cluster, if any, has been made.
    pub status: EtcdRestoreStatus,
    pub create_cluster: Option<NewCluster>,
    pub requeue: Requeue,
}

pub struct NewCluster {
    pub labels: Labels,
    pub spec: EtcdClusterSpec,
}

/// Why a restore does not go on.
#[derive(Debug, PartialEq)]
pub enum Halt {
    /// It may pass, or the user can put it right.
    Wait(Cause),
    Fail(Cause),
}

impl Halt {
    pub fn wait(reason: Reason, message: impl Into<String>) -> Self {
        Self::Wait(Cause::new(reason, message))
    }

    pub fn fail(reason: Reason, message: impl Into<String>) -> Self {
        Self::Fail(Cause::new(reason, message))
    }
}

/// `pinned` is the ID of the etcd cluster that the restore is to replace, once that is settled.
pub fn halted(
    restore: &EtcdRestore,
    pinned: Option<String>,
    halt: Halt,
    now: Timestamp,
) -> RestorePlan {
    let status = EtcdRestoreStatus {
        replaced_cluster_id: pinned,
        ..restore.status.clone()
    };
    conclude(restore, status, Err(halt), now)
}

pub fn finished(restore: &EtcdRestore) -> RestorePlan {
    let mut status = restore.status.clone();
    status.common.carry_over_to(restore.generation());
    RestorePlan {
        status,
        create_cluster: None,
        requeue: Requeue::Never,
    }
}

/// Writes a result into `status`. `Ok` says that the restore is complete.
pub fn conclude(
    restore: &EtcdRestore,
    mut status: EtcdRestoreStatus,
    result: Result<(), Halt>,
    now: Timestamp,
) -> RestorePlan {
    status.request_time = restore.requested_at();
    let has_started = status.source.is_some();
    let completed = completed(restore, &status);
    let mut update = status.common.update(restore.generation(), now);
    match &result {
        Ok(()) => update.succeeded(Phase::Completed, &completed),
        Err(Halt::Fail(cause)) => update.failed(cause),
        Err(Halt::Wait(cause)) if has_started => update.unfinished(Phase::Running, cause),
        Err(Halt::Wait(cause)) => update.unfinished(Phase::Pending, cause),
    };

    let mut requeue = POLL;
    if status.common.is_finished() {
        status.completion_time = Some(now);
        requeue = Requeue::Now;
    }
    RestorePlan {
        status,
        create_cluster: None,
        requeue,
    }
}

fn completed(restore: &EtcdRestore, status: &EtcdRestoreStatus) -> Cause {
    let cluster = &restore.spec.cluster_name;
    let is_dry_run = restore.spec.is_dry_run();
    let mut message = match status.keys {
        Some(keys) => {
            let verb = if is_dry_run { "would be" } else { "were" };
            format!(
                "{} missing and {} different keys {verb} put back into the cluster {cluster}, and {} are unchanged",
                keys.missing, keys.different, keys.unchanged
            )
        }
        None if is_dry_run => "the data is sound, and nothing was changed".into(),
        None => format!("the cluster {cluster} serves the restored data"),
    };
    if let Some(reached) = &status.reached {
        message += &format!("; the data is that of {reached}");
    }
    if restore.spec.claim_name.is_some() {
        message += "; writes that never reached that claim's member are not in it";
    }
    Cause::new(Reason::Completed, message)
}
