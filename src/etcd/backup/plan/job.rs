//! The Jobs that a backup can have: their names, and what each is asked to do.

use crate::{
    agent::task::Task,
    etcd::{
        cluster::accepted::AcceptedCluster,
        job::{JobRequest, RestoreWork, Work},
    },
    model::{
        backup::EtcdBackup, cluster::EtcdClusterSpec, metadata::HasMetadata, pod::PodSettings,
        policy::Policy, text, version::Version,
    },
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BackupJob {
    Snapshot,
    /// Restores the stored object into a scratch volume.
    Verify,
    /// Deletes the stored object.
    Prune,
}

impl BackupJob {
    pub fn name(self, backup: &EtcdBackup) -> String {
        let purpose = match self {
            Self::Snapshot => "snapshot".into(),
            // A changed spec, such as one with another key, gets another try.
            Self::Verify => format!("verify-{}", backup.generation()),
            Self::Prune => "prune".into(),
        };
        text::suffixed(backup.name(), &format!("{}-{purpose}", backup.instance()))
    }

    /// `cluster` is what [`job_settings`] gives.
    /// The caller adds the keys to the task, and for a snapshot, the members.
    pub fn request(
        self,
        backup: &EtcdBackup,
        cluster: EtcdClusterSpec,
        agent_image: &str,
    ) -> JobRequest {
        let spec = &backup.spec;
        let mut task = Task {
            location: backup.status.location.clone(),
            ..Task::default()
        };
        let work = match self {
            Self::Snapshot => {
                task.source = format!("{}/{}", backup.namespace(), spec.cluster_name);
                task.compression = spec.compression;
                task.recipient = spec.encryption.as_ref().map(|age| age.recipient.clone());
                Work::Snapshot
            }
            Self::Verify => {
                task.sha256 = backup.status.sha256.clone();
                Work::Restore(test_restore(backup, cluster.clone()))
            }
            Self::Prune => {
                if backup.status.sha256.is_none() && backup.status.storage_path.is_none() {
                    task.written_since = backup.status.start_time;
                }
                Work::Prune
            }
        };
        JobRequest {
            name: self.name(backup),
            agent_image: agent_image.into(),
            pod: cluster.pod,
            task,
            work,
        }
    }
}

/// The spec from which a Job that runs on `binding` takes its image and its pod settings.
pub fn job_settings(
    cluster: Option<&AcceptedCluster>,
    binding: Option<&str>,
    policy: &Policy,
) -> EtcdClusterSpec {
    let Some(cluster) = cluster else {
        return stand_in(policy);
    };
    // A cluster's pod settings name Secrets and nodes of its own site.
    let mut pod = PodSettings::default();
    if cluster.spec.binding() == binding {
        pod = cluster.names.pod_settings(&cluster.spec.pod);
    }
    EtcdClusterSpec {
        pod,
        ..cluster.spec.clone()
    }
}

/// The spec to go by when the cluster is gone.
fn stand_in(policy: &Policy) -> EtcdClusterSpec {
    let mut spec = EtcdClusterSpec::default();
    if !policy.repositories.contains(&spec.repository)
        && let Some(allowed) = policy.repositories.first()
    {
        spec.repository = allowed.clone();
    }
    spec
}

/// It uses the etcd version that gave the snapshot, from the cluster's repository.
fn test_restore(backup: &EtcdBackup, mut spec: EtcdClusterSpec) -> RestoreWork {
    let reported = backup.status.etcd_version.as_deref().unwrap_or_default();
    if let Ok(version) = reported.parse::<Version>() {
        spec.version = version.to_string();
    }
    RestoreWork {
        etcd_image: spec.image(),
        etcd_version: spec.etcd_version(),
        from_claim: None,
        to_claim: None,
        flags: Vec::new(),
    }
}
