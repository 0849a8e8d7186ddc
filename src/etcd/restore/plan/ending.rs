//! What is left to do for a restore that has ended or has been deleted.

use super::target::is_made_by;
use crate::{
    etcd::cluster::record::Record,
    model::{cluster::EtcdCluster, metadata::HasMetadata, restore::EtcdRestore},
};

/// How the cancelling of a running restore stands.
#[derive(Debug, PartialEq)]
pub enum Cancellation {
    /// The cluster's record does not have the restore's end yet.
    Pending,
    /// It cannot get there, because a paused cluster's record is not changed.
    ClusterPaused,
    Done,
}

/// Whether the cluster is still reconciled, so that its controller will see a restore's delete.
pub fn can_cancel(cluster: &EtcdCluster) -> bool {
    !cluster.is_terminating() || cluster.is_protected()
}

pub fn cancellation(
    restore: &EtcdRestore,
    cluster: &EtcdCluster,
    record: Option<&Record>,
) -> Cancellation {
    if record.is_none_or(|record| record.finished_restore(restore.id()).is_some()) {
        Cancellation::Done
    } else if cluster.spec.paused {
        Cancellation::ClusterPaused
    } else {
        Cancellation::Pending
    }
}

/// Whether this restore made the cluster, and its status shows no data. Status can lag the record.
pub fn looks_unformed(restore: &EtcdRestore, cluster: &EtcdCluster) -> bool {
    is_made_by(cluster, restore) && cluster.status.cluster_id.is_none()
}

/// A cluster that a restore made and never filled is deleted, since it would only hold its name.
pub fn discards_cluster(
    restore: &EtcdRestore,
    cluster: &EtcdCluster,
    record: Option<&Record>,
) -> bool {
    looks_unformed(restore, cluster) && !record.is_some_and(Record::is_formed)
}
