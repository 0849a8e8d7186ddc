//! An upgrade of Tapestry that changes every member's pod.

use futures::future::join_all;

use crate::harness::*;

#[tokio::test]
async fn pods_that_an_upgrade_changes_are_restarted_one_cluster_at_a_time() {
    let tapestry = Tapestry::with(&[("TAPESTRY_CONCURRENT_RESTARTS", "1")]).await;
    let clusters =
        join_all(["a", "b", "c"].map(|name| Etcd::create(&tapestry, name, json!({"size": 1}))))
            .await;
    let pod_uids = async || join_all(clusters.iter().map(Etcd::pod_uids)).await;
    let before = pod_uids().await;

    // The pods look as an earlier release would have made them, and no new one can start.
    tapestry.stop().await;
    tapestry
        .kubectl(
            "annotate --overwrite pods --all tapestry.io/pod-hash=earlier",
            "",
        )
        .await
        .unwrap();
    let no_pods = forbid_pods(&tapestry).await;
    tapestry.resume().await;

    let untouched = async || {
        pod_uids()
            .await
            .iter()
            .filter(|uids| before.contains(uids))
            .count()
    };
    until("one cluster has begun", untouched, |count| *count < 3).await;
    // Nor does a new leader let another begin.
    tapestry
        .until_mentions("etcdclusters", "so they are restarting")
        .await;
    tapestry.crash().await;
    throughout(12, "the others wait", async || untouched().await == 2).await;
    assert_eq!(
        tapestry
            .get("etcdclusters")
            .await
            .to_string()
            .matches("AwaitingTurn")
            .count(),
        2
    );

    tapestry.kube.delete(&no_pods).await;
    until("all have restarted", untouched, |count| *count == 0).await;
    for etcd in &clusters {
        etcd.wait_until_settled(&[]).await;
        etcd.until("it is up to date", |cluster| {
            cluster.condition("Outdated").is_null()
        })
        .await;
    }
}
