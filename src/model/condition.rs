//! Conditions: the facts that status states about a resource, each with its cause.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{AsRefStr, EnumString};

use super::{extensible::Extensible, reason::Reason};

#[derive(Clone, Copy, Debug, PartialEq, Eq, AsRefStr, EnumString)]
pub enum ConditionType {
    Ready,
    Progressing,
    Degraded,
    /// Present while a controller's work fails, with the cause.
    Blocked,
    /// True when nothing more will happen until the user acts. It fails the open operation.
    Stalled,
    /// The bound cluster answers, and accepts the credential.
    Connected,
    /// Every selected node of the bound cluster is mirrored.
    Synced,
    /// The virtual Nodes use up something that the host needs.
    HostAdvisory,
    /// The mount namespace is missing, or the credential may not put etcd there.
    MountAdvisory,
    /// The bound cluster runs the host's pods.
    PodsReady,
    /// The etcd cluster has quorum.
    Available,
    /// The etcd version has a known flaw.
    VersionAdvisory,
    /// The volumes can fill up before etcd's quota does.
    StorageAdvisory,
    /// The members' pods are not what this release of Tapestry would make.
    Outdated,
    /// A good backup of the cluster exists.
    BackedUp,
    /// A test restore of the backup worked.
    Verified,
    /// The cluster's writes are being stored as they happen.
    Archiving,
    /// The last write that was stored can be restored.
    Recoverable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, AsRefStr, EnumString)]
pub enum ConditionStatus {
    True,
    False,
}

impl From<bool> for ConditionStatus {
    fn from(is_true: bool) -> Self {
        if is_true { Self::True } else { Self::False }
    }
}

/// One fact about a resource.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    /// What the condition is about, such as Ready.
    pub r#type: Extensible<ConditionType>,
    /// True or False.
    pub status: Extensible<ConditionStatus>,
    /// The cause, as a word for programs.
    pub reason: Extensible<Reason>,
    /// The cause, for people.
    pub message: String,
    /// When the status last changed.
    pub last_transition_time: Timestamp,
    /// The generation that was judged.
    pub observed_generation: Option<i64>,
}

impl Condition {
    pub fn is_true(&self) -> bool {
        self.status == ConditionStatus::True
    }
}
