//! Runs the commands that restore a snapshot or a claim in `docs/runbooks`, as they stand.

use crate::{continuous::steps::put, harness::*};

const DATA_GONE: &str = include_str!("../../../docs/runbooks/data-is-wrong-or-gone.md");
const QUORUM_LOST: &str = include_str!("../../../docs/runbooks/quorum-is-lost.md");
const BUCKET_LEFT: &str = include_str!("../../../docs/runbooks/only-the-bucket-is-left.md");

#[tokio::test]
async fn the_runbook_brings_data_back_from_each_disaster() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = tokio::join!(
        Etcd::create(&tapestry, "orders", json!({})),
        Bucket::create(&tapestry)
    );
    let follow = async |heading| tapestry.follow(DATA_GONE, heading, "").await;
    put(&etcd, "/early", "1").await;
    let spec = bucket.spec(json!({"clusterName": "orders"}));
    let backup = tapestry
        .make("etcdbackups/orders-backup", spec.clone())
        .await;
    put(&etcd, "/late", "2").await;

    follow("The data is wrong or gone").await;
    assert_eq!(etcd.keys("/").await, ["/early"]);
    follow("The restore was a mistake").await;
    assert_eq!(etcd.keys("/").await, ["/early", "/late"]);

    let members = etcd.members().await;
    tapestry.stop().await;
    tokio::join!(etcd.lose(&members[1]), etcd.lose(&members[2]));
    tapestry.resume().await;
    etcd.until("it names its survivor", |cluster| {
        cluster["status"]["survivor"].is_string()
    })
    .await;
    let shown = tapestry
        .follow(QUORUM_LOST, "Quorum is lost for good", "")
        .await;
    assert!(shown.contains("restore orders --survivor"), "{shown}");
    assert_eq!(etcd.keys("/").await, ["/early", "/late"]);

    follow("The API or Postgres is down").await;
    assert_eq!(etcd.keys("/").await, ["/early"]);

    let cli = tapestry.cli();
    cli.ok("restore orders --as copy --size 1 --wait").await;
    assert_eq!(Etcd::named(&tapestry, "copy").keys("/").await, ["/early"]);
    let store = bucket.share(&tapestry, json!({})).await;
    cli.ok(&format!("upgrade copy {} --wait", newest("3.6")))
        .await;
    cli.ok(&format!("backup copy --store {store} --wait")).await;
    cli.ok("delete etcd orders copy --yes --wait").await;

    // The default version could not read this.
    let objects = cli.ok(&format!("get objects {store} -o name")).await;
    let stored = objects.lines().last().unwrap();
    cli.ok(&format!(
        "restore copy --store {store} --object {stored} --size 1 --wait"
    ))
    .await;
    assert_eq!(Etcd::named(&tapestry, "copy").keys("/").await, ["/early"]);

    let object = backup["status"]["location"]["object"].text();
    let variables = format!("STORE='{}' OBJECT={object}", spec["s3"]);
    tapestry
        .follow(BUCKET_LEFT, "Only the bucket is left", &variables)
        .await;
    assert_eq!(etcd.keys("/").await, ["/early"]);
}
