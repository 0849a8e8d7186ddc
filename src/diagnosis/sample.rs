//! The few of etcd's metrics that a diagnosis needs, read from Prometheus' text format. No I/O.

use std::{collections::BTreeMap, iter};

use crate::dial::metrics;

/// Counts since the member started, and its present gauges.
#[derive(Clone, Debug, Default)]
pub struct Sample {
    pub started_at: f64,
    pub fsync: Histogram,
    pub commit: Histogram,
    /// By the peer's ID, in hex.
    pub round_trips: BTreeMap<String, Histogram>,
    pub leader_changes: f64,
    pub failed_proposals: f64,
    pub reads: f64,
    pub writes: f64,
    pub has_leader: bool,
    pub watchers: f64,
    pub memory_bytes: f64,
    pub database_bytes: f64,
    pub database_bytes_in_use: f64,
    pub quota_bytes: f64,
}

/// Upper bounds in seconds, ascending, each with the count of all observations up to it.
#[derive(Clone, Debug, Default)]
pub struct Histogram(pub Vec<(f64, f64)>);

/// A cluster has at most nine members, and keeps the series of those that have left.
const MOST_PEERS: usize = 256;

impl Sample {
    pub fn parse(text: &str) -> Self {
        let mut sample = Self::default();
        for series in metrics::parse(text) {
            sample.take(series.name, series.labels, series.value);
        }
        sample
    }

    fn take(&mut self, name: &str, labels: &str, value: f64) {
        match name {
            "process_start_time_seconds" => self.started_at = value,
            "etcd_disk_wal_fsync_duration_seconds_bucket" => self.fsync.add(labels, value),
            "etcd_disk_backend_commit_duration_seconds_bucket" => self.commit.add(labels, value),
            "etcd_network_peer_round_trip_time_seconds_bucket"
                if self.round_trips.len() < MOST_PEERS =>
            {
                let peer = label(labels, "To").unwrap_or_default();
                self.round_trips
                    .entry(peer.into())
                    .or_default()
                    .add(labels, value);
            }
            "etcd_server_leader_changes_seen_total" => self.leader_changes = value,
            "etcd_server_proposals_failed_total" => self.failed_proposals = value,
            "grpc_server_started_total" => match label(labels, "grpc_method") {
                Some("Range") => self.reads += value,
                Some("Put" | "DeleteRange" | "Txn") => self.writes += value,
                _ => {}
            },
            "etcd_server_has_leader" => self.has_leader = value > 0.0,
            "etcd_debugging_mvcc_watcher_total" => self.watchers = value,
            "process_resident_memory_bytes" => self.memory_bytes = value,
            "etcd_mvcc_db_total_size_in_bytes" => self.database_bytes = value,
            "etcd_mvcc_db_total_size_in_use_in_bytes" => self.database_bytes_in_use = value,
            "etcd_server_quota_backend_bytes" => self.quota_bytes = value,
            _ => {}
        }
    }
}

/// The values of the labels that are read have no comma or quote.
fn label<'a>(labels: &'a str, name: &str) -> Option<&'a str> {
    let mut pairs = labels
        .trim_end_matches('}')
        .split(',')
        .filter_map(|pair| pair.split_once('='));
    pairs
        .find(|(key, _)| *key == name)
        .map(|(_, value)| value.trim_matches('"'))
}

impl Histogram {
    fn add(&mut self, labels: &str, count: f64) {
        if let Some(bound) = label(labels, "le").and_then(|bound| bound.parse().ok()) {
            self.0.push((bound, count));
        }
    }

    pub fn count(&self) -> f64 {
        self.0.last().map_or(0.0, |(_, count)| *count)
    }

    /// What was observed since `earlier`.
    pub fn since(&self, earlier: &Self) -> Self {
        let before = earlier
            .0
            .iter()
            .map(|(_, count)| *count)
            .chain(iter::repeat(0.0));
        Self(
            self.0
                .iter()
                .zip(before)
                .map(|((bound, count), before)| (*bound, count - before))
                .collect(),
        )
    }

    /// In milliseconds, taken to lie evenly within its bucket. `None` if nothing was observed.
    pub fn quantile(&self, share: f64) -> Option<f64> {
        let rank = self.count() * share;
        let (mut lower, mut below) = (0.0, 0.0);
        for &(bound, count) in &self.0 {
            if count >= rank && count > below {
                let width = if bound.is_finite() {
                    bound - lower
                } else {
                    0.0
                };
                let seconds = lower + width * (rank - below) / (count - below);
                return Some((seconds * 10_000.0).round() / 10.0);
            }
            (lower, below) = (bound, count);
        }
        None
    }
}
