//! What a virtual Node offers is what its physical node can give.

use super::steps::*;
use crate::harness::*;

fn asking_for(cpu: &str) -> Value {
    script_container("", json!({"resources": {"requests": {"cpu": cpu}}}))
}

#[tokio::test]
async fn the_lender_is_never_overbooked() {
    let _alone = NODES_IN_USE.write().await;
    let lending = Lending::unshared(json!({"pods": {"limits": {"cpu": "600m"}}})).await;
    let (tapestry, lender) = (&lending.tapestry, &lending.lender);
    let node = lending.virtual_node("lender-2").await;
    let until_node = async |what: &str, check: &dyn Fn(&Value) -> bool| {
        tapestry
            .kube
            .until(&format!("{NODES}/{node}"), what, check)
            .await;
    };
    lender
        .gone("/api/v1/pods?fieldSelector=spec.nodeName%3Dlender-2")
        .await;

    lending
        .create_pod(
            "first",
            lending.pod_spec(asking_for("400m"), on_node("lender-2")),
        )
        .await;
    lending.until_pod("first", "is Ready", is_ready).await;
    lending
        .create_pod(
            "second",
            lending.pod_spec(asking_for("400m"), on_node("lender-2")),
        )
        .await;
    until_unschedulable(&lending, "second", "Insufficient cpu").await;
    lending
        .create_pod(
            "direct",
            lending.pod_spec(asking_for("400m"), json!({"nodeName": node})),
        )
        .await;
    until_refused(&lending, "direct", "OutOfCapacity").await;
    tapestry
        .kubectl("delete pods second direct", "")
        .await
        .unwrap();

    // The lender's own pod leaves 450m of the node.
    let physical = format!("{NODES}/lender-2");
    let cores: u32 = lender.get(&physical).await["status"]["allocatable"]["cpu"]
        .text()
        .parse()
        .unwrap();
    let spec = json!({"containers": [asking_for(&format!("{}m", cores * 1000 - 450))], "nodeName": "lender-2"});
    lender
        .create(
            &tapestry.core("pods"),
            json!({"metadata": {"name": "own"}, "spec": spec}),
        )
        .await;
    until_node("450m are lent", &|node| {
        node["status"]["allocatable"]["cpu"] == "450m"
    })
    .await;
    lender.delete(&lending.pod_path("own")).await;
    until_node("600m are lent", &|node| {
        node["status"]["allocatable"]["cpu"] == "600m"
    })
    .await;

    lender
        .patch(&physical, json!({"spec": {"unschedulable": true}}))
        .await;
    until_node("the cordon shows", &|node| {
        node["spec"].mentions("cordoned")
    })
    .await;
    lending
        .create_pod(
            "late",
            lending.pod_spec(asking_for("10m"), on_node("lender-2")),
        )
        .await;
    until_unschedulable(&lending, "late", "untolerated taint").await;
    lender
        .patch(&physical, json!({"spec": {"unschedulable": false}}))
        .await;
    lending.until_pod("late", "is Ready", is_ready).await;
    lending.unbind().await;
}
