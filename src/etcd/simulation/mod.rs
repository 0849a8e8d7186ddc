//! Runs the three real controllers through seeded histories of requests and faults.
//!
//! They talk HTTP to a model of the API server, and the agent's code writes to a store in memory. Only
//! the world is a model: Kubernetes, and etcd with the keys on each volume. `oracle` has the properties.
//!
//! `HISTORIES` and `FIRST_SEED` choose what is run. A failure prints its seed and its events.

mod api_server;
mod clients;
mod ending;
mod events;
mod faults;
mod forgeries;
mod history;
mod jobs;
mod kubelet;
mod members;
mod objects;
mod old_state;
mod oracle;
mod postgres;
mod raft;
mod requests;
mod simulator;
mod tenancy;
mod worker;
mod world;

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicU64, Ordering},
    thread,
};

use parking_lot::Mutex;

/// Without optimization, a history and a controller together need more than a thread has.
const STACK_BYTES: usize = 32 << 20;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

/// Stops the other threads when one has failed.
struct StopOnPanic<'a>(&'a AtomicU64);

impl Drop for StopOnPanic<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.store(u64::MAX / 2, Ordering::Relaxed);
        }
    }
}

#[test]
fn no_history_costs_data_and_each_converges_or_halts_with_a_reason() {
    let first = setting("FIRST_SEED", 0);
    let end = first + setting("HISTORIES", 1000);
    let next_seed = AtomicU64::new(first);
    let tally = Mutex::new(BTreeMap::<String, u64>::new());

    let run_histories = || {
        let _stop = StopOnPanic(&next_seed);
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_time()
            .build()
            .unwrap();
        let seeds = std::iter::repeat_with(|| next_seed.fetch_add(1, Ordering::Relaxed));
        for seed in seeds.take_while(|seed| *seed < end) {
            for reached in runtime.block_on(history::run(seed)) {
                *tally.lock().entry(reached).or_default() += 1;
            }
        }
    };
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            let thread = thread::Builder::new().stack_size(STACK_BYTES);
            thread.spawn_scoped(scope, run_histories).unwrap();
        }
    });

    let tally = tally.into_inner();
    println!("histories in which each event was published: {tally:#?}");
    // A model that had stopped reaching these would pass without showing anything.
    if end - first >= 1000 {
        for reason in REACHED {
            assert!(tally.contains_key(reason), "no history reached {reason}");
        }
    }
}

const REACHED: [&str; 11] = [
    "ChoiceAccepted",
    "ClaimDeleted",
    "DataAmbiguous",
    "DataDiffers",
    "DataWentBack",
    "Overtaken",
    "RecordRefused",
    "RecordUpdated",
    "RestoreFailed",
    "Restored",
    "StorageQuotaExceeded",
];
