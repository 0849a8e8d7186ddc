//! One step of a cluster: what to record, the one thing to do to a member, and what to report.

use crate::{
    etcd::cluster::record::Record,
    model::{
        phase::Phase,
        reason::{Cause, Reason},
    },
};

#[derive(Clone, Debug)]
pub struct Step {
    /// It is saved before anything else is done.
    pub record: Record,
    pub action: Option<MemberAction>,
    /// It is saved once the action has succeeded.
    pub record_after_action: Option<Record>,
    /// `None` when the cluster is at rest.
    pub activity: Option<Activity>,
}

/// What only etcd or the kubelet can do. All else follows from the record.
#[derive(Clone, Debug, PartialEq)]
pub enum MemberAction {
    Call(EtcdCall),
    DeletePod { member: String },
}

/// All but `Defragment` go to the leader.
#[derive(Clone, Debug, PartialEq)]
pub enum EtcdCall {
    AddLearner { member: String },
    Promote { id: u64 },
    Remove { id: u64 },
    MoveLeader { to: u64 },
    Defragment { member: String },
    Compact { revision: i64 },
    DisarmNoSpace,
}

impl From<EtcdCall> for MemberAction {
    fn from(call: EtcdCall) -> Self {
        Self::Call(call)
    }
}

/// Why the cluster is not at rest.
#[derive(Clone, Debug, PartialEq)]
pub struct Activity {
    pub phase: Phase,
    pub cause: Cause,
    /// Something is done, rather than waited for, so it is published as an event.
    pub is_event: bool,
}

impl Step {
    /// Whether the data is in such doubt that even the Kubernetes objects are left as they are.
    pub fn halts(&self) -> bool {
        let reason = self.activity.as_ref().map(|activity| activity.cause.reason);
        matches!(reason, Some(Reason::DataLost | Reason::Corrupt))
    }
}
