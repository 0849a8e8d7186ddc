//! Pods on virtual Nodes, beside the same pods made directly in the lender.

use std::{collections::HashSet, time::Duration};

use futures::{StreamExt, stream};
use tokio::time::{sleep, timeout};

use crate::{
    harness::*,
    measure::{RUNS, seconds},
    report::{Runs, Target},
};

/// How many pods are created at a time.
pub const WRITERS: usize = 16;
/// A kubelet looks for started containers once a second, so one pod's time is spread over that second.
const RUNS_OF_ONE: usize = 101;

pub async fn start() {
    let lending = Lending::start(json!({})).await;
    for (count, runs, limit) in [(1, RUNS_OF_ONE, 1.15), (100, RUNS, 1.25)] {
        let mut times = Runs::default();
        for _ in 0..runs {
            let on_the_host = lending.pod_spec(container(), json!({}));
            let time = time_until_ready(&lending, &lending.tapestry.kube, count, on_the_host);
            times.tapestry.push(time.await);

            let direct =
                json!({"containers": [container()], "automountServiceAccountToken": false});
            let time = time_until_ready(&lending, &lending.lender, count, direct);
            times.baseline.push(time.await);
        }
        let work = format!("{count} of the host's pods, until Ready");
        times.print(&work, "s", Target::AtMost(limit));
    }
    lending.unbind().await;
}

fn container() -> Value {
    script_container(
        "",
        json!({"resources": {"requests": {"cpu": "1m", "memory": "1Mi"}}}),
    )
}

/// The pods are gone from both clusters when this returns.
async fn time_until_ready(lending: &Lending, cluster: &Kube, count: usize, spec: Value) -> f64 {
    let (pods, app) = (lending.tapestry.core("pods"), unique("app"));
    let mut events = cluster.follow(&lending.pods_of(&app)).await;

    // The last pod's end was seen at a kubelet's tick. Without this, each run would begin just after one.
    sleep(Duration::from_millis(fastrand::u64(..1000))).await;

    let create = stream::iter(0..count).for_each_concurrent(WRITERS, async |number| {
        let metadata = json!({"name": format!("{app}-{number}"), "labels": {"app": app}});
        cluster
            .create(&pods, json!({"metadata": metadata, "spec": spec}))
            .await;
    });
    let wait = async {
        let mut ready = HashSet::new();
        while ready.len() < count {
            let event = timeout(PATIENCE, events.next()).await.unwrap().unwrap();
            if is_ready(&event["object"]) {
                ready.insert(event["object"]["metadata"]["name"].to_string());
            }
        }
    };
    let time = seconds(async { tokio::join!(create, wait) }).await;

    cluster.delete(&pods).await;
    cluster.gone(&pods).await;
    lending.lender.gone(&pods).await;
    time
}
