//! Retention, packing and the repair of a full quota, beside a recorder and a restore.

use tokio::sync::watch;

use crate::{
    backups::{relays, steps::cluster_and_bucket},
    continuous::steps::{put, small_cluster},
    harness::*,
};

#[tokio::test]
async fn retention_waits_for_a_restore_and_then_leaves_one_base_before_the_window() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = cluster_and_bucket(&tapestry, small_cluster()).await;
    let policy = json!({"retentionPolicy": {"recoveryWindow": "1h", "maxBackups": 1}});
    let schedule = Schedule::create(&etcd, "s", bucket.spec(policy)).await;
    let mut history = History::begin(&etcd, 7).await;
    for _ in 0..6 {
        history.write(&etcd, 1).await;
        schedule.catch_up(&bucket).await;
    }
    tapestry.act(&schedule.path, "run").await;
    let second_base = Checkpoint::of(&etcd).await;
    history.write(&etcd, 1).await;
    schedule.catch_up(&bucket).await;
    assert_eq!(
        schedule.runs().await.len(),
        2,
        "the window outranks maxBackups"
    );

    // The restore has listed the log, and is held at its download of the base.
    let (gate, switch) = watch::channel(false);
    let (endpoint, mut is_held) = relays::holding_requests(relays::SNAPSHOT, switch).await;
    let early = &history.checkpoints[4];
    let location = bucket.spec(json!({"object": schedule.folder(), "s3": {"endpoint": endpoint}}));
    let source = json!({"location": location, "target": {"revision": early.revision}, "clusterTemplate": small_cluster()});
    let restore = restore_new(&tapestry, "early", source).await;
    is_held.wait_for(|is_held| *is_held).await.unwrap();

    let listed = schedule.segments(&bucket).await;
    tapestry
        .change(
            &schedule.path,
            json!({"retentionPolicy": {"recoveryWindow": "1s"}}),
        )
        .await;
    let packer = schedule
        .second_recorder(json!({"recording": {"packSeconds": 20, "mayTrim": false}}))
        .await;
    let is_packed =
        |now: &Vec<String>| listed[..4].iter().filter(|key| !now.contains(key)).count() >= 2;
    until(
        "what the restore has listed is packed",
        async || schedule.segments(&bucket).await,
        is_packed,
    )
    .await;
    drop(packer);
    assert_eq!(schedule.runs().await.len(), 2);
    gate.send_replace(true);
    tapestry.succeeded(&restore).await;
    early
        .check(&Etcd::named(&tapestry, "early").client().await)
        .await;

    until(
        "the first base has expired",
        async || schedule.runs().await,
        |runs| runs.len() == 1,
    )
    .await;
    let status = schedule.until_windows(1).await;
    assert_eq!(status["windows"][0]["firstRevision"], second_base.revision);
    let is_trimmed = |keys: &Vec<String>| {
        keys.iter()
            .all(|key| Schedule::revisions_of(key).1 >= second_base.revision)
    };
    until(
        "the log is trimmed",
        async || schedule.segments(&bucket).await,
        is_trimmed,
    )
    .await;
    let last = history.checkpoints.pop().unwrap();
    schedule
        .archive(&bucket, None)
        .await
        .check(&[second_base, last])
        .await;
}

#[tokio::test]
async fn the_repair_of_a_full_quota_lets_the_recorder_catch_up_before_it_compacts() {
    let tapestry = Tapestry::start().await;
    let spec = merged(
        small_cluster(),
        json!({"storage": {"size": "512Mi", "quota": "24Mi"}}),
    );
    let (etcd, bucket) = cluster_and_bucket(&tapestry, spec).await;
    let schedule = Schedule::create(&etcd, "s", bucket.spec(json!({}))).await;
    let mut client = etcd.client().await;
    put(&etcd, "k", "before").await;
    let early = Checkpoint::of(&etcd).await;

    let quota = schedule.stop_recorder().await;
    let mut writes = 0;
    while client.put("k", vec![writes; 500_000], None).await.is_ok() {
        writes += 1;
        assert!(writes < 200, "the quota was never reached");
    }
    let full = Checkpoint::of(&etcd).await;
    tapestry
        .until_mentions(&etcd.path, "AwaitingRecorder")
        .await;
    tapestry.kube.delete(&quota).await;
    tapestry.until_mentions("/events", "AlarmDisarmed").await;

    schedule.catch_up(&bucket).await;
    let archive = schedule.archive(&bucket, None).await;
    assert_eq!(archive.list().await["gaps"], json!([]));
    // The result has none of the 24 MiB of old values, so it fits the quota that the source did not.
    let (snapshot, _) = archive.snapshot("--latest").await.unwrap();
    assert!(std::fs::metadata(snapshot).unwrap().len() < 1 << 20);
    archive.check(&[early, full]).await;
}
