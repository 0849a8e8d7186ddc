//! Tells from a member's metrics that it is at some long work. It serves nobody meanwhile, and would
//! otherwise be taken for dead. No I/O.
//!
//! A member gets the leader's whole database when it joins, or has fallen far behind. A defragment shows
//! here too, whoever has asked for it.

use std::time::Duration;

use crate::{dial::metrics, model::patience::time_to_read};

/// A member whose transfers keep breaking off is not on its way up.
const MOST_FAILURES: f64 = 3.0;
const LEAST_PATIENCE: Duration = Duration::from_secs(3600);
/// A network can be so many times slower than a disk.
const SLOWNESS_OF_A_NETWORK: u32 = 8;

#[derive(Clone, Copy, Debug)]
pub struct SilentWork {
    pub kind: WorkKind,
    /// Since the member was first seen at such work. It has not served since.
    pub age: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WorkKind {
    /// etcd ends a transfer in which nothing arrives for five seconds.
    Receiving {
        /// All that the member's pod has received. Only etcd 3.6 and later say.
        pod_bytes: Option<i64>,
    },
    /// All has arrived, and the member reads it.
    Applying,
    Defragmenting,
}

impl SilentWork {
    /// The metrics of a member whose disk hangs never change, so they are not believed for ever.
    pub fn is_overdue(&self, database_bytes: i64) -> bool {
        self.age > LEAST_PATIENCE + SLOWNESS_OF_A_NETWORK * time_to_read(database_bytes)
    }
}

impl WorkKind {
    pub fn in_metrics(text: &str) -> Option<Self> {
        let mut is_receiving = false;
        let mut failures = 0.0;
        let mut pod_bytes = None;
        for series in metrics::parse(text) {
            let is_set = series.value > 0.0;
            match series.name {
                "etcd_network_snapshot_receive_inflights_total" => is_receiving |= is_set,
                "etcd_server_snapshot_apply_in_progress_total" if is_set => {
                    return Some(Self::Applying);
                }
                "etcd_disk_defrag_inflight" if is_set => return Some(Self::Defragmenting),
                "etcd_network_snapshot_receive_failures" => failures += series.value,
                "process_network_receive_bytes_total" => pod_bytes = Some(series.value as i64),
                _ => {}
            }
        }
        (is_receiving && failures < MOST_FAILURES).then_some(Self::Receiving { pod_bytes })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_is_believed_for_longer_the_larger_the_database_is() {
        let is_overdue = |hours: u64, database_bytes| {
            let (kind, age) = (WorkKind::Applying, Duration::from_secs(hours * 3600));
            SilentWork { kind, age }.is_overdue(database_bytes)
        };
        assert!(!is_overdue(1, 10 << 20));
        assert!(is_overdue(2, 10 << 20));
        assert!(!is_overdue(5, 8 << 30));
        assert!(is_overdue(6, 8 << 30));
    }

    #[test]
    fn only_a_transfer_that_is_getting_somewhere_counts() {
        let receiving = "etcd_network_snapshot_receive_inflights_total{From=\"a1\"} 1\n\
                         etcd_network_snapshot_receive_inflights_total{From=\"b2\"} 0\n";
        let with = |more: &str| WorkKind::in_metrics(&format!("{receiving}{more}"));

        assert_eq!(WorkKind::in_metrics("etcd_server_has_leader 1"), None);
        assert_eq!(
            WorkKind::in_metrics("etcd_disk_defrag_inflight 1"),
            Some(WorkKind::Defragmenting)
        );
        assert_eq!(with(""), Some(WorkKind::Receiving { pod_bytes: None }));
        assert_eq!(
            with("process_network_receive_bytes_total 2.5e+09"),
            Some(WorkKind::Receiving {
                pod_bytes: Some(2_500_000_000)
            })
        );
        assert_eq!(
            with("etcd_network_snapshot_receive_failures{From=\"a1\"} 3"),
            None
        );
        assert_eq!(
            with("etcd_server_snapshot_apply_in_progress_total 1"),
            Some(WorkKind::Applying)
        );
    }
}
