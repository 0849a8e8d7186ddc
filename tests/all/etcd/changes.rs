use crate::harness::*;

#[tokio::test]
async fn scaling_loses_no_write_through_a_crash_and_a_change_of_mind() {
    let tapestry = Tapestry::start().await;
    let etcd = Etcd::create(&tapestry, "a", json!({"size": 1})).await;
    let writer = etcd.writer().await;
    let scale = async |size: usize| {
        let status = etcd.change(json!({"size": size})).await;
        assert!(
            status["readyReplicas"] == size && status["members"].list().len() == size,
            "{status}"
        );
        writer.check(&etcd).await;
    };
    let growing = etcd.begin(json!({"size": 3})).await;
    etcd.until("it has begun to grow", |seen| {
        seen["status"]["members"].list().len() > 1
    })
    .await;
    tapestry.crash().await;
    tapestry.succeeded(&growing).await;

    let abandoned = etcd.begin(json!({"size": 9})).await;
    etcd.until("it has begun to grow", |seen| {
        seen["status"]["members"].list().len() > 3
    })
    .await;
    scale(5).await;
    assert_eq!(tapestry.ended(&abandoned).await["state"], "Superseded");

    // The newest members go first, so the leader is made one of them.
    let members = etcd.status().await["members"].clone();
    let urls: Vec<_> = members
        .list()
        .iter()
        .map(|member| member["clientURL"].text())
        .collect();
    let flags = format!(
        "--endpoints {} move-leader {}",
        urls.join(","),
        members[4]["id"].text()
    );
    etcd.etcdctl(&flags).await;
    for size in [3, 1, 3] {
        scale(size).await;
    }
    assert!(tapestry.get("/events?pageSize=1000").await.says(&format!(
        "moving leadership from member {}",
        members[4]["name"].text()
    )));
    until(
        "only the members' claims are left",
        async || etcd.owned("persistentvolumeclaims", "/metadata/name").await,
        |claims| claims.len() == 3,
    )
    .await;
}

#[tokio::test]
async fn upgrades_lose_no_write_and_a_typo_can_be_taken_back() {
    let (tapestry, versions) = (Tapestry::start().await, versions());
    let etcd = Etcd::create(&tapestry, "a", json!({"version": versions[0]})).await;
    assert_eq!(
        tapestry.get(&etcd.path).await.condition("VersionAdvisory")["status"],
        "True"
    );
    let writer = etcd.writer().await;
    let refused = async |version: &str, cause: &str| {
        assert!(
            tapestry
                .call("PATCH", &etcd.path, json!({"spec": {"version": version}}))
                .await
                .expect(422)
                .says(cause)
        )
    };
    let all_run = async |version: &str| {
        assert!(
            etcd.status().await["members"]
                .list()
                .iter()
                .all(|member| member["version"] == version)
        );
        writer.check(&etcd).await;
    };
    refused("3.6.9", "one minor version at a time").await;

    let (leader, before) = (
        etcd.members().await.pop().unwrap(),
        etcd.owned("pods", "/metadata/uid").await,
    );
    let typo = etcd.begin(json!({"version": "3.5.999"})).await;
    tapestry
        .until(&typo, "it says why it has stopped", |seen| {
            seen.says("v3.5.999 cannot be pulled")
        })
        .await;
    writer.check(&etcd).await;
    assert_eq!(
        etcd.owned("pods", "/metadata/uid")
            .await
            .iter()
            .filter(|uid| before.contains(uid))
            .count(),
        2
    );
    assert_eq!(etcd.members().await.pop().unwrap(), leader);

    let upgrade = etcd.begin(json!({"version": versions[1]})).await;
    etcd.until("one member is upgraded", |seen| {
        seen["status"]["members"].says(&versions[1])
    })
    .await;
    tapestry.crash().await;
    tapestry.succeeded(&upgrade).await;
    all_run(&versions[1]).await;
    refused(&versions[0], "cannot go down").await;

    etcd.change(json!({"version": versions[2], "resources": {"limits": {"memory": "1Gi"}}}))
        .await;
    all_run(&versions[2]).await;
    assert_eq!(
        etcd.owned("pods", "/spec/containers/0/resources/limits/memory")
            .await,
        ["1Gi"; 3]
    );
    let pods = etcd.owned("pods", "/metadata/uid").await;
    tapestry
        .make(
            &etcd.path,
            json!({"resources": {"limits": {"memory": "1024Mi"}}}),
        )
        .await;
    assert_eq!(etcd.owned("pods", "/metadata/uid").await, pods);
}

#[tokio::test]
async fn a_roll_waits_for_a_member_that_is_down() {
    let tapestry = Tapestry::start().await;
    let etcd = Etcd::create(&tapestry, "a", json!({})).await;
    let (writer, members) = (etcd.writer().await, etcd.members().await);
    let uids = async || {
        futures::future::join_all(members[1..].iter().map(async |name| {
            tapestry
                .kube
                .get(&tapestry.core(&format!("pods/{name}-0")))
                .await["metadata"]["uid"]
                .clone()
        }))
        .await
    };
    let before = uids().await;
    etcd.take_down(&members[0]).await;
    etcd.until("it is degraded", |seen| {
        seen.condition("Degraded")["status"] == "True"
    })
    .await;
    let roll = etcd
        .begin(json!({"resources": {"requests": {"cpu": "10m"}}, "tuning": {"maxTxnOps": 256}}))
        .await;
    tapestry
        .until(&roll, "it says whom it waits for", |seen| {
            seen.says(&members[0]) && seen.says("permission denied")
        })
        .await;
    throughout(3, "the others are left alone", async || {
        uids().await == before
    })
    .await;
    etcd.bring_back(&members[0]).await;
    tapestry.succeeded(&roll).await;
    assert_eq!(
        etcd.owned("pods", "/spec/containers/0/resources/requests/cpu")
            .await,
        ["10m"; 3]
    );
    writer.check(&etcd).await;
}
