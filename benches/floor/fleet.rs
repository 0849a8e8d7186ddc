//! Many clusters: what they cost at rest, and how soon all are whole again after a node is lost.

use std::{
    ops::Range,
    time::{Duration, Instant},
};

use futures::{StreamExt, stream};
use tokio::time::interval;

use crate::{harness::*, measure::cost, report::print_figures, usage::at_rest};

const FLEET: usize = 100;
const REPLACE_AFTER_SECONDS: u64 = 60;
const LOST_NODE: &str = "node-3";

/// `CLUSTERS` of them have three members. The rest have one, since two cores cannot run 300 members.
pub async fn rest_and_lose_a_node() {
    let large: usize = variable("CLUSTERS").parse().expect("CLUSTERS is a number");
    let tapestry = Tapestry::start().await;
    make_clusters(&tapestry, 0..large, 3).await;
    // No lone member may be on the node, since only Kubernetes could move it. After a real loss,
    // Kubernetes would taint the node within a minute.
    tapestry
        .kubectl(&format!("cordon {LOST_NODE}"), "")
        .await
        .unwrap();
    make_clusters(&tapestry, large..FLEET, 1).await;
    let work = format!("{FLEET} idle clusters, {large} of them of three members");
    print_figures(&work, &at_rest(&tapestry).await);

    let affected = count_where(&tapestry, uses_lost_node).await;
    sandbox(&["partition", LOST_NODE]).await;
    let spent = cost(&tapestry, wait_until_all_are_whole(&tapestry)).await;
    let figures = format!(
        "{:.0} s, of which {REPLACE_AFTER_SECONDS} are `replaceAfter`; {:.0} s of CPU, {:.0} MiB",
        spent.elapsed_seconds, spent.cpu_seconds, spent.peak_mebibytes
    );
    print_figures(
        &format!("Losing a node that {affected} of them use"),
        &figures,
    );
    // This benchmark comes last, so the node and the clusters go with the sandbox.
}

async fn make_clusters(tapestry: &Tapestry, numbers: Range<usize>, size: usize) {
    // All members share a few cores. With etcd's own timing, they would starve and hold elections.
    let spec = json!({
        "size": size,
        "healing": {"replaceAfter": format!("{REPLACE_AFTER_SECONDS}s")},
        "tuning": {"heartbeatInterval": 1000, "electionTimeout": 10_000},
    });
    let make = async |number| {
        tapestry
            .make(&format!("etcdclusters/c{number}"), spec.clone())
            .await;
    };
    stream::iter(numbers).for_each_concurrent(10, make).await;
}

fn uses_lost_node(cluster: &Value) -> bool {
    let members = cluster["status"]["members"].list();
    members.iter().any(|member| member["nodeName"] == LOST_NODE)
}

fn is_whole(cluster: &Value) -> bool {
    cluster["status"]["readyReplicas"] == cluster["spec"]["size"]
        && cluster.condition("Ready")["status"] == "True"
        && cluster.condition("Degraded")["status"] == "False"
        && !uses_lost_node(cluster)
}

async fn count_where(tapestry: &Tapestry, test: fn(&Value) -> bool) -> usize {
    let page = tapestry.get("etcdclusters?pageSize=500").await;
    page["items"]
        .list()
        .iter()
        .filter(|cluster| test(cluster))
        .count()
}

async fn wait_until_all_are_whole(tapestry: &Tapestry) {
    let began = Instant::now();
    let mut ticks = interval(Duration::from_secs(3));
    let mut most = 0;
    while most < FLEET {
        ticks.tick().await;
        let whole = count_where(tapestry, is_whole).await;
        if whole > most {
            eprintln!("  {:.0?}: {whole} are whole", began.elapsed());
            most = whole;
        }
        assert!(began.elapsed() < 5 * PATIENCE, "only {whole} are whole");
    }
}
