//! Runs the manual's commands for turning a continuous backup on, and those that restore from one
//! in `docs/runbooks`, as they stand.

use futures::future::join_all;

use crate::{
    continuous::steps::{mark_time, put},
    harness::*,
};

const TURN_ON: &str = include_str!("../../../docs/tasks/turn-on-continuous-backup.md");
const KEYS_DELETED: &str = include_str!("../../../docs/runbooks/keys-were-deleted.md");
const DATA_GONE: &str = include_str!("../../../docs/runbooks/data-is-wrong-or-gone.md");
const NO_TAPESTRY: &str = include_str!("../../../docs/runbooks/tapestry-cannot-be-run.md");
const BUCKET_LEFT: &str = include_str!("../../../docs/runbooks/only-the-bucket-is-left.md");

#[tokio::test]
async fn the_manual_brings_back_deleted_keys_lost_volumes_and_a_lost_installation() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket, key) = tokio::join!(
        Etcd::create(&tapestry, "orders", json!({})),
        Bucket::create(&tapestry),
        AgeKey::create(&tapestry, "age")
    );
    let schedule = Schedule::named(&etcd, "nightly");
    let store = &bucket.spec(json!({}))["s3"];
    let variables = format!(
        "STORE='{store}' RECIPIENT={} FOLDER={}",
        key.recipient,
        schedule.folder()
    );
    tapestry.follow(TURN_ON, "Turn it on", &variables).await;

    put(&etcd, "/shop/carts/1", "three items").await;
    let (moment, _) = mark_time(&schedule, &bucket).await;
    etcd.client()
        .await
        .delete("/shop/carts/1", None)
        .await
        .unwrap();
    let moment = format!("MOMENT={}", moment.display_with_offset(jiff::tz::offset(1)));
    assert!(
        tapestry
            .follow(KEYS_DELETED, "See what would come back", &moment)
            .await
            .contains("Missing     1 ")
    );
    tapestry
        .follow(KEYS_DELETED, "Put them back", &moment)
        .await;
    assert_eq!(etcd.keys("/shop/").await, ["/shop/carts/1"]);

    let last = schedule.catch_up(&bucket).await;
    let members = etcd.members().await;
    join_all(members.iter().map(|member| etcd.lose(member))).await;
    etcd.wait_until_halted("DataLost").await;
    tapestry.follow(DATA_GONE, "The volumes are lost", "").await;
    last.check(&etcd.client().await).await;
    schedule.until_windows(2).await;

    let archive = schedule.archive(&bucket, None).await;
    let folder = archive.file("..").display().to_string();
    let tools = format!(
        "{}/etcd-builds/{}",
        variable("SANDBOX_CACHE"),
        newest("3.5")
    );
    let binary = variable("TAPESTRY_BIN");
    let setup = format!(
        "cd {folder}; echo '{}' >key.txt; PATH={tools}:$(dirname {binary}):$PATH; unset -f tapestry",
        key.identity
    );
    tapestry
        .follow(NO_TAPESTRY, "Tapestry is gone too", &setup)
        .await;
    assert!(archive.file("../restored/member/snap/db").exists());

    // With no cluster, the schedule still says what can be restored.
    tapestry.delete(&etcd.path).await;
    let orphan = schedule
        .until("the cluster is missed", |seen| {
            seen.condition("Archiving")["reason"] == "ClusterNotFound"
        })
        .await;
    assert_eq!(orphan["status"]["windows"].list().len(), 2);

    let second = Tapestry::unshared(&[]).await;
    Bucket::put_keys(&second).await;
    second
        .secret("age", json!({"identity": key.identity}))
        .await;
    let output = second
        .follow(
            BUCKET_LEFT,
            "Only the bucket and the key are left",
            &variables,
        )
        .await;
    assert_eq!(output.matches("firstRevision").count(), 2, "{output}");
    last.check(&Etcd::named(&second, "orders").client().await)
        .await;
}
