//! Which runs of a schedule have expired.
//!
//! Age is counted back from the newest good run, so only a success ages the others. The newest never
//! expires, nor the newest that is known to restore, nor a run of an unrelated cluster of the same
//! name, nor a base that `recoveryWindow` needs.

use std::cmp::Reverse;

use jiff::Timestamp;

use super::bases::{is_base_of, oldest_needed};
use crate::model::{
    backup::EtcdBackup,
    condition::ConditionType::{Ready, Verified},
    metadata::HasMetadata,
    phase::Phase,
    restore::EtcdRestore,
    units::duration,
};

const FAILED_RUNS_KEPT: usize = 3;

/// `restored_from` has the IDs of the clusters whose data the schedule's cluster carries on.
pub fn expired<'a>(
    schedule: &EtcdBackup,
    runs: &'a [EtcdBackup],
    restored_from: &[String],
    now: Timestamp,
) -> Vec<&'a EtcdBackup> {
    let mut expired = expired_good_runs(schedule, related_good_runs(runs, restored_from), now);
    let failed = runs
        .iter()
        .filter(|run| failure(run).is_some() && !run.is_terminating());
    expired.extend(newest_first(failed).into_iter().skip(FAILED_RUNS_KEPT));
    expired
}

/// The good runs that retention may touch, the newest first.
pub fn related_good_runs<'a>(
    runs: &'a [EtcdBackup],
    restored_from: &[String],
) -> Vec<&'a EtcdBackup> {
    let mut good = newest_first(runs.iter().filter(|run| run.is_good()));
    let Some(newest) = good.first().copied() else {
        return Vec::new();
    };
    good.retain(|run| {
        let id = &run.status.cluster_id;
        *id == newest.status.cluster_id || id.as_ref().is_some_and(|id| restored_from.contains(id))
    });

    good
}

fn expired_good_runs<'a>(
    schedule: &EtcdBackup,
    good: Vec<&'a EtcdBackup>,
    now: Timestamp,
) -> Vec<&'a EtcdBackup> {
    let Some(newest) = good.first() else {
        return Vec::new();
    };
    let needed_since =
        oldest_needed(schedule, &good, now).and_then(|run| run.status.completion_time);
    let policy = schedule.spec.retention_policy.clone().unwrap_or_default();
    let max_backups = policy
        .max_backups
        .and_then(|most| usize::try_from(most).ok());
    let cutoff = policy.max_age.and_then(|max_age| {
        newest
            .status
            .completion_time?
            .checked_sub(duration(&max_age))
            .ok()
    });
    // A schedule that no longer verifies its runs does not keep its last verified one for ever.
    let newest_verified = match newest.status.common.condition(Verified) {
        Some(_) => good
            .iter()
            .position(|run| run.status.common.is_true(Verified)),
        None => None,
    };

    let mut expired = Vec::new();
    for (index, run) in good.into_iter().enumerate().skip(1) {
        let is_surplus = max_backups.is_some_and(|most| index >= most);
        let is_too_old = run.status.completion_time < cutoff;
        let is_before_window = run.status.completion_time < needed_since;
        let is_needed =
            policy.recovery_window.is_some() && is_base_of(schedule, run) && !is_before_window;
        // With no other limit, the window is the limit.
        let is_past_window = is_before_window && max_backups.is_none() && cutoff.is_none();
        if (is_surplus || is_too_old || is_past_window)
            && !is_needed
            && Some(index) != newest_verified
        {
            expired.push(run);
        }
    }
    expired
}

/// Whether a restore that has not ended names this backup.
pub fn is_being_restored(backup: &EtcdBackup, restores: &[EtcdRestore]) -> bool {
    let mut unfinished = restores
        .iter()
        .filter(|restore| !restore.status.common.is_finished());
    unfinished.any(|restore| {
        let source = restore.status.source.as_ref();
        let chosen = source.and_then(|source| source.backup_name.as_deref());
        chosen == Some(backup.name()) || restore.spec.backup_name.as_deref() == Some(backup.name())
    })
}

/// Why a run failed, if it did.
pub fn failure(run: &EtcdBackup) -> Option<String> {
    if run.status.common.phase != Phase::Failed {
        return None;
    }
    let ready = run.status.common.condition(Ready)?;
    Some(format!("the run {} failed: {}", run.name(), ready.message))
}

pub fn newest_first<'a>(runs: impl Iterator<Item = &'a EtcdBackup>) -> Vec<&'a EtcdBackup> {
    let mut runs: Vec<_> = runs.collect();
    // Times are whole seconds, so etcd's revision breaks a tie.
    runs.sort_by_key(|run| Reverse((run.status.completion_time, run.status.etcd_revision)));
    runs
}
