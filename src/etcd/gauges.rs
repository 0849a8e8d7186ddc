//! Turns the clusters' status into metrics.

use std::{collections::HashSet, time::Duration};

use crate::{
    k8s::host::Host,
    metrics::{METRICS, labels},
    model::{cluster::EtcdClusterSpec, cluster_status::AVAILABLE, marks::Marked},
};

/// Never returns.
pub async fn keep_current(host: &Host) {
    let (mut ticks, mut reported) = (
        tokio::time::interval(Duration::from_secs(5)),
        HashSet::new(),
    );
    loop {
        ticks.tick().await;
        let mut current = HashSet::new();
        for cluster in host.list::<EtcdClusterSpec>("") {
            let (status, own) = (
                &cluster.status,
                labels([("tenant", cluster.namespace()), ("name", cluster.name())]),
            );
            let values = [
                status
                    .cluster_id
                    .as_ref()
                    .map(|_| status.common.holds(AVAILABLE).into()),
                Some(cluster.spec.size.into()),
                Some(status.ready_replicas.into()),
                status
                    .members
                    .iter()
                    .filter_map(|member| member.db_size)
                    .max(),
                status.quota_bytes,
                status.last_backup_time.map(|time| time.as_second()),
                status.certificates_expire_at.map(|time| time.as_second()),
            ];
            for (gauge, value) in METRICS.etcd_gauges().into_iter().zip(values) {
                match value {
                    Some(value) => _ = gauge.get_or_create(&own).set(value as f64),
                    None => _ = gauge.remove(&own),
                }
            }
            current.insert(own);
        }
        for gone in std::mem::replace(&mut reported, current).difference(&reported) {
            for gauge in METRICS.etcd_gauges() {
                gauge.remove(gone);
            }
        }
    }
}
