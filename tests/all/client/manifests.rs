//! `apply`, `diff` and `delete`.

use crate::{api::steps::api_only, harness::*};

/// In the wrong order, and each depends on another.
fn write_folder(cli: &Cli, store: &str) {
    let backup = format!(
        "kind: EtcdBackup\nmetadata: {{name: nightly}}\n\
         spec: {{clusterName: orders, storeName: {store}, schedule: '@daily', compression: yes,\n  \
         retentionPolicy: {{maxBackups: 30}}}}\n"
    );
    cli.write(
        "shop/a.yml",
        format!("\u{feff}---\n{backup}---\n").replace('\n', "\r\n"),
    );
    cli.write(
        "shop/b.json",
        etcd_manifest("EtcdCluster", "orders", json!({"size": 1})).to_string(),
    );
    let store = json!({
        "kind": "BackupStore",
        "metadata": {"name": store},
        "spec": {
            "storageType": "S3",
            "s3": {"bucket": "backups", "endpoint": "http://127.0.0.1:1"},
            "allowedNamespaces": ["*"],
        },
        "credentials": {"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "hunter2"},
    });
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s3}\ndata: {a: aHVudGVyMg==}";
    cli.write("shop/c.yaml", format!("{store}\n---\n{secret}"));
    cli.write("shop/README.md", "Not a manifest.");
    cli.write("shop/._a.yml", [0, 5, 22, 7]);
}

async fn operation_count(tapestry: &Tapestry) -> usize {
    tapestry.read("/operations").await["items"].list().len()
}

#[tokio::test]
async fn a_folder_is_applied_in_an_order_that_works_and_a_second_apply_changes_nothing() {
    let tapestry = api_only(&[]).await;
    let (cli, store) = (tapestry.cli(), &tapestry.prefix);
    write_folder(&cli, store);
    let each = |outcome: &str| {
        let names = [
            "secret/s3",
            &format!("backupstore/{store}"),
            "etcdcluster/orders",
            "etcdbackup/nightly",
        ];
        names.map(|name| format!("{name} {outcome}")).join("\n")
    };

    assert_eq!(
        cli.ok("apply -f shop --dry-run=server").await,
        each("created (dry run)")
    );
    let diff = cli.run("diff -f shop").await.expect(1, "").out;
    assert!(
        diff.contains("+  size: 1") && !diff.contains("hunter2"),
        "{diff}"
    );
    assert_eq!(operation_count(&tapestry).await, 0);

    assert_eq!(cli.ok("apply -f shop").await, each("created"));
    assert_eq!(cli.ok("apply -f shop").await, each("unchanged"));
    assert_eq!(cli.ok("diff -f shop").await, "");
    let round_trip = cli
        .script("tapestry get etcd,backups -o yaml | tapestry apply -f -")
        .await;
    assert_eq!(round_trip.matches("unchanged").count(), 2, "{round_trip}");
    assert_eq!(operation_count(&tapestry).await, 4);

    // Nothing has carried the first apply out, so waiting for the second is no success.
    cli.run("apply -f shop --timeout 8s")
        .await
        .expect(TIMED_OUT, "tapestry -n");

    // A credential is compared by a real write alone.
    cli.write(
        "shop/c.yaml",
        cli.read("shop/c.yaml").replace("aHVudGVyMg==", "bmV3"),
    );
    let rehearsed = cli.ok("apply -f shop --dry-run").await;
    assert!(
        rehearsed.starts_with("secret/s3 unchanged, unless its credentials differ"),
        "{rehearsed}"
    );
    assert!(
        cli.ok("apply -f shop")
            .await
            .starts_with("secret/s3 configured\n")
    );

    cli.write("shop/a.yml", cli.read("shop/a.yml").replace("30", "3"));
    let diff = cli.run("diff -f shop/a.yml").await.expect(1, "").out;
    assert!(
        diff.contains("-    maxBackups: 30\n+    maxBackups: 3\n"),
        "{diff}"
    );
    cli.refused("apply -f shop", "shorter retention").await;
    cli.run("apply -f shop --yes")
        .await
        .expect(0, "maxBackups 30 → 3");

    cli.ok("pause orders").await;
    cli.run("apply -f shop")
        .await
        .expect(0, "keeps paused: true");
    assert_eq!(
        tapestry.read("etcdclusters/orders").await["spec"]["paused"],
        true
    );
}

#[tokio::test]
async fn a_refusal_names_the_file_the_document_and_the_field_and_nothing_is_written() {
    let tapestry = api_only(&[]).await;
    let cli = tapestry.cli();
    cli.write(
        "shop.yaml",
        "{kind: EtcdCluster, metadata: {name: good}, spec: {}}\n---\n\
         {kind: EtcdCluster, metadata: {name: bad}, spec: {storage: {sise: 1Gi}}}\n---\n\
         {kind: Secret, metadata: {name: s3}, stringData: {'a b': hunter2}}\n---\n\
         {kind: EtcdBackup, metadata: {name: b}, spec: {clusterName: good, storeName: none}}\n",
    );
    for line in [
        "apply -f shop.yaml",
        "apply -f shop.yaml --dry-run",
        "diff -f shop.yaml",
    ] {
        let errors = cli.refused(line, "").await;
        for place in [
            "shop.yaml, document 2 (etcdcluster/bad): spec.storage.sise: ",
            "shop.yaml, document 3 (secret/s3): stringData.a b: ",
            "shop.yaml, document 4 (etcdbackup/b): spec.storeName: ",
        ] {
            assert!(errors.contains(place), "{errors}");
        }
        assert!(!errors.contains("hunter2"), "{errors}");
    }

    cli.refused(
        "apply -f shop.yaml -f shop.yaml",
        "it is also in shop.yaml, document 1",
    )
    .await;
    cli.refused("apply -f missing.yaml", "missing.yaml: No such file")
        .await;
    cli.refused("apply -f - </dev/null", "has no manifest")
        .await;
    cli.refused("apply -f /dev/zero", "larger than 4 MiB").await;
    assert_eq!(operation_count(&tapestry).await, 0);
}

#[tokio::test]
async fn a_delete_says_what_is_lost_and_holds_only_for_what_it_said() {
    let tapestry = api_only(&[]).await;
    let cli = tapestry.cli();
    let path = "etcdclusters/orders";
    tapestry
        .order(path, json!({"deletionProtection": true}))
        .await;
    tapestry
        .order(
            "etcdusers/carts",
            json!({"clusterName": "other", "grants": [grant("/", "Read")]}),
        )
        .await;
    let is_deleted = async |path| tapestry.read(path).await.mentions("deletionTimestamp");

    cli.refused("delete user/carts etcd/orders --yes", "deletionProtection")
        .await;
    assert!(!is_deleted("etcdusers/carts").await);
    tapestry
        .begin_change(path, json!({"deletionProtection": false}))
        .await;

    let errors = cli.refused("delete etcd orders", "add --yes").await;
    assert!(
        errors.contains("destroys all its keys") && errors.contains("no backup"),
        "{errors}"
    );
    assert_eq!(
        cli.ok("delete etcd orders --dry-run").await,
        "etcdcluster/orders deleted (dry run)"
    );
    cli.refused("delete etcd nothing --yes", "not found").await;
    assert_eq!(cli.ok("delete etcd nothing --ignore-not-found").await, "");

    // What a caller may not see is not thereby gone.
    let mut stranger = tapestry.cli();
    stranger
        .variables
        .insert("TAPESTRY_TOKEN", tapestry.token_for(&["other:editor"]));
    stranger
        .refused("delete etcd orders --ignore-not-found --yes", "not found")
        .await;
    stranger
        .refused("delete binding edge --ignore-not-found --yes", "admin")
        .await;

    let ask = async || {
        let delete = cli.start_on_terminal("delete etcd orders");
        let shown = delete.until_shows("[y/N]").await;
        (delete, shown)
    };
    let (mut delete, _) = ask().await;
    delete.type_in("\n").await;
    assert_eq!(delete.end().await.status, REFUSED);

    // The promise to keep the volumes is no longer true when the answer comes.
    tapestry
        .begin_change(path, json!({"deletionPolicy": "Retain"}))
        .await;
    let (mut delete, shown) = ask().await;
    assert!(shown.contains("Its volumes are kept"), "{shown}");
    tapestry
        .begin_change(path, json!({"deletionPolicy": "Delete"}))
        .await;
    delete.type_in("y\n").await;
    assert_eq!(delete.end().await.status, REFUSED);
    assert!(!is_deleted(path).await);

    let (mut delete, _) = ask().await;
    delete.type_in("yes\n").await;
    assert_eq!(delete.end().await.status, 0);
    assert!(is_deleted(path).await);
    // A second delete joins the first.
    cli.run("delete etcd orders --timeout 1s")
        .await
        .expect(TIMED_OUT, "");
}

#[tokio::test]
async fn an_apply_does_not_overwrite_what_was_made_since_its_check() {
    let tapestry = api_only(&[]).await;
    let cli = tapestry.cli();
    tapestry.order("etcdclusters/orders", json!({})).await;
    let rewind = json!({
        "clusterName": "orders", "restoreType": "Replace", "backupName": "nightly",
        "allowRevisionRollback": true,
    });
    let manifests = [
        etcd_manifest("EtcdCluster", "carts", json!({})),
        etcd_manifest("EtcdRestore", "rewind", rewind),
    ];
    cli.write("shop.json", json!(manifests).to_string());

    let mut apply = cli.start_on_terminal("apply -f shop.json");
    apply.until_shows("[y/N]").await;
    tapestry
        .order("etcdclusters/carts", json!({"deletionProtection": true}))
        .await;
    apply.type_in("y\n").await;
    let ended = apply.end().await;
    assert_eq!(ended.status, REFUSED, "{}", ended.out);
    assert!(ended.out.contains("already exists"), "{}", ended.out);
    let carts = tapestry.read("etcdclusters/carts").await;
    assert_eq!(carts["spec"]["deletionProtection"], true);
}
