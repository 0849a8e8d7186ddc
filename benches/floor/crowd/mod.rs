//! One tenant takes all that it can, while another reads, makes a cluster and loses a member. The
//! baseline has a neighbour who sends as many requests, and behaves.

mod memory_cap;
mod neighbour;
mod tenant;

use std::sync::Arc;

use memory_cap::MemoryCap;
use neighbour::Manners;
use tenant::Experience;
use tokio::{runtime::Builder, sync::oneshot, task::spawn_blocking};
use tokio_util::sync::CancellationToken;

use crate::{
    harness::*,
    measure::RUNS,
    report::{Runs, Target, print_figures},
};

/// For each process. It is below the chart's limits.
const MEMORY_MEBIBYTES: u64 = 256;

struct Outcome {
    experience: Experience,
    api_mebibytes: f64,
    worker_mebibytes: f64,
}

pub async fn compare() {
    let mut latencies = Runs::default();
    let mut repairs = Runs::default();
    let (mut api_peak, mut worker_peak, mut refusals) = (0.0_f64, 0.0_f64, 0);

    for _ in 0..RUNS {
        let baseline = run(Manners::Good).await.experience;
        latencies.baseline.push(baseline.p99_milliseconds);
        repairs.baseline.push(baseline.repair_seconds);

        let crowded = run(Manners::Greedy).await;
        latencies.tapestry.push(crowded.experience.p99_milliseconds);
        repairs.tapestry.push(crowded.experience.repair_seconds);
        refusals += crowded.experience.refusals;
        api_peak = api_peak.max(crowded.api_mebibytes);
        worker_peak = worker_peak.max(crowded.worker_mebibytes);
    }

    latencies.print(
        "A tenant's reads beside a greedy one, p99",
        "ms",
        Target::AtMost(3.0),
    );
    repairs.print("Replacing its lost member", "s", Target::AtMost(1.5));
    print_figures(
        "Its refusals, and the most memory of the API and the worker",
        &format!("{refusals}, {api_peak:.0} MiB, {worker_peak:.0} MiB"),
    );
    assert_eq!(refusals, 0, "the second tenant was refused");
}

async fn run(manners: Manners) -> Outcome {
    let api = Arc::new(Tapestry::with(&[("TAPESTRY_COMPONENTS", "api")]).await);
    let worker = api.replica(&[("TAPESTRY_COMPONENTS", "workers")]).await;
    let _caps = [&*api, &worker].map(|process| MemoryCap::on(process.pid(), MEMORY_MEBIBYTES));
    Bucket::put_keys(&api).await;

    let experience = beside_neighbour(&api, manners).await;
    let outcome = Outcome {
        experience,
        api_mebibytes: peak_mebibytes(api.pid()).expect("the API was killed"),
        worker_mebibytes: peak_mebibytes(worker.pid()).expect("the worker was killed"),
    };
    worker.kill();
    neighbour::remove_leftovers(&api).await;
    outcome
}

/// The neighbour has a thread of its own, so that its work does not show in the tenant's timings.
async fn beside_neighbour(api: &Arc<Tapestry>, manners: Manners) -> Experience {
    let (is_busy, has_begun) = oneshot::channel();
    let stop = CancellationToken::new();
    let neighbour = spawn_blocking({
        let (api, stop) = (api.clone(), stop.clone());
        move || {
            let runtime = Builder::new_current_thread().enable_all().build().unwrap();
            runtime.block_on(neighbour::run(&api, manners, is_busy, stop));
        }
    });

    let stop_at_end = stop.drop_guard();
    has_begun.await.unwrap();
    let experience = tenant::live(api).await;
    drop(stop_at_end);
    neighbour.await.unwrap();
    experience
}
