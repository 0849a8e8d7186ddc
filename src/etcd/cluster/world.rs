//! What was observed of a cluster, in the planner's terms.

use std::collections::{BTreeMap, BTreeSet};

use crate::{etcd::job::JobState, model::status::Cause};

#[derive(Clone, Debug, Default)]
pub struct World {
    /// By the name of a member, or of a claim that one left.
    pub seen: BTreeMap<String, Seen>,
    /// From a leader that has just shown that it has quorum. A follower's list can be stale.
    pub roster: Option<Roster>,
    /// The claims that running restores read.
    pub borrowed: BTreeSet<String>,
    pub restore_job: JobState,
}

#[derive(Clone, Debug, Default)]
pub struct Seen {
    pub claim: Option<Claim>,
    /// The revision that the StatefulSet would give a new pod.
    pub template: Option<String>,
    pub pod: Option<PodState>,
    pub answer: Option<Answer>,
    /// Why the member is not running, or does not answer.
    pub trouble: Option<Cause>,
}

#[derive(Clone, Debug, Default)]
pub struct Claim {
    pub deleting: bool,
    pub capacity: Option<i64>,
}

#[derive(Clone, Debug, Default)]
pub struct PodState {
    pub revision: String,
    pub running: bool,
    pub ready: bool,
    pub in_service: bool,
    pub terminating: bool,
    /// It should have ended long ago, so its node is cut off.
    pub overdue: bool,
    /// etcd found its volume empty, or behind what the leader knows it had.
    pub wiped: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Answer {
    pub id: u64,
    pub cluster_id: u64,
    pub leader: u64,
    pub version: String,
    /// A linearizable read went through.
    pub serves: bool,
    pub revision: i64,
    pub raft_index: u64,
    pub applied_index: u64,
    pub db_size: i64,
    pub db_size_in_use: i64,
    pub alarms: BTreeSet<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Roster {
    pub cluster_id: u64,
    pub leader: u64,
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug, Default)]
pub struct Entry {
    pub id: u64,
    /// `None` for a member that Tapestry did not add.
    pub name: Option<String>,
    pub learner: bool,
}

pub const NOSPACE: &str = "NOSPACE";
pub const CORRUPT: &str = "CORRUPT";

static UNSEEN: Seen = Seen {
    claim: None,
    template: None,
    pod: None,
    answer: None,
    trouble: None,
};

impl World {
    pub fn of(&self, member: &str) -> &Seen {
        self.seen.get(member).unwrap_or(&UNSEEN)
    }
}

impl Seen {
    pub fn pod_is(&self, test: impl Fn(&PodState) -> bool) -> bool {
        self.pod.as_ref().is_some_and(test)
    }
}
