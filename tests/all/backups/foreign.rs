//! Snapshots that Tapestry did not take, and those that a cluster cannot run on.

use etcd_client::{AlarmAction, AlarmOptions, AlarmType};

use super::steps::{back_up, cluster_and_bucket};
use crate::harness::*;

/// Writes to a pipe, so that the sizes come after the file, as k3s has them.
const ZIP: &str = "import sys, zipfile; \
    z = zipfile.ZipFile(sys.stdout.buffer, 'w', zipfile.ZIP_DEFLATED); z.write('db'); z.close()";

/// Stores a snapshot from `etcdctl` as `name`, after it has been through the shell command `filter`.
async fn store_snapshot(etcd: &Etcd<'_>, bucket: &Bucket, name: &str, filter: &str) {
    let files = etcd.files().await;
    let folder = files.path().display();
    let member = etcd.status().await["members"][0]["clientURL"].clone();
    let save = format!("snapshot save {folder}/db");
    etcd.etcdctl_at(member.text(), &files, &save).await.unwrap();
    shell(&format!("cd {folder}; {filter} <db | cat >object")).await;
    bucket
        .write(name, std::fs::read(files.path().join("object")).unwrap())
        .await;
}

#[tokio::test]
async fn a_foreign_snapshot_is_restored_or_refused_with_its_cause() {
    let tapestry = Tapestry::start().await;
    let version = newest("3.6");
    let (etcd, bucket) =
        cluster_and_bucket(&tapestry, json!({"size": 1, "version": version})).await;
    etcd.fill(3).await;
    back_up(&etcd, &bucket, "own").await;

    // Zipped, and under the alarm CORRUPT.
    let mut client = etcd.client().await;
    let mut of_member = AlarmOptions::new();
    of_member.with_member(1);
    client
        .alarm(
            AlarmAction::Activate,
            AlarmType::Corrupt,
            Some(of_member.clone()),
        )
        .await
        .unwrap();
    store_snapshot(&etcd, &bucket, "k3s.zip", &format!("python3 -c \"{ZIP}\"")).await;
    client
        .alarm(AlarmAction::Deactivate, AlarmType::Corrupt, Some(of_member))
        .await
        .unwrap();

    // A member's database file, which has no checksum, with authentication on.
    etcd.enable_authentication().await;
    store_snapshot(&etcd, &bucket, "db", "head -c -32").await;
    store_snapshot(&etcd, &bucket, "cut", "head -c 8192").await;

    let restore = async |name: &str, object: &str, more: Value| {
        let location = bucket.spec(json!({"object": object}));
        let spec = json!({"location": location, "clusterTemplate": {"version": version}});
        restore_new(&tapestry, name, merged(spec, more)).await
    };
    let unchecked = json!({"skipHashCheck": true});
    let without_tls = json!({"clusterTemplate": {"security": {"tls": {"enabled": false}}}});
    let too_old = json!({"clusterTemplate": {"version": newest("3.5")}});
    let refused = [
        (
            restore("checked", "db", json!({})).await,
            "needs skipHashCheck",
        ),
        (
            restore("cut", "cut", unchecked.clone()).await,
            "not a whole database",
        ),
        (
            restore("plain", "db", merged(without_tls, unchecked.clone())).await,
            "only in a cluster with TLS",
        ),
        (
            restore("old", "k3s.zip", too_old).await,
            "the data is of etcd 3.6",
        ),
    ];
    let restored = [
        ("zipped", restore("zipped", "k3s.zip", json!({})).await),
        ("bare", restore("bare", "db", unchecked).await),
    ];
    for (operation, cause) in refused {
        tapestry.failed(&operation, cause).await;
    }
    for (name, operation) in restored {
        tapestry.succeeded(&operation).await;
        let restored = Etcd::named(&tapestry, name);
        assert_eq!(restored.keys("key/").await.len(), 3);
        restored.fill(1).await;
    }

    // With no template, the cluster gets the backup's version and not the installation's.
    restore_new(
        &tapestry,
        "same",
        json!({"backupName": "own", "clusterTemplate": null}),
    )
    .await;
    let made = tapestry
        .kube
        .until_exists(&tapestry.resource("etcdclusters/same"))
        .await;
    assert_eq!(made["spec"]["version"], version);
}
