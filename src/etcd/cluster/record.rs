//! The record: what cannot be derived about a cluster. It is kept in a ConfigMap on the host, and the
//! cluster's Kubernetes objects are a function of it. Only `plan` changes it.
//!
//! This is a stored format. The JSON of a [`MemberConfig`] is hashed too, so a field that is added
//! to it and is not absent by default restarts every member.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{
    cluster::{Compaction, EtcdClusterSpec, Tuning},
    object::to_json,
    pod::{PodSettings, Resources},
    restore::RestoreSource,
    text,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Record {
    /// The last spec that could be accepted. It stays in force while a later one is refused.
    pub spec: EtcdClusterSpec,
    /// The namespace that the members are in.
    pub namespace: String,
    /// etcd's `--initial-cluster-token`.
    #[serde(rename = "token")]
    pub cluster_token: String,
    /// Set once the cluster has formed. From then on it is never started empty.
    pub cluster_id: Option<u64>,
    /// The IDs, in hex, of the clusters whose data this one carries on.
    pub restored_from: Vec<String>,
    /// The number of the next member. None is used twice.
    pub next_member: u32,
    pub members: Vec<Member>,
    /// The member that was serving when a roll restarted it, until it is back.
    pub rolling: Option<String>,
    /// The token of the last request to restart that was taken up.
    #[serde(rename = "restart")]
    pub restart_token: Option<String>,
    /// The token of the last request to defragment that was taken up.
    #[serde(rename = "defragment")]
    pub defragment_token: Option<String>,
    /// The members that are still to be defragmented.
    pub fragmented: BTreeSet<String>,
    /// The member that is out of the client Service to be defragmented.
    pub defragmenting: Option<String>,
    /// The last compaction under the present NOSPACE alarm.
    pub reclaimed: Option<Reclaimed>,
    /// Members whose pods must not run, because a restore needs them stopped.
    pub stopped: BTreeSet<String>,
    /// Whether a restore made this cluster. If so, only a restore may form it.
    pub awaits_restore: bool,
    pub restoring: Option<ActiveRestore>,
    /// The latest restores that have ended. None of them runs again.
    #[serde(rename = "restores")]
    pub finished_restores: Vec<FinishedRestore>,
    /// The claims of members that a restore replaced.
    pub retained: Vec<RetainedClaim>,
}

/// A member's name is also its StatefulSet's and its claim's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Member {
    pub name: String,
    /// etcd's ID, once the leader has listed it.
    pub id: Option<u64>,
    pub voter: bool,
    /// Whether the member has ever answered. If so, its claim holds data and is never made again.
    pub started: bool,
    /// The version that it last reported.
    pub version: Option<String>,
    pub down_since: Option<Timestamp>,
    /// What its pod is to run. A roll changes this one member at a time.
    pub config: MemberConfig,
}

impl Member {
    /// Whether etcd is known to expect it. Until then a joining member has no claim and no pod.
    pub fn is_expected(&self) -> bool {
        self.id.is_some() || self.voter
    }
}

/// All that a member must be restarted to change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MemberConfig {
    pub image: String,
    pub version: String,
    pub quota: i64,
    pub compaction: Compaction,
    pub tuning: Tuning,
    pub resources: Resources,
    pub pod: PodSettings,
    /// The epoch of the CAs; none without TLS.
    #[serde(rename = "trust")]
    pub ca_epoch: Option<String>,
    #[serde(rename = "restart")]
    pub restart_token: Option<String>,
}

impl MemberConfig {
    /// The config hash, which a pod carries to show what it runs.
    pub fn hash(&self) -> String {
        text::digest(to_json(self).to_string(), 12)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ActiveRestore {
    /// The ID of the EtcdRestore.
    pub id: String,
    pub source: RestoreSource,
    /// The first member of the cluster to be.
    pub seed: Member,
    /// How far etcd's revision is raised.
    #[serde(rename = "bump")]
    pub revision_bump: i64,
    pub stage: SeedStage,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum SeedStage {
    /// A Job writes the seed's claim.
    Fetching,
    /// The seed starts, outside the client Service.
    Starting,
    /// The client Service is empty, and the old members stop: the one that is named goes last.
    Stopping { last: Option<String> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FinishedRestore {
    pub id: String,
    pub error: Option<String>,
    pub undo_claim: Option<String>,
}

/// Stored as `[revision, at]`, from which serde also reads a struct.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "(i64, Timestamp)")]
pub struct Reclaimed {
    pub revision: i64,
    pub at: Timestamp,
}

impl From<Reclaimed> for (i64, Timestamp) {
    fn from(reclaimed: Reclaimed) -> Self {
        (reclaimed.revision, reclaimed.at)
    }
}

/// Stored as `[name, until]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "(String, Timestamp)")]
pub struct RetainedClaim {
    pub name: String,
    pub until: Timestamp,
}

impl From<RetainedClaim> for (String, Timestamp) {
    fn from(claim: RetainedClaim) -> Self {
        (claim.name, claim.until)
    }
}

impl Record {
    pub fn is_formed(&self) -> bool {
        self.cluster_id.is_some()
    }

    pub fn member(&self, name: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.name == name)
    }

    pub fn seed(&self) -> Option<&Member> {
        self.restoring.as_ref().map(|restore| &restore.seed)
    }

    pub fn members_and_seed(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().chain(self.seed())
    }

    /// The restore whose Job is to write the seed's claim.
    pub fn fetching_restore(&self) -> Option<&ActiveRestore> {
        let restore = self.restoring.as_ref();
        restore.filter(|restore| restore.stage == SeedStage::Fetching)
    }

    /// The seed, once its claim has been written.
    pub fn written_seed(&self) -> Option<&Member> {
        let restore = self.restoring.as_ref()?;
        (restore.stage != SeedStage::Fetching).then_some(&restore.seed)
    }

    /// Whether a restore has emptied the client Service.
    pub fn is_switching(&self) -> bool {
        let stage = self.restoring.as_ref().map(|restore| &restore.stage);
        matches!(stage, Some(SeedStage::Stopping { .. }))
    }

    pub fn finished_restore(&self, id: &str) -> Option<&FinishedRestore> {
        self.finished_restores
            .iter()
            .find(|restore| restore.id == id)
    }

    /// The members that should have a pod.
    pub fn running(&self) -> impl Iterator<Item = &Member> {
        self.members
            .iter()
            .filter(|member| member.is_expected() && !self.stopped.contains(&member.name))
            .chain(self.written_seed())
    }

    pub fn should_run(&self, name: &str) -> bool {
        self.running().any(|member| member.name == name)
    }

    /// Whether a claim still has a use.
    pub fn keeps_claim(&self, name: &str) -> bool {
        self.members_and_seed().any(|member| member.name == name)
            || self.retained.iter().any(|claim| claim.name == name)
    }

    /// The value of the voter label, for a member that has it. A seed does not.
    pub fn voter_label(&self, member: &Member) -> Option<String> {
        if member.voter && self.member(&member.name).is_some() {
            self.cluster_id.map(hex)
        } else {
            None
        }
    }
}

/// One of etcd's IDs, as etcdctl prints it.
pub fn hex(id: u64) -> String {
    format!("{id:x}")
}
