//! Prometheus metrics. A label's values are routes, fixed words, or the names of etcd clusters.

use std::sync::{LazyLock, atomic::AtomicU64};

use prometheus_client::{
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

pub type Labels = Vec<(&'static str, String)>;
pub type Counters = Family<Labels, Counter>;
pub type Gauges = Family<Labels, Gauge<f64, AtomicU64>>;
pub type Timings = Family<Labels, Histogram, fn() -> Histogram>;

fn timings() -> Timings {
    Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.001, 3.0, 11)))
}

macro_rules! metrics {
    ($($name:ident: $type:ty = $new:expr, $help:literal;)*) => {
        pub struct Metrics {
            registry: Registry,
            $(pub $name: $type,)*
        }

        pub static METRICS: LazyLock<Metrics> = LazyLock::new(|| {
            let mut registry = Registry::with_prefix("tapestry");
            $(
                let $name: $type = $new;
                registry.register(stringify!($name), $help, $name.clone());
            )*
            Metrics { registry, $($name),* }
        });
    };
}

metrics! {
    http_requests: Counters = Family::default(), "REST requests, by operation and status";
    http_request_duration_seconds: Timings = timings(), "Time to answer a REST request, by operation";
        http_requests_in_flight: Gauges = Family::default(), "REST requests that are being answered, long-polls included";
    reconciles: Counters = Family::default(), "Reconciles, by controller and result";
    reconcile_duration_seconds: Timings = timings(), "Time of one reconcile, by controller";
    kubernetes_requests: Counters = Family::default(), "Requests to Kubernetes API servers, by method and resource";
    leader: Gauges = Family::default(), "1 on the worker that holds the Lease, 0 on the others";
    outbox_pending: Gauges = Family::default(), "Resources with a request that has not reached Kubernetes";
    outbox_lag_seconds: Gauges = Family::default(), "How long the oldest such request has waited";
    bindings: Gauges = Family::default(), "ClusterBindings, by phase";
    binding_probe_duration_seconds: Timings = timings(), "Time of a probe of a bound cluster, by result";
    etcd_has_quorum: Gauges = Family::default(), "1 if the formed cluster has quorum";
    etcd_members: Gauges = Family::default(), "Members that the spec asks for";
    etcd_ready_members: Gauges = Family::default(), "Voting members that serve";
    etcd_db_size_bytes: Gauges = Family::default(), "The largest member's database file";
    etcd_quota_bytes: Gauges = Family::default(), "The database size at which etcd refuses writes";
    etcd_last_backup_timestamp_seconds: Gauges = Family::default(), "When the newest good backup was completed";
    etcd_certificate_expiry_timestamp_seconds: Gauges = Family::default(), "When the cluster's certificates end";
}

pub fn labels<const N: usize>(pairs: [(&'static str, &str); N]) -> Labels {
    pairs
        .into_iter()
        .map(|(name, value)| (name, value.to_owned()))
        .collect()
}

/// The metrics in the OpenMetrics text format.
pub fn render() -> String {
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &METRICS.registry).ok();
    text
}

impl Metrics {
    /// Only the leader knows these, so a deposed one must not go on reporting them.
    pub fn clear_leader_gauges(&self) {
        [
            &self.outbox_pending,
            &self.outbox_lag_seconds,
            &self.bindings,
        ]
        .into_iter()
        .chain(self.etcd_gauges())
        .for_each(Family::clear);
    }

    pub fn etcd_gauges(&self) -> [&Gauges; 7] {
        [
            &self.etcd_has_quorum,
            &self.etcd_members,
            &self.etcd_ready_members,
            &self.etcd_db_size_bytes,
            &self.etcd_quota_bytes,
            &self.etcd_last_backup_timestamp_seconds,
            &self.etcd_certificate_expiry_timestamp_seconds,
        ]
    }
}
