//! Putting one prefix back into a running cluster.

use etcd_client::{DeleteOptions, PutOptions};

use super::steps::{mark_time, put, small_cluster};
use crate::{
    backups::steps::{back_up, cluster_and_bucket},
    harness::*,
};

async fn merge(tapestry: &Tapestry, name: &str, more: Value) -> Value {
    let spec =
        json!({"clusterName": "a", "restoreType": "Merge", "prefixes": ["carts/", "locks/"]});
    tapestry
        .make(&format!("etcdrestores/{name}"), merged(spec, more))
        .await["status"]
        .clone()
}

#[tokio::test]
async fn a_merge_writes_only_what_is_missing_or_differs_and_a_dry_run_nothing() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = cluster_and_bucket(&tapestry, small_cluster()).await;
    let schedule = Schedule::create(&etcd, "s", bucket.spec(json!({}))).await;
    let mut client = etcd.client().await;
    for key in ["carts/gone", "carts/changed", "carts/same", "orders/gone"] {
        put(&etcd, key, "old").await;
    }
    let lease = client.lease_grant(900, None).await.unwrap().id();
    client
        .put("locks/a", "held", Some(PutOptions::new().with_lease(lease)))
        .await
        .unwrap();
    back_up(&etcd, &bucket, "plain").await;
    let (time, then) = mark_time(&schedule, &bucket).await;

    client.delete("carts/gone", None).await.unwrap();
    client
        .delete("orders/", Some(DeleteOptions::new().with_prefix()))
        .await
        .unwrap();
    client.lease_revoke(lease).await.unwrap();
    put(&etcd, "carts/changed", "new").await;
    put(&etcd, "carts/later", "new").await;
    let damaged = Checkpoint::of(&etcd).await;
    let pods = etcd.pod_uids().await;

    let source = json!({"backupName": "s", "target": {"time": time}});
    let tried = merge(
        &tapestry,
        "try",
        merged(source.clone(), json!({"dryRun": true})),
    )
    .await;
    assert_eq!(
        tried["keys"],
        json!({"missing": 2, "different": 1, "unchanged": 1})
    );
    assert_eq!(tried["reached"]["revision"], then.revision);
    assert!(tried["reached"]["earlyBySeconds"].is_null(), "{tried}");
    assert_eq!(Checkpoint::of(&etcd).await.revision, damaged.revision);

    // This one comes through kubectl.
    let spec = json!({"clusterName": "a", "restoreType": "Merge", "prefixes": ["carts/", "locks/"], "leases": "Drop"});
    let manifest = etcd_manifest("EtcdRestore", "no-locks", merged(spec, source));
    tapestry
        .kubectl("apply -f -", &manifest.to_string())
        .await
        .unwrap();
    let done = tapestry
        .until_phase("etcdrestores/no-locks", "Completed")
        .await;
    assert_eq!(
        done["status"]["keys"],
        json!({"missing": 1, "different": 1, "unchanged": 1})
    );
    assert_eq!(Checkpoint::of(&etcd).await.revision, damaged.revision + 2);
    let text = |(key, value, _): (String, Vec<u8>, i64)| format!("{key}={}", value.escape_ascii());
    let contents: Vec<_> = etcd.contents("").await.into_iter().map(text).collect();
    assert_eq!(
        contents,
        [
            "carts/changed=old",
            "carts/gone=old",
            "carts/later=new",
            "carts/same=old"
        ]
    );

    let from_snapshot = merge(&tapestry, "plain", json!({"backupName": "plain"})).await;
    assert_eq!(
        from_snapshot["keys"],
        json!({"missing": 1, "different": 0, "unchanged": 3})
    );
    assert_eq!(etcd.contents("locks/").await[0].2, lease);
    assert_eq!(
        client
            .lease_time_to_live(lease, None)
            .await
            .unwrap()
            .granted_ttl(),
        900
    );

    let what = "the Jobs are gone, and the member and the recorder were never restarted";
    until(
        what,
        async || etcd.pod_uids().await,
        |now| now.len() == 2 && now.iter().all(|uid| pods.contains(uid)),
    )
    .await;

    // The log outlives its schedule, and the recorder does not.
    tapestry.delete(&schedule.path).await;
    until(
        "the recorder is gone",
        async || etcd.pod_uids().await,
        |now| now.len() == 1,
    )
    .await;
    assert!(!schedule.segments(&bucket).await.is_empty());
}
