//! Mirroring nodes.

use std::{ops::Range, time::Instant};

use futures::{StreamExt, stream};

use crate::{
    contenders::{Contender, turns},
    harness::*,
    measure::{RUNS, cost, quantile, seconds, wait_until_quiet},
    report::{Costs, Runs, Target, print_costs, print_figures},
    setup::{WRITERS, as_manifest, installation},
    usage::at_rest,
};

/// As a kubelet reports it, with its list of images.
fn realistic_node(name: &str) -> Value {
    let resources = json!({
        "cpu": "16",
        "memory": "65022856Ki",
        "pods": "110",
        "ephemeral-storage": "104845292Ki",
        "hugepages-2Mi": "0",
    });
    let info = json!({
        "architecture": "amd64",
        "bootID": format!("{name:0>36}"),
        "machineID": format!("{name:0>32}"),
        "systemUUID": format!("{name:0>36}"),
        "containerRuntimeVersion": "containerd://2.1.4",
        "kernelVersion": "6.12.0",
        "kubeletVersion": "v1.34.3",
        "operatingSystem": "linux",
        "osImage": "Debian",
    });
    let labels = json!({
        "kubernetes.io/arch": "amd64",
        "kubernetes.io/os": "linux",
        "kubernetes.io/hostname": name,
        "topology.kubernetes.io/zone": "a",
    });
    let images: Vec<_> = (0..50).map(image).collect();
    let status = json!({
        "capacity": resources,
        "allocatable": resources,
        "conditions": [
            node_condition("MemoryPressure", "False"),
            node_condition("DiskPressure", "False"),
            node_condition("PIDPressure", "False"),
            node_condition("Ready", "True"),
        ],
        "nodeInfo": info,
        "images": images,
        "addresses": [
            {"type": "InternalIP", "address": "192.0.2.1"},
            {"type": "Hostname", "address": name},
        ],
    });

    let details = json!({"metadata": {"labels": labels}, "status": status});
    merged(node(name), details)
}

fn node_condition(kind: &str, status: &str) -> Value {
    let time = "2026-01-01T00:00:00Z";
    json!({
        "type": kind,
        "status": status,
        "reason": format!("Kubelet{kind}"),
        "message": "the kubelet is posting its status",
        "lastHeartbeatTime": time,
        "lastTransitionTime": time,
    })
}

fn image(number: u32) -> Value {
    let repository = format!("registry.example.com/shop/part-{number}");
    json!({
        "names": [format!("{repository}@sha256:{number:064x}"), format!("{repository}:1")],
        "sizeBytes": 100_000_000,
    })
}

fn driver(name: &str) -> Value {
    json!({"name": name, "nodeID": "i-1", "topologyKeys": ["zone"], "allocatable": {"count": 25}})
}

async fn add_nodes(cluster: &ExtraCluster, numbers: Range<usize>) {
    let add = async |number: usize| {
        let name = format!("{}-{number}", cluster.name);
        cluster.kube.create(NODES, realistic_node(&name)).await;
        let csi = csi_node(&name, json!([driver("disk.example.com")]));
        cluster.kube.create(CSI_NODES, csi).await;
    };
    stream::iter(numbers)
        .for_each_concurrent(WRITERS, add)
        .await;
}

/// Binds one cluster under each name, and follows the change feed until all are mirrored.
async fn bind_and_wait(
    tapestry: &Tapestry,
    mut names: Vec<String>,
    kubeconfig: &str,
    nodes: usize,
) {
    let began = Instant::now();
    let mut cursor = tapestry.get("/changes").await["cursor"].clone();
    for name in &names {
        let path = format!("/clusterbindings/{name}");
        let binding = json!({
            "spec": {"mountNamespace": "default", "clusterID": name},
            "kubeconfig": kubeconfig,
        });
        tapestry.submit("PUT", &path, binding).await;
    }

    while !names.is_empty() {
        assert!(
            began.elapsed() < PATIENCE,
            "gave up waiting until {names:?} are mirrored"
        );
        let path = format!("/changes?wait=10s&cursor={}", cursor.text());
        let feed = tapestry.get(&path).await;
        for change in feed["items"].list() {
            if change["clusterBinding"]["status"]["csiNodeCount"] == nodes {
                names.retain(|name| change["target"]["name"] != **name);
            }
        }
        cursor = feed["cursor"].clone();
    }
}

/// What a mirror has made.
#[derive(Default)]
struct Mirrored {
    nodes: Vec<Value>,
    leases: Vec<Value>,
    csi_nodes: Vec<Value>,
}

impl Mirrored {
    async fn read(host: &Kube) -> Self {
        Self {
            nodes: manifests(host, NODES).await,
            leases: manifests(host, LEASES).await,
            csi_nodes: manifests(host, CSI_NODES).await,
        }
    }

    /// The seconds that it takes to create the same in another API server.
    async fn copy_by_hand(&self, host: &Kube) -> f64 {
        let copy = async |index: usize| {
            host.create(NODES, self.nodes[index].clone()).await;
            host.create(LEASES, self.leases[index].clone()).await;
            host.create(CSI_NODES, self.csi_nodes[index].clone()).await;
        };
        seconds(stream::iter(0..self.nodes.len()).for_each_concurrent(WRITERS, copy)).await
    }
}

async fn manifests(kube: &Kube, collection: &str) -> Vec<Value> {
    let list = kube.get(collection).await;
    list["items"].list().iter().map(as_manifest).collect()
}

/// The 99th percentile, in milliseconds, from a change to the CSINode `name` in `written` until a
/// watch on `watched` reports it.
async fn change_latency(written: &Kube, name: &str, watched: &Kube) -> f64 {
    let path = format!("{CSI_NODES}/{name}");
    let mut events = watched.watch(CSI_NODES).await;
    let mut samples = Vec::new();

    for number in 0..300 {
        let added = format!("d{number}.example.com");
        let patch = json!({"spec": {"drivers": [driver("disk.example.com"), driver(&added)]}});
        let write = written.patch(&path, patch);
        let appears = async { while !events.next().await.unwrap().contains(&added) {} };
        samples.push(1000.0 * seconds(async { tokio::join!(write, appears) }).await);
    }
    quantile(&samples, 0.99)
}

pub async fn nodes() {
    let edge = ExtraCluster::start().await;
    add_nodes(&edge, 0..100).await;
    compare_mirrors(&edge, 100).await;

    add_nodes(&edge, 100..1000).await;
    let (first_mirror, one_change) = compare_mirrors(&edge, 1000).await;
    first_mirror.print("First mirror of 1,000 nodes", "s", Target::AtMost(1.15));
    one_change.print(
        "One CSINode change until mirrored, p99",
        "ms",
        Target::AtMost(3.0),
    );
}

/// Prints the costs, and returns the times of the first mirror and of one change.
async fn compare_mirrors(edge: &ExtraCluster, count: usize) -> (Runs, Runs) {
    let kubeconfig = std::fs::read_to_string(&edge.path).unwrap();
    let physical_name = format!("{}-0", edge.name);
    let virtual_name = format!("vnode-{physical_name}");
    let mut first_mirror = Runs::default();
    let mut one_change = Runs::default();
    let mut costs = Costs::default();
    let mut mirrored = Mirrored::default();

    for contender in turns(RUNS) {
        let Some(program) = contender.program() else {
            let host = ExtraCluster::start().await;
            wait_until_quiet().await;
            first_mirror.add(contender, mirrored.copy_by_hand(&host.kube).await);
            let latency = change_latency(&host.kube, &virtual_name, &host.kube).await;
            one_change.add(contender, latency);
            continue;
        };

        let (host, tapestry) = installation(program).await;
        let work = bind_and_wait(&tapestry, vec![edge.name.clone()], &kubeconfig, count);
        let spent = cost(&tapestry, work).await;
        first_mirror.add(contender, spent.elapsed_seconds);
        costs.add(contender, spent);

        let latency = change_latency(&edge.kube, &physical_name, &host.kube).await;
        one_change.add(contender, latency);
        if contender == Contender::Today {
            mirrored = Mirrored::read(&host.kube).await;
        }
    }
    costs.print(&format!("Mirroring {count} nodes"));
    (first_mirror, one_change)
}

/// As many as a Kubernetes cluster can have, beside a tenth of them.
pub async fn many_nodes() {
    const MEMORY_LIMIT_OF_THE_CHART: f64 = 1024.0;
    let edge = ExtraCluster::start().await;
    let kubeconfig = std::fs::read_to_string(&edge.path).unwrap();

    for (present, count) in [(0, 500), (500, 5000)] {
        add_nodes(&edge, present..count).await;
        let mut costs = Vec::new();
        for run in 1..=3 {
            let (_host, tapestry) = installation(Program::current()).await;
            let work = bind_and_wait(&tapestry, vec![edge.name.clone()], &kubeconfig, count);
            let spent = cost(&tapestry, work).await;
            assert!(spent.peak_mebibytes < MEMORY_LIMIT_OF_THE_CHART);
            costs.push(spent);
            if run == 3 {
                print_costs(&format!("Mirroring {count} nodes"), &costs);
                print_figures("The same at rest", &at_rest(&tapestry).await);
            }
        }
    }
}

/// One API server of 20 nodes stands for every bound cluster: 50 of them would leave the cores
/// nothing.
pub async fn bindings() {
    let edge = ExtraCluster::start().await;
    add_nodes(&edge, 0..20).await;
    let kubeconfig = edge.kubeconfig_without_identity().await.to_string();

    for count in [5, 50] {
        let names: Vec<_> = (0..count).map(|number| format!("edge-{number}")).collect();
        let mut costs = Costs::default();
        for contender in turns(RUNS) {
            let Some(program) = contender.program() else {
                continue;
            };
            let (_host, tapestry) = installation(program).await;
            let work = bind_and_wait(&tapestry, names.clone(), &kubeconfig, 20);
            costs.add(contender, cost(&tapestry, work).await);
        }
        costs.print(&format!("Binding {count} clusters of 20 nodes"));
    }
}
