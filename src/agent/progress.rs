//! Logs how far a step has come, as one line of JSON at most twice a second. The controller reads the
//! last line of the log into status, and gives a Job more time for as long as new lines come.

use std::{
    io::{self, Write},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::model::status::Progress;

const LOG_INTERVAL: Duration = Duration::from_millis(500);

/// The recorder and the client do some of the same work, and have other uses for their output.
static IS_IN_JOB: AtomicBool = AtomicBool::new(false);

pub fn enable() {
    IS_IN_JOB.store(true, Relaxed);
}

/// The parts of a step that take longer the larger the database is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Stage {
    /// Moving the snapshot to or from the store.
    #[default]
    Transfer,
    CopyClaim,
    CheckPages,
    ReadKeys,
    ReplayLog,
    UseKeys,
    UploadStaged,
}

impl Stage {
    /// `None` for a transfer, which the step's own name describes.
    pub fn describe(self) -> Option<&'static str> {
        match self {
            Self::Transfer => None,
            Self::CopyClaim => Some("copying the claim"),
            Self::CheckPages => Some("checking the database's pages"),
            Self::ReadKeys => Some("reading the snapshot's keys"),
            Self::ReplayLog => Some("replaying the recorded writes"),
            Self::UseKeys => Some("going through the keys to restore"),
            Self::UploadStaged => Some("storing the data for the new member"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProgressLine {
    #[serde(flatten)]
    pub progress: Progress,
    #[serde(default)]
    pub stage: Stage,
}

pub struct ProgressLog {
    stage: Stage,
    done: i64,
    next_line_at: Instant,
}

impl ProgressLog {
    /// A transfer logs its first line at once. Any other stage that is quick logs none.
    pub fn of(stage: Stage) -> Self {
        let mut next_line_at = Instant::now();
        if stage != Stage::Transfer {
            next_line_at += LOG_INTERVAL;
        }
        Self {
            stage,
            done: 0,
            next_line_at,
        }
    }

    /// A transfer counts bytes. Of any other stage only the share is shown, so it may count anything.
    pub fn add(&mut self, done: usize, left: u64) {
        self.done += done as i64;
        if Instant::now() < self.next_line_at || !IS_IN_JOB.load(Relaxed) {
            return;
        }
        self.next_line_at = Instant::now() + LOG_INTERVAL;

        let progress = Progress::of_bytes(self.done, self.done.saturating_add_unsigned(left));
        let stage = self.stage;
        let line = format!("{}\n", json!(ProgressLine { progress, stage }));
        // A log that cannot be written must not fail the step, as `println!` would.
        io::stdout().write_all(line.as_bytes()).ok();
    }
}
