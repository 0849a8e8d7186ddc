//! One worker acts at a time, and another takes over however the leader goes.

use std::{collections::BTreeSet, time::Instant};

use crate::harness::*;

const LEADING: &str = "tapestry_leader{} 1";
const NOT_LEADING: &str = "tapestry_leader{} 0";

#[tokio::test]
async fn a_second_worker_takes_over_from_a_dead_a_frozen_and_a_departing_leader() {
    let first = Tapestry::start().await;
    let etcd = Etcd::create(&first, "a", json!({"size": 1})).await;
    let second = first.replica(&[]).await;
    let writer = etcd.writer().await;

    // The leader dies in the middle of a scale-up.
    let scale_up = etcd.begin(json!({"size": 3})).await;
    etcd.wait_until_larger_than(1).await;
    first.kill();
    let killed = Instant::now();
    second.wait_for_metric("it leads", LEADING).await;
    assert!(killed.elapsed().as_secs() < 20);
    second.succeeded(&scale_up).await;

    // The leader freezes, and wakes to work that it would once have done.
    first.resume().await;
    first.until_mentions("/events?pageSize=1", "Healthy").await;
    let writes_before = kubernetes_writes(&second).await;
    second.signal("STOP").await;
    let change = etcd.begin(json!({"healing": {"replaceAfter": "6m"}})).await;
    first.succeeded(&change).await;
    second.signal("CONT").await;
    second.wait_for_metric("it has noticed", NOT_LEADING).await;
    assert_eq!(kubernetes_writes(&second).await, writes_before);

    // The leader shuts down, and gives the Lease up.
    first.signal("TERM").await;
    let left = Instant::now();
    second.wait_for_metric("it leads", LEADING).await;
    assert!(left.elapsed().as_secs() < 8);
    writer.check(&Etcd::named(&second, "a")).await;
}

/// The worker's counters of writes to Kubernetes, other than to Leases.
async fn kubernetes_writes(worker: &Tapestry) -> BTreeSet<String> {
    let is_write = |line: &&str| {
        line.starts_with("tapestry_kubernetes_requests_total")
            && !line.contains("\"GET\"")
            && !line.contains("\"leases\"")
    };
    let metrics = worker.metrics().await;
    metrics.lines().filter(is_write).map(String::from).collect()
}
