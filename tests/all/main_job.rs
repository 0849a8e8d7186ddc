//! The main job, by REST and by kubectl: bind a cluster, run etcd, back it up, restore it, and
//! delete everything.

use futures::future::join_all;

use crate::harness::*;

const SAMPLE_CLUSTER: &str = include_str!("manifests/etcdcluster.yaml");

#[tokio::test]
async fn from_rest_calls_to_a_mirrored_node_and_a_restored_backup() {
    let (tapestry, edge) = tokio::join!(Tapestry::start(), ExtraCluster::start());

    check_bad_requests_are_refused(&tapestry).await;
    bind_and_check_the_mirror(&tapestry, &edge).await;
    let orders = create_and_use_a_cluster(&tapestry).await;
    let bucket = Bucket::create(&tapestry).await;
    back_up_and_restore(&orders, &bucket).await;

    let events = tapestry.get("/events?kind=EtcdCluster&name=orders").await;
    assert!(events.mentions("Formed"));

    let binding = format!("/clusterbindings/{}", tapestry.prefix);
    let paths = [
        "etcdrestores/copy",
        "etcdbackups/once",
        "etcdclusters/copy",
        "etcdclusters/orders",
        &binding,
    ];
    join_all(paths.map(|path| tapestry.delete(path))).await;
    check_nothing_is_left(&tapestry).await;
    assert_eq!(bucket.keys().await.len(), 2);
}

async fn check_bad_requests_are_refused(tapestry: &Tapestry) {
    let anonymous = tapestry.request("GET", "etcdclusters").bearer_auth("");
    tapestry.send(anonymous).await.expect(401);

    let even = json!({"metadata": {"name": "even"}, "spec": {"size": 4}});
    let problem = tapestry
        .call("POST", "etcdclusters", even)
        .await
        .expect(422);
    assert_eq!(problem["errors"][0]["pointer"], "/spec/size");
}

async fn bind_and_check_the_mirror(tapestry: &Tapestry, edge: &ExtraCluster) {
    let host = &tapestry.kube;
    let binding = tapestry.prefix.as_str();
    let drivers = json!([{"name": "disk.example.com", "nodeID": "i-1", "topologyKeys": ["zone"]}]);
    edge.kube.create(NODES, node("worker-node-1")).await;
    let physical = csi_node("worker-node-1", drivers.clone());
    let physical = edge.kube.create(CSI_NODES, physical).await;

    let kubeconfig = edge.kubeconfig().await.to_string();
    let manifest = json!({
        "metadata": {"name": binding},
        "spec": {"mountNamespace": "tapestry"},
        "kubeconfig": kubeconfig,
    });
    tapestry.done("POST", "/clusterbindings", manifest).await;

    let mirrored_path = format!("{CSI_NODES}/vnode-worker-node-1");
    let mirrored = host.until_exists(&mirrored_path).await;
    let kube_system = edge.kube.get("/api/v1/namespaces/kube-system").await;
    let labels = json!({
        "tapestry.io/managed-by": "tapestry",
        "tapestry.io/cluster-binding": binding,
        "tapestry.io/physical-cluster-id": kube_system["metadata"]["uid"],
        "tapestry.io/physical-node-name": "worker-node-1",
    });
    assert_eq!(mirrored["metadata"]["labels"], labels);
    assert_eq!(mirrored["spec"]["drivers"], drivers);

    let annotations = &mirrored["metadata"]["annotations"];
    assert_eq!(annotations["tapestry.io/physical-cluster-name"], binding);
    assert_eq!(
        annotations["tapestry.io/physical-csinode-uid"],
        physical["metadata"]["uid"]
    );
    assert!(annotations["tapestry.io/last-sync-time"].is_string());

    // The virtual Node has those labels among its own, and owns the CSINode.
    let virtual_node = host.get(&format!("{NODES}/vnode-worker-node-1")).await;
    let node_labels = &virtual_node["metadata"]["labels"];
    assert_eq!(merged(node_labels.clone(), labels), *node_labels);
    let owner = &mirrored["metadata"]["ownerReferences"][0];
    assert_eq!(owner["uid"], virtual_node["metadata"]["uid"]);

    let nodes_path = format!("/clusterbindings/{binding}/nodes");
    let nodes = tapestry.get(&nodes_path).await;
    assert_eq!(nodes["items"][0]["drivers"][0]["nodeID"], "i-1");
}

async fn create_and_use_a_cluster(tapestry: &Tapestry) -> Etcd<'_> {
    let restricted = json!({
        "metadata": {
            "name": tapestry.namespace,
            "labels": {"pod-security.kubernetes.io/enforce": "restricted"},
        },
    });
    tapestry.kube.create("/api/v1/namespaces", restricted).await;
    let manifest = json!({"metadata": {"name": "orders"}, "spec": {"size": 3}});
    tapestry.done("POST", "etcdclusters", manifest).await;

    let table = tapestry.kubectl("get etcd --no-headers", "").await.unwrap();
    let columns: Vec<_> = table.split_whitespace().take(4).collect();
    assert_eq!(columns, ["orders", "Running", "3", "3"]);

    let orders = Etcd::named(tapestry, "orders");
    assert_eq!(orders.etcdctl("put key/by-etcdctl yes").await, "OK");
    orders.fill(50).await;

    let files = orders.files().await;
    let without_certificate = "--cert= --key= --command-timeout=2s get key/1";
    let read = orders.etcdctl_with(&files, without_certificate).await;
    assert!(read.is_err());
    orders
}

async fn back_up_and_restore(orders: &Etcd<'_>, bucket: &Bucket) {
    let tapestry = orders.tapestry;
    let backup = bucket.spec(json!({"clusterName": "orders"}));
    tapestry.make("etcdbackups/once", backup).await;
    let restore = json!({"clusterName": "copy", "restoreType": "New", "backupName": "once"});
    tapestry.make("etcdrestores/copy", restore).await;

    let restored = Etcd::named(tapestry, "copy").contents("key/").await;
    assert_eq!(restored.len(), 51);
    assert_eq!(restored, orders.contents("key/").await);
    let copy = tapestry.get("etcdclusters/copy").await;
    assert_eq!(copy["metadata"]["origin"], "api");
}

#[tokio::test]
async fn the_same_manifests_work_with_kubectl() {
    let (tapestry, edge) = tokio::join!(Tapestry::start(), ExtraCluster::start());
    let bucket = Bucket::create(&tapestry).await;
    let name = &tapestry.prefix;

    edge.kube.create(NODES, node(name)).await;
    let secret = json!({"kubeconfig": edge.kubeconfig().await.to_string()});
    tapestry.secret("edge", secret).await;
    let binding = json!({
        "apiVersion": "cloud.tencent.com/v1beta1",
        "kind": "ClusterBinding",
        "metadata": {"name": name},
        "spec": {
            "secretRef": {"name": "edge", "namespace": tapestry.namespace},
            "mountNamespace": "tapestry",
        },
    });
    apply(&tapestry, &binding.to_string()).await;
    check_rest_shows_read_only(&tapestry, &format!("/clusterbindings/{name}"), "Ready").await;
    let virtual_node = format!("{NODES}/vnode-{name}");
    tapestry.kube.until_exists(&virtual_node).await;

    // The sandbox has no image of the sample's version.
    let sample = Etcd::named(&tapestry, "etcdcluster-sample");
    apply(&tapestry, SAMPLE_CLUSTER).await;
    let cause = "image quay.io/coreos/etcd:v3.5.9 cannot be pulled";
    sample
        .until(cause, |cluster| cluster.condition("Ready").mentions(cause))
        .await;
    apply(&tapestry, &SAMPLE_CLUSTER.replace("3.5.9", &versions()[1])).await;
    check_rest_shows_read_only(&tapestry, &sample.path, "Running").await;
    sample.fill(10).await;

    let backup = bucket.spec(json!({"clusterName": sample.name}));
    let backup = etcd_manifest("EtcdBackup", "once", backup);
    apply(&tapestry, &backup.to_string()).await;
    let restore = json!({
        "clusterName": "copy",
        "restoreType": "New",
        "backupName": "once",
        "clusterTemplate": {"size": 1},
    });
    let restore = etcd_manifest("EtcdRestore", "copy", restore);
    apply(&tapestry, &restore.to_string()).await;
    check_rest_shows_read_only(&tapestry, "etcdrestores/copy", "Completed").await;
    check_rest_shows_read_only(&tapestry, "etcdclusters/copy", "Running").await;
    let restored = Etcd::named(&tapestry, "copy").contents("key/").await;
    assert_eq!(restored.len(), 10);

    let delete_etcd = "delete etcdrestores,etcdbackups,etcd --all";
    tapestry.kubectl(delete_etcd, "").await.unwrap();
    let delete_binding = format!("delete cb {name}");
    tapestry.kubectl(&delete_binding, "").await.unwrap();
    check_nothing_is_left(&tapestry).await;
    tapestry
        .until("etcdclusters", "REST has forgotten them", |list| {
            list["items"] == json!([])
        })
        .await;
}

async fn apply(tapestry: &Tapestry, manifest: &str) {
    tapestry.kubectl("apply -f -", manifest).await.unwrap();
}

/// Waits until REST shows the resource in `phase`, and checks that Kubernetes owns it.
async fn check_rest_shows_read_only(tapestry: &Tapestry, path: &str, phase: &str) {
    let resource = tapestry.until_phase(path, phase).await;
    assert_eq!(resource["metadata"]["origin"], "kubernetes");

    let problem = tapestry.call("DELETE", path, Value::Null).await.expect(409);
    assert_eq!(problem["code"], "owned_by_kubernetes");
}

async fn check_nothing_is_left(tapestry: &Tapestry) {
    let host = &tapestry.kube;
    let prefix = &tapestry.prefix;

    for plural in [
        "pods",
        "persistentvolumeclaims",
        "services",
        "secrets",
        "configmaps",
    ] {
        let managed = format!("{plural}?labelSelector=tapestry.io/managed-by");
        host.gone(&tapestry.core(&managed)).await;
    }

    for collection in [NODES, CSI_NODES, "/apis/coordination.k8s.io/v1/leases"] {
        let mirrors = format!("{collection}?labelSelector=tapestry.io/cluster-binding%3D{prefix}");
        assert!(host.names(&mirrors).await.is_empty(), "{mirrors}");
    }

    let kubeconfigs = format!("/api/v1/namespaces/{prefix}-system/secrets");
    assert!(host.names(&kubeconfigs).await.is_empty());
}
