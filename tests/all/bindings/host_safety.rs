//! What virtual Nodes could do to a host, and the settings that keep them from it.

use super::steps::{bind, mirrors_of};
use crate::harness::*;

const ZONE: &str = "topology.kubernetes.io/zone";

fn node_with_room(name: &str, labels: Value) -> Value {
    let room = json!({"pods": "10", "memory": "4Gi"});
    let more =
        json!({"metadata": {"labels": labels}, "status": {"capacity": room, "allocatable": room}});
    merged(node(name), more)
}

async fn create_tolerant_pod(tapestry: &Tapestry, name: &str) -> String {
    let pod = json!({
        "metadata": {"name": name},
        "spec": {
            "tolerations": [{"operator": "Exists"}],
            "nodeSelector": {"tapestry.io/cluster-binding": tapestry.prefix},
            "containers": [{"name": "pause", "image": "sandbox.local/pause:1"}],
        },
    });
    tapestry
        .kube
        .until_exists(&tapestry.core("serviceaccounts/default"))
        .await;
    tapestry.kube.create(&tapestry.core("pods"), pod).await;
    tapestry.core(&format!("pods/{name}"))
}

#[tokio::test]
async fn no_pod_is_stuck_on_a_virtual_node_and_the_mirror_can_be_narrowed_or_turned_off() {
    let (tapestry, edge) = tokio::join!(Tapestry::unshared(&[]), ExtraCluster::start());
    let (host, name) = (&tapestry.kube, &tapestry.prefix);
    let topology = json!({ZONE: "far", "topology.example.com/rack": "1", "pool": "a"});
    edge.kube
        .create(NODES, node_with_room(name, topology))
        .await;
    edge.kube
        .create(
            NODES,
            node_with_room(&format!("{name}-b"), json!({"pool": "b"})),
        )
        .await;
    let not_b = json!([{"key": "pool", "operator": "NotIn", "values": ["b"]}]);
    let settings = json!({"mirror": {"matchExpressions": not_b}});
    let binding = bind(&tapestry, name, &edge.kubeconfig().await, settings).await;
    let virtual_node = format!("{NODES}/vnode-{name}");
    let copy = host.until_exists(&virtual_node).await;
    assert_eq!(copy["metadata"]["labels"][ZONE], "far");

    let pod = create_tolerant_pod(&tapestry, "stranded").await;
    host.until(&pod, "it is on the virtual Node", |pod| {
        pod["spec"]["nodeName"].is_string()
    })
    .await;
    host.delete(&pod).await;
    host.gone(&pod).await;
    check_members_keep_off(&tapestry).await;

    let harmless =
        json!({"copyTopology": false, "defaultZone": "zone-1", "copyAllocatable": false});
    tapestry.change(&binding, json!({"mirror": harmless})).await;
    let copy = host
        .until(&virtual_node, "it has no room", |node| {
            node["status"]["allocatable"]["pods"] == "0"
        })
        .await;
    assert_eq!(copy["metadata"]["labels"][ZONE], "zone-1");
    assert!(!copy["metadata"]["labels"].mentions("rack"));
    let pod = create_tolerant_pod(&tapestry, "kept-off").await;
    host.until(&pod, "the scheduler refuses it", |pod| {
        pod.mentions("Too many pods")
    })
    .await;
    host.delete(&pod).await;
    assert_eq!(host.names(&mirrors_of(name)).await.len(), 1);

    tapestry
        .change(&binding, json!({"mirror": {"enabled": false}}))
        .await;
    let off = tapestry.until_mentions(&binding, "MirrorOff").await;
    assert_eq!(off.condition("Ready")["status"], "True");
    assert_eq!(off["status"]["nodeCount"], 0);
    assert!(host.names(&mirrors_of(name)).await.is_empty());
}

async fn check_members_keep_off(tapestry: &Tapestry) {
    let pod = json!({
        "tolerations": [{"operator": "Exists"}],
        "nodeSelector": {"tapestry.io/cluster-binding": tapestry.prefix},
    });
    let create = tapestry
        .order("etcdclusters/a", json!({"size": 1, "pod": pod}))
        .await;
    tapestry
        .until_mentions(&create, "node affinity/selector")
        .await;
    tapestry.delete("etcdclusters/a").await;
}

#[tokio::test]
async fn virtual_nodes_stay_within_a_limit_and_do_not_fight_a_cloud_that_deletes_them() {
    let (host, edge) = tokio::join!(ExtraCluster::start(), ExtraCluster::start());
    sandbox(&["allocate-cidrs", &host.name, "10.200.0.0/16"]).await;
    let tapestry = Tapestry::unshared(&[("KUBECONFIG", &host.path)]).await;
    for name in ["a", "b", "c", "d"] {
        edge.kube.create(NODES, node(name)).await;
    }
    let limit = |count: usize| json!({"mirror": {"maxNodes": count}});
    let binding = bind(&tapestry, "edge", &edge.kubeconfig().await, limit(3)).await;
    tapestry
        .until_mentions(&binding, "has given 3 virtual Nodes a pod CIDR")
        .await;
    tapestry
        .until_mentions(&binding, "no more than 3 virtual Nodes")
        .await;
    tapestry.change(&binding, limit(1)).await;
    tapestry
        .until_mentions(&binding, "has given 1 virtual Nodes a pod CIDR")
        .await;
    sandbox(&["signal", &format!("{}-ipam", host.name), "KILL"]).await;

    tapestry.change(&binding, json!({"mirror": null})).await;
    let set_ready = async |status: &str| {
        let patch = json!({"status": {"conditions": [{"type": "Ready", "status": status}]}});
        edge.kube.patch(&format!("{NODES}/a/status"), patch).await;
    };
    set_ready("False").await;
    let copy = format!("{NODES}/vnode-a");
    for _ in 0..2 {
        let is_not_ready = |node: &Value| node.condition("Ready")["status"] == "False";
        host.kube
            .until(&copy, "it is there, and not Ready", is_not_ready)
            .await;
        host.kube.delete(&copy).await;
    }
    tapestry
        .until_mentions(&binding, "the host keeps deleting")
        .await;
    assert!(host.kube.get(&copy).await.is_null());
    set_ready("True").await;
    host.kube.until_exists(&copy).await;
}
