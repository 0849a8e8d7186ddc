//! Creating and upgrading etcd clusters.

use std::time::{Duration, Instant};

use etcd_client::Client;
use futures::{StreamExt, future::join_all, stream};
use tokio::time::interval;

use crate::{
    contenders::{Contender, Installations, turns},
    harness::*,
    measure::{RUNS, seconds},
    report::{Runs, Target},
    setup::{all_members_answer, as_manifest},
};

/// The API path and plural of a cluster's objects, in the order in which the baseline creates them.
const KINDS: [(&str, &str); 6] = [
    ("/api/v1", "secrets"),
    ("/api/v1", "configmaps"),
    ("/api/v1", "services"),
    ("/apis/policy/v1", "poddisruptionbudgets"),
    ("/api/v1", "persistentvolumeclaims"),
    ("/apis/apps/v1", "statefulsets"),
];

/// etcd's default.
const ELECTION_TIMEOUT_MS: f64 = 1000.0;

/// The baseline creates the very objects that today's build made last, with no Tapestry running.
pub async fn create() {
    let installations = Installations::start().await;
    let mut runs = Runs::default();
    let mut batches = Vec::new();

    // An election takes up to a second at random, so this row needs more rounds than the others.
    for contender in turns(3 * RUNS) {
        let Some(tapestry) = installations.give_turn(contender).await else {
            let etcd = Etcd::named(&installations.today, "timed");
            let by_hand = create_by_hand(&etcd.tapestry.kube, &batches);
            runs.add(contender, seconds_until_writable(&etcd, by_hand).await);
            delete_by_hand(&etcd).await;
            continue;
        };

        let etcd = Etcd::named(tapestry, "timed");
        let order = tapestry.order(&etcd.path, json!({}));
        runs.add(contender, seconds_until_writable(&etcd, order).await);
        tapestry.until_phase(&etcd.path, "Running").await;
        if contender == Contender::Today {
            batches = objects_before_forming(&etcd).await;
        }
        tapestry.delete(&etcd.path).await;
    }
    runs.print(
        "A 3-member TLS cluster, until all take a write",
        "s",
        Target::AtMost(1.05),
    );
}

/// From the start of `create` until all three members have taken a write.
async fn seconds_until_writable<T>(etcd: &Etcd<'_>, create: impl Future<Output = T>) -> f64 {
    let put = async |mut client: Client| client.put("k", "v", None).await.is_ok();
    let writable = all_members_answer(etcd.tapestry, &etcd.name, 3, put);
    seconds(async { tokio::join!(create, writable) }).await
}

/// A cluster's objects of one kind.
struct Batch {
    collection: String,
    objects: Vec<Value>,
}

async fn objects_before_forming(etcd: &Etcd<'_>) -> Vec<Batch> {
    let tapestry = etcd.tapestry;
    let status = etcd.status().await;
    let members = status["members"].list();
    let selector = format!("labelSelector=tapestry.io/etcd-cluster%3D{}", etcd.name);

    let mut batches = Vec::new();
    for (api, plural) in KINDS {
        let collection = format!("{api}/namespaces/{}/{plural}", tapestry.namespace);
        let list = tapestry.kube.get(&format!("{collection}?{selector}")).await;
        let objects = list["items"]
            .list()
            .iter()
            .map(|object| before_forming(object, members))
            .collect();
        batches.push(Batch {
            collection,
            objects,
        });
    }
    batches
}

/// Takes out of an object what Kubernetes assigned, and what changed when the cluster formed.
fn before_forming(object: &Value, members: &[Value]) -> Value {
    let removal = json!({"metadata": {"annotations": null, "finalizers": null}, "status": null});
    let mut object = merged(as_manifest(object), removal);

    if let Some(spec) = object.get_mut("spec").and_then(Value::as_object_mut) {
        spec.retain(|field, value| {
            // A headless Service keeps its address of "None".
            let is_assigned_address = field.starts_with("clusterIP") && !value.mentions("None");
            field != "volumeName" && !is_assigned_address
        });
    }

    let is_bootstrap_config = object["data"]["state"].is_string();
    if is_bootstrap_config {
        let peer =
            |member: &Value| format!("{}={}", member["name"].text(), member["peerURL"].text());
        let peers: Vec<_> = members.iter().map(peer).collect();
        object["data"]["state"] = "new".into();
        for member in members {
            object["data"][member["name"].text()] = peers.join(",").into();
        }
    }
    object
}

async fn create_by_hand(kube: &Kube, batches: &[Batch]) {
    for batch in batches {
        let creates = batch
            .objects
            .iter()
            .map(|object| kube.create(&batch.collection, object.clone()));
        join_all(creates).await;
    }
}

async fn delete_by_hand(etcd: &Etcd<'_>) {
    let plurals = KINDS.map(|(_, plural)| plural).join(",");
    let arguments = format!("delete {plurals} -l tapestry.io/etcd-cluster={}", etcd.name);
    etcd.tapestry.kubectl(&arguments, "").await.unwrap();
    etcd.tapestry.kube.gone(&etcd.tapestry.core("pods")).await;
}

pub async fn upgrade() {
    let installations = Installations::start().await;
    let versions = versions();
    let mut runs = Runs::default();

    for contender in turns(RUNS) {
        let Some(tapestry) = installations.give_turn(contender).await else {
            runs.add(contender, ELECTION_TIMEOUT_MS);
            continue;
        };
        let etcd = Etcd::create(tapestry, "upgraded", json!({"version": versions[1]})).await;
        let acknowledged = write_during_upgrade(&etcd, &versions[2]).await;
        runs.add(contender, longest_gap_ms(&acknowledged));
        tapestry.delete(&etcd.path).await;
    }
    runs.print(
        "Longest write gap in a rolling upgrade, against the election timeout",
        "ms",
        Target::AtMost(0.5),
    );
}

/// Sends a write to the client Service every 10 ms, whether or not the last one has been answered.
/// Returns the times at which they were acknowledged.
async fn write_during_upgrade(etcd: &Etcd<'_>, version: &str) -> Vec<Instant> {
    let client = etcd.client().await;
    let mut ticks = interval(Duration::from_millis(10));
    let upgraded = Box::pin(etcd.change(json!({"version": version})));

    let writes = stream::poll_fn(|context| ticks.poll_tick(context).map(Some))
        .take_until(upgraded)
        .map(|_| timed_write(client.clone()));
    let outcomes: Vec<_> = writes.buffer_unordered(2000).collect().await;
    outcomes.into_iter().flatten().collect()
}

/// When the write was acknowledged, if it was.
async fn timed_write(mut client: Client) -> Option<Instant> {
    client.put("k", "v", None).await.ok()?;
    Some(Instant::now())
}

fn longest_gap_ms(times: &[Instant]) -> f64 {
    let gaps = times.windows(2).map(|pair| pair[1] - pair[0]);
    gaps.max().unwrap_or_default().as_secs_f64() * 1000.0
}
