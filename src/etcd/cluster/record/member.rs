//! A member as the record has it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{
    cluster::{Compaction, Tuning},
    cluster_status::RetiredFor,
    extensible::Extensible,
    object::to_json,
    pod::{PodSettings, Resources},
    text,
    version::Version,
};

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
    /// Its data differs from the others'. It serves no client, and is replaced.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub damaged: bool,
    /// While it is being removed from etcd: what its claim will be retired for.
    pub leaving: Option<Extensible<RetiredFor>>,
    /// What its pod is to run. A roll changes this one member at a time.
    pub config: MemberConfig,
}

impl Member {
    /// A voter that has data, and of which nothing else is known.
    pub fn found(name: &str) -> Self {
        Self {
            name: name.into(),
            voter: true,
            started: true,
            ..Self::default()
        }
    }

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
    pub fn etcd_version(&self) -> Version {
        self.version.parse().unwrap_or_default()
    }

    /// The config hash, which tells the planner what a pod runs. See `observe` for how.
    pub fn hash(&self) -> String {
        text::digest(to_json(self).to_string(), 12)
    }
}
