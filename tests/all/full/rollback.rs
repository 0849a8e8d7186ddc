//! A cluster of the release gets users, a store and a policy, goes back to the release by the steps of
//! docs/tasks/roll-back-tapestry.md, and comes forward again.

use crate::{
    harness::*,
    tenants::{steps::*, users::check_apart},
};

#[tokio::test]
async fn users_stores_and_their_history_outlast_a_rollback() {
    let tapestry = Tapestry::start_program(Program::released(), &[]).await;
    let (etcd, bucket) = tokio::join!(
        Etcd::create(&tapestry, "a", json!({"version": newest("3.5")})),
        Bucket::create(&tapestry)
    );
    etcd.fill(3).await;
    // It holds the credential that the release gave out, to the end.
    let writer = etcd.writer().await;
    let pods = etcd.pod_uids().await;

    tapestry.switch_to(Program::current()).await;
    let auth = json!({"security": {"auth": {"enabled": true}}});
    etcd.change(auth.clone()).await;
    let account = Account::create(&etcd, "db", json!({"authentication": "Password"})).await;
    let store = bucket.share(&tapestry, json!({})).await;
    let backup = json!({"storeName": store, "schedule": "@yearly", "continuous": {}});
    let policy = json!({"limits": {"clusters": 3}, "backup": backup});
    let policy = make_policy(&tapestry, policy).await;
    let schedule = Schedule::named(&etcd, &format!("a-{}", tapestry.prefix));
    schedule.until_windows(1).await;
    writer.check(&etcd).await;

    prepare_rollback(&schedule, &policy).await;
    tapestry.switch_to(Program::released()).await;
    // In a quiet installation, the feed may have nothing but the store's checks.
    tapestry
        .sql("DELETE FROM changes WHERE kind <> 'BackupStore'")
        .await;
    tapestry.sql("CALL set_newer_kinds_aside()").await;
    check_the_release_works(&etcd, &bucket).await;
    check_apart(&account, "/db/", "/others/").await;
    writer.check(&etcd).await;

    tapestry.switch_to(Program::current()).await;
    etcd.change(auth).await;
    tapestry.until_phase(&account.path, "Ready").await;
    let present = Account::read(&etcd, "db").await;
    assert_eq!(
        present.credentials["password"],
        account.credentials["password"]
    );
    check_apart(&account, "/db/", "/others/").await;
    let history = tapestry.read("/operations?kind=EtcdUser").await;
    assert_eq!(history["items"][0]["state"], "Succeeded", "{history}");
    assert_eq!(
        tapestry.read(&policy).await["spec"]["limits"]["clusters"],
        3
    );
    writer.check(&etcd).await;
    assert_eq!(etcd.pod_uids().await, pods);

    let objects = tapestry
        .read(&format!("backupstores/{store}/objects"))
        .await;
    let source = json!({"location": objects["items"][0]["location"]});
    let restore = restore_new(&tapestry, "copy", source).await;
    tapestry.succeeded(&restore).await;
    assert_eq!(Etcd::named(&tapestry, "copy").keys("key/").await.len(), 3);
    tapestry.delete(&account.path).await;
    account.check_is_locked_out("/db/k").await;
}

/// Takes away what the release would misread. The objects in the store stay, and so do etcd's users.
async fn prepare_rollback(schedule: &Schedule<'_>, policy: &str) {
    let tapestry = schedule.etcd.tapestry;
    tapestry.change(policy, json!({"backup": null})).await;
    tapestry.kube.gone(&tapestry.resource(&schedule.path)).await;
    for run in schedule.runs().await {
        let path = tapestry.resource(&format!("etcdbackups/{run}"));
        tapestry.kube.delete(&path).await;
        tapestry.kube.gone(&path).await;
    }
    schedule
        .etcd
        .change(json!({"security": {"auth": null}}))
        .await;
}

async fn check_the_release_works(etcd: &Etcd<'_>, bucket: &Bucket) {
    let tapestry = etcd.tapestry;
    for history in ["/operations", "/events"] {
        assert!(tapestry.read(history).await.mentions("EtcdCluster"));
    }
    etcd.change(json!({"healing": {"replaceAfter": "11m"}}))
        .await;
    let backup = bucket.spec(json!({"clusterName": "a"}));
    tapestry.make("etcdbackups/by-release", backup).await;
    assert!(etcd.etcdctl("auth status").await.contains("true"));
}
