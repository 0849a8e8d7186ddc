//! Clocks, gauges of a process, and quantiles.

use std::time::{Duration, Instant};

use tokio::time::{MissedTickBehavior, interval, sleep};

use crate::harness::{PATIENCE, Tapestry, mebibytes_in_status, peak_mebibytes};

/// How often a measurement is repeated. With fewer, the spread of a ratio would say little.
pub const RUNS: usize = 5;

/// The unit of the CPU times in `/proc`.
const TICKS_A_SECOND: f64 = 100.0;

/// The smallest sample that is at least as large as `share` of the samples.
pub fn quantile(samples: &[f64], share: f64) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    let rank = (share * sorted.len() as f64).ceil() as usize;
    sorted[rank - 1]
}

pub fn median(samples: &[f64]) -> f64 {
    quantile(samples, 0.5)
}

pub async fn seconds<T>(work: impl Future<Output = T>) -> f64 {
    let began = Instant::now();
    work.await;
    began.elapsed().as_secs_f64()
}

/// Like the harness's `until`, but often enough to time what it waits for.
pub async fn poll<T>(what: &str, observe: impl AsyncFn() -> Option<T>) -> T {
    let began = Instant::now();
    let mut ticks = interval(Duration::from_millis(40));
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);

    loop {
        ticks.tick().await;
        if let Some(found) = observe().await {
            return found;
        }
        assert!(
            began.elapsed() < 3 * PATIENCE,
            "gave up waiting until {what}"
        );
    }
}

/// Waits for an agent to start this step, and samples its memory until it exits.
pub async fn agent_peak_mebibytes(step: &str) -> f64 {
    let agent = poll("the agent runs", async || find_agent(step)).await;
    let mut peak = 0.0;
    while let Some(memory) = peak_mebibytes(agent) {
        peak = memory;
        sleep(Duration::from_millis(20)).await;
    }
    peak
}

fn find_agent(step: &str) -> Option<u32> {
    let ending = format!("\0agent\0{step}\0");
    let is_agent = |pid: &u32| {
        let command_line = std::fs::read(format!("/proc/{pid}/cmdline"));
        command_line.is_ok_and(|line| line.ends_with(ending.as_bytes()))
    };
    let entries = std::fs::read_dir("/proc").unwrap();
    let mut pids =
        entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse::<u32>().ok());
    pids.find(is_agent)
}

/// The CPU time that a process has used, in user and in kernel mode.
pub fn cpu_seconds(process: u32) -> f64 {
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
    // The process's name is in parentheses, and may have spaces in it.
    let (_, after_name) = stat.rsplit_once(')').unwrap();
    let fields: Vec<_> = after_name.split_whitespace().collect();
    let user_ticks: f64 = fields[11].parse().unwrap();
    let kernel_ticks: f64 = fields[12].parse().unwrap();
    user_ticks / TICKS_A_SECOND + kernel_ticks / TICKS_A_SECOND
}

/// How long the machine's cores have had nothing to do since it started, added up.
pub fn machine_idle_seconds() -> f64 {
    let uptime = std::fs::read_to_string("/proc/uptime").unwrap();
    let (_, idle) = uptime.trim().split_once(' ').unwrap();
    idle.parse().unwrap()
}

/// Waits until the last turn's work has died down. A machine that never rests is measured as it is.
pub async fn wait_until_quiet() {
    const WINDOW: Duration = Duration::from_millis(300);
    let cores = std::thread::available_parallelism().unwrap().get() as f64;

    for _ in 0..30 {
        let before = machine_idle_seconds();
        sleep(WINDOW).await;
        let idle_cores = (machine_idle_seconds() - before) / WINDOW.as_secs_f64();
        if idle_cores > 0.8 * cores {
            return;
        }
    }
}

/// What a piece of work cost Tapestry's process.
pub struct Cost {
    pub elapsed_seconds: f64,
    pub cpu_seconds: f64,
    pub peak_mebibytes: f64,
    /// The part of that which is the program's file, and which the kernel can take back.
    pub program_mebibytes: f64,
}

pub async fn cost<T>(tapestry: &Tapestry, work: impl Future<Output = T>) -> Cost {
    let cpu_before = cpu_seconds(tapestry.pid());
    let elapsed_seconds = seconds(work).await;
    Cost {
        elapsed_seconds,
        cpu_seconds: cpu_seconds(tapestry.pid()) - cpu_before,
        peak_mebibytes: peak_mebibytes(tapestry.pid()).unwrap(),
        program_mebibytes: mebibytes_in_status(tapestry.pid(), "RssFile:").unwrap(),
    }
}
