//! Records, resources and databases that are put back from copies.

use super::steps::{create, create_cluster, put, refresh_status, until_reason};
use crate::{
    backups::steps::{back_up, cluster_and_bucket, restore_replace},
    harness::*,
};

#[tokio::test]
async fn an_old_record_is_taken_forward_past_a_restore_and_a_scale_up() {
    let tapestry = Tapestry::with(&[("TAPESTRY_KEEP_RETIRED_CLAIMS", "1h")]).await;
    let (etcd, bucket) = cluster_and_bucket(&tapestry, json!({"size": 1})).await;
    back_up(&etcd, &bucket, "b").await;
    put(&etcd, "replaced").await;
    let first_member = etcd.members().await.remove(0);
    let before_restore = etcd.record().await;

    let restore = restore_replace(&etcd, "r", json!({"backupName": "b"})).await;
    tapestry.succeeded(&restore).await;
    let writer = etcd.writer().await;
    let before_scale_up = etcd.record().await;
    check_nothing_happens(&etcd, &before_restore).await;

    etcd.change(json!({"size": 3})).await;
    check_nothing_happens(&etcd, &before_scale_up).await;
    check_nothing_happens(&etcd, &before_restore).await;
    writer.check(&etcd).await;
    assert!(etcd.keys("replaced").await.is_empty());
    assert_eq!(
        etcd.retired_claims().await,
        json!({&first_member: "Restore"})
    );
    tapestry.until_mentions("/events", "RecordUpdated").await;

    // The claim's own mark and the record must both say that its time is up.
    let past = "2020-01-01T00:00:00Z";
    let expired = json!({"metadata": {"annotations": {"tapestry.io/retired-until": past}}});
    let claim = etcd.claim_path(&first_member);
    tapestry.kube.patch(&claim, expired).await;
    let is_renewed =
        |claim: &Value| claim["metadata"]["annotations"]["tapestry.io/retired-until"] != past;
    assert!(
        tapestry
            .kube
            .until(&claim, "the mark is put right", is_renewed)
            .await
            .is_object()
    );
}

/// No pod is stopped and no claim deleted when `record` is put back.
async fn check_nothing_happens(etcd: &Etcd<'_>, record: &Value) {
    let objects = async || {
        let mut pods = etcd
            .owned("pods", "/metadata/labels/tapestry.io~1member")
            .await;
        pods.retain(|member| !member.is_empty());
        let mut uids = etcd.claim_names().await;
        for member in pods {
            let pod = etcd.tapestry.kube.get(&etcd.pod_path(&member)).await;
            uids.push(format!(
                "{} {}",
                pod["metadata"]["uid"], pod["metadata"]["deletionTimestamp"]
            ));
        }
        uids
    };
    let before = objects().await;
    etcd.put_record_back(record).await;
    refresh_status(etcd).await;
    assert_eq!(objects().await, before);
}

/// What a backup tool makes of an object: no status, no UID, and a label of its own.
fn as_saved(object: &Value) -> Value {
    let metadata = &object["metadata"];
    let labels = merged(
        json!({"backup.example/restored": "true"}),
        metadata.get("labels").cloned().unwrap_or(json!({})),
    );
    let kept =
        json!({"name": metadata["name"], "annotations": metadata["annotations"], "labels": labels});
    merged(
        merged(object.clone(), json!({"status": null, "metadata": null})),
        json!({"metadata": kept}),
    )
}

/// Takes a resource away without its finalizer's clean-up, as the loss of a host does.
async fn lose(tapestry: &Tapestry, path: &str) {
    tapestry.stop().await;
    tapestry
        .kube
        .patch(path, json!({"metadata": {"finalizers": []}}))
        .await;
    tapestry.kube.delete(path).await;
    tapestry.resume().await;
}

#[tokio::test]
async fn resources_that_are_made_again_keep_their_data_and_their_objects() {
    let tapestry = Tapestry::start().await;
    let (kube, namespace) = (&tapestry.kube, &tapestry.namespace);
    let (etcd, bucket) = tokio::join!(
        create_cluster(&tapestry, json!({"size": 1})),
        Bucket::create(&tapestry)
    );
    etcd.fill(5).await;
    let manifest = etcd_manifest("EtcdBackup", "b", bucket.spec(json!({"clusterName": "a"})));
    let backup_path = create(&tapestry, namespace, manifest).await;
    let backup = until_reason(&tapestry, &backup_path, "Completed").await;
    let key = backup["status"]["location"]["object"].text();
    let stored = bucket.read(key).await;
    put(&etcd, "key/later").await;

    let check_is_taken_up = async |copy: Value| {
        kube.delete(&backup_path).await;
        kube.gone(&backup_path).await;
        create(&tapestry, namespace, copy).await;
        let again = until_reason(&tapestry, &backup_path, "Completed").await;
        for field in ["sha256", "etcdRevision", "storagePath"] {
            assert_eq!(again["status"][field], backup["status"][field]);
        }
        assert!(
            bucket.read(key).await == stored,
            "the object was overwritten"
        );
    };
    // A copy from an earlier release has only its ID to go by.
    let no_saved_status = json!({"metadata": {"annotations": {"tapestry.io/saved-status": null}}});
    check_is_taken_up(merged(as_saved(&backup), no_saved_status)).await;

    // From a manifest in git, first with its ID, which is then not its UID, and then with nothing.
    let cluster_path = tapestry.resource(&etcd.path);
    let cluster = kube.get(&cluster_path).await;
    for copy in [
        as_saved(&cluster),
        etcd_manifest("EtcdCluster", "a", json!({"size": 1})),
    ] {
        lose(&tapestry, &cluster_path).await;
        create(&tapestry, namespace, copy).await;
        let again = until_reason(&tapestry, &cluster_path, "Healthy").await;
        assert_eq!(again["status"]["clusterID"], cluster["status"]["clusterID"]);
    }
    etcd.wait_until_settled(&[]).await;
    assert_eq!(etcd.keys("key/").await.len(), 6);

    // With its volumes gone, the cluster does not start empty, and the backup needs no cluster.
    kube.delete(&cluster_path).await;
    kube.gone(&cluster_path).await;
    create(&tapestry, namespace, as_saved(&cluster)).await;
    until_reason(&tapestry, &cluster_path, "DataLost").await;
    check_is_taken_up(as_saved(&backup)).await;
    assert!(etcd.claim_names().await.is_empty());
}

#[tokio::test]
async fn a_retained_claim_outlives_a_second_delete_from_an_old_database() {
    let tapestry = Tapestry::start().await;
    let etcd = Etcd::create(
        &tapestry,
        "a",
        json!({"size": 1, "security": {"tls": {"enabled": false}}}),
    )
    .await;
    let claims = etcd.claim_names().await;
    let database = &tapestry.variables["DATABASE_URL"];
    let dump = tempfile::NamedTempFile::new().unwrap();
    let dump = dump.path().display();
    shell(&format!("pg_dump --clean {database} > {dump}")).await;

    etcd.change(json!({"deletionPolicy": "Retain"})).await;
    tapestry.delete(&etcd.path).await;
    tapestry.stop().await;
    shell(&format!("psql -q {database} -f {dump}")).await;
    tapestry.resume().await;

    let cluster = etcd.wait_until_halted("DataLost").await;
    assert!(cluster.condition("Stalled").mentions(&claims[0]));
    assert!(etcd.owned_names("pods").await.is_empty());
    tapestry.delete(&etcd.path).await;
    assert_eq!(etcd.claim_names().await, claims);
    assert_eq!(
        etcd.owned("persistentvolumeclaims", "/metadata/deletionTimestamp")
            .await,
        [""]
    );
}
