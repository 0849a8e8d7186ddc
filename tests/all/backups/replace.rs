//! Restores that replace the data of a running cluster.

use etcd_client::WatchOptions;
use futures::future::join_all;
use tokio::time::timeout;

use super::{
    relays,
    steps::{back_up, cluster_and_bucket, restore_replace},
};
use crate::harness::*;

#[tokio::test]
async fn replace_switches_a_live_client_over_through_crashes_and_can_be_undone() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = cluster_and_bucket(&tapestry, json!({})).await;
    etcd.fill(5).await;
    back_up(&etcd, &bucket, "b").await;
    let writers = [etcd.writer().await, etcd.writer().await];
    let credentials = etcd.credentials().await;

    let restore = restore_replace(&etcd, "r", json!({"backupName": "b"})).await;
    crash_at_each_stage(&etcd).await;
    tapestry.succeeded(&restore).await;
    writers[0].writes_again().await;
    assert_eq!(etcd.credentials().await, credentials);
    assert_eq!(etcd.contents("key/").await.len(), 5);

    let histories = writers
        .each_ref()
        .map(|writer| writer.acknowledged.lock().clone());
    // This consumes the writers, which stops them.
    let prefixes = writers.map(|writer| writer.prefix);
    let old = check_the_switch_was_clean(&histories);
    check_a_watcher_must_start_again(&etcd, old.last_revision).await;
    let finished = check_a_finished_restore_does_not_run_again(&tapestry).await;

    let undo_source = json!({"claimName": finished["status"]["undoClaim"]});
    let undo = restore_replace(&etcd, "undo", undo_source).await;
    tapestry.succeeded(&undo).await;
    let reads = prefixes.iter().map(|prefix| etcd.keys(prefix));
    let stored = join_all(reads).await.concat();
    for key in &old.keys {
        assert!(stored.contains(key), "the undo lost the write of {key}");
    }
}

/// Crashes Tapestry once the cluster's record shows each stage of a restore, or a later one.
async fn crash_at_each_stage(etcd: &Etcd<'_>) {
    let tapestry = etcd.tapestry;
    let record = etcd.record().await;
    let record_name = record["metadata"]["name"].text();
    let record_path = tapestry.core(&format!("configmaps/{record_name}"));

    let stages = ["fetching", "starting", "stopping", "undoClaim"];
    for (index, stage) in stages.iter().enumerate() {
        let this_or_later = &stages[index..];
        let is_reached = |record: &Value| {
            this_or_later
                .iter()
                .any(|stage| record["data"].mentions(stage))
        };
        tapestry.kube.until(&record_path, stage, is_reached).await;
        tapestry.crash().await;
    }
}

/// What the replaced cluster acknowledged.
struct OldWrites {
    keys: Vec<String>,
    last_revision: i64,
}

/// Each writer saw the old cluster and then only the new one, and revisions never went back.
fn check_the_switch_was_clean(histories: &[Vec<AcknowledgedWrite>]) -> OldWrites {
    let (_, old_id, _) = histories[0][0];
    for history in histories {
        let is_in_order = history.is_sorted_by_key(|(_, id, revision)| (*id != old_id, *revision));
        assert!(
            is_in_order,
            "the old cluster took a write after the new one"
        );
    }

    let writes = histories.concat();
    let (old, new): (Vec<_>, Vec<_>) = writes.into_iter().partition(|(_, id, _)| *id == old_id);
    let last_revision = old.iter().map(|(.., revision)| *revision).max().unwrap();
    assert!(!new.is_empty());
    assert!(new.iter().all(|(.., revision)| *revision > last_revision));

    OldWrites {
        keys: old.into_iter().map(|(key, ..)| key).collect(),
        last_revision,
    }
}

/// A watch that resumes from the old cluster's last revision is cancelled as compacted.
async fn check_a_watcher_must_start_again(etcd: &Etcd<'_>, last_old_revision: i64) {
    let options = WatchOptions::new()
        .with_prefix()
        .with_start_revision(last_old_revision + 1);
    let mut client = etcd.client().await;
    let mut watch = client.watch("key/", Some(options)).await.unwrap();

    // The first message may only confirm that the watch exists.
    let mut message = watch.message().await.unwrap().unwrap();
    if !message.canceled() {
        let next = timeout(PATIENCE, watch.message()).await.unwrap();
        message = next.unwrap().unwrap();
    }
    assert!(
        message.compact_revision() > last_old_revision,
        "a watcher is not told to start again"
    );
}

/// Deletes the resource with kubectl, so that Tapestry makes it again. Returns it as it was before.
async fn check_a_finished_restore_does_not_run_again(tapestry: &Tapestry) -> Value {
    let kube = &tapestry.kube;
    let path = tapestry.resource("etcdrestores/r");
    let finished = kube.get(&path).await;

    kube.delete(&path).await;
    let remade = kube
        .until(&path, "it is made again", |restore| {
            restore["status"]["phase"].is_string()
                && restore["metadata"]["uid"] != finished["metadata"]["uid"]
        })
        .await;
    assert_eq!(remade["status"]["phase"], "Completed");
    assert_eq!(
        remade["status"]["completionTime"],
        finished["status"]["completionTime"]
    );
    finished
}

#[tokio::test]
async fn the_survivor_of_a_lost_quorum_brings_back_all_that_it_held() {
    let tapestry = Tapestry::start().await;
    let etcd = Etcd::create(&tapestry, "a", json!({})).await;
    etcd.enable_authentication().await;
    etcd.fill(50).await;
    let members = etcd.members().await;
    let contents = etcd.contents("key/").await;
    let survivor = &members[0];

    let early = restore_replace(&etcd, "early", json!({"claimName": survivor})).await;
    tapestry.failed(&early, "has quorum").await;

    tapestry.stop().await;
    tokio::join!(etcd.lose(&members[1]), etcd.lose(&members[2]));
    etcd.wait_for_claim_count(1).await;
    etcd.kill(survivor).await;
    etcd.wait_for_restart(survivor).await;
    tapestry.resume().await;
    let advice = format!("claimName {survivor}");
    etcd.until("it names the claim to restore from", |cluster| {
        cluster.condition("Available").mentions(&advice)
    })
    .await;

    let rescue = restore_replace(&etcd, "rescue", json!({"claimName": survivor})).await;
    tapestry.succeeded(&rescue).await;
    assert_eq!(etcd.status().await["readyReplicas"], 3);
    assert_eq!(etcd.contents("key/").await, contents);
}

#[tokio::test]
async fn restores_of_one_cluster_take_turns_and_an_old_version_needs_leave_to_roll_back() {
    let tapestry = Tapestry::start().await;
    let bucket = Bucket::create(&tapestry).await;
    let etcd = Etcd::named(&tapestry, "a");
    let spec = json!({"size": 1, "version": versions()[0], "deletionProtection": true});
    let manifest = etcd_manifest("EtcdCluster", "a", spec).to_string();
    let create = async || tapestry.kubectl("create -f -", &manifest).await;
    until("the CRD is there", create, Result::is_ok)
        .await
        .unwrap();
    etcd.wait_until_settled(&[]).await;
    etcd.fill(5).await;
    back_up(&etcd, &bucket, "b").await;

    let bare = json!({"spec": {"clusterName": "a", "restoreType": "Replace", "backupName": "b"}});
    let reply = tapestry.call("PUT", "etcdrestores/bare", bare).await;
    let problem = reply.expect(422);
    assert_eq!(
        problem["errors"][0]["pointer"],
        "/spec/allowRevisionRollback"
    );

    // A restore that hangs in its fetch is cancelled by deleting it.
    let (_silent_listener, endpoint) = relays::listen().await;
    let location = bucket.spec(json!({"object": "x", "s3": {"endpoint": endpoint}}));
    let source = json!({"location": location, "allowRevisionRollback": true});
    let cluster_id = etcd.status().await["clusterID"].clone();
    let hung = restore_replace(&etcd, "hung", source.clone()).await;
    tapestry.until_mentions(&hung, "fetching").await;
    tapestry.delete("etcdrestores/hung").await;
    etcd.until("the cluster is as it was", |cluster| {
        cluster["status"]["phase"] == "Running" && cluster["status"]["clusterID"] == cluster_id
    })
    .await;

    // A cancel keeps the restore, and comes too late for one that has ended.
    let kept = restore_replace(&etcd, "kept", source).await;
    tapestry.until_mentions(&kept, "fetching").await;
    tapestry.act("etcdrestores/kept", "cancel").await;
    tapestry.failed(&kept, "was cancelled").await;
    assert_eq!(etcd.status().await["clusterID"], cluster_id);
    let again = tapestry.call("POST", "etcdrestores/kept/cancel", Value::Null);
    assert_eq!(again.await.expect(409)["code"], "not_applicable");
    tapestry.delete("etcdrestores/kept").await;

    // A protected cluster that has been deleted runs on, so it can be restored too.
    tapestry.kube.delete(&tapestry.resource(&etcd.path)).await;
    let mut operations = Vec::new();
    for name in ["r1", "r2", "r3"] {
        let source = json!({"backupName": "b", "allowRevisionRollback": true});
        operations.push(restore_replace(&etcd, name, source).await);
        let path = format!("etcdrestores/{name}");
        tapestry
            .until(&path, "it is in line", |restore| {
                restore["status"]["phase"].is_string()
            })
            .await;
    }
    join_all(operations.iter().map(|path| tapestry.succeeded(path))).await;

    let restores = tapestry.get("etcdrestores").await;
    assert_eq!(restores["items"].list().len(), 3);
    for pair in restores["items"].list().windows(2) {
        let earlier = &pair[0]["status"];
        let later = &pair[1]["status"];
        assert!(earlier["completionTime"].text() <= later["startTime"].text());
        assert_ne!(earlier["replacedClusterID"], later["replacedClusterID"]);
    }
    assert_eq!(etcd.contents("key/").await.len(), 5);
}
