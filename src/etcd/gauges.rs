//! Turns the state of clusters and of their recorders into metrics. What is gone leaves no series behind.

use std::{collections::HashSet, time::Duration};

use jiff::{SignedDuration, Timestamp};

use super::{context::Context, tenant_gauges::TenantSeries};
use crate::{
    k8s::host::Host,
    metrics::{Gauges, LabelSet, METRICS, label_set},
    model::{
        backup::{EtcdBackup, EtcdBackupSpec},
        cluster::{EtcdCluster, EtcdClusterSpec},
        condition::ConditionType,
        kind::Kind,
        metadata::HasMetadata,
        phase::Phase,
    },
};

const REFRESH_EVERY: Duration = Duration::from_secs(5);

/// Never returns.
pub async fn keep_current(context: &Context) {
    let mut ticks = tokio::time::interval(REFRESH_EVERY);
    let mut clusters = HashSet::new();
    let mut schedules = HashSet::new();
    let mut tenant_series = TenantSeries::default();
    loop {
        ticks.tick().await;
        clusters = drop_gone(
            clusters,
            report_clusters(&context.host),
            &METRICS.etcd_gauges(),
        );
        schedules = drop_gone(
            schedules,
            report_schedules(context),
            &METRICS.recorder_gauges(),
        );
        tenant_series.refresh(context);
    }
}

fn drop_gone(
    before: HashSet<LabelSet>,
    current: HashSet<LabelSet>,
    gauges: &[&Gauges],
) -> HashSet<LabelSet> {
    for gone in before.difference(&current) {
        for gauge in gauges {
            gauge.remove(gone);
        }
    }
    current
}

fn report_clusters(host: &Host) -> HashSet<LabelSet> {
    let mut reported = HashSet::new();
    for cluster in host.list::<EtcdClusterSpec>("") {
        let labels = label_set([("tenant", cluster.namespace()), ("name", cluster.name())]);
        report(&cluster, &labels);
        reported.insert(labels);
    }
    reported
}

/// A schedule whose cluster does not exist has nothing to fall behind.
fn report_schedules(context: &Context) -> HashSet<LabelSet> {
    let host = &context.host;
    let mut reported = HashSet::new();
    for backup in host.cache(Kind::EtcdBackup).outlines() {
        if backup.is_continuous
            && let Some(schedule) = host.get::<EtcdBackupSpec>(&backup.namespace, &backup.name)
            && host
                .cache(Kind::EtcdCluster)
                .get(schedule.namespace(), &schedule.spec.cluster_name)
                .is_some()
        {
            let labels = label_set([
                ("tenant", schedule.namespace()),
                ("name", &schedule.spec.cluster_name),
                ("schedule", schedule.name()),
            ]);
            let lag = context.recorders.report(&schedule.key()).lag(host.now());
            report_recorder(&schedule, lag, host.now(), &labels);
            reported.insert(labels);
        }
    }
    reported
}

fn report_recorder(
    schedule: &EtcdBackup,
    lag: Option<SignedDuration>,
    now: Timestamp,
    labels: &LabelSet,
) {
    let status = &schedule.status;
    // With no word from the recorder, status tells since when it has not been at work.
    let archiving = status.common.condition(ConditionType::Archiving);
    let stopped_at = archiving
        .filter(|it| !it.is_true())
        .map(|it| it.last_transition_time);
    let lag = lag.or(stopped_at.map(|time| now.duration_since(time)));
    let gaps = status.gaps.iter().flatten();
    let gap_end = gaps.map(|gap| gap.before_time.unwrap_or(now)).max();
    let is_recoverable = status.common.is_true(ConditionType::Recoverable);

    set(
        &METRICS.backup_lag_seconds,
        labels,
        lag.map(|lag| lag.as_secs()),
    );
    set(
        &METRICS.backup_last_gap_timestamp_seconds,
        labels,
        Some(gap_end.map_or(0, |time| time.as_second())),
    );
    set(
        &METRICS.backup_recoverable,
        labels,
        Some(is_recoverable.into()),
    );
}

fn set(gauge: &Gauges, labels: &LabelSet, value: Option<i64>) {
    if let Some(value) = value {
        gauge.get_or_create(labels).set(value as f64);
    } else {
        gauge.remove(labels);
    }
}

fn report(cluster: &EtcdCluster, labels: &LabelSet) {
    let status = &cluster.status;
    let is_formed = status.cluster_id.is_some();
    let has_quorum = i64::from(status.common.is_true(ConditionType::Available));
    let is_halted =
        status.common.phase == Phase::Failed && status.common.is_true(ConditionType::Stalled);
    let db_size = status
        .members
        .iter()
        .filter_map(|member| member.db_size)
        .max();
    let last_backup = status.last_backup_time.map(|time| time.as_second());
    let expiry = status.certificates_expire_at.map(|time| time.as_second());

    let is_backed_up = status.common.is_true(ConditionType::BackedUp);
    let values = [
        (
            &METRICS.etcd_backed_up,
            is_formed.then_some(is_backed_up.into()),
        ),
        (&METRICS.etcd_has_quorum, is_formed.then_some(has_quorum)),
        (&METRICS.etcd_halted, is_formed.then_some(is_halted.into())),
        (&METRICS.etcd_members, Some(cluster.spec.size.into())),
        (
            &METRICS.etcd_ready_members,
            Some(status.ready_replicas.into()),
        ),
        (&METRICS.etcd_db_size_bytes, db_size),
        (&METRICS.etcd_quota_bytes, status.quota_bytes),
        (&METRICS.etcd_last_backup_timestamp_seconds, last_backup),
        (&METRICS.etcd_certificate_expiry_timestamp_seconds, expiry),
    ];
    for (gauge, value) in values {
        set(gauge, labels, value);
    }
}
