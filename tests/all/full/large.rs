//! A database that is so large that hashing it holds a member up.

use crate::harness::*;

const CANARY: &str = "a-value-to-damage";

async fn hashes_made(etcd: &Etcd<'_>, member: &str) -> u32 {
    let pod = etcd.tapestry.kube.get(&etcd.pod_path(member)).await;
    let url = format!("http://{}:2381/metrics", pod["status"]["podIP"].text());
    let metrics = run("curl", &["-sf", "--noproxy", "*", &url]).await;
    let name = "etcd_mvcc_hash_rev_duration_seconds_count ";
    let count = metrics.lines().find_map(|line| line.strip_prefix(name));
    count.unwrap().parse().unwrap()
}

#[tokio::test]
async fn the_leader_is_spared_its_hash_and_a_damaged_follower_is_still_found() {
    let tapestry = Tapestry::start().await;
    let bucket = Bucket::create(&tapestry).await;
    let etcd = Etcd::create(&tapestry, "a", json!({"size": 1})).await;
    let mut client = etcd.client().await;
    client.put("canary", CANARY, None).await.unwrap();
    for number in 0..540 {
        let value = vec![7; 1 << 20];
        client
            .put(format!("key/{number}"), value, None)
            .await
            .unwrap();
    }

    etcd.change(json!({"size": 3})).await;
    // A comparison that outlasts its pass can take five minutes to show in the status.
    let members = etcd.members().await;
    for follower in &members[..2] {
        let count = async || hashes_made(&etcd, follower).await;
        until("each follower has been hashed", count, |count| *count > 0).await;
    }
    let backup = bucket.spec(json!({"clusterName": "a", "compression": true}));
    tapestry.make("etcdbackups/b", backup).await;
    assert_eq!(hashes_made(&etcd, &members[2]).await, 0);

    etcd.damage(&members[0], CANARY).await;
    etcd.wait_until_settled(&members[..1]).await;
    assert_eq!(etcd.retired_claims().await[&members[0]], "Damaged");
}
