//! Plans a schedule: the run to start, the runs to delete, and its status.
//!
//! There are never two runs at once, and all the times that were missed make one run. A run's name
//! follows from its cause, so a crash cannot start it twice.

use jiff::Timestamp;

use super::{
    recorder::{self, RecorderStep},
    recorder_status, recording,
    retention::{expired, failure, is_being_restored},
    schedule_observation::ScheduleObservation,
    schedule_status::{self, Findings},
    store_check::{self, CheckStep},
};
use crate::{
    k8s::queue::Requeue,
    model::{
        action::Action,
        backup::{EtcdBackup, EtcdBackupSpec, EtcdBackupStatus},
        condition::ConditionType::{Ready, Stalled},
        labels::{self, Labels},
        metadata::HasMetadata,
        phase::Phase,
        policy::Policy,
        reason::{Cause, Reason},
        schedule::{Schedule, ScheduleError},
        text,
    },
};

const UPCOMING_RUNS_SHOWN: usize = 5;
const READ_RECORDER_EVERY_SECONDS: i64 = 10;

pub struct SchedulePlan<'a> {
    pub status: EtcdBackupStatus,
    pub start: Option<NewRun>,
    /// The runs to delete, with their stored objects.
    pub prune: Vec<&'a EtcdBackup>,
    pub check: Option<CheckStep>,
    pub recorder: Option<RecorderStep>,
    /// Something is about to be heard from the recorder, or waits for it.
    awaits_recorder: bool,
}

pub struct NewRun {
    pub name: String,
    pub labels: Labels,
    pub spec: EtcdBackupSpec,
}

impl SchedulePlan<'_> {
    pub fn does_more_than_report(&self) -> bool {
        self.start.is_some() || !self.prune.is_empty() || self.check.is_some()
    }

    pub fn requeue(&self, now: Timestamp) -> Requeue {
        if self.awaits_recorder {
            return Requeue::after_seconds(1);
        }
        if self.check.is_some() || store_check::is_running(&self.status) {
            return Requeue::after_seconds(2);
        }
        let longest = if self.status.recorder.is_some() {
            READ_RECORDER_EVERY_SECONDS
        } else {
            60
        };
        let Some(next_run) = self.status.next_run_time else {
            let seconds = if self.status.recorder.is_some() {
                longest
            } else {
                600
            };
            return Requeue::after_seconds(seconds.unsigned_abs());
        };
        // A timer does not follow the wall clock, so it is never set far ahead.
        let seconds = now.duration_until(next_run).as_secs() + 1;
        Requeue::after_seconds(seconds.clamp(1, longest).unsigned_abs())
    }
}

/// The status of a schedule whose spec is not allowed. None of the Secrets that it names are read.
pub fn refuse(backup: &EtcdBackup, policy: &Policy, now: Timestamp) -> Option<EtcdBackupStatus> {
    let cause = Cause::new(Reason::InvalidSpec, backup.refusal(policy)?);
    let mut status = backup.status.clone();
    status
        .common
        .update(backup.generation(), now)
        .failed(&cause);
    recorder_status::unattended(backup, &cause, &mut status, now);
    Some(status)
}

/// The status of a schedule whose store's credentials cannot be read.
pub fn wait_for_keys(backup: &EtcdBackup, cause: &Cause, now: Timestamp) -> EtcdBackupStatus {
    let mut status = backup.status.clone();
    status
        .common
        .update(backup.generation(), now)
        .unfinished(Phase::Pending, cause);
    recorder_status::unattended(backup, cause, &mut status, now);
    status
}

/// The plan for a schedule that is allowed, and has its keys.
pub fn plan<'a>(
    backup: &EtcdBackup,
    observed: &'a ScheduleObservation,
    now: Timestamp,
) -> Result<SchedulePlan<'a>, ScheduleError> {
    let mut plan = SchedulePlan {
        status: backup.status.clone(),
        start: None,
        prune: Vec::new(),
        check: None,
        recorder: None,
        awaits_recorder: false,
    };
    let line = backup.spec.schedule.as_deref().unwrap_or_default();
    let schedule = Schedule::new(line, backup.spec.time_zone.as_deref())?;
    let runs = &observed.runs;
    let start = next_run(backup, &schedule, observed, &mut plan.status, now);
    let is_base = recorder::wanted_place(backup, observed).is_some();
    plan.start = start.map(|name| new_run(backup, name, is_base));
    let cluster = observed.cluster.as_ref();
    let restored_from = cluster.map_or(&[][..], |cluster| &cluster.status.restored_from);
    plan.prune = expired(backup, runs, restored_from, now);
    plan.prune
        .retain(|run| !is_being_restored(run, &observed.restores));

    list_upcoming_runs(backup, &schedule, &mut plan.status, now);

    let recording = recording::plan(backup, observed, &mut plan.prune, &mut plan.status, now);
    if plan.start.is_none()
        && let Some(cause) = recording.base
    {
        plan.start = Some(new_run(backup, run_name(backup, observed, &cause), true));
    }
    plan.recorder = recording.step;
    plan.awaits_recorder = recording.is_awaited;

    let check_job = observed.check_job.as_ref();
    let settings = store_check::settings_to_check(backup, cluster, runs);
    plan.check = store_check::advance(&mut plan.status, settings, cluster, check_job, now);
    store_check::answer_retry(backup, &mut plan.status);
    plan.status.schedule_id = Some(backup.instance());

    let findings = Findings {
        schedule: backup,
        cluster,
        runs,
        check_job,
        upkeep_problem: recorder_status::upkeep_problem(observed),
        store_problem: observed.store_problem.clone(),
    };
    schedule_status::write(&findings, &mut plan.status, now);
    Ok(plan)
}

/// The name of the run to start now, if any. A run that was asked for comes before one that is due.
fn next_run(
    backup: &EtcdBackup,
    schedule: &Schedule,
    observed: &ScheduleObservation,
    status: &mut EtcdBackupStatus,
    now: Timestamp,
) -> Option<String> {
    let runs = &observed.runs;
    // A run that only looks for its object again holds up no other.
    let is_idle = runs.iter().all(|run| {
        run.status.common.is_finished() || run.is_terminating() || run.is_being_taken_up()
    });
    let mut start = None;
    if let Some(requested) = follow_request(backup, observed, status)
        && is_idle
    {
        start = Some(requested);
    }

    // A new cron line, or the end of a suspension, does not reach into the past.
    // A policy's schedule that was changed and put back must not miss a run for that.
    if has_new_spec(backup) && backup.policy().is_none() {
        status.last_schedule_time = None;
    }
    let since = *status.last_schedule_time.get_or_insert(now);
    let Some(due) = schedule.next_after(since) else {
        return start;
    };
    if now < due || backup.spec.suspend {
        return start;
    }

    let name = run_name(backup, observed, &due.strftime("%Y%m%d-%H%M").to_string());
    if runs.iter().any(|run| run.name() == name) {
        status.last_schedule_time = Some(now);
    } else if is_idle && start.is_none() {
        status.last_schedule_time = Some(now);
        start = Some(name);
    }
    start
}

/// Whether the spec has changed since runs were last planned. A resource that was made again has
/// neither `observedGeneration` nor a new spec.
fn has_new_spec(schedule: &EtcdBackup) -> bool {
    let status = &schedule.status.common;
    let generation = Some(schedule.generation());
    let judged = status
        .condition(Ready)
        .and_then(|ready| ready.observed_generation);

    let was_planned = status.observed_generation == generation
        || (status.phase == Phase::Scheduled && judged == generation);
    !was_planned && (status.observed_generation.is_some() || status.is_true(Stalled))
}

/// Acknowledges a request whose run has ended. Gives the run's name if it does not exist yet.
fn follow_request(
    backup: &EtcdBackup,
    observed: &ScheduleObservation,
    status: &mut EtcdBackupStatus,
) -> Option<String> {
    let token = status.common.open_request(backup, Action::Run)?;
    let name = run_name(backup, observed, &format!("run-{}", text::digest(token, 8)));
    let Some(run) = observed.runs.iter().find(|run| run.name() == name) else {
        return Some(name);
    };
    if run.status.common.is_finished() {
        status.common.acknowledge(Action::Run, token, failure(run));
    }
    None
}

fn run_name(backup: &EtcdBackup, observed: &ScheduleObservation, cause: &str) -> String {
    let instance = match &observed.run_name_salt {
        Some(salt) => text::digest(format!("{salt}/{}/{cause}", backup.instance()), 8),
        None => text::digest(backup.instance(), 4),
    };
    text::suffixed(backup.name(), &format!("{cause}-{instance}"))
}

fn new_run(backup: &EtcdBackup, name: String, is_base: bool) -> NewRun {
    let mut labels = labels::from_pairs([
        (labels::SCHEDULE, backup.name()),
        (labels::SCHEDULE_ID, &backup.instance()),
    ]);
    labels.extend(
        backup
            .policy()
            .map(|policy| (labels::POLICY.into(), policy.into())),
    );
    if is_base {
        labels.insert(labels::BASE.into(), "true".into());
    }
    NewRun {
        name,
        labels,
        spec: backup.spec.for_a_run(),
    }
}

fn list_upcoming_runs(
    backup: &EtcdBackup,
    schedule: &Schedule,
    status: &mut EtcdBackupStatus,
    now: Timestamp,
) {
    status.upcoming_runs.clear();
    if !backup.spec.suspend {
        let times =
            std::iter::successors(schedule.next_after(now), |last| schedule.next_after(*last));
        status.upcoming_runs.extend(times.take(UPCOMING_RUNS_SHOWN));
    }
    status.next_run_time = status.upcoming_runs.first().copied();
}
