//! A Replace forks the history. Both sides can be restored, also when only the bucket is left.

use super::steps::{mark_time, put, small_cluster};
use crate::{
    backups::steps::{cluster_and_bucket, restore_replace},
    harness::*,
};

#[tokio::test]
async fn both_sides_of_a_fork_are_listed_and_restored_by_an_installation_that_has_only_the_bucket()
{
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = cluster_and_bucket(&tapestry, small_cluster()).await;
    let schedule = Schedule::create(&etcd, "s", bucket.spec(json!({}))).await;
    let mut history = History::begin(&etcd, 3).await;
    history.write(&etcd, 2).await;
    let (fork_time, at_fork) = mark_time(&schedule, &bucket).await;
    history.write(&etcd, 2).await;
    let (later_time, past_fork) = mark_time(&schedule, &bucket).await;
    let old_id = etcd.status().await["clusterID"].clone();

    let writer = etcd.writer().await;
    let source = json!({"backupName": "s", "target": {"time": fork_time}});
    tapestry
        .succeeded(&restore_replace(&etcd, "back", source).await)
        .await;
    let acknowledged = writer.acknowledged.lock().clone();
    drop(writer);
    let mut restored = Checkpoint::of(&etcd).await.keys;
    restored.retain(|line| !line.starts_with("writer/"));
    assert_eq!(restored, at_fork.keys);

    // The old log has every write that the old cluster acknowledged.
    let status = schedule.until_windows(2).await;
    let of_old = acknowledged
        .iter()
        .filter(|(_, id, _)| old_id == format!("{id:x}"));
    let last_acknowledged = of_old.map(|(.., revision)| *revision).max();
    assert_eq!(status["windows"][0]["timeline"], old_id);
    assert!(
        status["windows"][0]["lastRevision"].as_i64() >= last_acknowledged,
        "{status}"
    );
    assert_eq!(status["gaps"], json!([]));
    let new_id = status["windows"][1]["timeline"].text();
    let start = bucket
        .read(&format!("{}/log/{new_id}/timeline.json", schedule.folder()))
        .await;
    let start: Value = serde_json::from_slice(&start).unwrap();
    assert_eq!(
        (&start["parent"], &start["forkRevision"]),
        (&old_id, &json!(at_fork.revision))
    );

    put(&etcd, "after", "the fork").await;
    let (newest_time, newest_state) = mark_time(&schedule, &bucket).await;
    put(&etcd, "last", "of all").await;
    let last = schedule.catch_up(&bucket).await;
    let archive = schedule.archive(&bucket, None).await;
    for (time, expected) in [(later_time, &past_fork), (newest_time, &newest_state)] {
        expected
            .check(&archive.serve(&format!("--time {time}")).await.client)
            .await;
    }
    archive.check(&history.checkpoints[..1]).await;
    tokio::join!(tapestry.delete(&schedule.path), tapestry.delete(&etcd.path));

    let second = Tapestry::unshared(&[]).await;
    Bucket::put_keys(&second).await;
    let location = bucket.spec(json!({"object": schedule.folder()}));
    let too_early = json!({"location": location, "target": {"time": "2020-01-01T00:00:00+01:00"}, "dryRun": true});
    let latest = json!({"location": location, "target": {"latest": true}, "clusterTemplate": small_cluster()});
    let (list, back) = tokio::join!(
        restore_new(&second, "list", too_early),
        restore_new(&second, "back", latest)
    );
    second
        .failed(&list, "the nearest good point after it is revision")
        .await;
    let listed = second.read("etcdrestores/list").await["status"]["windows"].clone();
    assert_eq!(listed.list().len(), 2);
    assert_eq!(listed[1]["lastRevision"], last.revision);
    assert_eq!(
        second
            .call("GET", "etcdclusters/list", Value::Null)
            .await
            .status,
        404
    );
    second.succeeded(&back).await;
    last.check(&Etcd::named(&second, "back").client().await)
        .await;
}
