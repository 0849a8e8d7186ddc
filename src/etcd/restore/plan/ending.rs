//! What is left to do for a restore that has ended or has been deleted.

use super::target::is_made_by;
use crate::{
    etcd::cluster::record::Record,
    model::{
        action::Action,
        cluster::EtcdCluster,
        metadata::HasMetadata,
        phase::Phase,
        restore::{EtcdRestore, EtcdRestoreStatus},
    },
};

/// Whether the cluster is still reconciled, so that its controller will see a restore's delete.
pub fn can_cancel(cluster: &EtcdCluster) -> bool {
    !cluster.is_terminating() || cluster.is_protected()
}

/// Whether nothing in the cluster's record can make the restore switch any more.
pub fn has_ended_in(record: Option<&Record>, restore: &EtcdRestore) -> bool {
    !restore.is_under_way()
        || record.is_none_or(|record| record.finished_restore(restore.id()).is_some())
}

/// Ends a request to cancel, once the restore has ended or has switched.
pub fn answer_cancel(restore: &EtcdRestore, status: &mut EtcdRestoreStatus) {
    let Some(token) = status.common.open_request(restore, Action::Cancel) else {
        return;
    };
    let error = if status.restored_cluster.is_some() {
        Some("the restore had switched already".into())
    } else if status.common.phase == Phase::Completed {
        Some("the restore had completed already".into())
    } else if status.common.is_finished() {
        None
    } else {
        return;
    };
    status.common.acknowledge(Action::Cancel, token, error);
}

/// Whether this restore made the cluster, and no status shows data in it. Status can lag the record.
pub fn looks_unformed(restore: &EtcdRestore, cluster: &EtcdCluster) -> bool {
    let has_switched = restore.status.restored_cluster.is_some();
    is_made_by(cluster, restore) && !has_switched && cluster.status.cluster_id.is_none()
}

/// A cluster that a restore made and never filled is deleted, since it would only hold its name.
pub fn discards_cluster(
    restore: &EtcdRestore,
    cluster: &EtcdCluster,
    record: Option<&Record>,
) -> bool {
    looks_unformed(restore, cluster) && !record.is_some_and(Record::is_formed)
}
