//! What the cluster controller last found in each etcd. It is kept here and not in status, because only
//! what this worker has seen itself may let a restore switch, or a user's delete end.

use std::collections::HashMap;

use jiff::Timestamp;
use parking_lot::Mutex;

use super::plan::WantedAccounts;
use crate::{
    k8s::{host::Host, queue::Queue},
    model::{cluster::EtcdCluster, kind::Key, metadata::HasMetadata, user::EtcdUser},
};

/// Which data an etcd has. A restore gives it another ID, and older disks that are accepted another time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EtcdIdentity {
    pub cluster_id: u64,
    pub serving_since: Option<Timestamp>,
}

/// An etcd whose accounts were in line.
#[derive(Clone, Debug)]
pub struct AccountReport {
    pub etcd: EtcdIdentity,
    pub in_place: WantedAccounts,
    pub is_enabled: bool,
    pub at: Timestamp,
}

#[derive(Clone, Debug, Default)]
pub struct ClusterAccounts {
    pub serving: Option<AccountReport>,
    /// Of the member that a restore is about to switch to.
    pub seed: Option<AccountReport>,
    /// Changes have been begun since `serving`, and have not all been made.
    pub is_changing: bool,
    /// Why the last try failed.
    pub problem: Option<String>,
}

/// By cluster.
#[derive(Default)]
pub struct AccountReports {
    reports: Mutex<HashMap<Key, ClusterAccounts>>,
    users: Queue<Key>,
}

impl AccountReports {
    pub fn waking(users: Queue<Key>) -> Self {
        Self {
            reports: Mutex::default(),
            users,
        }
    }

    pub fn of(&self, cluster: &Key) -> ClusterAccounts {
        self.reports
            .lock()
            .get(cluster)
            .cloned()
            .unwrap_or_default()
    }

    pub fn update(&self, cluster: &Key, change: impl FnOnce(&mut ClusterAccounts)) {
        change(self.reports.lock().entry(cluster.clone()).or_default());
    }

    pub fn wake(&self, users: &[EtcdUser]) {
        for user in users {
            self.users.wake(user.key());
        }
    }

    pub fn forget(&self, cluster: &Key) {
        self.reports.lock().remove(cluster);
    }
}

pub fn users_of(host: &Host, cluster: &EtcdCluster) -> Vec<EtcdUser> {
    host.select(cluster.namespace(), "", |user| {
        user.is_of_cluster(cluster.name())
    })
}
