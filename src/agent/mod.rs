//! What runs in Jobs. Snapshots pass through here, never through the control plane.
//!
//! The task comes from a mounted Secret, progress goes to the log, and the result to the termination message.

mod checksum;
mod claim;
mod fetch;
mod retry;
mod snapshot;
mod store;
pub mod task;

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::Context;
use task::{Report, Task};

use crate::model::status::Progress;

#[derive(clap::Args)]
pub struct Command {
    step: Step,
    /// The task, in JSON
    #[arg(long, default_value = task::FILE)]
    task: PathBuf,
    /// Where the result is written
    #[arg(long, default_value = "/dev/termination-log")]
    report: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Step {
    /// Stream a member's snapshot to the store
    Snapshot,
    /// Download, decode and check a stored snapshot
    Fetch,
    /// Delete a stored snapshot
    Prune,
    /// Copy a stopped member's data
    Copy,
    /// Take a snapshot of the etcd that replays that copy
    Recover,
}

/// The snapshot itself is at fault.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Damaged(String);

pub fn run(command: Command) -> anyhow::Result<()> {
    let result = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .enable_all()
        .build()?
        .block_on(perform(&command));
    let report = match &result {
        Ok(report) => report.clone(),
        Err(error) => Report {
            error: Some(format!("{error:#}").chars().take(900).collect()),
            damaged: error.is::<Damaged>(),
            ..Report::default()
        },
    };
    std::fs::write(&command.report, serde_json::to_vec(&report)?)
        .context("cannot write the report")?;
    result.map(drop)
}

async fn perform(command: &Command) -> anyhow::Result<Report> {
    // Serde's error could quote a key.
    let task: Task =
        serde_json::from_slice(&std::fs::read(&command.task).context("cannot read the task")?)
            .ok()
            .context("the task is not one that this agent knows")?;
    match command.step {
        Step::Snapshot => return snapshot::upload(&task).await,
        Step::Fetch => fetch::fetch(task).await?,
        Step::Prune => store::Store::open(&task)?.delete().await?,
        Step::Copy => claim::copy()?,
        Step::Recover => claim::recover().await?,
    }
    Ok(Report::default())
}

/// Logs how many bytes are done, twice a second.
struct Meter {
    done: i64,
    told: Option<Instant>,
}

impl Meter {
    const fn new() -> Self {
        Self {
            done: 0,
            told: None,
        }
    }

    fn add(&mut self, bytes: usize, left: u64) {
        self.done += bytes as i64;
        if self
            .told
            .is_none_or(|told| told.elapsed() >= Duration::from_millis(500))
        {
            self.told = Some(Instant::now());
            let progress = Progress {
                done: self.done,
                total: self.done.saturating_add_unsigned(left),
                unit: "bytes".into(),
            };
            std::io::Write::write_all(
                &mut std::io::stdout(),
                format!("{}\n", serde_json::json!(progress)).as_bytes(),
            )
            .ok();
        }
    }
}
