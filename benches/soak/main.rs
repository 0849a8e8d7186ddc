//! Orders work at random, breaks things at random, and then checks that nothing was lost.
//! `make soak SEED=7 MINUTES=20`. The seed fixes the orders and the faults, not their timing.

mod audit;
mod faults;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../../tests/all/harness/mod.rs"]
mod harness;
mod orders;

use std::time::{Duration, Instant};

use harness::*;
use orders::Ledger;

/// A cluster and its writer.
pub struct Subject<'a> {
    etcd: Etcd<'a>,
    writer: Writer,
}

#[tokio::main]
async fn main() {
    let (seed, minutes): (u64, u64) = (
        variable("SEED").parse().unwrap(),
        variable("MINUTES").parse().unwrap(),
    );
    let tapestry = Tapestry::start().await;
    let (bucket, mut subjects) = (Bucket::create(&tapestry).await, Vec::new());
    for name in ["a", "b"] {
        let etcd = Etcd::create(&tapestry, name, json!({"healing": {"replaceAfter": "30s"}})).await;
        subjects.push(Subject {
            writer: etcd.writer().await,
            etcd,
        });
    }
    let (mut random, mut ledger, began, mut faults) = (
        fastrand::Rng::with_seed(seed),
        Ledger::default(),
        Instant::now(),
        0,
    );
    while began.elapsed().as_secs() < 60 * minutes {
        let subject = random.choice(&subjects).unwrap();
        ledger.order(subject, &bucket, &mut random).await;
        pause(&mut random, 10).await;
        let fault = faults::inflict(&subject.etcd, &mut random).await;
        println!("{:>4} s: {fault:?}", began.elapsed().as_secs());
        faults += usize::from(fault != faults::Fault::None);
        ledger
            .order(random.choice(&subjects).unwrap(), &bucket, &mut random)
            .await;
        pause(&mut random, fault.longest_seconds()).await;
        fault.mend(&tapestry).await;
        ledger.send_again(&tapestry).await;
        pause(&mut random, 25).await;
    }
    let summary = audit::all(&tapestry, subjects, &ledger, &bucket).await;
    println!("Seed {seed}: {faults} faults in {minutes} minutes; {summary}");
}

async fn pause(random: &mut fastrand::Rng, longest_seconds: u64) {
    tokio::time::sleep(Duration::from_millis(random.u64(..=1000 * longest_seconds))).await;
}
