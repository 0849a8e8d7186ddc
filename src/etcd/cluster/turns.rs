//! Lets only a few clusters at a time restart their members because Tapestry itself has changed.
//!
//! A cluster keeps its turn until all its members are back, so a release whose pods do not work stops
//! at those few.

use std::collections::HashSet;

use parking_lot::Mutex;

use crate::{
    k8s::host::Host,
    model::{cluster::EtcdClusterSpec, condition::ConditionType, kind::Key, reason::Reason},
};

/// The clusters whose turn it is. `None` until they have been read from status.
#[derive(Default)]
pub struct RestartTurns(Mutex<Option<HashSet<Key>>>);

impl RestartTurns {
    fn with_holders<T>(&self, host: &Host, use_holders: impl FnOnce(&mut HashSet<Key>) -> T) -> T {
        use_holders(
            self.0
                .lock()
                .get_or_insert_with(|| holders_under_last_leader(host)),
        )
    }

    pub fn is_held_by(&self, host: &Host, key: &Key) -> bool {
        self.with_holders(host, |holders| holders.contains(key))
    }

    /// True if the cluster has been given a turn just now.
    pub fn ask(&self, host: &Host, key: &Key) -> bool {
        self.with_holders(host, |holders| {
            holders.len() < host.policy.concurrent_restarts && holders.insert(key.clone())
        })
    }

    pub fn give_back(&self, host: &Host, key: &Key) {
        self.with_holders(host, |holders| holders.remove(key));
    }
}

fn holders_under_last_leader(host: &Host) -> HashSet<Key> {
    let clusters = host.list::<EtcdClusterSpec>("").into_iter();
    let restarting = clusters.filter(|cluster| {
        let outdated = cluster.status.common.condition(ConditionType::Outdated);
        outdated.is_some_and(|outdated| outdated.reason == Reason::RestartingMember)
    });
    restarting.map(|cluster| cluster.key()).collect()
}
