//! The main job, and the changes that follow it.

use super::steps::{start, within_quota};
use crate::{
    backups::steps::{cluster_and_bucket, restore_replace},
    harness::*,
};

/// The cluster has as many members as there are nodes without a taint, and each needs its own.
#[tokio::test]
async fn a_cluster_is_made_healed_upgraded_backed_up_restored_and_deleted() {
    let tapestry = start(&[]).await;
    let spec = json!({"size": 1, "version": newest("3.6"), "pod": {"antiAffinity": "Required"}});
    let (etcd, bucket) = cluster_and_bucket(&tapestry, within_quota(spec)).await;
    let writer = etcd.writer().await;
    etcd.change(json!({"size": 3})).await;
    let first_containers = etcd.owned("pods", "/spec/containers/0/name").await;
    assert_eq!(first_containers, ["mesh-proxy"; 3]);

    let lost = etcd.members().await.remove(0);
    etcd.lose(&lost).await;
    etcd.wait_until_settled(&[lost]).await;

    let version = newest("3.7");
    etcd.change(json!({"version": version, "storage": {"size": "2Gi"}}))
        .await;
    etcd.check_all_members_run(&version).await;
    writer.check(&etcd).await;
    drop(writer);

    etcd.fill(3).await;
    let on_tainted_node = json!({
        "nodeSelector": {"dedicated": "batch"},
        "tolerations": [{"key": "dedicated", "operator": "Exists"}],
        "annotations": {"mesh.example.com/inject": "native"},
    });
    etcd.change(json!({"jobs": on_tainted_node})).await;
    let backup = json!({"clusterName": "a", "verify": true, "deletionPolicy": "Delete"});
    tapestry.make("etcdbackups/b", bucket.spec(backup)).await;
    let events = tapestry.kube.get(&tapestry.core("events")).await;
    assert!(
        events.mentions("to node-4"),
        "no Job ran on the tainted node"
    );

    etcd.fill(5).await;
    let restore = restore_replace(&etcd, "back", json!({"backupName": "b"})).await;
    tapestry.succeeded(&restore).await;
    etcd.wait_until_settled(&[]).await;
    assert_eq!(etcd.keys("key/").await.len(), 3);
    let status = etcd.status().await;
    let mut nodes: Vec<_> = status["members"]
        .list()
        .iter()
        .map(|member| member["nodeName"].text())
        .collect();
    nodes.sort();
    assert_eq!(nodes, ["node-1", "node-2", "node-3"]);

    // The backup's Job gets past the quota even when its cluster is gone.
    tapestry.delete(&etcd.path).await;
    tapestry.delete("etcdbackups/b").await;
    assert!(bucket.keys().await.is_empty());
}

#[tokio::test]
async fn members_and_jobs_run_as_the_user_that_the_platform_assigns() {
    let tapestry = start(&[("TAPESTRY_POD_USER", "assigned")]).await;
    let namespace = format!("/api/v1/namespaces/{}", tapestry.namespace);
    let assign = json!({"metadata": {"labels": {"sandbox.local/assign-uid": "1000680000"}}});
    tapestry.kube.patch(&namespace, assign).await;

    let spec = within_quota(json!({"size": 1, "pod": {"labels": {"team": "a"}}}));
    let (etcd, bucket) = cluster_and_bucket(&tapestry, spec.clone()).await;
    assert_eq!(etcd.owned("pods", "/metadata/labels/team").await, ["a"]);
    let pod = tapestry
        .kube
        .get(&etcd.pod_path(&etcd.members().await[0]))
        .await;
    assert!(pod["spec"].mentions(r#""runAsUser":1000680000"#));
    etcd.fill(3).await;
    etcd.act("rotate-ca").await;
    etcd.act("defragment").await;

    tapestry
        .make("etcdbackups/b", bucket.spec(json!({"clusterName": "a"})))
        .await;
    let copy = restore_new(
        &tapestry,
        "copy",
        json!({"backupName": "b", "clusterTemplate": spec}),
    )
    .await;
    tapestry.succeeded(&copy).await;
    assert_eq!(Etcd::named(&tapestry, "copy").keys("key/").await.len(), 3);
}
