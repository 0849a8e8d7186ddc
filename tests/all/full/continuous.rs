//! Continuous backup through all that can happen to a cluster.

use std::time::Instant;

use futures::future::join_all;

use super::old_disks::while_stopped;
use crate::{
    backups::steps::{cluster_and_bucket, restore_replace},
    continuous::steps::{dry_run, put, small_cluster},
    data::steps::refresh_status,
    etcd::node_faults::{NodeGuard, node_number},
    harness::*,
};

/// Every volume is lost at the end, and a Replace brings all writes back.
async fn check_a_minor_version(minor: &str, seed: u64) {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = cluster_and_bucket(&tapestry, json!({"version": newest(minor)})).await;
    etcd.enable_authentication().await;
    let schedule = Schedule::create(&etcd, "s", bucket.spec(json!({"compression": true}))).await;
    let mut history = History::begin(&etcd, seed).await;
    history.compacts_behind = Some(3);
    history.write(&etcd, 20).await;
    history
        .write_during(&etcd, tapestry.act(&schedule.path, "run"))
        .await;
    history.write(&etcd, 20).await;
    let last = schedule.catch_up(&bucket).await;

    let members = etcd.members().await;
    tapestry.stop().await;
    join_all(members.iter().map(|member| etcd.lose(member))).await;
    tapestry
        .kube
        .gone(&tapestry.core("persistentvolumeclaims"))
        .await;
    tapestry.resume().await;
    etcd.wait_until_halted("DataLost").await;
    let source = json!({"backupName": "s", "target": {"latest": true}});
    tapestry
        .succeeded(&restore_replace(&etcd, "back", source).await)
        .await;
    last.check(&etcd.client().await).await;
    assert!(etcd.etcdctl("auth status").await.contains("Status: true"));
    schedule.until_windows(2).await;

    // etcd goes on in the file that Tapestry wrote: it rewrites, compacts and defragments it.
    let mut later = History::begin(&etcd, seed + 100).await;
    later.compacts_behind = Some(0);
    later.write(&etcd, 10).await;
    etcd.act("defragment").await;
    let checkpoint = &history.sample(2)[0];
    schedule
        .check_restore(json!({"revision": checkpoint.revision}), checkpoint)
        .await;
}

#[tokio::test]
async fn etcd_3_5_is_recorded_and_comes_back_from_the_loss_of_every_volume() {
    check_a_minor_version("3.5", 35).await;
}

#[tokio::test]
async fn etcd_3_6_is_recorded_and_comes_back_from_the_loss_of_every_volume() {
    check_a_minor_version("3.6", 36).await;
}

#[tokio::test]
async fn etcd_3_7_is_recorded_and_comes_back_from_the_loss_of_every_volume() {
    check_a_minor_version("3.7", 37).await;
}

#[tokio::test]
async fn the_log_has_no_gap_through_elections_scaling_upgrades_and_a_new_ca() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = cluster_and_bucket(&tapestry, json!({"version": newest("3.5")})).await;
    let schedule = Schedule::create(&etcd, "s", bucket.spec(json!({}))).await;
    let recorder = schedule.recorder_pod().await["metadata"]["uid"].clone();
    let mut history = History::begin(&etcd, 6).await;
    history.compacts_behind = Some(15);

    let changes = async {
        let leader = etcd.members().await.pop().unwrap();
        etcd.kill(&leader).await;
        etcd.wait_for_restart(&leader).await;
        etcd.wait_until_settled(&[]).await;
        etcd.change(json!({"size": 5})).await;
        etcd.change(json!({"size": 3})).await;
        etcd.act("rotate-ca").await;
        for minor in ["3.6", "3.7"] {
            etcd.change(json!({"version": newest(minor)})).await;
            tapestry.act(&schedule.path, "run").await;
        }
    };
    history.write_during(&etcd, changes).await;
    history.write(&etcd, 1).await;
    schedule.catch_up(&bucket).await;

    assert_eq!(schedule.until_windows(1).await["gaps"], json!([]));
    let pod = schedule.recorder_pod().await;
    assert_eq!(pod["metadata"]["uid"], recorder);
    assert_eq!(pod["status"]["containerStatuses"][0]["restartCount"], 0);
    schedule
        .archive(&bucket, None)
        .await
        .check(&history.sample(25))
        .await;
}

/// The revisions are given out again, with other writes, and etcd's ID stays the same.
#[tokio::test]
async fn older_disks_begin_another_timeline_even_if_the_recorder_never_saw_the_revision_fall() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = cluster_and_bucket(&tapestry, small_cluster()).await;
    let schedule = Schedule::create(&etcd, "s", bucket.spec(json!({}))).await;
    let members = etcd.members().await;
    while_stopped(&etcd, &members, "cp -a data older").await;
    for _ in 0..5 {
        put(&etcd, "k", "first history").await;
    }
    let first = schedule.catch_up(&bucket).await;
    refresh_status(&etcd).await;

    let recorder = schedule.recorder_pid().await.to_string();
    run("kill", &["-STOP", &recorder]).await;
    let mut client = etcd.client().await;
    tapestry.stop().await;
    while_stopped(&etcd, &members, "rm -r data; mv older data").await;
    let write = async || client.clone().put("k", "second history", None).await;
    for _ in 0..8 {
        until("etcd takes a write", write, Result::is_ok)
            .await
            .unwrap();
    }
    let second = Checkpoint::read(&client, 0).await.unwrap();
    client.put("k", "and on", None).await.unwrap();
    tapestry.resume().await;
    run("kill", &["-CONT", &recorder]).await;

    let status = schedule.until_windows(2).await;
    let old = status["windows"][0]["timeline"].text();
    assert_eq!(status["windows"][1]["timeline"], format!("{old}-2"));
    assert_eq!(status["windows"][0]["lastRevision"], first.revision);
    let archive = schedule.archive(&bucket, None).await;
    let first_time = status["windows"][0]["lastTime"].text();
    first
        .check(&archive.serve(&format!("--time {first_time}")).await.client)
        .await;
    Checkpoint::of(&etcd)
        .await
        .check(&archive.serve("--latest").await.client)
        .await;
    let between = dry_run(&schedule, json!({"revision": second.revision})).await;
    assert_eq!(between["status"]["phase"], "Failed");
}

#[tokio::test]
async fn a_backlog_is_not_read_from_a_leader_whose_disk_is_damaged() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = cluster_and_bucket(&tapestry, json!({"version": newest("3.5")})).await;
    let schedule = Schedule::create(&etcd, "s", bucket.spec(json!({}))).await;
    let recorder = schedule.recorder_pid().await.to_string();
    let leader = etcd.members().await.pop().unwrap();
    let status = etcd.status().await;
    let member = status["members"]
        .list()
        .iter()
        .find(|member| member["name"] == *leader)
        .unwrap();
    let urls: Vec<_> = status["members"]
        .list()
        .iter()
        .map(|member| member["clientURL"].text())
        .collect();
    let (files, client) = (etcd.files().await, etcd.client().await);

    // The recorder is held, and Tapestry is, since it would set the damaged member aside.
    run("kill", &["-STOP", &recorder]).await;
    let stopped_at = Instant::now();

    tapestry.stop().await;
    etcd.kill(&leader).await;
    etcd.wait_for_restart(&leader).await;
    let write = async || client.clone().put("k", "precious", None).await;
    until("etcd takes a write", write, Result::is_ok)
        .await
        .unwrap();
    let sound = Checkpoint::read(&client, 0).await.unwrap();
    etcd.damage(&leader, "precious").await;
    let move_leader = format!("move-leader {}", member["id"].text());
    let make_it_lead = async || etcd.etcdctl_at(&urls.join(","), &files, &move_leader).await;
    until("the damaged member leads", make_it_lead, Result::is_ok)
        .await
        .unwrap();
    until(
        "the recorder has been away for long",
        async || stopped_at.elapsed().as_secs(),
        |seconds| *seconds > 16,
    )
    .await;
    run("kill", &["-CONT", &recorder]).await;

    until(
        "the backlog is stored",
        async || schedule.segments(&bucket).await,
        |keys| !keys.is_empty(),
    )
    .await;

    let archive = Archive::download(&bucket, &schedule.folder(), None, &newest("3.5")).await;
    archive.check(&[sound]).await;
}

#[tokio::test]
async fn a_recorder_on_a_node_that_is_cut_off_is_started_elsewhere() {
    let _alone = NODES_IN_USE.write().await;
    let tapestry = Tapestry::unshared(&[]).await;
    let on = |nodes: &str| json!({"nodeSelector": {"kubernetes.io/hostname": nodes}});
    let spec = merged(
        small_cluster(),
        json!({"pod": on("node-1"), "jobs": {"nodeSelector": {}}}),
    );
    let (etcd, bucket) = cluster_and_bucket(&tapestry, spec).await;
    let _cordon_guard = NodeGuard::new("node-1");
    tapestry.kubectl("cordon node-1", "").await.unwrap();
    let schedule = Schedule::create(&etcd, "s", bucket.spec(json!({}))).await;

    let pod = schedule.recorder_pod().await;
    let node = pod["spec"]["nodeName"].text();
    let _partition_guard = NodeGuard::new(node);
    sandbox(&["partition", node_number(node)]).await;
    put(&etcd, "k", "while it is cut off").await;
    schedule.catch_up(&bucket).await;

    assert_ne!(schedule.recorder_pod().await["spec"]["nodeName"], node);
    assert_eq!(schedule.until_windows(1).await["gaps"], json!([]));
}
