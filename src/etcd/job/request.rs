//! What a controller asks of a Job, and the containers that do it.

use k8s_openapi::api::batch::v1::Job;
use strum::{AsRefStr, EnumString};

use crate::{
    agent::task::Task,
    model::{
        jobs::Proxy,
        metadata::HasMetadata,
        pod::{PodSettings, Resources},
        text,
        version::Version,
    },
};

/// On a Job: the hash of the settings that it was made with.
pub const SETTINGS_HASH_ANNOTATION: &str = "tapestry.io/job-settings";

pub struct JobRequest {
    pub name: String,
    pub agent_image: String,
    pub pod: PodSettings,
    pub resources: Resources,
    /// The caller puts it in the task, with its credentials.
    pub proxy: Option<Proxy>,
    pub task: Task,
    pub work: Work,
}

impl JobRequest {
    /// A Job cannot be changed, so one that cannot start is made again when this changes.
    pub fn settings_hash(&self) -> String {
        let settings = serde_json::to_vec(&(&self.pod, &self.resources));
        text::digest(settings.unwrap_or_default(), 12)
    }
}

/// `None` for a Job that an earlier release made.
pub fn settings_hash(job: &Job) -> Option<&str> {
    job.annotation(SETTINGS_HASH_ANNOTATION)
}

pub enum Work {
    Snapshot,
    Prune,
    /// Checks that the store takes an upload.
    Check,
    /// Runs until it is stopped, so it is a StatefulSet's work, and no Job's.
    Record,
    Merge,
    /// Reads and checks what a restore would.
    Inspect,
    /// Writes a member's data, from the task's object or from a copy of a claim.
    Restore(Box<RestoreWork>),
}

pub struct RestoreWork {
    pub etcd_image: String,
    pub etcd_version: Version,
    pub from_claim: Option<String>,
    /// With none, the data is thrown away: the Job only verifies a backup.
    pub to_claim: Option<String>,
    /// What that claim's member will need. A volume can be tied to the node that the Job runs on, so
    /// that node must have room for the member.
    pub member_resources: Option<Resources>,
    /// More flags for `snapshot restore`.
    pub flags: Vec<String>,
}

/// The name of a Job's container. For those that run the agent, it is also the agent's argument.
#[derive(Clone, Copy, Debug, PartialEq, AsRefStr, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum JobContainer {
    Snapshot,
    Prune,
    Check,
    Record,
    Merge,
    Inspect,
    Fetch,
    Copy,
    /// etcd itself, as a sidecar that replays the log of a copied claim.
    Replay,
    Recover,
    /// etcd's `snapshot restore`.
    Restore,
    /// etcd itself, to show that its image works.
    Try,
}

impl JobContainer {
    /// Whether the Job is done when this container has succeeded.
    pub fn is_last(self) -> bool {
        matches!(
            self,
            Self::Snapshot
                | Self::Prune
                | Self::Check
                | Self::Merge
                | Self::Inspect
                | Self::Restore
                | Self::Try
        )
    }
}
