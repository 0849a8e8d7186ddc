//! A binding stops lending, or is deleted.

use super::steps::*;
use crate::{bindings::steps::binding_resource, harness::*};

#[tokio::test]
async fn a_deleted_binding_waits_for_its_pods_and_then_its_volumes() {
    let lending = Lending::start(with_classes(&["disk"])).await;
    let tapestry = &lending.tapestry;
    lending
        .create_stateful_set("db", "disk", 1, json!({}))
        .await;
    lending.until_pod("db-0", "is Ready", is_ready).await;

    let deletion = tapestry.submit("DELETE", &lending.path, Value::Null).await;
    let resource = binding_resource(&lending.name);
    let until_waits_for = async |words: &str| {
        let says_so = |binding: &Value| binding.condition("Blocked")["message"].mentions(words);
        tapestry
            .kube
            .until(&resource, "the deletion waits", says_so)
            .await;
    };
    until_waits_for("/db-0").await;
    lending.until_prints("db-0", "echo here", "here").await;
    let is_closed = |nodes: &Value| {
        nodes["items"]
            .list()
            .iter()
            .all(|node| node["spec"].mentions("closing"))
    };
    tapestry
        .kube
        .until(&lending.labelled(NODES), "the nodes are closed", is_closed)
        .await;

    tapestry.kubectl("delete statefulset db", "").await.unwrap();
    until_waits_for("first delete the volume").await;
    tapestry.kubectl("delete pvc --all", "").await.unwrap();
    tapestry.succeeded(&deletion).await;
    lending
        .lender
        .gone(&tapestry.core("persistentvolumeclaims"))
        .await;
}

#[tokio::test]
async fn an_abandoned_binding_lets_its_pods_go_and_deletes_no_data() {
    let (lending, line) = Lending::over_a_line(with_classes(&["disk"])).await;
    let tapestry = &lending.tapestry;
    lending
        .create_stateful_set("db", "disk", 1, json!({}))
        .await;
    lending.until_pod("db-0", "is Ready", is_ready).await;

    line.cut();
    tapestry.kubectl("delete statefulset db", "").await.unwrap();
    let deletion = tapestry.submit("DELETE", &lending.path, Value::Null).await;
    let abandon = json!({"metadata": {"annotations": {"tapestry.io/abandon": "true"}}});
    tapestry
        .kube
        .patch(&binding_resource(&lending.name), abandon)
        .await;
    tapestry.succeeded(&deletion).await;

    tapestry.kube.gone(&lending.pod_path("db-0")).await;
    let claims = lending
        .lender
        .names(&tapestry.core("persistentvolumeclaims"))
        .await;
    assert_eq!(claims.len(), 1);
}

#[tokio::test]
async fn a_binding_that_loses_spec_pods_ends_as_a_plain_mirror() {
    let pods = json!({"storageClasses": ["disk"], "routedCIDRs": ["10.88.0.0/16"]});
    let lending = Lending::start(json!({"pods": pods})).await;
    let tapestry = &lending.tapestry;
    let running = lending.run_pod("p", "", json!({})).await;

    tapestry.change(&lending.path, json!({"pods": null})).await;
    lending.until_pods_ready_is("Closing").await;
    lending.until_prints("p", "echo here", "here").await;
    assert_eq!(tapestry.kube.get(&lending.pod_path("p")).await, running);
    tapestry.kubectl("delete pod p", "").await.unwrap();

    let is_plain = |binding: &Value| {
        binding.condition("PodsReady").is_null() && binding["status"]["podCount"].is_null()
    };
    tapestry
        .until(&lending.path, "the binding lends no more", is_plain)
        .await;
    let hub = variable("SANDBOX_HUB");
    let shows_no_lending = |nodes: &Value| {
        let traces = ["not-lent", "csi.tapestry.io", &format!("\"{hub}\"")];
        nodes["items"].list().len() == 2 && !traces.iter().any(|trace| nodes.mentions(trace))
    };
    tapestry
        .kube
        .until(
            &lending.labelled(NODES),
            "the nodes are plain",
            shows_no_lending,
        )
        .await;
    lending.unbind().await;
}
