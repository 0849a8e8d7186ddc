//! What cannot be derived about a cluster. It is kept in a ConfigMap beside the CAs, and the
//! Kubernetes objects are a function of it.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{
    cluster::{Compaction, EtcdClusterSpec, Tuning},
    pod::{PodSettings, Resources},
    restore::RestoreSource,
    text,
};

pub const KEY: &str = "record.json";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Record {
    /// The last spec that could be accepted. It stays in force while a later one is refused.
    pub spec: EtcdClusterSpec,
    /// The namespace that the members are in.
    pub namespace: String,
    /// etcd's `--initial-cluster-token`.
    pub token: String,
    /// Set once the cluster has formed. From then on it is never started empty.
    pub cluster_id: Option<u64>,
    pub restored_from: Vec<String>,
    /// The number of the next member. None is used twice.
    pub next_member: u32,
    pub members: Vec<Member>,
    /// The member that was serving when a roll restarted it, until it is back.
    pub rolling: Option<String>,
    /// The tokens of the last requests that were taken up.
    pub restart: Option<String>,
    pub defragment: Option<String>,
    /// The members that are still to be defragmented.
    pub fragmented: BTreeSet<String>,
    /// The member that is out of the client Service to be defragmented.
    pub defragmenting: Option<String>,
    /// The revision up to which a NOSPACE alarm had everything compacted, and when.
    pub reclaimed: Option<(i64, Timestamp)>,
    /// Members whose pods must not run, because a restore needs them stopped.
    pub stopped: BTreeSet<String>,
    /// A restore made this cluster, so only a restore may form it.
    pub awaits_restore: bool,
    pub restoring: Option<Restoring>,
    /// The latest restores that have ended. None of them runs again.
    pub restores: Vec<Ended>,
    /// The claims of replaced members, and when each may go.
    pub retained: Vec<(String, Timestamp)>,
}

/// A member's name is also its StatefulSet's and its claim's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Member {
    pub name: String,
    /// etcd's ID, once the leader has listed it.
    pub id: Option<u64>,
    pub voter: bool,
    /// It has answered once, so its claim holds data and is never made again.
    pub started: bool,
    pub version: Option<String>,
    pub down_since: Option<Timestamp>,
    /// What its pod is to run. A roll changes this one member at a time.
    pub config: Config,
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
pub struct Config {
    pub image: String,
    pub version: String,
    pub quota: i64,
    pub compaction: Compaction,
    pub tuning: Tuning,
    pub resources: Resources,
    pub pod: PodSettings,
    /// The state of the CAs; none without TLS.
    pub trust: Option<String>,
    pub restart: Option<String>,
}

impl Config {
    pub fn revision(&self) -> String {
        text::digest(crate::model::object::to_json(self).to_string(), 12)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Restoring {
    /// The ID of the EtcdRestore.
    pub id: String,
    pub source: RestoreSource,
    /// The first member of the cluster to be.
    pub seed: Member,
    /// How far the revision is raised.
    pub bump: i64,
    pub stage: Stage,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Stage {
    /// A Job writes the seed's claim.
    Fetching,
    /// The seed starts, outside the client Service.
    Starting,
    /// The client Service is empty, and the old members stop: the one that is named goes last.
    Stopping { last: Option<String> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ended {
    pub id: String,
    pub error: Option<String>,
    pub undo_claim: Option<String>,
}

impl Record {
    pub fn member(&self, name: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.name == name)
    }

    pub fn seed(&self) -> Option<&Member> {
        self.restoring.as_ref().map(|restoring| &restoring.seed)
    }

    /// Whether a restore has emptied the client Service.
    pub fn is_switching(&self) -> bool {
        self.restoring
            .as_ref()
            .is_some_and(|restoring| matches!(restoring.stage, Stage::Stopping { .. }))
    }

    pub fn ended(&self, restore: &str) -> Option<&Ended> {
        self.restores.iter().find(|ended| ended.id == restore)
    }

    /// The members that should have a pod.
    pub fn running(&self) -> impl Iterator<Item = &Member> {
        let members = self
            .members
            .iter()
            .filter(|member| member.is_expected() && !self.stopped.contains(&member.name));
        members.chain(
            self.restoring
                .iter()
                .filter(|restoring| restoring.stage != Stage::Fetching)
                .map(|restoring| &restoring.seed),
        )
    }

    /// Whether a claim still has a use.
    pub fn keeps(&self, claim: &str) -> bool {
        self.members
            .iter()
            .chain(self.seed())
            .any(|member| member.name == claim)
            || self.retained.iter().any(|(retained, _)| retained == claim)
    }
}

pub fn hex(id: u64) -> String {
    format!("{id:x}")
}
