//! Orders work at random, breaks things at random, and then checks that nothing was lost.
//! `make soak SEED=7 MINUTES=20`. The seed fixes the orders and the faults, not their timing.

mod audit;
mod faults;
mod guests;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../../tests/all/harness/mod.rs"]
mod harness;
mod orders;
mod workload;

use std::time::{Duration, Instant};

use fastrand::Rng;
use faults::Fault;
use guests::Guests;
use harness::{Bucket, Lending, json, variable};
use orders::Ledger;
use workload::Workload;

#[tokio::main]
async fn main() {
    let seed: u64 = variable("SEED").parse().unwrap();
    let minutes: u64 = variable("MINUTES").parse().unwrap();

    let settings = [("TAPESTRY_KEEP_RETIRED_CLAIMS", "1m")];
    let classes = json!({"pods": {"storageClasses": [guests::CLASS]}});
    let lending = Lending::with(&settings, classes).await;
    let tapestry = &lending.tapestry;
    let bucket = Bucket::create(tapestry).await;
    let store = bucket.share(tapestry, json!({})).await;
    let workloads = vec![
        Workload::on_its_own(tapestry, "a", &bucket).await,
        Workload::of_a_tenant(tapestry, "b", &bucket, &store).await,
    ];
    let guests = Guests::start(&lending).await;

    let mut random = Rng::with_seed(seed);
    let mut ledger = Ledger::default();
    let mut fault_count = 0;
    let began = Instant::now();
    let mut copies = vec![Vec::new(); workloads.len()];
    while began.elapsed().as_secs() < 60 * minutes {
        let index = random.usize(..workloads.len());
        let workload = &workloads[index];
        copies[index].push(faults::take_copy(&workload.etcd).await);
        ledger.order(workload, &mut random).await;
        guests.change(&mut random).await;
        pause(&mut random, 10).await;

        let fault = faults::inflict(&lending, &workload.etcd, &copies[index], &mut random).await;
        println!("{:>4} s: {fault:?}", began.elapsed().as_secs());
        if fault != Fault::None {
            fault_count += 1;
        }

        // One more order, while the fault lasts.
        let workload = random.choice(&workloads).unwrap();
        ledger.order(workload, &mut random).await;
        guests.change(&mut random).await;
        pause(&mut random, fault.longest_seconds()).await;

        fault.end(&lending).await;
        ledger.send_again(tapestry).await;
        pause(&mut random, 25).await;
    }

    let summary = audit::all(tapestry, workloads, &ledger, &bucket, &mut random).await;
    guests.check_and_remove().await;
    tapestry.delete(&format!("/backupstores/{store}")).await;
    audit::check_nothing_is_left(tapestry, &bucket).await;
    println!(
        "Seed {seed}: {fault_count} faults in {minutes} minutes; {summary}; nothing left over"
    );
}

async fn pause(random: &mut Rng, longest_seconds: u64) {
    let milliseconds = random.u64(..=1000 * longest_seconds);
    tokio::time::sleep(Duration::from_millis(milliseconds)).await;
}
