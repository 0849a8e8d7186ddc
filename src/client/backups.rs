//! Finds a cluster's newest good backup. Its status names one too, but a moment late, and a restore
//! right after a backup must not take the one before. No I/O.

use super::resource::Typed;
use crate::model::{backup::EtcdBackupSpec, cluster_status::EtcdClusterStatus, phase::Phase};

pub type Backup = Typed<EtcdBackupSpec>;

/// `backups` all name the cluster. If it exists, those of an earlier one of its name do not count.
pub fn newest_good<'a>(
    backups: &'a [Backup],
    cluster: Option<&EtcdClusterStatus>,
) -> Option<&'a Backup> {
    backups
        .iter()
        .filter(|backup| backup.status.common.phase == Phase::Completed)
        .filter(|backup| !backup.resource.is_being_deleted())
        .filter(|backup| cluster.is_none_or(|cluster| holds_data_of(backup, cluster)))
        .max_by_key(|backup| (backup.status.completion_time, backup.status.etcd_revision))
}

fn holds_data_of(backup: &Backup, cluster: &EtcdClusterStatus) -> bool {
    let mut lineage = cluster.cluster_id.iter().chain(&cluster.restored_from);
    let is_named = cluster.last_backup.as_deref() == Some(backup.name());
    is_named || lineage.any(|id| backup.status.cluster_id.as_ref() == Some(id))
}
