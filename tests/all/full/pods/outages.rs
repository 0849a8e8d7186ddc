//! The binding loses its cluster, briefly and until the host evicts the pods.

use super::steps::*;
use crate::harness::*;

#[tokio::test]
async fn a_brief_outage_changes_nothing() {
    let (lending, line) = Lending::over_a_line(json!({})).await;
    let before = lending.run_pod("p", "", json!({})).await;

    cut_for_one_probe(&lending, &line).await;

    let binding = lending.tapestry.read(&lending.path).await;
    assert_eq!(binding.condition("Connected")["status"], "True");
    assert_eq!(lending.exec("p", "echo here").await.unwrap(), "here");
    lending.run_pod("q", "", json!({})).await;
    assert_eq!(
        lending.tapestry.kube.get(&lending.pod_path("p")).await,
        before
    );
    lending.unbind().await;
}

#[tokio::test]
async fn an_outage_past_eviction_runs_no_pod_twice_and_deletes_no_volume() {
    let (lending, line) = Lending::over_a_line(with_classes(&["disk"])).await;
    let host = &lending.tapestry.kube;
    let runs = Runs::watch(&lending).await;
    // Long enough for the next pod to outlast the taint, which goes a few seconds after the outage.
    let evicted_soon = json!({"tolerations": [
        {"key": "tapestry.io/vnode", "operator": "Exists"},
        {"key": "node.kubernetes.io/unreachable", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 20},
    ]});
    lending
        .create_stateful_set("db", "disk", 1, evicted_soon)
        .await;
    let first = lending.until_pod("db-0", "is Ready", is_ready).await;
    lending.run_pod("patient", "", json!({})).await;

    line.cut();
    lending.until_pods_ready_is("NotConnected").await;
    lending
        .until_pod("patient", "is not Ready", |pod| !is_ready(pod))
        .await;
    let is_evicted = |pod: &Value| pod["metadata"]["deletionTimestamp"].is_string();
    lending.until_pod("db-0", "is evicted", is_evicted).await;
    // Not even this lets the StatefulSet make the pod again while it runs in the lender.
    host.delete(&format!(
        "{}?gracePeriodSeconds=0",
        lending.pod_path("db-0")
    ))
    .await;
    throughout(5, "the evicted pod is not replaced", async || {
        host.get(&lending.pod_path("db-0")).await["metadata"]["uid"] == first["metadata"]["uid"]
    })
    .await;
    assert!(is_ready(
        &lending.lender.get(&lending.pod_path("db-0")).await
    ));
    assert!(
        lending
            .exec("patient", "true")
            .await
            .unwrap_err()
            .contains("not in a bound cluster that answers")
    );

    line.mend();
    lending
        .until_pod("patient", "is Ready again", is_ready)
        .await;
    lending.until_replaced(&first).await;
    lending
        .until_prints("db-0", "wc -l </data/starts", "2")
        .await;
    assert_eq!((runs.of("db-0"), runs.of("patient")), (2, 1));
    lending.unbind().await;
}
