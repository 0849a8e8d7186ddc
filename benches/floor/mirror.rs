//! Mirroring nodes.

use std::time::Instant;

use futures::{StreamExt, stream};

use crate::{harness::*, measure::*};

/// As a kubelet reports it, with its list of images.
fn realistic_node(name: &str) -> Value {
    let time = "2026-01-01T00:00:00Z";
    let conditions = [("MemoryPressure", "False"), ("DiskPressure", "False"), ("PIDPressure", "False"), ("Ready", "True")].map(|(kind, status)| {
        json!({"type": kind, "status": status, "reason": format!("Kubelet{kind}"), "message": "the kubelet is posting its status", "lastHeartbeatTime": time, "lastTransitionTime": time})
    });
    let image = |number: u32| {
        let names = [
            format!("registry.example.com/shop/part-{number}@sha256:{number:064x}"),
            format!("registry.example.com/shop/part-{number}:1"),
        ];
        json!({"names": names, "sizeBytes": 100_000_000})
    };
    let room = json!({"cpu": "16", "memory": "65022856Ki", "pods": "110", "ephemeral-storage": "104845292Ki", "hugepages-2Mi": "0"});
    let info = json!({
        "architecture": "amd64", "bootID": format!("{name:0>36}"), "machineID": format!("{name:0>32}"), "systemUUID": format!("{name:0>36}"),
        "containerRuntimeVersion": "containerd://2.1.4", "kernelVersion": "6.12.0", "kubeletVersion": "v1.34.3", "operatingSystem": "linux", "osImage": "Debian",
    });
    let labels = json!({"kubernetes.io/arch": "amd64", "kubernetes.io/os": "linux", "kubernetes.io/hostname": name, "topology.kubernetes.io/zone": "a"});
    let status = json!({
        "capacity": room, "allocatable": room, "conditions": conditions, "nodeInfo": info, "images": (0..50).map(image).collect::<Vec<_>>(),
        "addresses": [{"type": "InternalIP", "address": "192.0.2.1"}, {"type": "Hostname", "address": name}],
    });
    merged(
        node(name),
        json!({"metadata": {"labels": labels}, "status": status}),
    )
}

fn drivers(names: &[&str]) -> Value {
    names.iter().map(|name| json!({"name": name, "nodeID": "i-1", "topologyKeys": ["zone"], "allocatable": {"count": 25}})).collect()
}

async fn add_nodes(cluster: &ExtraCluster, numbers: std::ops::Range<usize>) {
    let add = async |number| {
        let name = format!("{}-{number}", cluster.name);
        cluster.kube.create(NODES, realistic_node(&name)).await;
        cluster
            .kube
            .create(CSI_NODES, csi_node(&name, drivers(&["disk.example.com"])))
            .await;
    };
    stream::iter(numbers).for_each_concurrent(16, add).await;
}

/// Binds one cluster under each name, and follows the change feed until all are mirrored.
async fn mirror(tapestry: &Tapestry, mut names: Vec<String>, kubeconfig: &str, nodes: usize) {
    let (began, mut cursor) = (
        Instant::now(),
        tapestry.get("/changes").await["cursor"].clone(),
    );
    for name in &names {
        let binding = json!({"spec": {"mountNamespace": "default", "clusterID": name}, "kubeconfig": kubeconfig});
        tapestry
            .submit("PUT", &format!("/clusterbindings/{name}"), binding)
            .await;
    }
    while !names.is_empty() {
        assert!(
            began.elapsed() < PATIENCE,
            "gave up waiting until {names:?} are mirrored"
        );
        let news = tapestry
            .get(&format!("/changes?wait=10s&cursor={}", cursor.text()))
            .await;
        for whole in news["items"]
            .list()
            .iter()
            .filter(|change| change["clusterBinding"]["status"]["csiNodeCount"] == nodes)
        {
            names.retain(|name| whole["target"]["name"] != **name);
        }
        cursor = news["cursor"].clone();
    }
}

/// Sixteen writers create what a mirror has made, in another API server.
async fn copy_by_hand(mirrored: &Kube) -> f64 {
    let (host, mut lists) = (ExtraCluster::start().await, Vec::new());
    for path in [NODES, LEASES, CSI_NODES] {
        lists.push((
            path,
            mirrored.get(path).await["items"]
                .list()
                .iter()
                .map(as_manifest)
                .collect::<Vec<_>>(),
        ));
    }
    let copy = async |number: usize| {
        for (path, objects) in &lists {
            host.kube.create(path, objects[number].clone()).await;
        }
    };
    seconds(stream::iter(0..lists[0].1.len()).for_each_concurrent(16, copy)).await
}

/// The 99th percentile, in milliseconds, from a change to `path` in `written` until `host` tells of it.
async fn change_takes(written: &Kube, path: &str, host: &Kube) -> f64 {
    let (mut events, mut samples) = (host.watch(CSI_NODES).await, Vec::new());
    for number in 0..300 {
        let added = format!("d{number}.example.com");
        let write = written.patch(
            path,
            json!({"spec": {"drivers": drivers(&["disk.example.com", &added])}}),
        );
        let heard = async { while !events.next().await.unwrap().contains(&added) {} };
        samples.push(1000.0 * seconds(async { tokio::join!(write, heard) }).await);
    }
    quantile(&samples, 0.99)
}

pub async fn nodes() {
    let (edge, mut first, mut change) = (
        ExtraCluster::start().await,
        Runs::default(),
        Runs::default(),
    );
    let kubeconfig = std::fs::read_to_string(&edge.path).unwrap();
    for (had, count) in [(0, 100), (100, 1000)] {
        add_nodes(&edge, had..count).await;
        let mut costs = Vec::new();
        for _ in 0..RUNS {
            let (host, tapestry) = installation().await;
            let spent = cost(
                &tapestry,
                mirror(&tapestry, vec![edge.name.clone()], &kubeconfig, count),
            )
            .await;
            costs.push(spent);
            if count == 1000 {
                first.ours.push(spent[0]);
                change.ours.push(
                    change_takes(
                        &edge.kube,
                        &format!("{CSI_NODES}/{}-0", edge.name),
                        &host.kube,
                    )
                    .await,
                );
                tapestry.kill();
                first.floor.push(copy_by_hand(&host.kube).await);
                change.floor.push(
                    change_takes(
                        &host.kube,
                        &format!("{CSI_NODES}/vnode-{}-0", edge.name),
                        &host.kube,
                    )
                    .await,
                );
            }
        }
        note_cost(&format!("Mirroring {count} nodes"), &costs);
    }
    first.print("First mirror of 1,000 nodes", "s", Target::AtMost(1.5));
    change.print(
        "One CSINode change until mirrored, p99",
        "ms",
        Target::AtMost(3.0),
    );
}

/// One API server of 20 nodes stands for every bound cluster: 50 of them would leave the cores nothing.
pub async fn bindings() {
    let edge = ExtraCluster::start().await;
    add_nodes(&edge, 0..20).await;
    let kubeconfig = edge.kubeconfig().await.to_string();
    // Without the right to read kube-system, a binding is known by its clusterID alone.
    let role = "/apis/rbac.authorization.k8s.io/v1/clusterroles/tapestry-binding";
    let mut rules = edge.kube.get(role).await["rules"].list().to_vec();
    rules.retain(|rule| !rule.says("kube-system"));
    edge.kube.patch(role, json!({"rules": rules})).await;
    for count in [5, 50] {
        let (names, mut costs) = (
            Vec::from_iter((0..count).map(|number| format!("edge-{number}"))),
            Vec::new(),
        );
        for _ in 0..RUNS {
            let (_host, tapestry) = installation().await;
            costs.push(cost(&tapestry, mirror(&tapestry, names.clone(), &kubeconfig, 20)).await);
        }
        note_cost(&format!("Binding {count} clusters of 20 nodes"), &costs);
    }
}
