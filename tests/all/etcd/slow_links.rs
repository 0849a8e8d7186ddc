//! Steps that take long because the network is slow, and are not given up for that.

use futures::{StreamExt, stream};

use crate::harness::*;

const DATABASE_MEGABYTES: usize = 12;

/// A cluster of one member, which needs about so long to send its database.
pub async fn behind_a_slow_link<'a>(
    tapestry: &'a Tapestry,
    version: &str,
    seconds: usize,
) -> Etcd<'a> {
    // etcd keeps 5,000 entries of its log beyond a snapshot. A member that needs more is sent the database.
    let spec = json!({
        "size": 1,
        "version": version,
        "tuning": {"snapshotCount": 1000},
        "healing": {"replaceAfter": "10s"},
    });
    let etcd = Etcd::create(tapestry, "a", spec).await;
    let mut client = etcd.client().await;
    for number in 0..DATABASE_MEGABYTES {
        let value = vec![7; 1_000_000];
        client
            .put(format!("key/{number}"), value, None)
            .await
            .unwrap();
    }
    let write = async |_| {
        client.clone().put("counter", "", None).await.unwrap();
    };
    stream::iter(0..6500).for_each_concurrent(64, write).await;

    etcd.limit_bandwidth(DATABASE_MEGABYTES * 8000 / seconds)
        .await;
    etcd
}

/// No client writes meanwhile, so the member gets no entry after the database unless Tapestry adds one.
#[tokio::test]
async fn a_new_member_says_how_much_has_arrived_and_joins_a_quiet_cluster() {
    let tapestry = Tapestry::start().await;
    let etcd = behind_a_slow_link(&tapestry, &newest("3.6"), 200).await;

    let growth = etcd.begin(json!({"size": 3})).await;
    let seen = tapestry
        .until_mentions(&growth, "is receiving the leader's database")
        .await;
    assert!(seen["message"].text().ends_with('%'), "{seen}");
    for member in etcd.status().await["members"].list() {
        assert!(member["replaceAt"].is_null(), "{member}");
    }

    etcd.limit_bandwidth(0).await;
    tapestry.succeeded(&growth).await;
}

#[tokio::test]
async fn a_job_that_makes_progress_is_given_more_time() {
    let tapestry = Tapestry::start().await;
    let bucket = Bucket::create(&tapestry).await;
    let etcd = behind_a_slow_link(&tapestry, &newest("3.6"), 200).await;
    let spec = bucket.spec(json!({"clusterName": "a"}));
    let backup = tapestry.order("etcdbackups/b", spec).await;
    let has_begun = |operation: &Value| operation["progress"]["unit"] == "bytes";
    tapestry
        .until(&backup, "the snapshot is on its way", has_begun)
        .await;

    let jobs = format!("/apis/batch/v1/namespaces/{}/jobs", tapestry.namespace);
    let job = format!("{jobs}/{}", tapestry.kube.names(&jobs).await[0]);
    let nearly_over = json!({"spec": {"activeDeadlineSeconds": 600}});
    tapestry.kube.patch(&job, nearly_over).await;
    let has_hours = |job: &Value| job["spec"]["activeDeadlineSeconds"].as_i64() >= Some(6 * 3600);
    tapestry
        .kube
        .until(&job, "the Job has hours again", has_hours)
        .await;

    etcd.limit_bandwidth(0).await;
    tapestry.succeeded(&backup).await;
}
