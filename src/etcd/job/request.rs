//! What a controller asks of a Job, and the containers that do it.

use k8s_openapi::api::batch::v1::Job;
use strum::{AsRefStr, EnumString};

use crate::{
    agent::{can_write_for, task::Task},
    model::{
        backup_store::BackupStoreSpec,
        jobs::Proxy,
        metadata::HasMetadata,
        pod::{PodSettings, Resources},
        policy::Policy,
        reason::{Cause, Reason},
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
        let mut settings = serde_json::to_vec(&(&self.pod, &self.resources)).unwrap_or_default();
        // So a Job that has failed is known to have had a store's earlier keys.
        if self
            .task
            .location
            .as_ref()
            .is_some_and(|location| location.destination.store_name.is_some())
        {
            settings.extend(self.task.keys.revision.bytes());
        }
        text::digest(settings, 12)
    }

    /// Puts a store's settings in place of all the tenant's.
    pub fn run_as_store_says(
        &mut self,
        store: &BackupStoreSpec,
        is_on_bound_cluster: bool,
        policy: &Policy,
    ) -> Result<(), Cause> {
        if let Work::Restore(work) = &self.work {
            let repository = work
                .etcd_image
                .rsplit_once(":v")
                .map(|(repository, _)| repository);
            if !policy
                .repositories
                .iter()
                .any(|allowed| Some(allowed.as_str()) == repository)
            {
                let message = "the cluster's repository is no longer allowed, so its image may not run beside a store's keys";
                return Err(Cause::new(Reason::InvalidSpec, message));
            }
        }
        let base = if is_on_bound_cluster {
            // Only the cluster's spec says which user that platform accepts, and which pull secrets are there.
            PodSettings {
                user: self.pod.user,
                image_pull_secrets: self.pod.image_pull_secrets.clone(),
                ..PodSettings::default()
            }
        } else {
            PodSettings {
                user: Some(policy.pod_user),
                image_pull_secrets: store.image_pull_secrets.clone().unwrap_or_default(),
                ..PodSettings::default()
            }
        };
        let jobs = store.jobs.clone().unwrap_or_default();
        self.pod = jobs.applied_to(&base);
        self.resources = jobs.resources.unwrap_or_default();
        self.proxy = jobs.proxy;
        Ok(())
    }
}

/// With an instance of its own, a recorder is not deleted along with its schedule's Jobs.
pub fn recorder_instance(schedule_instance: &str) -> String {
    text::digest(
        format!("{schedule_instance}/recorder"),
        schedule_instance.len(),
    )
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
    /// Makes one object of what a restore is to read from a store.
    Stage,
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
}

impl RestoreWork {
    /// Whether the agent writes the member's data itself, in one container and with no second copy.
    /// A verification uses etcd's own tool, to show that the backup does not depend on Tapestry.
    pub fn is_done_by_the_agent(&self) -> bool {
        self.to_claim.is_some() && self.from_claim.is_none() && can_write_for(self.etcd_version)
    }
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
    Stage,
    Fetch,
    Copy,
    /// etcd itself, as a sidecar that replays the log of a copied claim.
    Replay,
    Recover,
    /// Writes a member's data: the agent, or etcd's `snapshot restore`.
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
                | Self::Stage
                | Self::Restore
                | Self::Try
        )
    }
}
