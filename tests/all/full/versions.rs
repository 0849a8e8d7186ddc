//! Each minor version of etcd, and the way from one to the next.

use crate::{
    backups::steps::{back_up, cluster_and_bucket, restore_replace},
    harness::*,
};

async fn check_the_life_of_a_cluster(minor: &str) {
    let tapestry = Tapestry::start().await;
    let version = newest(minor);
    let (etcd, bucket) = cluster_and_bucket(&tapestry, json!({"version": version})).await;
    let cluster = tapestry.get(&etcd.path).await;
    assert_eq!(cluster.condition("VersionAdvisory")["status"], "False");
    etcd.enable_authentication().await;
    let writer = etcd.writer().await;

    etcd.change(json!({"size": 5})).await;
    etcd.change(json!({"size": 3})).await;
    let leader = etcd.members().await.pop().unwrap();
    etcd.lose(&leader).await;
    etcd.wait_until_settled(&[leader]).await;

    // Only etcd's own words show that a volume has been emptied.
    let wiped = etcd.members().await.remove(0);
    shell(&format!("rm -r {}/data", etcd.volume(&wiped).await)).await;
    etcd.kill(&wiped).await;
    etcd.wait_until_settled(&[wiped]).await;
    etcd.act("defragment").await;
    writer.check(&etcd).await;

    etcd.fill(3).await;
    let backup = bucket.spec(json!({"clusterName": "a", "verify": true}));
    tapestry.make("etcdbackups/b", backup).await;
    etcd.fill(5).await;
    let restore = restore_replace(&etcd, "back", json!({"backupName": "b"})).await;
    tapestry.succeeded(&restore).await;
    assert_eq!(etcd.keys("key/").await.len(), 3);

    let claim = tapestry.get("etcdrestores/back").await["status"]["undoClaim"].clone();
    let undo = restore_replace(&etcd, "undo", json!({"claimName": claim})).await;
    tapestry.succeeded(&undo).await;
    assert_eq!(etcd.keys("key/").await.len(), 5);
    etcd.check_all_members_run(&version).await;
}

#[tokio::test]
async fn etcd_3_5_is_made_scaled_healed_backed_up_and_restored() {
    check_the_life_of_a_cluster("3.5").await;
}

#[tokio::test]
async fn etcd_3_6_is_made_scaled_healed_backed_up_and_restored() {
    check_the_life_of_a_cluster("3.6").await;
}

#[tokio::test]
async fn etcd_3_7_is_made_scaled_healed_backed_up_and_restored() {
    check_the_life_of_a_cluster("3.7").await;
}

#[tokio::test]
async fn an_upgrade_from_3_4_to_3_7_loses_no_write_and_each_snapshot_opens_in_the_next() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = cluster_and_bucket(&tapestry, json!({"version": newest("3.4")})).await;
    let writer = etcd.writer().await;
    etcd.fill(3).await;

    etcd.enable_authentication().await;
    let with_authentication = etcd.begin(json!({"version": newest("3.5")})).await;
    tapestry
        .failed(&with_authentication, "etcdctl auth disable")
        .await;
    etcd.check_all_members_run(&newest("3.4")).await;
    etcd.change(json!({"version": newest("3.4")})).await;
    etcd.etcdctl("auth disable").await;

    let steps = [("to-3-5", "3.5"), ("to-3-6", "3.6"), ("to-3-7", "3.7")];
    for (name, minor) in steps {
        back_up(&etcd, &bucket, name).await;
        etcd.change(json!({"version": newest(minor)})).await;
        etcd.check_all_members_run(&newest(minor)).await;
        writer.check(&etcd).await;
    }
    let events = tapestry.get("/events?pageSize=1000").await;
    assert!(
        !events.mentions("removing member"),
        "a member did not survive its upgrade"
    );

    for (name, minor) in steps {
        let template = json!({"size": 3, "version": newest(minor)});
        let restore = restore_new(
            &tapestry,
            name,
            json!({"backupName": name, "clusterTemplate": template}),
        )
        .await;
        tapestry.succeeded(&restore).await;
        let restored = Etcd::named(&tapestry, name);
        assert_eq!(restored.keys("key/").await.len(), 3);
        restored.fill(1).await;
        tapestry.delete(&restored.path).await;
    }
}
