//! Lets a recorder catch up before a step that ends etcd's history: a compaction, or a restore's switch.

use std::ops::ControlFlow;

use jiff::SignedDuration;

use super::{
    planner::{Planner, wait},
    step::Activity,
};
use crate::{
    etcd::cluster::record::RecorderWait,
    model::{phase::Phase, reason::Reason},
};

/// A cluster that serves counts for more than a log with no gap.
const LONGEST_WAIT: SignedDuration = SignedDuration::from_secs(60);

impl Planner<'_> {
    /// Continues once the store has all that etcd had when the wait began. It gives the last revision
    /// that may be discarded. The caller ends the wait when it has taken its step.
    pub fn wait_for_recorder(&mut self, phase: Phase) -> ControlFlow<Activity, i64> {
        let revisions = self.view().statuses().map(|status| status.revision);
        let revision = revisions.max().unwrap_or(0);
        let recorded = self.desired.recorded_revision.unwrap_or(revision);
        if recorded >= revision {
            return ControlFlow::Continue(revision);
        }

        let begun = *self.record.recorder_wait.get_or_insert(RecorderWait {
            revision,
            since: self.now,
        });
        if recorded >= begun.revision {
            return ControlFlow::Continue(recorded);
        }
        if self.now.duration_since(begun.since) < LONGEST_WAIT {
            let message = format!(
                "waiting up to a minute for the continuous backup to reach revision {}",
                begun.revision
            );
            wait(phase, Reason::AwaitingRecorder, message)?;
        }
        ControlFlow::Continue(revision)
    }
}
