//! The runs of a continuous schedule as bases of its log: which are kept, and when another is taken.

use jiff::{SignedDuration, Timestamp};

use crate::{
    agent::recording::{BaseNeed, BaseOrders},
    k8s::resource::DeleteReason,
    model::{
        backup::EtcdBackup, cluster::DeletionPolicy, labels, metadata::HasMetadata, phase::Phase,
        restore::EtcdRestore, text,
    },
};

/// What the name of a run has in it that was taken because the log needed it.
pub const NEEDED_RUN: &str = "base-";
const PAUSE_AFTER_FAILURE: SignedDuration = SignedDuration::from_secs(60);
/// So many are taken in one period, so that no fault and no stream of new users can fill the store.
const MOST_NEEDED_RUNS: usize = 6;
const URGENT_PERIOD: SignedDuration = SignedDuration::from_mins(10);
const USUAL_PERIOD: SignedDuration = SignedDuration::from_hours(1);

/// Whether the run's snapshot is in the schedule's present folder, for the log to be applied to.
pub fn is_base_of(schedule: &EtcdBackup, run: &EtcdBackup) -> bool {
    run.label(labels::BASE).is_some() && run.folder().url() == schedule.folder().url()
}

/// The newest base that is older than `recoveryWindow`. It and all later ones are kept.
pub fn oldest_needed<'a>(
    schedule: &EtcdBackup,
    good_newest_first: &[&'a EtcdBackup],
    now: Timestamp,
) -> Option<&'a EtcdBackup> {
    let start = now.checked_sub(schedule.spec.recovery_window()?).ok()?;
    let mut runs = good_newest_first.iter().copied();
    runs.find(|run| is_base_of(schedule, run) && run.status.completion_time <= Some(start))
}

/// Whether a restore that has not ended reads the schedule's folder. Its Job chooses the base.
pub fn is_log_being_read(schedule: &EtcdBackup, restores: &[EtcdRestore]) -> bool {
    restores.iter().any(|restore| {
        let spec = &restore.spec;
        let names_schedule = spec.backup_name.as_deref() == Some(schedule.name());
        let names_folder = spec
            .location
            .as_ref()
            .is_some_and(|location| location.url() == schedule.folder().url());
        spec.target.is_some()
            && !restore.status.common.is_finished()
            && (names_schedule || names_folder)
    })
}

/// `expired` are the runs that retention is about to delete.
pub fn orders(
    runs: &[EtcdBackup],
    expired: &[&EtcdBackup],
    oldest: Option<&EtcdBackup>,
) -> BaseOrders {
    let is_leaving = |run: &&EtcdBackup| {
        let is_pruned = DeleteReason::Pruned.is_on(*run)
            || expired.iter().any(|other| other.name() == run.name());
        let is_deleted = run.is_terminating() && run.spec.deletion_policy == DeletionPolicy::Delete;
        is_pruned || is_deleted || run.status.common.phase == Phase::Failed
    };
    let good: Vec<_> = runs
        .iter()
        .filter(|run| run.is_good())
        .map(|run| run.name())
        .collect();
    BaseOrders {
        runs: text::digest(good.join(" "), 12),
        leaving: runs.iter().filter(is_leaving).filter_map(file_of).collect(),
        oldest: oldest.and_then(file_of),
    }
}

fn file_of(run: &EtcdBackup) -> Option<String> {
    let (_, file) = run.status.location.as_ref()?.object.rsplit_once('/')?;
    Some(file.into())
}

/// What goes in the name of the base to take now, unless too many have been taken. It follows from the
/// runs so far, so a crash cannot start it twice.
pub fn needed_run(need: BaseNeed, newest_first: &[&EtcdBackup], now: Timestamp) -> Option<String> {
    let age = |run: &EtcdBackup| now.duration_since(run.status.completion_time.unwrap_or(now));
    let last = newest_first.first();
    if last.is_some_and(|last| {
        last.status.common.phase == Phase::Failed && age(last) < PAUSE_AFTER_FAILURE
    }) {
        return None;
    }

    let period = if need == BaseNeed::Uncovered {
        URGENT_PERIOD
    } else {
        USUAL_PERIOD
    };
    let marker = format!("-{NEEDED_RUN}");
    let recent = newest_first
        .iter()
        .filter(|run| run.name().contains(&marker) && age(run) < period);
    if recent.count() >= MOST_NEEDED_RUNS {
        return None;
    }
    let names: Vec<_> = newest_first.iter().map(|run| run.name()).collect();
    Some(format!("{NEEDED_RUN}{}", text::digest(names.join(" "), 8)))
}
