//! A Job is ended only when it has shown no progress for hours. No I/O.
//!
//! Kubernetes holds it to a deadline, even while Tapestry is away. The controller moves that deadline for
//! as long as the agent logs progress.

use jiff::Timestamp;
use k8s_openapi::api::batch::v1::Job;

pub const FIRST_DEADLINE_SECONDS: i64 = 6 * 3600;
/// So a Job is written to once an hour at most.
const LEAST_EXTENSION_SECONDS: i64 = 3600;

/// The new `activeDeadlineSeconds` of a Job that is making progress, if it needs one.
pub fn extended(job: &Job, now: Timestamp) -> Option<i64> {
    let started = job.status.as_ref()?.start_time.as_ref()?.0;
    let deadline = job.spec.as_ref()?.active_deadline_seconds?;
    let wanted = now.duration_since(started).as_secs() + FIRST_DEADLINE_SECONDS;
    (wanted.saturating_sub(deadline) >= LEAST_EXTENSION_SECONDS).then_some(wanted)
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn a_job_that_gets_somewhere_always_has_five_hours_left() {
        let job = json!({
            "spec": {"activeDeadlineSeconds": FIRST_DEADLINE_SECONDS},
            "status": {"startTime": "2026-01-01T00:00:00Z"},
        });
        let job = from_value(job).unwrap();
        let at = |time: &str| extended(&job, format!("2026-01-01T{time}:00Z").parse().unwrap());
        assert_eq!(at("00:59"), None);
        assert_eq!(at("01:00"), Some(7 * 3600));
        assert_eq!(at("05:00"), Some(11 * 3600));
    }
}
