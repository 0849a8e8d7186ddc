//! While the store or the recorder is down, etcd's history is the buffer.

use jiff::Timestamp;
use tokio::sync::watch;

use super::steps::{dry_run, put, small_cluster};
use crate::{
    backups::{
        relays,
        steps::{cluster_and_bucket, write_random_values},
    },
    harness::*,
};

#[tokio::test]
async fn an_outage_costs_nothing_until_compaction_overtakes_it_and_then_shows_as_a_gap() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = cluster_and_bucket(&tapestry, small_cluster()).await;
    let (is_up, switch) = watch::channel(true);
    let spec = bucket.spec(json!({"s3": {"endpoint": relays::switchable(switch).await}}));
    let schedule = Schedule::create(&etcd, "s", spec).await;
    let mut history = History::begin(&etcd, 4).await;

    // More is written than the recorder holds, so it stops reading. Its times stay good all the same.
    is_up.send_replace(false);
    write_random_values(&etcd, 12).await;
    history.write(&etcd, 2).await;
    let in_outage = Checkpoint::of(&etcd).await;
    let behind = schedule
        .until("the lag shows", |seen| {
            seen.condition("Archiving")["reason"] == "Lagging"
        })
        .await;
    assert_eq!(behind.condition("Ready")["status"], "False");
    let outage_time = Timestamp::now();
    let lag = async || schedule.metric("tapestry_backup_lag_seconds").await;
    until("the metric shows it", lag, |seconds| *seconds > 15.0).await;
    put(&etcd, "after", "that time").await;
    is_up.send_replace(true);
    schedule.catch_up(&bucket).await;
    let archive = schedule.archive(&bucket, None).await;
    archive.check(&history.checkpoints).await;
    in_outage
        .check(&archive.serve(&format!("--time {outage_time}")).await.client)
        .await;

    // A recorder that was away cannot date what it missed, so a restore errs early, and says so.
    let before = schedule.catch_up(&bucket).await;
    let quota = schedule.stop_recorder().await;
    put(&etcd, "unseen", "for now").await;
    tapestry
        .until_mentions(&schedule.path, "exceeded quota")
        .await;
    let head_time: Timestamp = schedule.head(&bucket).await["time"].text().parse().unwrap();
    let is_well_after = |now: &Timestamp| now.duration_since(head_time).as_secs() >= 5;
    let unseen_time = until(
        "it has been away for a while",
        async || Timestamp::now(),
        is_well_after,
    )
    .await;
    tapestry.kube.delete(&quota).await;
    let before_gap = schedule.catch_up(&bucket).await;
    let early = dry_run(&schedule, json!({"time": unseen_time})).await;
    assert_eq!(early["status"]["reached"]["revision"], before.revision);
    assert!(
        early["status"]["reached"]["earlyBySeconds"].as_i64() >= Some(5),
        "{early}"
    );
    assert!(early.mentions("may be missing"), "{early}");

    is_up.send_replace(false);
    write_random_values(&etcd, 30).await;
    history.write(&etcd, 1).await;
    let lost = Checkpoint::of(&etcd).await;
    let compacted = put(&etcd, "past", "the loss").await;
    etcd.client().await.compact(compacted, None).await.unwrap();
    schedule.kill_recorder().await;
    is_up.send_replace(true);

    let status = schedule.until_windows(2).await;
    let gap = &status["gaps"][0];
    assert_eq!(
        (&gap["afterRevision"], &gap["beforeRevision"]),
        (&json!(before_gap.revision), &json!(compacted))
    );
    let refused = dry_run(&schedule, json!({"revision": lost.revision})).await;
    assert_eq!(refused["status"]["phase"], "Failed");
    for words in [
        format!("before it is revision {} ", before_gap.revision),
        format!("after it is revision {compacted} "),
    ] {
        assert!(refused.mentions(&words), "{refused}");
    }
    let gap_end = async || {
        schedule
            .metric("tapestry_backup_last_gap_timestamp_seconds")
            .await
    };
    until("the metric shows the gap", gap_end, |seconds| {
        *seconds > 0.0
    })
    .await;
}
