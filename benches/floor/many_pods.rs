//! How the cost of running pods grows with their number. Both clusters are API servers alone, and the
//! benchmark plays the host's scheduler and the lender's kubelets.

use std::{collections::HashSet, time::Duration};

use futures::{StreamExt, stream};
use tokio::time::{sleep, timeout};

use crate::{
    harness::*,
    measure::{Cost, RUNS, cost, median, seconds},
    pods::WRITERS,
    report::{print_costs, print_figures},
    setup::installation,
    usage::Usage,
};

const PODS_PER_NODE: usize = 100;
/// Longer than the five minutes after which everything is looked at again.
const REST: Duration = Duration::from_secs(320);

pub async fn grow() {
    for count in [1000, 10_000] {
        let (mut costs, mut floors) = (Vec::new(), Vec::new());
        for run in 1..=RUNS {
            let then_rest = count == 10_000 && run == RUNS;
            floors.push(time_the_writes_alone(count).await);
            costs.push(run_pods(count, then_rest).await);
        }
        print_costs(&format!("Running {count} pods"), &costs);
        let floor = format!("{:.2} s", median(&floors));
        print_figures("The same writes, without Tapestry", &floor);
    }
}

async fn run_pods(count: usize, then_rest: bool) -> Cost {
    let (host, tapestry) = installation(Program::current()).await;
    let lender = ExtraCluster::start().await;
    lend(&tapestry, &lender, count / PODS_PER_NODE).await;

    let work = async {
        tokio::join!(
            create_pods(&tapestry, count),
            play_kubelets(&tapestry, &lender.kube, count),
            until_all_run(&tapestry, &host.kube, count),
        )
    };
    let before = Usage::of(&tapestry).await;
    let cost = cost(&tapestry, work).await;
    let after = Usage::of(&tapestry).await;
    let requests = after.reads + after.writes - before.reads - before.writes;
    eprintln!(
        "  {:.1} s, {:.1} s of CPU, {:.2} requests for each pod",
        cost.elapsed_seconds,
        cost.cpu_seconds,
        requests / count as f64
    );

    if then_rest {
        rest(&tapestry, count).await;
    }
    cost
}

/// How the API servers themselves grow: each pod is made, changed and given a status, in both.
async fn time_the_writes_alone(count: usize) -> f64 {
    const PODS: &str = "/api/v1/namespaces/default/pods";
    let clusters = [ExtraCluster::start().await, ExtraCluster::start().await];
    for cluster in &clusters {
        let accounts = "/api/v1/namespaces/default/serviceaccounts";
        let account = json!({"metadata": {"name": "default"}});
        cluster.kube.create(accounts, account).await;
    }

    let write = async |number: usize| {
        let path = format!("{PODS}/p{number}");
        let change = json!({"metadata": {"annotations": {"changed": "once"}}});
        for ExtraCluster { kube, .. } in &clusters {
            kube.create(PODS, pod(number)).await;
            kube.patch(&path, change.clone()).await;
            kube.patch(&format!("{path}/status"), running()).await;
        }
    };
    seconds(stream::iter(0..count).for_each_concurrent(WRITERS, write)).await
}

fn pod(number: usize) -> Value {
    let more = json!({"envFrom": [{"configMapRef": {"name": "settings"}}], "resources": {"requests": {"cpu": "10m"}}});
    let node = format!("vnode-n{}", number / PODS_PER_NODE);
    let spec = json!({"nodeName": node, "containers": [script_container("", more)]});
    json!({"metadata": {"name": format!("p{number}")}, "spec": spec})
}

fn running() -> Value {
    json!({"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}})
}

async fn lend(tapestry: &Tapestry, lender: &ExtraCluster, nodes: usize) {
    let labels =
        json!({"tapestry.io/lent-to": "b", "pod-security.kubernetes.io/enforce": "baseline"});
    let namespace = json!({"metadata": {"name": tapestry.namespace, "labels": labels}});
    for (cluster, account) in [
        (&lender.kube, "tapestry-guest"),
        (&tapestry.kube, "default"),
    ] {
        cluster
            .call("POST", "/api/v1/namespaces", &namespace)
            .await
            .ok();
        let account = json!({"metadata": {"name": account}});
        cluster
            .create(&tapestry.core("serviceaccounts"), account)
            .await;
    }
    let settings = json!({"metadata": {"name": "settings"}, "data": {"COLOR": "red"}});
    tapestry
        .kube
        .create(&tapestry.core("configmaps"), settings)
        .await;

    for number in 0..nodes {
        let room = json!({"status": {"allocatable": {"pods": "110"}}});
        lender
            .kube
            .create(NODES, merged(node(&format!("n{number}")), room))
            .await;
        let untainted = json!({"spec": {"taints": null}});
        lender
            .kube
            .patch(&format!("{NODES}/n{number}"), untainted)
            .await;
    }
    let binding = json!({
        "spec": {"mountNamespace": "default", "pods": {"namespaces": [tapestry.namespace]}},
        "kubeconfig": std::fs::read_to_string(&lender.path).unwrap(),
    });
    tapestry.done("PUT", "/clusterbindings/b", binding).await;
    let is_open = |binding: &Value| {
        binding.condition("PodsReady")["status"] == "True"
            && binding["status"]["nodeCount"] == nodes
    };
    tapestry
        .until("/clusterbindings/b", "it lends", is_open)
        .await;
}

async fn create_pods(tapestry: &Tapestry, count: usize) {
    let pods = tapestry.core("pods");
    let create = async |number: usize| drop(tapestry.kube.create(&pods, pod(number)).await);
    stream::iter(0..count)
        .for_each_concurrent(WRITERS, create)
        .await;
}

/// Says of each pod that it runs, once its gate has been lifted.
async fn play_kubelets(tapestry: &Tapestry, lender: &Kube, count: usize) {
    let events = lender
        .follow(&tapestry.core("pods?fieldSelector=status.phase%3DPending"))
        .await;
    let (sender, names) = futures::channel::mpsc::unbounded();
    // The watch is read without pause, since an API server drops one that lags.
    let find = events
        .filter_map(async |event| {
            let pod = &event["object"];
            let is_lifted = event["type"] == "MODIFIED" && pod["spec"]["schedulingGates"].is_null();
            is_lifted.then(|| Ok(pod["metadata"]["name"].text().to_owned()))
        })
        .take(count)
        .forward(sender);
    let start = names.for_each_concurrent(WRITERS, async |name: String| {
        let path = tapestry.core(&format!("pods/{name}/status"));
        lender.patch(&path, running()).await;
    });
    tokio::join!(find, start).0.unwrap();
}

async fn until_all_run(tapestry: &Tapestry, host: &Kube, count: usize) {
    let mut events = host
        .follow(&tapestry.core("pods?fieldSelector=status.phase%3DRunning"))
        .await;
    for _ in 0..count {
        let event = timeout(PATIENCE, events.next()).await.unwrap().unwrap();
        assert_eq!(event["type"], "ADDED", "{event}");
    }
}

async fn rest(tapestry: &Tapestry, count: usize) {
    let has_counted = |binding: &Value| binding["status"]["podCount"] == count;
    tapestry
        .until("/clusterbindings/b", "all are counted", has_counted)
        .await;

    let before = Usage::of(tapestry).await;
    let mut sync_times = HashSet::new();
    for _ in 0..REST.as_secs() {
        let binding = tapestry.read("/clusterbindings/b").await;
        sync_times.insert(binding["status"]["lastSyncTime"].to_string());
        sleep(Duration::from_secs(1)).await;
    }
    let after = Usage::of(tapestry).await;
    let cpu_percent = (after.cpu_seconds - before.cpu_seconds) / REST.as_secs_f64() * 100.0;
    let figures = format!(
        "{cpu_percent:.1}% of a core, and {} writes to either cluster in {} s, of which {} set lastSyncTime",
        after.writes - before.writes,
        REST.as_secs(),
        sync_times.len() - 1,
    );
    print_figures(&format!("{count} pods at rest"), &figures);
}
