use crate::harness::*;

#[tokio::test]
async fn a_plain_cluster_can_be_paused_protected_restarted_and_retained() {
    let tapestry = Tapestry::start().await;
    let spec = json!({"size": 1, "security": {"tls": {"enabled": false}}, "deletionProtection": true, "deletionPolicy": "Retain", "compaction": {"mode": "Revision", "retention": "1000"}});
    let etcd = Etcd::create(&tapestry, "a", spec).await;
    assert!(
        etcd.credentials().await["endpoints"][0]
            .text()
            .starts_with("http://")
    );
    etcd.fill(5).await;
    let (pods, member) = (
        etcd.owned("pods", "/metadata/uid").await,
        etcd.members().await.remove(0),
    );
    etcd.change(json!({"paused": true, "size": 3})).await;
    throughout(3, "nothing is changed", async || {
        etcd.owned("persistentvolumeclaims", "/metadata/name").await == [member.clone()]
    })
    .await;
    etcd.change(json!({"paused": false, "size": 1})).await;
    etcd.act("restart").await;
    assert_ne!(etcd.owned("pods", "/metadata/uid").await, pods);

    assert_eq!(
        tapestry
            .call("DELETE", &etcd.path, Value::Null)
            .await
            .expect(409)["code"],
        "protected"
    );
    etcd.change(json!({"deletionProtection": false})).await;
    tapestry.delete(&etcd.path).await;
    assert!(etcd.owned("pods", "/metadata/name").await.is_empty());
    let restore = json!({"clusterName": "a", "restoreType": "New", "claimName": member, "clusterTemplate": {"size": 1}});
    tapestry
        .failed(
            &tapestry
                .order(
                    &format!("/namespaces/{}-b/etcdrestores/theirs", tapestry.prefix),
                    restore.clone(),
                )
                .await,
            "no cluster of this namespace",
        )
        .await;
    tapestry.make("etcdrestores/mine", restore).await;
    assert_eq!(etcd.contents("key/").await.len(), 5);
}

#[tokio::test]
async fn a_cluster_whose_namespace_was_deleted_is_not_started_empty_and_can_be_revived() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = tokio::join!(
        Etcd::create(&tapestry, "a", json!({"size": 1})),
        Bucket::create(&tapestry)
    );
    etcd.fill(5).await;
    let backup = tapestry
        .make("etcdbackups/b", bucket.spec(json!({"clusterName": "a"})))
        .await;
    let namespace = format!("/api/v1/namespaces/{}", tapestry.namespace);
    let old = tapestry.kube.get(&namespace).await["metadata"]["uid"].clone();
    tapestry.kube.delete(&namespace).await;
    tapestry
        .kube
        .until(&namespace, "it is made again", |seen| {
            seen.is_object() && seen["metadata"]["uid"] != old
        })
        .await;
    tapestry
        .kube
        .until(&tapestry.resource(&etcd.path), "it is DataLost", |seen| {
            seen["status"]["phase"] == "Failed" && seen.condition("Ready")["reason"] == "DataLost"
        })
        .await;
    throughout(3, "nothing is started", async || {
        etcd.owned("pods", "/metadata/name").await.is_empty()
            && etcd
                .owned("persistentvolumeclaims", "/metadata/name")
                .await
                .is_empty()
    })
    .await;

    tapestry
        .make(
            "etcdrestores/revive",
            json!({"clusterName": "a", "restoreType": "Replace", "backupName": "b"}),
        )
        .await;
    assert_eq!(etcd.contents("key/").await.len(), 5);
    assert_eq!(
        tapestry.get("etcdbackups/b").await["status"]["startTime"],
        backup["status"]["startTime"]
    );
}

#[tokio::test]
async fn what_keeps_a_cluster_from_starting_is_said_and_a_foreign_name_is_left_alone() {
    let tapestry = Tapestry::start().await;
    tapestry.kube.namespace(&tapestry.namespace).await;
    let foreign = tapestry
        .kube
        .create(
            &tapestry.core("services"),
            json!({"metadata": {"name": "a-client"}, "spec": {"ports": [{"port": 80}]}}),
        )
        .await;
    let taken = tapestry.order("etcdclusters/a", json!({"size": 1})).await;
    let pending = tapestry
        .order(
            "etcdclusters/b",
            json!({"size": 1, "storage": {"storageClassName": "missing"}}),
        )
        .await;
    tapestry
        .until(&taken, "it names the Service", |seen| {
            seen.says("a-client exists and is not this resource's")
        })
        .await;
    tapestry
        .until(&pending, "it names the class", |seen| {
            seen.says("is Pending: the StorageClass missing")
        })
        .await;
    tokio::join!(
        tapestry.delete("etcdclusters/a"),
        tapestry.delete("etcdclusters/b")
    );
    assert_eq!(
        tapestry.kube.get(&tapestry.core("services/a-client")).await,
        foreign
    );
}
