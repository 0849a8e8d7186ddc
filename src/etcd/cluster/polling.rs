//! When to look at a cluster again. etcd reports no change by itself, so it is polled: the more often, the
//! sooner a change is likely.

use std::time::Duration;

use super::{apply::Applied, pass::Pass, plan::ActivityKind};
use crate::{etcd::job::JobState, k8s::queue::Requeue};

const POLL_IN_MID_STEP: Duration = Duration::from_millis(150);
const POLL_WHILE_ETCD_NOT_READY: Duration = Duration::from_millis(500);
const POLL_WHILE_WAITING: Duration = Duration::from_secs(2);
const POLL_AT_REST: Duration = Duration::from_secs(5);
/// A cluster counts as in mid-step for this long after one of its objects has changed.
const MID_STEP: Duration = Duration::from_secs(15);

/// `unchanged_for` is the time since one of the cluster's objects last changed.
pub fn next_poll(pass: &Pass, applied: Applied, unchanged_for: Duration) -> Requeue {
    match applied {
        Applied::StepTaken => return Requeue::Now,
        Applied::EtcdNotReady => return Requeue::After(POLL_WHILE_ETCD_NOT_READY),
        Applied::NoWrites | Applied::ObjectsOnly => {}
    }
    let activity = pass.plan.step.activity.as_ref();
    if activity.is_none_or(|activity| activity.kind == ActivityKind::Stalled) {
        return Requeue::After(POLL_AT_REST);
    }
    let has_just_changed = unchanged_for < MID_STEP;
    // A Job's end comes through a watch, so it needs no polling.
    if has_just_changed && pass.observed.restore_job == JobState::Absent {
        return Requeue::After(POLL_IN_MID_STEP);
    }
    Requeue::After(POLL_WHILE_WAITING)
}
