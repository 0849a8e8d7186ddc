//! Orders work at random, breaks things at random, and then checks that nothing was lost.
//! `make soak SEED=7 MINUTES=20`. The seed fixes the orders and the faults, not their timing.

mod audit;
mod faults;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../../tests/all/harness/mod.rs"]
mod harness;
mod orders;
mod workload;

use std::time::{Duration, Instant};

use fastrand::Rng;
use faults::Fault;
use harness::{Bucket, Tapestry, variable};
use orders::Ledger;
use workload::Workload;

#[tokio::main]
async fn main() {
    let seed: u64 = variable("SEED").parse().unwrap();
    let minutes: u64 = variable("MINUTES").parse().unwrap();

    let tapestry = Tapestry::with(&[("TAPESTRY_KEEP_RETIRED_CLAIMS", "1m")]).await;
    let bucket = Bucket::create(&tapestry).await;
    let workloads = vec![
        Workload::start(&tapestry, "a", &bucket).await,
        Workload::start(&tapestry, "b", &bucket).await,
    ];

    let mut random = Rng::with_seed(seed);
    let mut ledger = Ledger::default();
    let mut fault_count = 0;
    let began = Instant::now();
    let mut copies = vec![Vec::new(); workloads.len()];
    while began.elapsed().as_secs() < 60 * minutes {
        let index = random.usize(..workloads.len());
        let workload = &workloads[index];
        copies[index].push(faults::take_copy(&workload.etcd).await);
        ledger.order(workload, &bucket, &mut random).await;
        pause(&mut random, 10).await;

        let fault = faults::inflict(&workload.etcd, &copies[index], &mut random).await;
        println!("{:>4} s: {fault:?}", began.elapsed().as_secs());
        if fault != Fault::None {
            fault_count += 1;
        }

        // One more order, while the fault lasts.
        let workload = random.choice(&workloads).unwrap();
        ledger.order(workload, &bucket, &mut random).await;
        pause(&mut random, fault.longest_seconds()).await;

        fault.end(&tapestry).await;
        ledger.send_again(&tapestry).await;
        pause(&mut random, 25).await;
    }

    let summary = audit::all(&tapestry, workloads, &ledger, &bucket, &mut random).await;
    println!("Seed {seed}: {fault_count} faults in {minutes} minutes; {summary}");
}

async fn pause(random: &mut Rng, longest_seconds: u64) {
    let milliseconds = random.u64(..=1000 * longest_seconds);
    tokio::time::sleep(Duration::from_millis(milliseconds)).await;
}
