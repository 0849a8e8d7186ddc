//! Follows `docs/runbooks/host-was-restored.md` on the sandbox's own etcd. That takes every object
//! in the sandbox back, so nothing else may run meanwhile.

use crate::{
    backups::steps::{back_up, cluster_and_bucket, restore_replace},
    data::steps::{create, put, until_reason},
    harness::*,
};

const HOST_RESTORED: &str = include_str!("../../../docs/runbooks/host-was-restored.md");
const HALTED: &str = include_str!("../../../docs/runbooks/cluster-has-halted.md");

/// Runs the manual's first block of shell that begins with `start`, in the tenant's namespace.
async fn follow_manual(tapestry: &Tapestry, start: &str, cluster: &str) -> String {
    let mut blocks = [HOST_RESTORED, HALTED]
        .into_iter()
        .flat_map(|page| page.split("```sh\n"))
        .filter_map(|rest| rest.split_once("```"));
    let (script, _) = blocks
        .find(|(script, _)| script.trim_start().starts_with(start))
        .unwrap();
    shell(&format!(
        "NAMESPACE={} NAME={cluster}\n{script}",
        tapestry.namespace
    ))
    .await
}

#[tokio::test]
async fn after_the_host_is_restored_each_cluster_goes_on_or_halts_and_none_loses_data_unnoticed() {
    let tapestry = Tapestry::start().await;
    let ((replaced, bucket), untouched, accepted) = tokio::join!(
        cluster_and_bucket(&tapestry, json!({"size": 1})),
        Etcd::create(&tapestry, "untouched", json!({"size": 1})),
        Etcd::create(&tapestry, "accepted", json!({"size": 1})),
    );
    tokio::join!(
        back_up(&replaced, &bucket, "before"),
        back_up(&accepted, &bucket, "other")
    );
    put(&replaced, "old").await;
    put(&accepted, "old").await;
    let spec = json!({"clusterName": "untouched", "restoreType": "Replace", "backupName": "never"});
    let waiting = create(
        &tapestry,
        &tapestry.namespace,
        etcd_manifest("EtcdRestore", "waiting", spec),
    )
    .await;
    until_reason(&tapestry, &waiting, "BackupNotFound").await;
    let folder = tempfile::tempdir().unwrap();
    let snapshot = folder.path().join("host.db").display().to_string();
    sandbox(&["save-host", &snapshot]).await;

    tapestry.kube.delete(&waiting).await;
    for (etcd, backup) in [(&replaced, "before"), (&accepted, "other")] {
        let restore = restore_replace(etcd, &etcd.name, json!({"backupName": backup})).await;
        tapestry.succeeded(&restore).await;
    }
    put(&replaced, "new").await;
    put(&untouched, "new").await;
    back_up(&replaced, &bucket, "after").await;
    let untouched_pods = untouched.pod_uids().await;

    tapestry.stop().await;
    sandbox(&["restore-host", &snapshot]).await;
    follow_manual(&tapestry, "kubectl get etcdrestores", "").await;
    tapestry.stop().await;
    tapestry.resume().await;

    until_reason(&tapestry, &waiting, "RestoreFailed").await;
    for etcd in [&replaced, &accepted] {
        etcd.wait_until_halted("DataWentBack").await;
        assert_eq!(etcd.keys("old").await.len(), 1);
    }
    let listed = follow_manual(&tapestry, "kubectl get etcd -A", "").await;
    assert_eq!(listed.matches("DataWentBack").count(), 2, "{listed}");
    assert_eq!(untouched.keys("new").await.len(), 1);
    assert_eq!(untouched.pod_uids().await, untouched_pods);

    // The backup that was taken since came through REST, so it has been made again.
    let forward = restore_replace(&replaced, "forward", json!({"backupName": "after"})).await;
    follow_manual(&tapestry, "choice=", "accepted").await;
    tapestry.succeeded(&forward).await;
    assert_eq!(replaced.keys("new").await.len(), 1);
    accepted.wait_until_settled(&[]).await;
    assert_eq!(accepted.keys("old").await.len(), 1);
}
