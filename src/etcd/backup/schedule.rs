//! When a schedule runs, and which of its runs are let go. No I/O.

use jiff::Timestamp;

use crate::model::{
    backup::{EtcdBackup, EtcdBackupStatus, VERIFIED},
    marks::{Action, Marked},
    schedule::Schedule,
    status::{Cause, DEGRADED, PROGRESSING, READY, phase},
    text,
    units::duration,
};

const FAILED_RUNS_KEPT: usize = 3;

fn failure(run: &EtcdBackup) -> Option<String> {
    let ready = run
        .status
        .common
        .condition(READY)
        .filter(|_| run.status.common.phase == phase::FAILED)?;
    Some(format!("the run {} failed: {}", run.name(), ready.message))
}

fn newest_first<'a>(runs: impl Iterator<Item = &'a EtcdBackup>) -> Vec<&'a EtcdBackup> {
    let mut runs: Vec<_> = runs.collect();
    runs.sort_by_key(|run| {
        std::cmp::Reverse((run.status.completion_time, run.status.etcd_revision))
    });
    runs
}

/// What the names of a schedule's runs begin with. A long name is cut to make room for the rest.
pub fn run_prefix(schedule: &str) -> String {
    if schedule.len() <= 40 {
        format!("{schedule}-")
    } else {
        schedule
            .chars()
            .take(40)
            .collect::<String>()
            .trim_end_matches(['.', '-'])
            .into()
    }
}

/// The name of the run to start now, if any. There are never two at once, and all the times that
/// were missed make one run. A run's name follows from its cause, so a crash cannot start it twice.
pub fn next_run(
    backup: &EtcdBackup,
    runs: &[EtcdBackup],
    status: &mut EtcdBackupStatus,
    now: Timestamp,
) -> Result<Option<String>, String> {
    let spec = &backup.spec;
    let schedule = Schedule::new(
        spec.schedule.as_deref().unwrap_or_default(),
        spec.time_zone.as_deref(),
    )?;
    let name = |cause: String| {
        text::suffixed(
            backup.name(),
            &format!("{cause}-{}", text::digest(backup.instance(), 4)),
        )
    };
    let run = |name: &str| runs.iter().find(|run| run.name() == name);
    let is_free = runs
        .iter()
        .all(|run| run.status.common.is_finished() || run.is_terminating());
    // A new line, or the end of a suspension, does not reach into the past.
    let was_edited = status
        .common
        .observed_generation
        .is_some_and(|observed| observed != backup.generation());
    let since = status
        .last_schedule_time
        .filter(|_| !was_edited)
        .unwrap_or(now);
    status.last_schedule_time = Some(since);

    let mut start = None;
    if let Some(token) = status.common.open_request(backup, Action::Run) {
        let asked = name(format!("run-{}", text::digest(token, 8)));
        match run(&asked) {
            Some(run) if run.status.common.is_finished() => {
                status.common.acknowledge(Action::Run, token, failure(run))
            }
            Some(_) => {}
            None => start = Some(asked).filter(|_| is_free),
        }
    }
    if let Some(due) = schedule
        .next_after(since)
        .filter(|due| *due <= now && !spec.suspend)
        .map(|due| name(due.strftime("%Y%m%d-%H%M").to_string()))
    {
        let has_started = run(&due).is_some();
        if has_started || (is_free && start.is_none()) {
            status.last_schedule_time = Some(now);
            start = start.or(Some(due).filter(|_| !has_started));
        }
    }

    status.upcoming_runs =
        std::iter::successors(schedule.next_after(now), |last| schedule.next_after(*last))
            .take(if spec.suspend { 0 } else { 5 })
            .collect();
    status.next_run_time = status.upcoming_runs.first().copied();
    report(backup, runs, status, now);
    Ok(start)
}

fn report(backup: &EtcdBackup, runs: &[EtcdBackup], status: &mut EtcdBackupStatus, now: Timestamp) {
    if let Some(good) = newest_first(runs.iter().filter(|run| run.is_good())).first() {
        (status.last_successful_backup, status.last_success_time) =
            (Some(good.name().into()), good.status.completion_time);
    }
    let ended = newest_first(runs.iter().filter(|run| run.status.common.is_finished()));
    let failed = ended
        .first()
        .and_then(|run| failure(run))
        .map(|message| Cause::new("LastRunFailed", message));
    let failed = failed.or(ended.first().and_then(|run| {
        let test = run
            .status
            .common
            .condition(VERIFIED)
            .filter(|test| !test.holds())?;
        Some(Cause::new(
            "LastRunNotVerified",
            format!("the run {}: {}", run.name(), test.message),
        ))
    }));
    let active = runs.iter().find(|run| !run.status.common.is_finished());
    let doing = active.and_then(|run| {
        Some(Cause::new(
            "Running",
            format!(
                "the run {}: {}",
                run.name(),
                run.status.common.condition(READY)?.message
            ),
        ))
    });
    let cause = if backup.spec.suspend {
        Cause::new("Suspended", "the schedule is suspended")
    } else {
        Cause::new("Scheduled", "the schedule is in force")
    };
    let mut judgement = status.common.judge(backup.generation(), now);
    judgement
        .succeeded(phase::SCHEDULED, &cause)
        .flag(DEGRADED, failed.as_ref())
        .flag(PROGRESSING, doing.as_ref());
    status.common.progress = active.and_then(|run| run.status.common.progress.clone());
}

/// The runs to let go. Age is counted back from the newest good run, so only a success ages the
/// others. The newest is never let go, nor the newest that is known to restore. Runs of an unrelated
/// cluster of the same name are left.
pub fn expired<'a>(
    backup: &EtcdBackup,
    runs: &'a [EtcdBackup],
    ancestors: &[String],
) -> Vec<&'a EtcdBackup> {
    let failed = newest_first(
        runs.iter()
            .filter(|run| failure(run).is_some() && !run.is_terminating()),
    );
    let mut good = newest_first(runs.iter().filter(|run| run.is_good()));
    let Some(newest) = good.first().copied() else {
        return failed.into_iter().skip(FAILED_RUNS_KEPT).collect();
    };
    good.retain(|run| {
        run.status.cluster_id == newest.status.cluster_id
            || run
                .status
                .cluster_id
                .as_ref()
                .is_some_and(|id| ancestors.contains(id))
    });
    let policy = backup.spec.retention_policy.clone().unwrap_or_default();
    let most = policy
        .max_backups
        .and_then(|most| usize::try_from(most).ok())
        .unwrap_or(usize::MAX);
    let oldest = policy
        .max_age
        .zip(newest.status.completion_time)
        .and_then(|(age, newest)| newest.checked_sub(duration(&age)).ok());
    // A schedule that no longer tests its runs does not keep its last tested one for ever.
    let is_tested = newest.status.common.condition(VERIFIED).is_some();
    let proven = good
        .iter()
        .position(|run| is_tested && run.status.common.holds(VERIFIED));
    let expired = good.into_iter().enumerate().skip(1).filter(|(index, run)| {
        Some(*index) != proven && (*index >= most || run.status.completion_time < oldest)
    });
    expired
        .map(|(_, run)| run)
        .chain(failed.into_iter().skip(FAILED_RUNS_KEPT))
        .collect()
}

#[cfg(test)]
mod tests;
