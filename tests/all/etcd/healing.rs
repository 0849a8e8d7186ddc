//! Members that die, lose their data or are cut off. No repair loses an acknowledged write.

use std::{process::Command, time::Instant};

use futures::future::join_all;

use crate::harness::*;

#[tokio::test]
async fn a_member_that_is_killed_returns_and_one_that_lost_its_volume_is_replaced() {
    let tapestry = Tapestry::start().await;
    let etcd = Etcd::create(&tapestry, "a", json!({})).await;
    let writer = etcd.writer().await;
    let members = etcd.members().await;

    etcd.kill(&members[2]).await;
    etcd.wait_for_restart(&members[2]).await;
    etcd.wait_until_settled(&[]).await;
    assert!(etcd.members().await.contains(&members[2]));

    let volume = etcd.volume(&members[0]).await;
    shell(&format!("rm -rf {volume}/data")).await;
    etcd.kill(&members[0]).await;
    etcd.wait_until_settled(&members[..1]).await;

    tapestry.kube.delete(&etcd.claim_path(&members[1])).await;
    etcd.wait_until_settled(&members[..2]).await;

    etcd.act(&format!("members/{}/replace", members[2])).await;
    for member in etcd.members().await {
        assert!(!members.contains(&member), "{member} was not replaced");
    }
    writer.check(&etcd).await;
}

#[tokio::test]
async fn without_quorum_nothing_is_removed_and_without_tapestry_pods_return() {
    let tapestry = Tapestry::start().await;
    let etcd = Etcd::create(&tapestry, "a", json!({"healing": {"replaceAfter": "10s"}})).await;
    let writer = etcd.writer().await;
    let members = etcd.members().await;
    let claim_uids = async || etcd.owned("persistentvolumeclaims", "/metadata/uid").await;
    let claims_before = claim_uids().await;

    tokio::join!(etcd.take_down(&members[0]), etcd.take_down(&members[2]));
    let began = Instant::now();
    let cluster = etcd
        .until("it is not available", |cluster| {
            cluster.condition("Available")["status"] == "False"
        })
        .await;
    assert!(began.elapsed().as_secs() < 15, "{cluster}");
    let advice = format!("claimName {}", members[1]);
    assert!(
        cluster.condition("Available").mentions(&advice),
        "{cluster}"
    );
    throughout(12, "no member is removed", async || {
        etcd.members().await.len() == 3
    })
    .await;

    etcd.begin(json!({"healing": {"replaceAfter": "5m"}})).await;
    tokio::join!(etcd.bring_back(&members[0]), etcd.bring_back(&members[2]));
    etcd.wait_until_settled(&[]).await;

    let old_pods = etcd.pod_uids().await;
    tapestry.stop().await;
    join_all(members.iter().map(|member| etcd.delete_pod(member))).await;
    until(
        "all pods are new",
        async || etcd.pod_uids().await,
        |pods| pods.len() == 3 && pods.iter().all(|uid| !old_pods.contains(uid)),
    )
    .await;
    writer.writes_again().await;

    tapestry.resume().await;
    writer.check(&etcd).await;
    assert_eq!(claim_uids().await, claims_before);
}

#[tokio::test]
async fn two_of_five_members_that_are_lost_are_both_replaced() {
    let tapestry = Tapestry::start().await;
    let etcd = Etcd::create(&tapestry, "a", json!({"size": 5})).await;
    let writer = etcd.writer().await;
    let members = etcd.members().await;

    tokio::join!(etcd.lose(&members[3]), etcd.lose(&members[4]));
    etcd.wait_until_settled(&members[3..]).await;
    assert_eq!(etcd.status().await["readyReplicas"], 5);
    writer.check(&etcd).await;
}

/// It waits until no other test uses the nodes.
#[tokio::test]
async fn a_drain_cannot_take_quorum_and_a_cut_off_member_is_replaced() {
    let _alone = NODES_IN_USE.write().await;
    let tapestry = Tapestry::unshared(&[]).await;
    let etcd = Etcd::create(&tapestry, "a", json!({})).await;
    let writer = etcd.writer().await;
    let status = etcd.status().await;
    let _drain_guard = NodeGuard::new(status["members"][0]["nodeName"].text());

    check_a_drain_is_refused(&etcd).await;
    writer.check(&etcd).await;
    let uncordon = "uncordon node-1 node-2 node-3";
    tapestry.kubectl(uncordon, "").await.unwrap();

    let replace_soon = json!({"healing": {"replaceAfter": "10s"}});
    etcd.change(replace_soon).await;
    let status = etcd.status().await;
    let victim = member_alone_on_its_node(status["members"].list());
    let name = victim["name"].text().to_owned();
    let node = victim["nodeName"].text();
    let partition_guard = NodeGuard::new(node);
    // With the real `replaceAfter`, Kubernetes would have tainted the node by then.
    let cordon = format!("cordon {node}");
    tapestry.kubectl(&cordon, "").await.unwrap();
    sandbox(&["partition", node_number(node)]).await;
    etcd.wait_until_settled(std::slice::from_ref(&name)).await;
    writer.check(&etcd).await;

    // The old member's claim can go only when its node is back.
    drop(partition_guard);
    until(
        "the old claim is gone",
        async || etcd.claim_names().await,
        |claims| !claims.contains(&name),
    )
    .await;
    writer.check(&etcd).await;
}

async fn check_a_drain_is_refused(etcd: &Etcd<'_>) {
    let tapestry = etcd.tapestry;
    let namespace = &tapestry.namespace;
    let budgets = format!("/apis/policy/v1/namespaces/{namespace}/poddisruptionbudgets");
    tapestry
        .kube
        .until(&budgets, "the budget counts all three", |list| {
            list["items"][0]["status"]["currentHealthy"] == 3
        })
        .await;

    let instance_label = "/metadata/labels/tapestry.io~1instance";
    let instance = etcd.owned("pods", instance_label).await.remove(0);
    let selector = format!("tapestry.io/instance={instance}");
    let drain = format!("drain node-1 node-2 node-3 --timeout=6s --pod-selector={selector}");
    let error = tapestry.kubectl(&drain, "").await.unwrap_err();
    assert!(error.contains("disruption budget"), "{error}");
}

fn member_alone_on_its_node(members: &[Value]) -> &Value {
    let is_alone = |member: &&Value| {
        let on_same_node = |other: &&Value| other["nodeName"] == member["nodeName"];
        members.iter().filter(on_same_node).count() == 1
    };
    members.iter().find(is_alone).unwrap()
}

fn node_number(node: &str) -> &str {
    node.trim_start_matches("node-")
}

/// When dropped, reconnects its node and uncordons all of them, also if the test has failed.
struct NodeGuard {
    node: String,
}

impl NodeGuard {
    fn new(node: &str) -> Self {
        Self { node: node.into() }
    }
}

impl Drop for NodeGuard {
    fn drop(&mut self) {
        let node = &self.node;
        let number = node_number(node);
        let script = format!(
            "$SANDBOX heal {number}; kubectl uncordon node-1 node-2 node-3; \
             kubectl wait --for=condition=Ready --timeout=120s node/{node}"
        );
        Command::new("bash").args(["-c", &script]).output().ok();
    }
}
