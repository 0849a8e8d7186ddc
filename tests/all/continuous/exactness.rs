//! Every restored revision is the source's, whatever happens to the recorder and to its segments.

use super::steps::small_cluster;
use crate::{
    backups::steps::{cluster_and_bucket, restore_replace},
    harness::*,
};

#[tokio::test]
async fn random_revisions_come_back_exactly_while_recorders_die_overlap_and_pack() {
    let tapestry = Tapestry::start().await;
    let ((etcd, bucket), key) = tokio::join!(
        cluster_and_bucket(&tapestry, small_cluster()),
        AgeKey::create(&tapestry, "age")
    );
    let mut history = History::begin(&etcd, 1).await;
    history.write(&etcd, 2).await;
    history.checkpoints.clear();
    let spec = bucket.spec(json!({
        "continuous": {"flushInterval": "1s"},
        "compression": true,
        "encryption": {"recipient": key.recipient, "identitySecret": "age"},
    }));
    let schedule = Schedule::create(&etcd, "s", spec).await;

    history.write(&etcd, 4).await;
    schedule.kill_recorder().await;
    history.write(&etcd, 4).await;
    schedule.catch_up(&bucket).await;

    history.compacts_behind = Some(3);
    let packer = schedule
        .second_recorder(json!({"recording": {"packSeconds": 4}}))
        .await;
    let early = history.checkpoints[5].clone();
    // A second base is taken under load, so the manifest's revision can be behind its file's.
    let work = async {
        tapestry.act(&schedule.path, "run").await;

        schedule
            .check_restore(json!({"revision": early.revision}), &early)
            .await;
    };
    history.write_during(&etcd, work).await;
    let last = schedule.catch_up(&bucket).await;
    until(
        "segments have been packed",
        async || schedule.segments(&bucket).await,
        |now| now.iter().any(|key| is_pack(key)),
    )
    .await;
    drop(packer);

    let archive = schedule.archive(&bucket, Some(&key.identity)).await;
    assert_eq!(archive.list().await["gaps"], json!([]));
    archive.check(&history.sample(10)).await;
    last.check(&archive.serve("--latest").await.client).await;
    for segment in schedule.segments(&bucket).await {
        assert!(segment.ends_with(".seg.zst.age"), "{segment}");
        let bytes = bucket.try_read(&segment).await.unwrap_or_default();
        assert!(
            !bytes.windows(5).any(|window| window == b"load/"),
            "a key is readable"
        );
    }
}

/// Whether its writes span more time than one recorder's interval.
fn is_pack(segment: &str) -> bool {
    let name = segment.rsplit('/').next().unwrap();
    let numbers: Vec<i64> = name
        .split(['-', '.'])
        .take(4)
        .map(|digits| digits.parse().unwrap())
        .collect();
    numbers[3] - numbers[2] > 1500
}

#[tokio::test]
async fn a_bad_segment_fails_a_restore_before_it_touches_the_cluster_and_leaves_the_windows() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = cluster_and_bucket(&tapestry, small_cluster()).await;
    let schedule = Schedule::create(&etcd, "s", bucket.spec(json!({}))).await;
    let mut history = History::begin(&etcd, 2).await;
    let mut ends = Vec::new();
    for _ in 0..3 {
        history.write(&etcd, 1).await;
        ends.push(schedule.catch_up(&bucket).await);
    }
    let segments = schedule.segments(&bucket).await;
    let begins_after =
        |segment: &&String| Schedule::revisions_of(segment).0 == ends[0].revision + 1;
    let victim = segments.iter().find(begins_after).unwrap();
    let sound = bucket.read(victim).await;
    let mut altered = sound.clone();
    altered[sound.len() / 2] ^= 1;
    let nearest = format!(
        "the nearest good point before it is revision {} at",
        ends[0].revision
    );

    let archive = schedule.archive(&bucket, None).await;
    let in_copy = |key: &str| archive.file(&key[schedule.folder().len() + 1..]);
    for (bytes, words) in [
        (&sound[..sound.len() - 1], "cut short"),
        (&altered, "SHA-256"),
    ] {
        std::fs::write(in_copy(victim), bytes).unwrap();
        let error = archive.snapshot("--latest").await.unwrap_err();
        assert!(error.contains(words) && error.contains(&nearest), "{error}");
    }
    std::fs::remove_file(in_copy(victim)).unwrap();
    let error = archive
        .snapshot(&format!("--revision {}", ends[2].revision))
        .await
        .unwrap_err();
    assert!(error.contains(&nearest), "{error}");
    archive.check(&ends[..1]).await;

    // Only the head shows that the very last segment is missing.
    std::fs::write(in_copy(victim), &sound).unwrap();
    std::fs::remove_file(in_copy(segments.last().unwrap())).unwrap();
    let error = archive.snapshot("--latest").await.unwrap_err();
    assert!(
        error.contains("the latest write cannot be restored"),
        "{error}"
    );

    bucket.write(victim, altered).await;
    let before = etcd.status().await;
    let source = json!({"backupName": "s", "target": {"revision": ends[1].revision}});
    tapestry
        .failed(&restore_replace(&etcd, "r", source).await, &nearest)
        .await;
    assert_eq!(etcd.status().await["clusterID"], before["clusterID"]);
    ends[2].check(&etcd.client().await).await;

    // The recorder finds the damage by itself, and a new base closes the gap.
    let status = schedule.until_windows(2).await;
    assert_eq!(status["windows"][0]["lastRevision"], ends[0].revision);
    assert_eq!(status["gaps"][0]["afterRevision"], ends[0].revision);
    assert_eq!(status["gaps"][0]["beforeRevision"], ends[2].revision);
}
