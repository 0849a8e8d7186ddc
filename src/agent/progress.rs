//! Logs how many bytes are done, as one line of JSON at most twice a second. The controller reads
//! the last line of the log into status.

use std::{
    io::{self, Write},
    time::{Duration, Instant},
};

use serde_json::json;

use crate::model::status::Progress;

const LOG_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct ProgressLog {
    bytes_done: i64,
    logged_at: Option<Instant>,
}

impl ProgressLog {
    pub fn add(&mut self, bytes: usize, bytes_left: u64) {
        self.bytes_done += bytes as i64;

        let is_due = self.logged_at.is_none_or(|at| at.elapsed() >= LOG_INTERVAL);
        if !is_due {
            return;
        }
        self.logged_at = Some(Instant::now());

        let progress = Progress {
            done: self.bytes_done,
            total: self.bytes_done.saturating_add_unsigned(bytes_left),
            unit: "bytes".into(),
        };
        let line = format!("{}\n", json!(progress));
        // A log that cannot be written must not fail the step, as `println!` would.
        io::stdout().write_all(line.as_bytes()).ok();
    }
}
