//! The lender deletes a pod, a node or a lent namespace.

use super::steps::*;
use crate::harness::*;

#[tokio::test]
async fn a_pod_that_the_lender_deletes_fails_and_is_not_made_again() {
    let lending = Lending::start(with_classes(&["disk"])).await;
    let runs = Runs::watch(&lending).await;
    lending
        .create_stateful_set("db", "disk", 1, json!({}))
        .await;
    let first = lending.until_pod("db-0", "is Ready", is_ready).await;
    for name in ["seen", "unseen"] {
        lending.run_pod(name, "", json!({})).await;
    }

    // Its program exits with 0, and has not succeeded for all that.
    lending.lender.delete(&lending.pod_path("seen")).await;
    assert_eq!(
        phase(&until_refused(&lending, "seen", "BoundPodLost").await),
        "Failed"
    );

    lending.workers.stop().await;
    for name in ["unseen", "db-0"] {
        lending.lender.delete(&lending.pod_path(name)).await;
        lending.lender.gone(&lending.pod_path(name)).await;
    }
    lending.workers.resume().await;
    assert_eq!(
        phase(&until_refused(&lending, "unseen", "BoundPodLost").await),
        "Failed"
    );
    lending.until_replaced(&first).await;
    lending
        .until_prints("db-0", "wc -l </data/starts", "2")
        .await;
    assert_eq!(
        (runs.of("seen"), runs.of("unseen"), runs.of("db-0")),
        (1, 1, 2)
    );
    lending.unbind().await;
}

#[tokio::test]
async fn the_pods_of_a_deleted_node_move_and_its_volume_stays() {
    let _alone = NODES_IN_USE.write().await;
    let lending = Lending::unshared(with_classes(&["disk"])).await;
    let node = lending.virtual_node("lender-2").await;
    lending
        .create_stateful_set("db", "disk", 1, on_node("lender-2"))
        .await;
    let first = lending.until_pod("db-0", "is Ready", is_ready).await;
    lending.run_pod("p", "", on_node("lender-2")).await;

    lending.lender.delete(&format!("{NODES}/lender-2")).await;
    lending.tapestry.kube.gone(&format!("{NODES}/{node}")).await;
    lending.tapestry.kube.gone(&lending.pod_path("p")).await;
    until_unschedulable(&lending, "db-0", "nodes are available").await;

    sandbox(&["restart-kubelet", "lender-2"]).await;
    lending.until_replaced(&first).await;
    lending
        .until_prints("db-0", "wc -l </data/starts", "2")
        .await;
    lending.unbind().await;
}

#[tokio::test]
async fn a_deleted_namespace_fails_its_pods_and_says_that_its_data_is_lost() {
    let lending = Lending::start(with_classes(&["disk"])).await;
    let namespace = &lending.tapestry.namespace;
    lending
        .create_stateful_set("db", "disk", 1, json!({}))
        .await;
    lending.until_pod("db-0", "is Ready", is_ready).await;
    lending.run_pod("p", "", json!({})).await;

    let lent = format!("/api/v1/namespaces/{namespace}");
    lending.lender.delete(&lent).await;
    lending.lender.gone(&lent).await;
    until_refused(&lending, "p", "BoundPodLost").await;
    until_refused(&lending, "db-0", "NamespaceNotLent").await;
    lending.until_pods_ready_is("NamespaceNotLent").await;

    // The pod must not start on an empty volume as if nothing had happened.
    lending.lend(namespace).await;
    until_refused(&lending, "db-0", "VolumeLost").await;
    lending.run_pod("q", "", json!({})).await;
    lending.unbind().await;
}
