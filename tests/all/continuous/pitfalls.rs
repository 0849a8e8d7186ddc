//! What etcd does that a recorder would not expect.

use etcd_client::{DeleteOptions, PutOptions, Txn, TxnOp};
use jiff::Timestamp;

use super::steps::{put, small_cluster};
use crate::{backups::steps::cluster_and_bucket, harness::*};

async fn put_many(etcd: &Etcd<'_>, count: usize) {
    let mut client = etcd.client().await;
    for first in (0..count).step_by(125) {
        let put = |number| TxnOp::put(format!("many/{number:080}"), "", None);
        let puts: Vec<_> = (first..first + 125).map(put).collect();
        client.txn(Txn::new().and_then(puts)).await.unwrap();
    }
}

#[tokio::test]
async fn huge_deletes_compactions_backlogs_leases_and_users_are_all_recorded_right() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = cluster_and_bucket(&tapestry, small_cluster()).await;
    let schedule = Schedule::create(&etcd, "s", bucket.spec(json!({"compression": true}))).await;
    let mut client = etcd.client().await;
    let mut checkpoints = Vec::new();

    // An idle cluster has no segments, and its head moves on.
    let began_at = Timestamp::now();

    let is_later = |head: &Value| {
        head["time"]
            .text()
            .parse()
            .is_ok_and(|time: Timestamp| time > began_at)
    };
    until(
        "the head is written again",
        async || schedule.head(&bucket).await,
        is_later,
    )
    .await;
    assert_eq!(schedule.segments(&bucket).await, [""; 0]);

    // One delete is a message of over 4 MB.
    put_many(&etcd, 50_000).await;
    client
        .delete("many/", Some(DeleteOptions::new().with_prefix()))
        .await
        .unwrap();
    checkpoints.push(Checkpoint::of(&etcd).await);

    // The TTL is asked for while the lease lives. The second lease may be gone by then.
    let mut leases = Vec::new();
    for key in ["lease/lasting", "lease/fleeting"] {
        schedule.catch_up(&bucket).await;
        let lease = client.lease_grant(777, None).await.unwrap().id();
        client
            .put(key, "v", Some(PutOptions::new().with_lease(lease)))
            .await
            .unwrap();
        leases.push(lease);
    }
    let leased = Checkpoint::of(&etcd).await;
    for lease in &leases {
        client.lease_revoke(*lease).await.unwrap();
    }

    // The last stored revision is a delete and a put, and is compacted while the recorder is away.
    put(&etcd, "doomed", "v").await;
    let both = [TxnOp::delete("doomed", None), TxnOp::put("kept", "v", None)];
    client.txn(Txn::new().and_then(both)).await.unwrap();
    let stored = schedule.catch_up(&bucket).await;
    let quota = schedule.stop_recorder().await;
    client.delete("kept", None).await.unwrap();
    checkpoints.push(Checkpoint::of(&etcd).await);
    client.compact(stored.revision, None).await.unwrap();

    // etcd sends a backlog 1,000 revisions at a time, each time under its latest revision.
    let backlog = (0..2500).map(|number| {
        let mut client = client.clone();
        async move {
            client
                .put(format!("backlog/{number}"), "v", None)
                .await
                .unwrap()
        }
    });
    futures::future::join_all(backlog).await;
    checkpoints.push(
        Checkpoint::read(&client, stored.revision + 1500)
            .await
            .unwrap(),
    );
    // The last reply is too large to take whole, and its fragments cut revisions in two.
    for number in 0..12 {
        let put = |name| TxnOp::put(format!("large/{name}"), vec![number; 450_000], None);
        client
            .txn(Txn::new().and_then(["a", "b", "c"].map(put)))
            .await
            .unwrap();
    }
    tapestry.kube.delete(&quota).await;
    checkpoints.push(schedule.catch_up(&bucket).await);

    let archive = schedule.archive(&bucket, None).await;
    let listed = archive.list().await;
    assert_eq!(
        (listed["windows"].list().len(), &listed["gaps"]),
        (1, &json!([])),
        "{listed}"
    );
    archive.check(&checkpoints).await;
    let mut restored = archive
        .serve(&format!("--revision {}", leased.revision))
        .await;
    leased.check(&restored.client).await;
    assert_eq!(
        restored
            .client
            .lease_time_to_live(leases[0], None)
            .await
            .unwrap()
            .granted_ttl(),
        777
    );
    let mut restored = archive
        .serve(&format!("--revision {} --drop-leases", leased.revision))
        .await;
    assert_eq!(
        Checkpoint::read(&restored.client, 0).await.unwrap().keys,
        [""; 0]
    );
    assert!(restored.client.leases().await.unwrap().leases().is_empty());

    // A user makes no revision, so a base is taken.
    assert_eq!(schedule.runs().await.len(), 1);
    client.user_add("alice", "secret", None).await.unwrap();
    let manifests = async || {
        bucket
            .keys()
            .await
            .iter()
            .filter(|key| key.ends_with(".zst.json"))
            .count()
    };
    until("there is a second base", manifests, |count| *count == 2).await;
    let archive = schedule.archive(&bucket, None).await;
    let mut restored = archive.serve("--latest").await;
    assert_eq!(
        restored.client.user_list().await.unwrap().users(),
        ["alice"]
    );
}
