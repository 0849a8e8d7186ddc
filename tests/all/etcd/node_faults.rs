//! Nodes that are drained or cut off. That would disturb every other test that runs pods, so these
//! wait until none does, and `dev/test` runs them after the rest.

use std::process::Command;

use crate::harness::*;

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
    assert_eq!(etcd.retired_claims().await[&name], "Down");

    // The old member's pod, and so its claim, can go only when its node is back.
    drop(partition_guard);
    assert!(etcd.claim_names().await.contains(&name));
    etcd.act(&format!("retired-claims/{name}/discard")).await;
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

pub fn node_number(node: &str) -> &str {
    node.trim_start_matches("node-")
}

/// When dropped, reconnects its node and uncordons all of them, also if the test has failed.
pub struct NodeGuard {
    node: String,
}

impl NodeGuard {
    pub fn new(node: &str) -> Self {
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
