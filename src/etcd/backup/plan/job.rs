//! The Jobs that a backup can have: their names, and what each is asked to do.

use crate::{
    agent::task::Task,
    etcd::{
        cluster::names::Names,
        job::{JobRequest, RestoreWork, Work},
    },
    model::{
        backup::EtcdBackup, cluster::EtcdCluster, metadata::HasMetadata, pod::PodSettings, text,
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

    /// The caller adds the keys to its task, and for a snapshot, the members.
    pub fn request(
        self,
        backup: &EtcdBackup,
        cluster: Option<&EtcdCluster>,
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
                Work::Restore(test_restore(backup, cluster))
            }
            Self::Prune => Work::Prune,
        };
        JobRequest {
            name: self.name(backup),
            agent_image: agent_image.into(),
            pod: pod_settings(backup, cluster),
            task,
            work,
        }
    }
}

/// It uses the etcd version that gave the snapshot, from the cluster's repository.
fn test_restore(backup: &EtcdBackup, cluster: Option<&EtcdCluster>) -> RestoreWork {
    let mut spec = cluster
        .map(|cluster| cluster.spec.clone())
        .unwrap_or_default();
    if let Some(version) = &backup.status.etcd_version {
        spec.version = version.clone();
    }
    RestoreWork {
        etcd_image: spec.image(),
        etcd_version: spec.etcd_version(),
        from_claim: None,
        to_claim: None,
        flags: Vec::new(),
    }
}

/// The cluster's settings apply only if the cluster is still where the backup's Jobs run.
fn pod_settings(backup: &EtcdBackup, cluster: Option<&EtcdCluster>) -> PodSettings {
    match cluster {
        Some(cluster) if cluster.spec.binding() == backup.status.cluster_binding.as_deref() => {
            Names::of_objects(cluster).pod_settings(&cluster.spec.pod)
        }
        _ => PodSettings::default(),
    }
}
