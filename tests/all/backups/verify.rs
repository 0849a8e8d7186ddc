//! Verification of a backup, and schedules whose Secrets go missing.

use super::steps::{back_up, cluster_and_bucket};
use crate::harness::*;

#[tokio::test]
async fn a_missing_secret_holds_no_schedule_up() {
    let tapestry = Tapestry::start().await;
    let ((_, bucket), key) = tokio::join!(
        cluster_and_bucket(&tapestry, json!({"size": 1})),
        AgeKey::create(&tapestry, "age")
    );

    // A run that cannot be verified succeeds, and its schedule is Degraded until one can.
    let tested = "etcdbackups/tested";
    let spec = bucket.spec(json!({
        "clusterName": "a",
        "schedule": "@yearly",
        "verify": true,
        "encryption": {"recipient": key.recipient, "identitySecret": "mistyped"},
    }));
    tapestry.make(tested, spec).await;
    tapestry.act(tested, "run").await;
    let schedule = tapestry.get(tested).await;
    let degraded = schedule.condition("Degraded");
    assert_eq!(degraded["reason"], "LastRunNotVerified", "{degraded}");
    assert!(degraded.mentions("mistyped not found"), "{degraded}");

    let correction = json!({"encryption": {"identitySecret": "age"}});
    tapestry.change(tested, correction).await;
    tapestry.act(tested, "run").await;
    assert!(tapestry.get(tested).await.condition("Degraded").is_null());

    // The keys move to another Secret while a run waits for its cluster.
    let moved = "etcdbackups/moved";
    let keys = json!({"AWS_ACCESS_KEY_ID": "sandbox", "AWS_SECRET_ACCESS_KEY": "sandbox-secret"});
    tapestry.secret("old", keys).await;
    let spec = bucket.spec(json!({
        "clusterName": "absent",
        "schedule": "@yearly",
        "s3": {"credentialsSecret": "old"},
    }));
    tapestry.make(moved, spec).await;
    let run = tapestry
        .submit("POST", "etcdbackups/moved/run", Value::Null)
        .await;
    tapestry.until_mentions(moved, "absent to exist").await;

    let new_secret = json!({"s3": {"credentialsSecret": "s3"}});
    tapestry.change(moved, new_secret).await;
    tapestry.delete("secrets/old").await;
    tapestry.failed(&run, "old not found").await;
}

#[tokio::test]
async fn a_backup_stays_completed_while_it_is_tested_later() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = cluster_and_bucket(&tapestry, json!({"size": 1})).await;
    back_up(&etcd, &bucket, "b").await;
    let path = "etcdbackups/b";

    let quota = forbid_pods(&tapestry).await;
    let verification = tapestry.begin_change(path, json!({"verify": true})).await;
    let waiting = tapestry.until_mentions(path, "the Job").await;
    assert_eq!(waiting["status"]["phase"], "Completed");
    assert!(tapestry.get(&verification).await["finishedAt"].is_null());

    tapestry.kube.delete(&quota).await;
    tapestry.succeeded(&verification).await;
    let verified = tapestry.get(path).await;
    assert_eq!(verified.condition("Verified")["status"], "True");
}

#[tokio::test]
async fn a_verification_and_a_check_of_the_store_are_repeated_once_the_keys_are_right() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = cluster_and_bucket(&tapestry, json!({"size": 1})).await;
    let backup = back_up(&etcd, &bucket, "b").await;
    assert_eq!(backup["status"]["clusterSize"], 1);
    let retry = async |path: &str| {
        let action = format!("{path}/retry");
        tapestry.submit("POST", &action, Value::Null).await
    };
    let (single, schedule) = ("etcdbackups/b", "etcdbackups/s");
    let needless = retry(single).await;
    tapestry.failed(&needless, "only a verification").await;

    let wrong = json!({"AWS_ACCESS_KEY_ID": "sandbox", "AWS_SECRET_ACCESS_KEY": "wrong"});
    tapestry.secret("s3", wrong).await;
    let spec = bucket.spec(json!({"clusterName": "a", "schedule": "@yearly"}));
    let check = tapestry.order(schedule, spec).await;
    let verification = tapestry.begin_change(single, json!({"verify": true})).await;
    tapestry.failed(&check, "does not take an upload").await;
    tapestry
        .failed(&verification, "could not be restored")
        .await;
    let too_soon = retry(single).await;
    tapestry.failed(&too_soon, "could not be restored").await;

    Bucket::put_keys(&tapestry).await;
    for operation in [retry(single).await, retry(schedule).await] {
        tapestry.succeeded(&operation).await;
    }
    for path in [single, schedule] {
        let mended = tapestry.get(path).await;
        assert_eq!(mended.condition("Ready")["status"], "True", "{mended}");
        assert!(mended.condition("Stalled").is_null(), "{mended}");
    }
    let verified = tapestry.get(single).await;
    assert_eq!(verified.condition("Verified")["status"], "True");
}
