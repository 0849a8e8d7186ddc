//! What a controller asks of a Job, and the containers that do it.

use strum::{AsRefStr, EnumString};

use crate::{
    agent::task::Task,
    model::{pod::PodSettings, version::Version},
};

pub struct JobRequest {
    pub name: String,
    pub agent_image: String,
    pub pod: PodSettings,
    pub task: Task,
    pub work: Work,
}

pub enum Work {
    Snapshot,
    Prune,
    /// Writes a member's data, from the task's object or from a copy of a claim.
    Restore(RestoreWork),
}

pub struct RestoreWork {
    pub etcd_image: String,
    pub etcd_version: Version,
    pub from_claim: Option<String>,
    /// With none, the data is thrown away: the Job only verifies a backup.
    pub to_claim: Option<String>,
    /// More flags for `snapshot restore`.
    pub flags: Vec<String>,
}

/// The name of a Job's container. For those that run the agent, it is also the agent's argument.
#[derive(Clone, Copy, Debug, PartialEq, AsRefStr, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum JobContainer {
    Snapshot,
    Prune,
    Fetch,
    Copy,
    /// etcd itself, as a sidecar that replays the log of a copied claim.
    Replay,
    Recover,
    /// etcd's `snapshot restore`.
    Restore,
}

impl JobContainer {
    /// Whether the Job is done when this container has succeeded.
    pub fn is_last(self) -> bool {
        matches!(self, Self::Snapshot | Self::Prune | Self::Restore)
    }
}
