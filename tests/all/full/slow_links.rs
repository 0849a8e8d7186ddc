//! Transfers and calls that outlast the usual limits, and are not given up for that.

use std::time::{Duration, Instant};

use tokio::{sync::watch, time::timeout};

use crate::{
    backups::{
        relays,
        steps::{cluster_and_bucket, write_random_values},
    },
    etcd::slow_links::behind_a_slow_link,
    harness::*,
};

#[tokio::test]
async fn a_new_member_is_kept_for_as_long_as_the_database_arrives() {
    let tapestry = Tapestry::start().await;
    let etcd = behind_a_slow_link(&tapestry, &newest("3.5"), 600).await;
    let growth = etcd.begin(json!({"size": 3})).await;
    tapestry
        .until_mentions(&growth, "is receiving the leader's database")
        .await;
    let members = etcd.members().await;

    for minutes in [2, 4, 6] {
        tapestry
            .until_mentions(&growth, &format!("({minutes} min so far)"))
            .await;
    }
    let cluster = tapestry.get(&etcd.path).await;
    assert_ne!(cluster.condition("Stalled")["status"], "True", "{cluster}");

    etcd.limit_bandwidth(0).await;
    tapestry.succeeded(&growth).await;
    let grown = etcd.members().await;
    assert!(
        members.iter().all(|member| grown.contains(member)),
        "{members:?} {grown:?}"
    );
}

#[tokio::test]
async fn a_backup_outlasts_a_part_that_takes_minutes_and_one_that_is_lost_late() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = cluster_and_bucket(&tapestry, json!({"size": 1})).await;
    write_random_values(&etcd, 3).await;
    // Free pages are sent too, and their number depends on how etcd batched the writes.
    etcd.client().await.defragment().await.unwrap();

    let back_up_through = async |name: &str, endpoint: String| {
        let spec = bucket.spec(json!({"clusterName": "a", "s3": {"endpoint": endpoint}}));
        let began = Instant::now();
        tapestry.make(&format!("etcdbackups/{name}"), spec).await;
        began.elapsed().as_secs()
    };
    let (slow, lost) = tokio::join!(
        back_up_through("slow", relays::slow_to_upload().await),
        back_up_through("lost", relays::losing_a_part_after_a_minute().await),
    );
    assert!(slow > 130, "the slow part took only {slow} s");
    assert!(
        lost > 60,
        "the part was lost and sent again within {lost} s"
    );
    assert_eq!(bucket.keys().await.len(), 4);
}

#[tokio::test]
async fn a_defragment_waits_for_the_backup_that_it_began_in() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = cluster_and_bucket(&tapestry, json!({"size": 1})).await;
    // This is more than the agent holds at once, so a held upload holds up the snapshot too.
    write_random_values(&etcd, 100).await;
    let client = etcd.client().await;

    let (open_gate, gate) = watch::channel(false);
    let (endpoint, mut is_held) = relays::holding_requests(relays::COMPRESSED_PART, gate).await;
    let spec = json!({"clusterName": "a", "s3": {"endpoint": endpoint}, "compression": true});
    let backup = tapestry.order("etcdbackups/b", bucket.spec(spec)).await;
    let held = timeout(PATIENCE, is_held.wait_for(|is_held| *is_held));
    held.await.unwrap().unwrap();

    let mut maintenance = client.maintenance_client();
    // The call times out, and etcd goes on all the same.
    tokio::spawn(async move { maintenance.defragment().await });
    let serves = async || {
        let mut keys = client.kv_client();
        let answer = timeout(Duration::from_secs(2), keys.get("k", None)).await;
        matches!(answer, Ok(Ok(_)))
    };
    until("the member stops serving", &serves, |serves| !serves).await;
    let is_held_up = async || !serves().await;
    throughout(20, "the member is held up", is_held_up).await;

    open_gate.send_replace(true);
    tapestry.succeeded(&backup).await;
    until("the member serves again", &serves, |serves| *serves).await;
}

/// A defragment that begins during the snapshot keeps the member from answering in the same way.
#[tokio::test]
async fn a_base_is_kept_although_its_member_is_slow_to_answer_afterwards() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = cluster_and_bucket(&tapestry, json!({"size": 1})).await;
    let pod = format!("{}-0", etcd.members().await[0]);
    let (open_gate, gate) = watch::channel(false);
    let (endpoint, mut is_held) = relays::holding_requests(relays::COMPRESSED_PART, gate).await;
    let storage = bucket.spec(json!({"s3": {"endpoint": endpoint}, "compression": true}));
    let schedule = Schedule::named(&etcd, "s");
    tapestry
        .order(&schedule.path, Schedule::spec("a", storage))
        .await;

    // The snapshot has one part, so all of it has been read by now.
    let held = timeout(PATIENCE, is_held.wait_for(|is_held| *is_held));
    held.await.unwrap().unwrap();
    let base = format!("etcdbackups/{}", schedule.runs().await[0]);
    sandbox(&["slow-network", &tapestry.namespace, &pod, "12000"]).await;
    open_gate.send_replace(true);

    let has_ended = |base: &Value| {
        let phase = &base["status"]["phase"];
        phase == "Completed" || phase == "Failed"
    };
    let ended = tapestry.until(&base, "the base has ended", has_ended).await;
    assert_eq!(ended["status"]["phase"], "Completed", "{ended}");
}
