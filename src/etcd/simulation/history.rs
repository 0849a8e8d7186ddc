//! One history: a seed chooses the setting, the events, and how much happens between them.

use std::{collections::BTreeSet, thread};

use fastrand::Rng;
use jiff::SignedDuration;
use serde_json::json;

use super::{
    events::{self, Event, Request},
    objects::{BINDINGS, MOUNT, PODS, let_time_pass, path, reset_clock},
    simulator::Simulator,
    world::{BINDING, NEIGHBOUR, SharedWorld, TENANT},
};

/// Prints what has happened, if a property fails.
struct Report {
    seed: u64,
    is_traced: bool,
    world: SharedWorld,
}

impl Drop for Report {
    fn drop(&mut self) {
        if !thread::panicking() {
            return;
        }
        eprintln!("FIRST_SEED={} HISTORIES=1 shows how", self.seed);
        if !self.is_traced {
            return;
        }
        let world = self.world.lock();
        println!("{}", world.trace.join("\n"));
        for change in world.objects.changes.iter().rev().take(8).rev() {
            println!("last changed: {:?}", change.object.path);
        }
        for pod in world.at_site(PODS, TENANT) {
            println!("pod {}: {}", pod.path.name, pod.json["status"]);
        }
        for object in world.cluster().iter().chain(&world.record(TENANT)) {
            println!(
                "{}",
                object.record().unwrap_or(object.json["status"].clone())
            );
        }
    }
}

/// Gives the reasons of the events that Tapestry published.
pub async fn run(seed: u64, is_traced: bool) -> BTreeSet<String> {
    reset_clock();
    let world = SharedWorld::default();
    let _report = Report {
        seed,
        is_traced,
        world: world.clone(),
    };
    let mut simulator = Simulator::new(Rng::with_seed(seed), world.clone());

    simulator.begin().await;
    for _ in 0..simulator.random.u32(3..11) {
        let event = events::draw(&mut simulator.random);
        simulator.take_copy();
        simulator.happen(event).await;
        simulator.go_on().await;
    }
    simulator.end().await;
    std::mem::take(&mut world.lock().published)
}

impl Simulator {
    async fn begin(&mut self) {
        self.has_tls = self.random.u8(..16) == 0;
        let is_placed = self.random.u8(..5) == 0;
        if is_placed {
            let spec = json!({
                "secretRef": {"name": BINDING, "namespace": "tapestry-system"},
                "mountNamespace": MOUNT,
                "allowedNamespaces": [TENANT, NEIGHBOUR],
            });
            let mut world = self.world.lock();
            world.is_placed = true;
            world
                .objects
                .put(&path(BINDINGS, "", BINDING), json!({"spec": spec}));
        }
        if is_placed {
            self.create_cluster(NEIGHBOUR, 1);
        }
        let size = if self.random.bool() { 1 } else { 3 };
        self.create_cluster(TENANT, size);
        self.request(Request::BackUp);
        self.go_on().await;
    }

    async fn happen(&mut self, event: Event) {
        self.world.lock().trace.push(format!("{event:?}"));
        match event {
            Event::Request(request) => self.request(request).unwrap_or_default(),
            Event::Fault(fault) => self.inflict(fault).await.unwrap_or_default(),
            Event::Forgery => self.forge().unwrap_or_default(),
            Event::MinutesPass => let_time_pass(SignedDuration::from_mins(6)),
            Event::DayPasses => let_time_pass(SignedDuration::from_hours(25)),
        }
        self.rows.sync(&mut self.world.lock().objects);
    }

    /// The next event comes in the middle of Tapestry's work as often as after it.
    async fn go_on(&mut self) {
        let most_ticks = if self.random.bool() {
            self.random.u32(..10)
        } else {
            60
        };
        self.run_until_quiet(most_ticks).await;
        if self.world.lock().cluster().is_none() {
            self.make_cluster_again();
        }
    }
}
