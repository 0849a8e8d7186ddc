//! `backup` and `restore`.

use crate::{
    continuous::steps::{mark_time, put, small_cluster},
    harness::*,
};

#[tokio::test]
async fn data_comes_back_from_a_moment_from_a_backup_and_from_before_a_restore() {
    let tapestry = Tapestry::start().await;
    let cli = tapestry.cli();
    let (etcd, bucket) = tokio::join!(
        Etcd::create(&tapestry, "orders", small_cluster()),
        Bucket::create(&tapestry)
    );
    cli.refused("backup ordres", "not found").await;
    cli.refused("restore orders", "no good backup").await;
    cli.refused("restore orders --to latest", "no continuous backup")
        .await;
    let schedule = Schedule::create(&etcd, "nightly", bucket.spec(json!({}))).await;

    put(&etcd, "/carts/1", "three items").await;
    let (moment, _) = mark_time(&schedule, &bucket).await;
    etcd.client().await.delete("/carts/1", None).await.unwrap();
    let backup = cli.ok("backup orders --wait -o name").await;
    put(&etcd, "/later", "after the backup").await;
    let name = backup.trim_start_matches("etcdbackup/");
    cli.refused("restore orders", &format!("with the backup {name}"))
        .await;
    cli.refused("delete etcd/orders", &format!("will be left is {name}"))
        .await;
    cli.refused(
        &format!("delete etcd/orders {backup}"),
        "will be left is nightly-",
    )
    .await;
    let screen = cli.ok("status orders").await;
    assert!(screen.contains("nightly is recording"), "{screen}");

    let merge = format!("restore orders --to {moment} --prefix /carts/");
    let report = cli.ok(&format!("{merge} --dry-run")).await;
    assert!(report.contains("Missing     1 "), "{report}");
    assert_eq!(cli.ok("get restores").await, "");
    assert_eq!(etcd.keys("/").await, ["/later"]);
    cli.refused(&merge, "that value is lost").await;
    cli.ok(&format!("{merge} --yes --wait")).await;
    assert_eq!(etcd.keys("/").await, ["/carts/1", "/later"]);

    let mut replace = cli.start_on_terminal(&format!(
        "restore orders --from {backup} --name rewind --wait"
    ));
    assert!(
        replace
            .until_shows("[y/N]")
            .await
            .contains("Every later write is lost")
    );
    replace.type_in("y\n").await;
    replace.until_shows("restore orders --undo rewind").await;
    assert_eq!(replace.end().await.status, 0);
    assert!(etcd.keys("/").await.is_empty());
    cli.ok("restore orders --undo rewind --yes --wait").await;
    assert_eq!(etcd.keys("/").await, ["/carts/1", "/later"]);

    // A failure stays one when the same manifest is applied again.
    let spec = json!({"clusterName": "copy", "restoreType": "New", "backupName": "nightly", "target": {"time": "2001-01-01T00:00:00Z"}, "dryRun": true});
    cli.write(
        "early.json",
        etcd_manifest("EtcdRestore", "early", spec).to_string(),
    );
    cli.run("apply -f early.json --wait")
        .await
        .expect(FAILED, "restore failed");
    cli.run("apply -f early.json --wait")
        .await
        .expect(FAILED, "etcdrestore/early");
    cli.ok("run nightly --wait").await;

    let waiting =
        json!({"clusterName": "orders", "restoreType": "Replace", "backupName": "to-come"});
    tapestry.order("etcdrestores/waiting", waiting).await;
    let screen = cli.ok("status orders").await;
    assert!(screen.contains("the Replace restore waiting"), "{screen}");
    cli.ok("cancel waiting --wait").await;
    cli.refused("cancel waiting", "too late").await;
    cli.ok("retry backup/nightly --wait").await;
}
