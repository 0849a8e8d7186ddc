use crate::harness::*;

#[tokio::test]
async fn a_member_that_is_killed_returns_and_one_that_lost_its_volume_is_replaced() {
    let tapestry = Tapestry::start().await;
    let etcd = Etcd::create(&tapestry, "a", json!({})).await;
    let (writer, members) = (etcd.writer().await, etcd.members().await);
    etcd.kill(&members[2]).await;
    tapestry
        .kube
        .until(
            &tapestry.core(&format!("pods/{}-0", members[2])),
            "it is restarted",
            |pod| pod["status"]["containerStatuses"][0]["restartCount"] != 0,
        )
        .await;
    etcd.whole(&[]).await;
    assert!(etcd.members().await.contains(&members[2]));

    shell(&format!("rm -rf {}/data", etcd.volume(&members[0]).await)).await;
    etcd.kill(&members[0]).await;
    etcd.whole(&members[..1]).await;
    tapestry
        .kube
        .delete(&tapestry.core(&format!("persistentvolumeclaims/{}", members[1])))
        .await;
    etcd.whole(&members[..2]).await;
    etcd.act(&format!("members/{}/replace", members[2])).await;
    assert!(
        etcd.members()
            .await
            .iter()
            .all(|member| !members.contains(member))
    );
    writer.check(&etcd).await;
}

#[tokio::test]
async fn without_quorum_nothing_is_removed_and_without_tapestry_pods_return() {
    let tapestry = Tapestry::start().await;
    let etcd = Etcd::create(&tapestry, "a", json!({"healing": {"replaceAfter": "10s"}})).await;
    let (writer, members, claims) = (
        etcd.writer().await,
        etcd.members().await,
        etcd.owned("persistentvolumeclaims", "/metadata/uid").await,
    );
    tokio::join!(etcd.take_down(&members[0]), etcd.take_down(&members[2]));
    let began = std::time::Instant::now();
    let seen = etcd
        .until("it is not available", |seen| {
            seen.condition("Available")["status"] == "False"
        })
        .await;
    assert!(
        began.elapsed().as_secs() < 15
            && seen
                .condition("Available")
                .says(&format!("claimName {}", members[1])),
        "{seen}"
    );
    throughout(12, "no member is removed", async || {
        etcd.members().await.len() == 3
    })
    .await;
    etcd.begin(json!({"healing": {"replaceAfter": "5m"}})).await;
    tokio::join!(etcd.bring_back(&members[0]), etcd.bring_back(&members[2]));
    etcd.whole(&[]).await;

    let pods = etcd.owned("pods", "/metadata/uid").await;
    tapestry.stop().await;
    futures::future::join_all(members.iter().map(|member| etcd.delete_pod(member))).await;
    until(
        "all pods are new",
        async || etcd.owned("pods", "/metadata/uid").await,
        |now| now.len() == 3 && now.iter().all(|uid| !pods.contains(uid)),
    )
    .await;
    writer.writes_again().await;
    tapestry.resume().await;
    writer.check(&etcd).await;
    assert_eq!(
        etcd.owned("persistentvolumeclaims", "/metadata/uid").await,
        claims
    );
}

#[tokio::test]
async fn two_of_five_members_that_are_lost_are_both_replaced() {
    let tapestry = Tapestry::start().await;
    let etcd = Etcd::create(&tapestry, "a", json!({"size": 5})).await;
    let (writer, members) = (etcd.writer().await, etcd.members().await);
    tokio::join!(etcd.lose(&members[3]), etcd.lose(&members[4]));
    etcd.whole(&members[3..]).await;
    assert_eq!(etcd.status().await["readyReplicas"], 5);
    writer.check(&etcd).await;
}

/// Leaves the nodes as they were, also when the test fails.
struct Mend(String);

impl Drop for Mend {
    fn drop(&mut self) {
        let script = format!(
            "$SANDBOX heal {}; kubectl uncordon node-1 node-2 node-3; kubectl wait --for=condition=Ready --timeout=120s node/{}",
            &self.0[5..],
            self.0
        );
        std::process::Command::new("bash")
            .args(["-c", &script])
            .output()
            .ok();
    }
}

/// It waits until no other test uses the nodes.
#[tokio::test]
async fn a_drain_cannot_take_quorum_and_a_cut_off_member_is_replaced() {
    let _alone = NODES_IN_USE.write().await;
    let tapestry = Tapestry::unshared(&[]).await;
    let etcd = Etcd::create(&tapestry, "a", json!({})).await;
    let (writer, member) = (
        etcd.writer().await,
        etcd.status().await["members"][0].clone(),
    );
    let _mend = Mend(member["nodeName"].text().into());
    let budgets = format!(
        "/apis/policy/v1/namespaces/{}/poddisruptionbudgets",
        tapestry.namespace
    );
    tapestry
        .kube
        .until(&budgets, "the budget counts all three", |seen| {
            seen["items"][0]["status"]["currentHealthy"] == 3
        })
        .await;
    let drain = format!(
        "drain node-1 node-2 node-3 --timeout=6s --pod-selector=tapestry.io/instance={}",
        etcd.owned("pods", "/metadata/labels/tapestry.io~1instance")
            .await[0]
    );
    assert!(
        tapestry
            .kubectl(&drain, "")
            .await
            .unwrap_err()
            .contains("disruption budget")
    );
    writer.check(&etcd).await;
    tapestry
        .kubectl("uncordon node-1 node-2 node-3", "")
        .await
        .unwrap();
    etcd.change(json!({"healing": {"replaceAfter": "10s"}}))
        .await;

    let members = etcd.status().await["members"].clone();
    let is_alone = |member: &&Value| {
        members
            .list()
            .iter()
            .filter(|other| other["nodeName"] == member["nodeName"])
            .count()
            == 1
    };
    let victim = members.list().iter().find(is_alone).unwrap();
    let (name, node) = (victim["name"].text().to_owned(), victim["nodeName"].text());
    let mend = Mend(node.into());
    // With the real `replaceAfter`, Kubernetes would have tainted the node by then.
    tapestry
        .kubectl(&format!("cordon {node}"), "")
        .await
        .unwrap();
    sandbox(&["partition", &node[5..]]).await;
    etcd.whole(std::slice::from_ref(&name)).await;
    writer.check(&etcd).await;
    drop(mend);
    until(
        "what hung is gone",
        async || etcd.owned("persistentvolumeclaims", "/metadata/name").await,
        |claims| !claims.contains(&name),
    )
    .await;
    writer.check(&etcd).await;
}
