//! Tells from a member's metrics that it is getting the leader's database. That happens when it joins, or
//! has fallen far behind. It serves nobody meanwhile, and would otherwise be taken for dead.

use crate::dial::metrics;

/// A member whose transfers keep breaking off is not on its way up.
const MOST_FAILURES: f64 = 3.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Transfer {
    /// etcd ends a transfer that is silent for five seconds, so bytes are still arriving.
    Receiving {
        /// All that the member's pod has received. Only etcd 3.6 and later say.
        pod_bytes: Option<i64>,
    },
    /// All has arrived, and the member reads it.
    Applying,
}

impl Transfer {
    pub fn in_metrics(text: &str) -> Option<Self> {
        let mut is_receiving = false;
        let mut is_applying = false;
        let mut failures = 0.0;
        let mut pod_bytes = None;
        for series in metrics::parse(text) {
            let is_set = series.value > 0.0;
            match series.name {
                "etcd_network_snapshot_receive_inflights_total" => is_receiving |= is_set,
                "etcd_server_snapshot_apply_in_progress_total" => is_applying = is_set,
                "etcd_network_snapshot_receive_failures" => failures += series.value,
                "process_network_receive_bytes_total" => pod_bytes = Some(series.value as i64),
                _ => {}
            }
        }

        if is_applying {
            return Some(Self::Applying);
        }
        (is_receiving && failures < MOST_FAILURES).then_some(Self::Receiving { pod_bytes })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_transfer_that_is_getting_somewhere_counts() {
        let receiving = "etcd_network_snapshot_receive_inflights_total{From=\"a1\"} 1\n\
                         etcd_network_snapshot_receive_inflights_total{From=\"b2\"} 0\n";
        let with = |more: &str| Transfer::in_metrics(&format!("{receiving}{more}"));

        assert_eq!(Transfer::in_metrics("etcd_server_has_leader 1"), None);
        assert_eq!(with(""), Some(Transfer::Receiving { pod_bytes: None }));
        assert_eq!(
            with("process_network_receive_bytes_total 2.5e+09"),
            Some(Transfer::Receiving {
                pod_bytes: Some(2_500_000_000)
            })
        );
        assert_eq!(
            with("etcd_network_snapshot_receive_failures{From=\"a1\"} 3"),
            None
        );
        assert_eq!(
            with("etcd_server_snapshot_apply_in_progress_total 1"),
            Some(Transfer::Applying)
        );
    }
}
