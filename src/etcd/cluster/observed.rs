//! What was observed of a cluster, in the planner's terms. It holds facts, and no decisions.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use jiff::SignedDuration;
use strum::AsRefStr;

use super::{claim_marks::ClaimMarks, etcd_call::EtcdCall, silent_work::SilentWork};
use crate::{
    etcd::job::JobState,
    model::{hashes::Verdict, reason::Cause, restore::RestoreSource},
};

#[derive(Clone, Debug, Default)]
pub struct Observed {
    /// By the name of a member, or of a claim that one left.
    pub members: BTreeMap<String, MemberObservation>,
    /// From a leader that has just shown that it has quorum. A follower's list can be stale.
    pub member_list: Option<MemberList>,
    /// The largest database that status remembers of any member.
    pub last_database_bytes: i64,
    /// The claims that running restores read.
    pub source_claims: BTreeSet<String>,
    pub restore_job: JobState,
    /// The hash of the settings that this Job was made with.
    pub restore_job_settings: Option<String>,
    pub restore_source: Option<SourceCheck>,
    /// Why the restore's seed may not take clients yet, although it serves.
    pub seed_obstacle: Option<String>,
    /// The Jobs that try an image, by name.
    pub trials: BTreeMap<String, TrialObservation>,
    /// A call to etcd that outlasted the pass which made it, and whose result has not been taken yet.
    pub slow_call: Option<SlowCall>,
    /// The etcd cluster that the client Service leads to.
    pub service_selects: Option<u64>,
    /// The members are being asked for their hashes.
    pub is_hashing: bool,
    /// The last comparison of the members' hashes.
    pub hashes: Option<HashComparison>,
    /// Whether etcd's own authentication is on. That is asked only before an upgrade from 3.4.
    pub has_authentication: Option<bool>,
    /// In the last pass, a ResourceQuota refused a claim.
    pub is_over_storage_quota: bool,
    /// In the last pass, Kubernetes refused the Job of a trial.
    pub was_trial_refused: bool,
    /// The names of the cluster's objects of these kinds, where its members run.
    pub stateful_sets: Vec<String>,
    pub jobs: Vec<String>,
    pub secrets: Vec<String>,
}

/// Whether the tenant may read a restore's source. It names the source, because a step can end one
/// restore and begin another.
#[derive(Clone, Debug)]
pub struct SourceCheck {
    pub source: RestoreSource,
    pub refusal: Option<String>,
}

#[derive(Clone, Debug)]
pub struct TrialObservation {
    pub state: JobState,
    pub age: SignedDuration,
}

#[derive(Clone, Debug)]
pub struct SlowCall {
    pub call: EtcdCall,
    pub is_running: bool,
    pub age: Duration,
}

#[derive(Clone, Debug)]
pub struct HashComparison {
    pub cluster_id: u64,
    pub verdict: Verdict,
}

#[derive(Clone, Debug, Default)]
pub struct MemberObservation {
    pub claim: Option<ClaimObservation>,
    /// The etcd cluster that the StatefulSet's voter label names.
    pub votes_in: Option<u64>,
    /// The quota that the StatefulSet gives etcd.
    pub quota: Option<i64>,
    /// The config hash that the StatefulSet would give a new pod.
    pub template_hash: Option<String>,
    pub pod: Option<PodObservation>,
    /// `None` if the member does not answer.
    pub status: Option<EtcdStatus>,
    /// Why the member is not running, or does not answer.
    pub problem: Option<Cause>,
    /// The error that asking it ended in.
    pub call_error: Option<String>,
    /// What keeps it from serving, though it is not down.
    pub silent_work: Option<SilentWork>,
}

#[derive(Clone, Debug, Default)]
pub struct ClaimObservation {
    pub terminating: bool,
    /// It is labelled as having outlived its cluster.
    pub retained: bool,
    pub marks: ClaimMarks,
    pub requested_bytes: Option<i64>,
    pub capacity_bytes: Option<i64>,
}

#[derive(Clone, Debug, Default)]
pub struct PodObservation {
    /// Empty if the pod is not what its config would be rendered as today.
    pub config_hash: String,
    /// The pod hash to put on a pod that lacks one, and is up to date.
    pub missing_pod_hash: Option<String>,
    /// Changes whenever etcd starts.
    pub container_id: Option<String>,
    pub labels: PodLabels,
    pub running: bool,
    /// Since etcd last started. Zero while it does not run.
    pub running_for: SignedDuration,
    pub ready: bool,
    pub terminating: bool,
    /// It should have ended long ago, so its node is cut off.
    pub overdue: bool,
    /// etcd found its volume empty, or behind what the leader knows it had.
    pub wiped: bool,
}

/// The metadata of a pod that changes without a restart.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PodLabels {
    /// The pod is in the client Service while it has this.
    pub voter: Option<String>,
    pub certificates_hash: Option<String>,
    /// The pod lacks the label by which members find it, and keep away from it.
    pub is_apart: bool,
}

/// What a member says of itself.
#[derive(Clone, Debug, Default)]
pub struct EtcdStatus {
    pub id: u64,
    pub cluster_id: u64,
    /// Zero while it knows of none.
    pub leader: u64,
    pub version: String,
    /// Its data is still in the format of an earlier minor version. Only 3.6 and later say.
    pub has_older_storage: bool,
    pub is_learner: bool,
    /// A linearizable read went through.
    pub serves: bool,
    /// If it serves, no acknowledged write is later than this.
    pub revision: i64,
    pub raft_index: u64,
    pub applied_index: u64,
    pub db_size: i64,
    pub db_size_in_use: i64,
    pub alarms: BTreeSet<Alarm>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, AsRefStr)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Alarm {
    Corrupt,
    NoSpace,
}

#[derive(Clone, Debug, Default)]
pub struct MemberList {
    pub cluster_id: u64,
    pub leader: u64,
    pub members: Vec<ListedMember>,
}

#[derive(Clone, Debug, Default)]
pub struct ListedMember {
    pub id: u64,
    /// `None` for a member that Tapestry did not add.
    pub name: Option<String>,
    pub learner: bool,
}

static NOTHING_OBSERVED: MemberObservation = MemberObservation {
    claim: None,
    votes_in: None,
    quota: None,
    template_hash: None,
    pod: None,
    status: None,
    problem: None,
    call_error: None,
    silent_work: None,
};

impl Observed {
    /// `None` if this source has not been checked.
    pub fn check_of(&self, source: &RestoreSource) -> Option<&SourceCheck> {
        self.restore_source
            .as_ref()
            .filter(|check| check.source == *source)
    }

    pub fn member(&self, name: &str) -> &MemberObservation {
        self.members.get(name).unwrap_or(&NOTHING_OBSERVED)
    }
}

impl MemberObservation {
    /// False if there is no pod.
    pub fn pod_is(&self, test: impl Fn(&PodObservation) -> bool) -> bool {
        self.pod.as_ref().is_some_and(test)
    }

    /// The claim, unless it is being deleted or has outlived an earlier cluster.
    pub fn live_claim(&self) -> Option<&ClaimObservation> {
        self.claim
            .as_ref()
            .filter(|claim| !claim.terminating && !claim.retained)
    }

    /// The etcd cluster whose data the claim holds, if its member may have served. A claim from
    /// before there were marks is known by its StatefulSet.
    pub fn holds_data_of(&self) -> Option<u64> {
        self.live_claim()?.marks.cluster_id.or(self.votes_in)
    }

    pub fn is_marked_retired(&self) -> bool {
        self.live_claim()
            .is_some_and(|claim| claim.marks.retired.is_some())
    }

    pub fn capacity_bytes(&self) -> Option<i64> {
        self.claim.as_ref()?.capacity_bytes
    }
}
