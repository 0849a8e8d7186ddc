//! The `tapestry agent` command: reads the task, performs one step and writes the report.
//!
//! A step that fails leaves a report too, which is how the controller learns the cause.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use tokio::runtime::{Builder, Runtime};

use super::{
    check::check,
    claim,
    error::Error,
    fetch::{fetch, inspect, list_windows},
    merge::merge,
    progress, recorder, seed,
    stage::stage,
    storage::ObjectStorage,
    task::{self, Report, Task},
    upload::upload,
    write_once,
};

const WORKER_THREADS: usize = 2;
/// Kubernetes cuts a termination message at 4 KiB, and a cut report could not be parsed.
const MAX_ERROR_CHARACTERS: usize = 900;

#[derive(clap::Args)]
pub struct Command {
    step: AgentStep,
    /// The task, in JSON
    #[arg(long, default_value = task::FILE)]
    task: PathBuf,
    /// Where the result is written
    #[arg(long, default_value = "/dev/termination-log")]
    report: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum AgentStep {
    /// Stream a member's snapshot to the store
    Snapshot,
    /// Download, decode and check a stored snapshot
    Fetch,
    /// Write a new member's data from a stored snapshot
    Restore,
    /// Delete a stored snapshot
    Prune,
    /// Copy a stopped member's data
    Copy,
    /// Take a snapshot of the etcd that replays that copy
    Recover,
    /// Check that the store takes an upload
    Check,
    /// Store a cluster's writes as they happen, until stopped
    Record,
    /// Put stored keys back into a running cluster
    Merge,
    /// Read and check what a restore would, and report it
    Inspect,
    /// Make one object of what a restore is to read from a BackupStore
    Stage,
}

pub fn run(command: Command) -> Result<(), Error> {
    if !matches!(command.step, AgentStep::Record) {
        progress::enable();
    }
    let runtime = runtime(command.step)?;
    let result = runtime.block_on(perform(&command));
    let mut report = match &result {
        Ok(report) => report.clone(),
        Err(error) => failure_report(error),
    };
    // A dry run lists the windows even if its target is in none of them.
    if let Ok(task) = Task::read(&command.task)
        && is_dry_run(command.step, &task)
    {
        report.windows = runtime.block_on(list_windows(&task));
    }
    write_report(&command.report, &report)?;
    result.map(drop)
}

fn is_dry_run(step: AgentStep, task: &Task) -> bool {
    matches!(step, AgentStep::Inspect) || task.merge.as_ref().is_some_and(|merge| merge.is_dry_run)
}

fn runtime(step: AgentStep) -> io::Result<Runtime> {
    if matches!(step, AgentStep::Record) {
        return recorder::runtime();
    }
    // Encoding has a thread of its own. More would only pass each of etcd's messages between them.
    if matches!(step, AgentStep::Snapshot) {
        return Builder::new_current_thread().enable_all().build();
    }
    Builder::new_multi_thread()
        .worker_threads(WORKER_THREADS)
        .enable_all()
        .build()
}

async fn perform(command: &Command) -> Result<Report, Error> {
    let task = Task::read(&command.task)?;

    match command.step {
        AgentStep::Snapshot => return upload(&task).await,
        AgentStep::Fetch => return fetch(&task).await,
        AgentStep::Restore => return seed::restore(&task).await,
        AgentStep::Inspect => return inspect(&task).await,
        AgentStep::Merge => return merge(&task).await,
        AgentStep::Stage => return stage(&task).await,
        AgentStep::Record => recorder::record(&command.task).await?,
        AgentStep::Prune => write_once::prune(&ObjectStorage::open(&task)?, &task).await?,
        AgentStep::Copy => claim::copy(&task)?,
        AgentStep::Check => check(&ObjectStorage::open(&task)?).await?,
        AgentStep::Recover => claim::recover().await?,
    }
    Ok(Report::default())
}

pub fn failure_report(error: &Error) -> Report {
    let message = error.to_string();
    Report {
        error: Some(message.chars().take(MAX_ERROR_CHARACTERS).collect()),
        damaged: matches!(error, Error::Damaged(_)),
        missing: matches!(error, Error::ObjectGone { .. }),
        ..Report::default()
    }
}

fn write_report(path: &Path, report: &Report) -> Result<(), Error> {
    let json = serde_json::to_vec(report).map_err(io::Error::from)?;
    fs::write(path, json).map_err(Error::WriteReport)
}
