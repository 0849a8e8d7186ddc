//! Backups and restores that meet a fault either get through it, or fail with its cause and
//! change nothing.

use futures::future::join_all;
use tokio::sync::watch;

use super::{
    relays,
    steps::{back_up, cluster_and_bucket, restore_replace, write_random_values},
};
use crate::harness::*;

#[tokio::test]
async fn a_backup_that_cannot_be_taken_says_why_and_publishes_nothing() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = cluster_and_bucket(&tapestry, json!({"size": 1})).await;
    let wrong_keys = json!({"AWS_ACCESS_KEY_ID": "sandbox", "AWS_SECRET_ACCESS_KEY": "hunter2"});
    tapestry.secret("wrong", wrong_keys).await;
    let begin_backup = async |name: &str, s3: Value| {
        let spec = bucket.spec(json!({"clusterName": "a", "s3": s3}));
        tapestry.order(&format!("etcdbackups/{name}"), spec).await
    };

    let down = begin_backup("down", json!({"endpoint": "http://10.77.0.1:1"})).await;
    let keyless = begin_backup("keyless", json!({"credentialsSecret": null})).await;
    let faults = [
        (
            "keys",
            json!({"credentialsSecret": "wrong"}),
            "refuses the credentials",
        ),
        (
            "bucket",
            json!({"bucket": "no-such-bucket"}),
            "the bucket does not exist",
        ),
    ];
    let checks = faults.map(async |(name, s3, cause)| {
        let backup = begin_backup(name, s3).await;
        tapestry.failed(&backup, cause).await;
    });
    join_all(checks).await;
    tapestry
        .until(&keyless, "it waits", |operation| {
            operation["state"] == "Running" && operation.mentions("no credentials")
        })
        .await;

    // A relay holds the upload up in its first part, so the member dies in mid-stream.
    write_random_values(&etcd, 80).await;
    let (open_gate, gate) = watch::channel(false);
    let endpoint = relays::holding_uploads(gate).await;
    let cut = begin_backup("cut", json!({"endpoint": endpoint})).await;
    tapestry
        .until(&cut, "it reports its stage and bytes", |operation| {
            let progress = &operation["progress"];
            operation.mentions("streaming")
                && progress["unit"] == "bytes"
                && progress["done"].as_i64() > Some(0)
        })
        .await;
    tapestry.crash().await;
    let members = etcd.members().await;
    etcd.kill(&members[0]).await;
    open_gate.send_replace(true);
    tapestry.failed(&cut, "cut short").await;
    tapestry.failed(&down, "cannot be reached").await;
    assert!(bucket.keys().await.is_empty());

    // A Job whose result was lost may have published its object, so deleting a failed backup
    // removes that object. A store that refuses the keys does not hold such a delete up.
    let failed = tapestry.get("etcdbackups/cut").await;
    let object = failed["status"]["location"]["object"].text();
    bucket.write(object, vec![1]).await;
    for path in ["etcdbackups/cut", "etcdbackups/keys"] {
        let policy = json!({"deletionPolicy": "Delete"});
        tapestry.begin_change(path, policy).await;
    }
    tokio::join!(
        tapestry.delete("etcdbackups/cut"),
        tapestry.delete("etcdbackups/keys")
    );
    assert!(bucket.keys().await.is_empty());
}

#[tokio::test]
async fn a_backup_outlasts_the_loss_of_its_member_and_a_restart_of_the_store() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = cluster_and_bucket(&tapestry, json!({})).await;
    let endpoint = relays::restarting().await;
    let spec = bucket.spec(json!({"clusterName": "a", "s3": {"endpoint": endpoint}}));

    // The Job's pod is held back until the member that was chosen for it is down.
    let quota = forbid_pods(&tapestry).await;
    let chosen = etcd.members().await.remove(0);
    let backup = tapestry.order("etcdbackups/b", spec).await;
    tapestry.until_mentions(&backup, "the Job").await;
    etcd.take_down(&chosen).await;
    tapestry.kube.delete(&quota).await;

    tapestry.succeeded(&backup).await;
    assert_eq!(bucket.keys().await.len(), 2);
}

#[tokio::test]
async fn a_download_that_breaks_after_its_first_minute_goes_on() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = cluster_and_bucket(&tapestry, json!({"size": 1})).await;
    etcd.fill(5).await;
    let backup = back_up(&etcd, &bucket, "b").await;

    let endpoint = relays::breaking_after_a_minute().await;
    let location = bucket.spec(json!({
        "object": backup["status"]["location"]["object"],
        "s3": {"endpoint": endpoint},
    }));
    let restore = restore_new(&tapestry, "new", json!({"location": location})).await;
    tapestry.succeeded(&restore).await;

    let restored = Etcd::named(&tapestry, "new").contents("key/").await;
    assert_eq!(restored, etcd.contents("key/").await);
}

#[tokio::test]
async fn a_bad_object_or_key_fails_the_restore_before_the_cluster_is_touched() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = cluster_and_bucket(&tapestry, json!({"size": 1})).await;
    let (key, _) = tokio::join!(
        AgeKey::create(&tapestry, "age"),
        AgeKey::create(&tapestry, "other")
    );
    let encrypted = bucket.spec(json!({
        "clusterName": "a",
        "compression": true,
        "encryption": {"recipient": key.recipient, "identitySecret": "age"},
    }));
    let (plain, _) = tokio::join!(
        back_up(&etcd, &bucket, "plain"),
        tapestry.make("etcdbackups/sealed", encrypted)
    );
    let writer = etcd.writer().await;
    let before = etcd.status().await;

    // The plain backup gets a truncated copy, and then has one bit flipped.
    let object = plain["status"]["location"]["object"].text();
    let mut bytes = bucket.read(object).await;
    let first_half = bytes[..bytes.len() / 2].to_vec();
    bucket.write("truncated", first_half).await;
    bytes[9000] ^= 1;
    bucket.write(object, bytes).await;

    let from_object = |object: &str| json!({"location": bucket.spec(json!({"object": object}))});
    let with_other_key = json!({"backupName": "sealed", "identitySecret": "other"});
    let sources = [
        ("truncated", from_object("truncated"), "damaged"),
        ("flipped", from_object(object), "damaged"),
        ("key", with_other_key, "age key is not the one"),
    ];
    for (name, source, cause) in sources {
        let restore = restore_replace(&etcd, name, source).await;
        tapestry.failed(&restore, cause).await;
    }

    let restore = restore_new(&tapestry, "new", json!({"backupName": "plain"})).await;
    tapestry.failed(&restore, "damaged").await;
    tapestry
        .until("etcdclusters/new", "the name is free again", |reply| {
            reply["status"] == 404
        })
        .await;

    let verify = json!({"verify": true});
    let verification = tapestry.begin_change("etcdbackups/plain", verify).await;
    tapestry.failed(&verification, "damaged").await;
    let damaged = tapestry.get("etcdbackups/plain").await;
    assert_eq!(damaged.condition("Verified")["reason"], "Damaged");

    assert_eq!(etcd.status().await["clusterID"], before["clusterID"]);
    writer.check(&etcd).await;
    let retired = etcd.retired_claims().await;
    let reasons: Vec<_> = retired.as_object().unwrap().values().collect();
    assert_eq!(reasons, ["Unused"; 3], "one claim of each failed restore");
    etcd.wait_for_claim_count(1 + reasons.len()).await;
}
