//! The `PodsReady` condition, the counts and the capacity, from what the runner is doing. No I/O.

use jiff::Timestamp;

use crate::{
    model::{
        binding::ClusterBindingStatus,
        condition::ConditionType::{Connected, PodsReady},
        reason::{Cause, Reason},
    },
    pods::RunnerState,
};

/// `runner` is `None` while the cluster does not answer. The counts then stay as they were last known.
pub fn update_status(
    status: &mut ClusterBindingStatus,
    runner: Option<RunnerState>,
    generation: i64,
    now: Timestamp,
) {
    let is_connected = status.common.is_true(Connected);
    let condition = status.common.condition(PodsReady);
    let is_current = condition.is_some_and(|old| old.observed_generation == Some(generation));
    let mut update = status.common.update(generation, now);

    match runner {
        None if !is_connected => {
            let message =
                "the pods run on, but nothing reaches or leaves the cluster until it answers";
            update.set(PodsReady, false, &Cause::new(Reason::NotConnected, message));
        }
        // A probe has missed, or Tapestry has restarted.
        None | Some(RunnerState::Starting) if is_current => {}
        None | Some(RunnerState::Starting) => {
            let cause = Cause::new(Reason::Syncing, "both clusters' pods are being listed");
            update.set(PodsReady, false, &cause);
        }
        Some(RunnerState::CannotList(cause)) => {
            update.set(PodsReady, false, &cause);
        }
        Some(RunnerState::Running(report)) => {
            let is_ready = report.problem.is_none();
            let lending = Cause::new(Reason::Lending, "the cluster runs the host's pods");
            update.set(PodsReady, is_ready, &report.problem.unwrap_or(lending));
            status.pod_count = Some(report.pods as i64);
            status.volume_count = Some(report.volumes as i64);
            status.capacity = Some(report.capacity);
            status.orphaned_claims = Some(report.orphaned_claims).filter(|all| !all.is_empty());
        }
    }
}

/// Whether a closing binding has tidied the bound cluster as far as it can. One that is deleted does not
/// wait for a cluster that does not answer.
pub fn is_tidied(
    runner: Option<&RunnerState>,
    status: &ClusterBindingStatus,
    is_deleted: bool,
) -> bool {
    match runner {
        None => is_deleted && !status.common.is_true(Connected),
        Some(RunnerState::Starting) => false,
        Some(RunnerState::CannotList(_)) => true,
        Some(RunnerState::Running(report)) => report.is_closed,
    }
}

/// From then on the binding is like one that never ran pods.
pub fn clear_status(status: &mut ClusterBindingStatus, generation: i64, now: Timestamp) {
    status.common.update(generation, now).remove(PodsReady);
    status.pods = None;
    status.pod_count = None;
    status.volume_count = None;
    status.capacity = None;
    status.orphaned_claims = None;
}
