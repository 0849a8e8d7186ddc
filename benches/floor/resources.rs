//! Carrying many requests out, from the first POST until every operation has ended. The baseline
//! makes the same writes in Kubernetes, and reads and watches nothing.

use std::time::Instant;

use futures::{StreamExt, stream};

use crate::{
    api::Collection,
    contenders::{Contender, turns},
    harness::*,
    measure::{Cost, RUNS, cost, seconds},
    report::{Costs, Runs, Target},
    setup::{WRITERS, as_manifest, installation},
    usage::Usage,
};

pub async fn carry_out() {
    for count in [1000, 10_000] {
        let mut times = Runs::default();
        let mut costs = Costs::default();
        let mut writes = None;

        for contender in turns(RUNS) {
            let Some(program) = contender.program() else {
                let writes = writes.as_ref().expect("today's build goes first");
                times.add(contender, write_by_hand(writes, count).await);
                continue;
            };
            let (_host, tapestry) = installation(program).await;
            let before = Usage::of(&tapestry).await;
            let spent = order_and_wait(&tapestry, count).await;
            if contender == Contender::Today {
                let made = Usage::of(&tapestry).await.writes - before.writes;
                writes = Some(Writes::read(&tapestry, made / count as f64).await);
            }
            times.add(contender, spent.elapsed_seconds);
            costs.add(contender, spent);
        }

        let work = format!("Carrying out {count} resources");
        times.print(&work, "s", Target::AtMost(1.5));
        costs.print(&work);
    }
}

async fn order_and_wait(tapestry: &Tapestry, count: usize) -> Cost {
    let work = async {
        Collection::rest(tapestry).creates_a_second(0..count).await;
        wait_for_all_operations(tapestry).await;
    };
    let spent = cost(tapestry, work).await;

    let states = tapestry.sql("SELECT DISTINCT state FROM operations").await;
    assert_eq!(states, "Succeeded");
    spent
}

async fn wait_for_all_operations(tapestry: &Tapestry) {
    let newest_open =
        "SELECT id FROM operations WHERE finished_at IS NULL ORDER BY id DESC LIMIT 1";
    let began = Instant::now();
    loop {
        let id = tapestry.sql(newest_open).await;
        if id.is_empty() {
            return;
        }
        tapestry.get(&format!("/operations/{id}?wait=60s")).await;
        assert!(
            began.elapsed() < 5 * PATIENCE,
            "gave up waiting until every operation has ended"
        );
    }
}

/// What Tapestry wrote for one resource: the resource, then its status, and an event.
struct Writes {
    resource: Value,
    event: Value,
}

impl Writes {
    async fn read(tapestry: &Tapestry, writes_per_resource: f64) -> Self {
        assert!(
            writes_per_resource > 2.5,
            "the baseline makes three writes, and Tapestry only {writes_per_resource}"
        );
        let resource = tapestry.resource("etcdbackups/b0");
        let events = tapestry.core("events?fieldSelector=involvedObject.name%3Db0");
        Self {
            resource: as_manifest(&tapestry.kube.get(&resource).await),
            event: as_manifest(&tapestry.kube.get(&events).await["items"][0]),
        }
    }
}

async fn write_by_hand(writes: &Writes, count: usize) -> f64 {
    // Tapestry only installs the CRDs.
    let (host, tapestry) = installation(Program::current()).await;
    tapestry.kill();
    let resources = tapestry.resource("etcdbackups");
    let events = tapestry.core("events");

    let write = async |number: usize| {
        let name = format!("b{number}");
        let names = json!({"name": name, "namespace": tapestry.namespace});
        let mut resource = merged(writes.resource.clone(), json!({"metadata": names}));
        let status = resource.as_object_mut().unwrap().remove("status");
        let created = host.kube.create(&resources, resource).await;

        let with_status = json!({
            "apiVersion": created["apiVersion"],
            "kind": created["kind"],
            "metadata": {"name": name, "resourceVersion": created["metadata"]["resourceVersion"]},
            "status": status,
        });
        let path = format!("{resources}/{name}/status");
        host.kube.call("PUT", &path, &with_status).await.unwrap();

        let about = json!({"metadata": names, "involvedObject": names});
        let event = merged(writes.event.clone(), about);
        host.kube.create(&events, event).await;
    };
    seconds(stream::iter(0..count).for_each_concurrent(WRITERS, write)).await
}
