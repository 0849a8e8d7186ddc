//! The other kinds of store, and what is refused.

use super::steps::{put, small_cluster};
use crate::{backups::steps::cluster_and_bucket, harness::*};

#[tokio::test]
async fn a_log_in_gcs_or_on_a_volume_is_restored_and_a_second_schedule_there_is_refused() {
    let tapestry = Tapestry::start().await;
    let (etcd, gcs_endpoint, key) = tokio::join!(
        Etcd::create(&tapestry, "a", small_cluster()),
        sandbox(&["gcs"]),
        AgeKey::create(&tapestry, "age")
    );
    let gcs = prepare_gcs(&tapestry, &gcs_endpoint).await;
    let encryption = json!({"encryption": {"recipient": key.recipient, "identitySecret": "age"}});
    let local = merged(prepare_volume(&tapestry).await, encryption);
    let (in_gcs, on_volume) = tokio::join!(
        Schedule::create(&etcd, "gcs", gcs.clone()),
        Schedule::create(&etcd, "local", local)
    );

    let mut history = History::begin(&etcd, 5).await;
    history.write(&etcd, 2).await;
    put(&etcd, "after", "the targets").await;
    let [first, second] = &history.checkpoints[..] else {
        unreachable!()
    };
    tokio::join!(
        in_gcs.check_restore(json!({"revision": first.revision}), first),
        on_volume.check_restore(json!({"revision": second.revision}), second)
    );

    let rival = tapestry
        .order("etcdbackups/rival", Schedule::spec("a", gcs))
        .await;
    tapestry
        .failed(
            &rival,
            "the schedule gcs records this cluster to the same folder",
        )
        .await;

    tapestry
        .change(&on_volume.path, json!({"continuous": null}))
        .await;
    let plain = tapestry.read(&on_volume.path).await;
    assert!(
        plain["status"]["windows"].is_null() && plain.condition("Archiving").is_null(),
        "{plain}"
    );
    let recorders = async || {
        tapestry
            .kube
            .names(&tapestry.core("pods?labelSelector=tapestry.io/recorder"))
            .await
    };
    until("one recorder is left", recorders, |pods| pods.len() == 1).await;
}

#[tokio::test]
async fn an_etcd_whose_watches_can_miss_writes_is_not_recorded() {
    let tapestry = Tapestry::start().await;
    let spec = json!({"size": 1, "version": "3.5.16"});
    let (etcd, bucket) = cluster_and_bucket(&tapestry, spec).await;
    let schedule = Schedule::named(&etcd, "s");
    let spec = Schedule::spec("a", bucket.spec(json!({})));

    let refused = tapestry
        .call("PUT", &schedule.path, json!({"spec": spec}))
        .await;
    assert!(refused.expect(422).mentions("3.5.18 or later"));

    let manifest = etcd_manifest("EtcdBackup", "s", spec);
    tapestry
        .kubectl("apply -f -", &manifest.to_string())
        .await
        .unwrap();
    let stalled = schedule
        .until("it is refused", |seen| {
            seen.condition("Stalled").is_object()
        })
        .await;
    assert_eq!(
        stalled.condition("Archiving")["reason"],
        "UnsupportedVersion"
    );

    etcd.change(json!({"version": newest("3.5")})).await;
    schedule.until_windows(1).await;
}
