//! Clocks, gauges and the table.

use std::time::{Duration, Instant};

use crate::harness::*;

pub const RUNS: usize = 3;

pub enum Target {
    AtMost(f64),
    AtLeast(f64),
}

/// One figure of each run, for Tapestry and for its baseline.
#[derive(Default)]
pub struct Runs {
    pub ours: Vec<f64>,
    pub floor: Vec<f64>,
}

impl Runs {
    pub fn print(&self, work: &str, unit: &str, target: Target) {
        let (ours, floor) = (quantile(&self.ours, 0.5), quantile(&self.floor, 0.5));
        let (words, limit, holds) = match target {
            Target::AtMost(limit) => ("at most", limit, ours / floor <= limit),
            Target::AtLeast(limit) => ("at least", limit, ours / floor >= limit),
        };
        let show = |figure: f64| format!("{figure:.*} {unit}", if figure < 100.0 { 2 } else { 0 });
        let verdict = if holds { "holds" } else { "**missed**" };
        println!(
            "| {work} | {} | {} | {:.2} | {words} {limit}: {verdict} |",
            show(ours),
            show(floor),
            ours / floor
        );
        eprintln!("  each run: {:.2?} against {:.2?}", self.ours, self.floor);
    }
}

/// A row that has no baseline.
pub fn note(work: &str, figures: String) {
    println!("| {work} | {figures} | | | |");
}

pub fn quantile(samples: &[f64], share: f64) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(share * sorted.len() as f64).ceil() as usize - 1]
}

pub async fn seconds<T>(work: impl Future<Output = T>) -> f64 {
    let began = Instant::now();
    work.await;
    began.elapsed().as_secs_f64()
}

/// Like `until`, but often enough to time what it waits for.
pub async fn soon<T>(what: &str, look: impl AsyncFn() -> Option<T>) -> T {
    let (began, mut ticks) = (
        Instant::now(),
        tokio::time::interval(Duration::from_millis(40)),
    );
    ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    loop {
        ticks.tick().await;
        if let Some(found) = look().await {
            return found;
        }
        assert!(
            began.elapsed() < 3 * PATIENCE,
            "gave up waiting until {what}"
        );
    }
}

/// The most resident memory that a process has had.
pub fn peak_mebibytes(process: u32) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    Some(
        status
            .split_once("VmHWM:")?
            .1
            .split_whitespace()
            .next()?
            .parse::<f64>()
            .ok()?
            / 1024.0,
    )
}

pub fn cpu_seconds(process: u32) -> f64 {
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
    stat.rsplit_once(')')
        .unwrap()
        .1
        .split_whitespace()
        .skip(11)
        .take(2)
        .map(|ticks| ticks.parse::<f64>().unwrap() / 100.0)
        .sum()
}

/// The seconds that some work takes, those of Tapestry's CPU meanwhile, and its peak memory.
pub async fn cost<T>(tapestry: &Tapestry, work: impl Future<Output = T>) -> [f64; 3] {
    let before = cpu_seconds(tapestry.pid());
    [
        seconds(work).await,
        cpu_seconds(tapestry.pid()) - before,
        peak_mebibytes(tapestry.pid()).unwrap(),
    ]
}

pub fn note_cost(work: &str, costs: &[[f64; 3]]) {
    let [elapsed, cpu, memory] = [0, 1, 2].map(|part| {
        quantile(
            &costs.iter().map(|cost| cost[part]).collect::<Vec<_>>(),
            0.5,
        )
    });
    note(
        work,
        format!("{elapsed:.2} s, {cpu:.2} s of CPU, {memory:.0} MiB"),
    );
}

/// A Tapestry at work on an API server of its own, which has no controllers to add work.
pub async fn installation() -> (ExtraCluster, Tapestry) {
    let host = ExtraCluster::start().await;
    let tapestry = Tapestry::at_work(&[("KUBECONFIG", &host.path)]).await;
    // For five seconds after a CRD is installed, an API server holds each create up for two.
    tokio::time::sleep(Duration::from_secs(5)).await;
    (host, tapestry)
}

/// An object as it was read, without what its API server added.
pub fn as_manifest(object: &Value) -> Value {
    let metadata = json!({"uid": null, "resourceVersion": null, "creationTimestamp": null, "managedFields": null, "generation": null});
    merged(object.clone(), json!({"metadata": metadata}))
}
