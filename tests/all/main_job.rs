//! The main job, by REST and by kubectl.

use crate::harness::*;

async fn nothing_is_left(tapestry: &Tapestry) {
    let ours = "labelSelector=tapestry.io/managed-by";
    for plural in [
        "pods",
        "persistentvolumeclaims",
        "services",
        "secrets",
        "configmaps",
    ] {
        tapestry
            .kube
            .gone(&tapestry.core(&format!("{plural}?{ours}")))
            .await;
    }
    for path in [
        NODES,
        "/apis/storage.k8s.io/v1/csinodes",
        "/apis/coordination.k8s.io/v1/leases",
    ] {
        assert!(
            tapestry
                .kube
                .names(&format!(
                    "{path}?labelSelector=tapestry.io/cluster-binding%3D{}",
                    tapestry.prefix
                ))
                .await
                .is_empty()
        );
    }
    assert!(
        tapestry
            .kube
            .names(&format!(
                "/api/v1/namespaces/{}-system/secrets",
                tapestry.prefix
            ))
            .await
            .is_empty()
    );
}

#[tokio::test]
async fn from_rest_calls_to_a_mirrored_node_and_a_restored_backup() {
    let (tapestry, edge) = tokio::join!(Tapestry::start(), ExtraCluster::start());
    let (kube, binding) = (&tapestry.kube, &tapestry.prefix);
    assert_eq!(
        tapestry
            .send(tapestry.request("GET", "etcdclusters").bearer_auth(""))
            .await
            .status,
        401
    );
    let refused = tapestry
        .call(
            "POST",
            "etcdclusters",
            json!({"metadata": {"name": "even"}, "spec": {"size": 4}}),
        )
        .await
        .expect(422);
    assert_eq!(refused["errors"][0]["pointer"], "/spec/size");

    let drivers = json!([{"name": "disk.example.com", "nodeID": "i-1", "topologyKeys": ["zone"]}]);
    edge.kube.create(NODES, node("worker-node-1")).await;
    let physical = edge
        .kube
        .create(
            "/apis/storage.k8s.io/v1/csinodes",
            csi_node("worker-node-1", drivers.clone()),
        )
        .await;
    let manifest = json!({"metadata": {"name": binding}, "spec": {"mountNamespace": "tapestry"}, "kubeconfig": edge.kubeconfig().await.to_string()});
    tapestry.done("POST", "/clusterbindings", manifest).await;
    let mirrored = kube
        .until(
            "/apis/storage.k8s.io/v1/csinodes/vnode-worker-node-1",
            "it is mirrored",
            Value::is_object,
        )
        .await;
    let cluster_id =
        edge.kube.get("/api/v1/namespaces/kube-system").await["metadata"]["uid"].clone();
    let labels = json!({"tapestry.io/managed-by": "tapestry", "tapestry.io/cluster-binding": binding, "tapestry.io/physical-cluster-id": cluster_id, "tapestry.io/physical-node-name": "worker-node-1"});
    assert_eq!(
        (
            &mirrored["metadata"]["labels"],
            &mirrored["spec"]["drivers"]
        ),
        (&labels, &drivers)
    );
    let notes = &mirrored["metadata"]["annotations"];
    assert!(
        notes["tapestry.io/physical-cluster-name"] == **binding
            && notes["tapestry.io/physical-csinode-uid"] == physical["metadata"]["uid"]
            && notes["tapestry.io/last-sync-time"].is_string()
    );
    let virtual_node = kube.get(&format!("{NODES}/vnode-worker-node-1")).await;
    assert_eq!(
        merged(virtual_node["metadata"]["labels"].clone(), labels),
        virtual_node["metadata"]["labels"]
    );
    assert_eq!(
        mirrored["metadata"]["ownerReferences"][0]["uid"],
        virtual_node["metadata"]["uid"]
    );
    assert_eq!(
        tapestry
            .get(&format!("/clusterbindings/{binding}/nodes"))
            .await["items"][0]["drivers"][0]["nodeID"],
        "i-1"
    );

    kube.create(
        "/api/v1/namespaces",
        json!({"metadata": {"name": tapestry.namespace, "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}),
    )
    .await;
    tapestry
        .done(
            "POST",
            "etcdclusters",
            json!({"metadata": {"name": "orders"}, "spec": {"size": 3}}),
        )
        .await;
    let table = tapestry.kubectl("get etcd --no-headers", "").await.unwrap();
    assert_eq!(
        table.split_whitespace().take(4).collect::<Vec<_>>(),
        ["orders", "Running", "3", "3"]
    );
    let orders = Etcd::named(&tapestry, "orders");
    assert_eq!(orders.etcdctl("put key/by-etcdctl yes").await, "OK");
    orders.fill(50).await;
    assert!(
        orders
            .etcdctl_with(
                &orders.files().await,
                "--cert= --key= --command-timeout=2s get key/1"
            )
            .await
            .is_err()
    );

    let bucket = Bucket::create(&tapestry).await;
    tapestry
        .make(
            "etcdbackups/once",
            bucket.spec(json!({"clusterName": "orders"})),
        )
        .await;
    tapestry
        .make(
            "etcdrestores/copy",
            json!({"clusterName": "copy", "restoreType": "New", "backupName": "once"}),
        )
        .await;
    let restored = Etcd::named(&tapestry, "copy").contents("key/").await;
    assert!(restored.len() == 51 && restored == orders.contents("key/").await);
    assert_eq!(
        tapestry.get("etcdclusters/copy").await["metadata"]["origin"],
        "api"
    );
    assert!(
        tapestry
            .get("/events?kind=EtcdCluster&name=orders")
            .await
            .says("Formed")
    );

    let paths = [
        "etcdrestores/copy",
        "etcdbackups/once",
        "etcdclusters/copy",
        "etcdclusters/orders",
        &format!("/clusterbindings/{binding}"),
    ];
    futures::future::join_all(paths.map(|path| tapestry.delete(path))).await;
    nothing_is_left(&tapestry).await;
    assert_eq!(bucket.keys().await.len(), 2);
}

#[tokio::test]
async fn the_same_manifests_work_with_kubectl() {
    let (tapestry, edge) = tokio::join!(Tapestry::start(), ExtraCluster::start());
    let (bucket, prefix) = (Bucket::create(&tapestry).await, &tapestry.prefix);
    edge.kube.create(NODES, node(prefix)).await;
    tapestry
        .secret(
            "edge",
            json!({"kubeconfig": edge.kubeconfig().await.to_string()}),
        )
        .await;
    let apply = async |kind: &str, name: &str, spec: Value| {
        let version = if kind == "ClusterBinding" {
            "cloud.tencent.com/v1beta1"
        } else {
            "etcd.etcd.io/v1alpha1"
        };
        tapestry
            .kubectl("apply -f -", &json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": spec}).to_string())
            .await
            .unwrap();
    };
    let reaches = async |path: &str, phase: &str| {
        let seen = tapestry
            .until(path, phase, |seen| seen["status"]["phase"] == phase)
            .await;
        assert_eq!(seen["metadata"]["origin"], "kubernetes");
        assert_eq!(
            tapestry.call("DELETE", path, Value::Null).await.expect(409)["code"],
            "owned_by_kubernetes"
        );
    };
    apply("ClusterBinding", prefix, json!({"secretRef": {"name": "edge", "namespace": tapestry.namespace}, "mountNamespace": "tapestry"}))
        .await;
    reaches(&format!("/clusterbindings/{prefix}"), "Ready").await;
    tapestry
        .kube
        .until(
            &format!("{NODES}/vnode-{prefix}"),
            "it is mirrored",
            Value::is_object,
        )
        .await;

    let sample = Etcd::named(&tapestry, "etcdcluster-sample");
    tapestry
        .kubectl("apply -f -", include_str!("manifests/etcdcluster.yaml"))
        .await
        .unwrap();
    sample
        .until("it says why", |seen| {
            seen.condition("Ready")
                .says("image quay.io/coreos/etcd:v3.5.9 cannot be pulled")
        })
        .await;
    let manifest = include_str!("manifests/etcdcluster.yaml").replace("3.5.9", &versions()[1]);
    tapestry.kubectl("apply -f -", &manifest).await.unwrap();
    reaches(&sample.path, "Running").await;
    sample.fill(10).await;
    apply(
        "EtcdBackup",
        "once",
        bucket.spec(json!({"clusterName": sample.name})),
    )
    .await;
    apply(
        "EtcdRestore",
        "copy",
        json!({"clusterName": "copy", "restoreType": "New", "backupName": "once", "clusterTemplate": {"size": 1}}),
    )
    .await;
    reaches("etcdrestores/copy", "Completed").await;
    reaches("etcdclusters/copy", "Running").await;
    assert_eq!(
        Etcd::named(&tapestry, "copy").contents("key/").await.len(),
        10
    );

    tapestry
        .kubectl("delete etcdrestores,etcdbackups,etcd --all", "")
        .await
        .unwrap();
    tapestry
        .kubectl(&format!("delete cb {prefix}"), "")
        .await
        .unwrap();
    nothing_is_left(&tapestry).await;
    tapestry
        .until("etcdclusters", "REST has forgotten them", |list| {
            list["items"] == json!([])
        })
        .await;
}
