//! Scaling, upgrades and rolling restarts, under a writer.

use futures::future::join_all;

use crate::harness::*;

#[tokio::test]
async fn scaling_loses_no_write_through_a_crash_and_a_change_of_mind() {
    let tapestry = Tapestry::start().await;
    let etcd = Etcd::create(&tapestry, "a", json!({"size": 1})).await;
    let checker = etcd.check_status().await;
    let writer = etcd.writer().await;
    let registers = Registers::start(&tapestry, &etcd.path).await;
    let scale_to = async |size: usize| {
        let status = etcd.change(json!({"size": size})).await;
        assert_eq!(status["readyReplicas"], size, "{status}");
        assert_eq!(status["members"].list().len(), size, "{status}");
        writer.check(&etcd).await;
    };

    let interrupted = etcd.begin(json!({"size": 3})).await;
    etcd.wait_until_larger_than(1).await;
    tapestry.crash().await;
    tapestry.succeeded(&interrupted).await;

    let abandoned = etcd.begin(json!({"size": 9})).await;
    etcd.wait_until_larger_than(3).await;
    scale_to(5).await;
    assert_eq!(tapestry.ended(&abandoned).await["state"], "Superseded");

    // The newest members go first, so the leader is made one of them.
    let status = etcd.status().await;
    let members = status["members"].list();
    let newest = &members[4];
    move_leader(&etcd, members, newest).await;
    for size in [3, 1, 3] {
        scale_to(size).await;
    }
    let events = tapestry.get("/events?pageSize=1000").await;
    let handover = format!("moving leadership from member {}", newest["name"].text());
    assert!(events.mentions(&handover));

    // The claims of the members that left are kept, until a user discards them.
    for claim in etcd.status().await["retiredClaims"].list() {
        etcd.act(&format!("retired-claims/{}/discard", claim["name"].text()))
            .await;
    }
    etcd.wait_for_claim_count(3).await;
    checker.finish().await;
    registers.check().await;
}

async fn move_leader(etcd: &Etcd<'_>, members: &[Value], new_leader: &Value) {
    let urls: Vec<_> = members
        .iter()
        .map(|member| member["clientURL"].text())
        .collect();
    let endpoints = urls.join(",");
    let id = new_leader["id"].text();
    let arguments = format!("--endpoints {endpoints} move-leader {id}");
    etcd.etcdctl(&arguments).await;
}

#[tokio::test]
async fn upgrades_lose_no_write_and_a_typo_can_be_taken_back() {
    let tapestry = Tapestry::start().await;
    let versions = versions();
    let etcd = Etcd::create(&tapestry, "a", json!({"version": versions[0]})).await;
    let cluster = tapestry.get(&etcd.path).await;
    assert_eq!(cluster.condition("VersionAdvisory")["status"], "True");
    let checker = etcd.check_status().await;
    let writer = etcd.writer().await;
    check_version_is_refused(&etcd, "3.6.9", "one minor version at a time").await;

    // A version with no image is found out before any member stops for it.
    let pods_before = pod_uids_of(&etcd, &etcd.members().await).await;
    let typo = etcd.begin(json!({"version": "3.5.999"})).await;
    tapestry.failed(&typo, "v3.5.999 cannot be pulled").await;
    writer.check(&etcd).await;
    assert_eq!(pod_uids_of(&etcd, &etcd.members().await).await, pods_before);

    let stalled = tapestry.kube.get(&tapestry.resource(&etcd.path)).await;
    assert_eq!(kstatus(&stalled), Kstatus::Failed);
    assert_eq!(stalled["status"]["version"], versions[0]);

    let upgrade = etcd.begin(json!({"version": versions[1]})).await;
    etcd.until("one member is upgraded", |cluster| {
        cluster["status"]["members"].mentions(&versions[1])
    })
    .await;
    tapestry.crash().await;
    tapestry.succeeded(&upgrade).await;
    etcd.check_all_members_run(&versions[1]).await;
    writer.check(&etcd).await;
    check_version_is_refused(&etcd, &versions[0], "cannot go down").await;

    let change = json!({"version": versions[2], "resources": {"limits": {"memory": "1Gi"}}});
    let operation = etcd.begin(change).await;
    tapestry
        .until(&operation, "it has reached Kubernetes", |operation| {
            operation["state"] != "Pending"
        })
        .await;
    tapestry
        .kubectl("wait etcd/a --for=condition=Ready --timeout=230s", "")
        .await
        .unwrap();
    let images = etcd.owned("pods", "/spec/containers/0/image").await;
    assert!(
        images.iter().all(|image| image.ends_with(&versions[2])),
        "{images:?}"
    );
    tapestry.succeeded(&operation).await;
    etcd.check_all_members_run(&versions[2]).await;
    writer.check(&etcd).await;
    let memory_limit = "/spec/containers/0/resources/limits/memory";
    assert_eq!(etcd.owned("pods", memory_limit).await, ["1Gi"; 3]);

    // A PUT that omits the version, and spells the limit another way, restarts nothing.
    let pods = etcd.pod_uids().await;
    let respelled = json!({"resources": {"limits": {"memory": "1024Mi"}}});
    tapestry.make(&etcd.path, respelled).await;
    assert_eq!(etcd.pod_uids().await, pods);
    checker.finish().await;
}

async fn check_version_is_refused(etcd: &Etcd<'_>, version: &str, cause: &str) {
    let patch = json!({"spec": {"version": version}});
    let reply = etcd.tapestry.call("PATCH", &etcd.path, patch).await;
    assert!(reply.expect(422).mentions(cause));
}

#[tokio::test]
async fn a_roll_waits_for_a_member_that_is_down() {
    let tapestry = Tapestry::start().await;
    let etcd = Etcd::create(&tapestry, "a", json!({})).await;
    let writer = etcd.writer().await;
    let members = etcd.members().await;
    let checker = etcd.check_status().await;
    let (down, others) = members.split_first().unwrap();
    let pods_before = pod_uids_of(&etcd, others).await;

    etcd.take_down(down).await;
    let degraded = etcd
        .until("it is degraded", |cluster| {
            cluster.condition("Degraded")["status"] == "True"
                && cluster["status"]["members"].mentions("replaceAt")
        })
        .await;
    assert_eq!(degraded.condition("Progressing")["status"], "False");
    let change = json!({"resources": {"requests": {"cpu": "10m"}}, "tuning": {"maxTxnOps": 256}});
    let roll = etcd.begin(change).await;
    tapestry
        .until(
            &roll,
            "it names the member that it waits for",
            |operation| operation.mentions(down) && operation.mentions("permission denied"),
        )
        .await;
    throughout(3, "the others are left alone", async || {
        pod_uids_of(&etcd, others).await == pods_before
    })
    .await;

    etcd.bring_back(down).await;
    tapestry.succeeded(&roll).await;
    let cpu_request = "/spec/containers/0/resources/requests/cpu";
    assert_eq!(etcd.owned("pods", cpu_request).await, ["10m"; 3]);
    writer.check(&etcd).await;
    checker.finish().await;
}

async fn pod_uids_of(etcd: &Etcd<'_>, members: &[String]) -> Vec<Value> {
    join_all(members.iter().map(|member| pod_uid(etcd, member))).await
}

async fn pod_uid(etcd: &Etcd<'_>, member: &str) -> Value {
    let pod = etcd.tapestry.kube.get(&etcd.pod_path(member)).await;
    pod["metadata"]["uid"].clone()
}
