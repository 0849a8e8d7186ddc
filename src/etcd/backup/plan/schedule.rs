//! Plans a schedule: the run to start, the runs to delete, and its status.
//!
//! There are never two runs at once, and all the times that were missed make one run. A run's name
//! follows from its cause, so a crash cannot start it twice.

use jiff::{SignedDuration, Timestamp};

use super::{
    bases,
    recorder::{self, RecorderOrders, RecorderStep},
    recorder_status,
    retention::{expired, failure, is_being_restored, newest_first, related_good_runs},
    schedule_observation::ScheduleObservation,
    schedule_status::{self, Findings},
    store_check::{self, CheckStep},
};
use crate::{
    k8s::queue::Requeue,
    model::{
        action::Action,
        backup::{EtcdBackup, EtcdBackupSpec, EtcdBackupStatus},
        condition::ConditionType::{Archiving, Ready, Recoverable, Stalled},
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
/// For so long after a recorder has stopped working, its return is looked for every second.
const CLOSE_WATCH: SignedDuration = SignedDuration::from_secs(120);
/// So much of a schedule's name is in each of its runs' names.
const RUN_PREFIX_LENGTH: usize = 40;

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

/// What the names of a schedule's runs begin with. A long name is cut to make room for the rest.
pub fn run_prefix(schedule: &str) -> String {
    if schedule.len() <= RUN_PREFIX_LENGTH {
        return format!("{schedule}-");
    }
    let head: String = schedule.chars().take(RUN_PREFIX_LENGTH).collect();
    head.trim_end_matches(['.', '-']).into()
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
    let start = next_run(backup, &schedule, runs, &mut plan.status, now);
    let place = recorder::wanted_place(backup, observed);
    plan.start = start.map(|name| new_run(backup, name, place.is_some()));
    let cluster = observed.cluster.as_ref();
    let restored_from = cluster.map_or(&[][..], |cluster| &cluster.status.restored_from);
    plan.prune = expired(backup, runs, restored_from, now);
    plan.prune
        .retain(|run| !is_being_restored(run, &observed.restores));

    if bases::is_log_being_read(backup, &observed.restores) {
        plan.prune.retain(|run| !bases::is_base_of(backup, run));
    }
    list_upcoming_runs(backup, &schedule, &mut plan.status, now);

    match (place, &backup.status.recorder) {
        (None, None) => {}
        // The place is stored before anything is made there.
        (Some(place), None) => {
            plan.status.recorder = Some(place);
            plan.awaits_recorder = true;
        }
        (Some(place), Some(stored)) if place == *stored => {
            plan_recording(backup, observed, &mut plan, now)
        }
        (_, Some(_)) => {
            plan.recorder = Some(RecorderStep::Remove);
            plan.awaits_recorder = true;
            plan.status.recorder = None;
            plan.status.windows = None;
            plan.status.gaps = None;
        }
    }
    recorder_status::write(backup, observed, &mut plan.status, now);

    let check_job = observed.check_job.as_ref();
    let settings = store_check::settings_to_check(backup, cluster, runs);
    plan.check = store_check::advance(&mut plan.status, settings, cluster, check_job, now);

    let findings = Findings {
        schedule: backup,
        cluster,
        runs,
        check_job,
        upkeep_problem: recorder_status::upkeep_problem(observed),
    };
    schedule_status::write(&findings, &mut plan.status, now);
    Ok(plan)
}

/// No base is deleted, and no segment, until status has windows that do without it.
fn plan_recording(
    backup: &EtcdBackup,
    observed: &ScheduleObservation,
    plan: &mut SchedulePlan,
    now: Timestamp,
) {
    let runs = &observed.runs;
    let cluster = observed.cluster.as_ref();
    let restored_from = cluster.map_or(&[][..], |cluster| &cluster.status.restored_from);
    let oldest = bases::oldest_needed(backup, &related_good_runs(runs, restored_from), now);
    let orders = bases::orders(runs, &plan.prune, oldest);
    let survey = observed
        .recorder
        .survey
        .as_ref()
        .filter(|survey| survey.orders == orders.hash());
    let has_windows = backup
        .status
        .windows
        .as_ref()
        .is_some_and(|all| !all.is_empty());
    if survey.is_none() && has_windows {
        plan.prune
            .retain(|run| !run.is_good() || !bases::is_base_of(backup, run));
    }

    let may_watch = recorder::refusal(backup, observed).is_none();
    let is_recording =
        cluster.is_some_and(|cluster| observed.recorder.stored_of(cluster).is_some());
    if let Some(need) = survey.and_then(|survey| survey.wants_base)
        && may_watch
        && is_recording
        && is_idle(runs)
        && plan.start.is_none()
        && let Some(cause) = bases::needed_run(need, &newest_first(runs.iter()), now)
    {
        plan.start = Some(new_run(backup, run_name(backup, &cause), true));
    }

    let work = cluster.and_then(|cluster| cluster.status.common.open_work());
    let has_just_failed = |condition| {
        let condition = backup.status.common.condition(condition);
        condition.is_none_or(|it| {
            !it.is_true() && now.duration_since(it.last_transition_time) < CLOSE_WATCH
        })
    };
    plan.awaits_recorder = (survey.is_none() && backup.status.common.is_true(Archiving))
        || has_just_failed(Archiving)
        || has_just_failed(Recoverable)
        || work.is_some_and(|work| work.reason == Reason::AwaitingRecorder);
    plan.recorder = Some(RecorderStep::Run(RecorderOrders {
        may_trim: survey.is_some() && !bases::is_log_being_read(backup, &observed.restores),
        may_watch,
        bases: orders,
    }));
}

/// A run that only looks for its object again holds up no other.
fn is_idle(runs: &[EtcdBackup]) -> bool {
    runs.iter().all(|run| {
        run.status.common.is_finished() || run.is_terminating() || run.is_being_taken_up()
    })
}

/// The name of the run to start now, if any. A run that was asked for comes before one that is due.
fn next_run(
    backup: &EtcdBackup,
    schedule: &Schedule,
    runs: &[EtcdBackup],
    status: &mut EtcdBackupStatus,
    now: Timestamp,
) -> Option<String> {
    let is_idle = is_idle(runs);
    let mut start = None;
    if let Some(requested) = follow_request(backup, runs, status)
        && is_idle
    {
        start = Some(requested);
    }

    // A new cron line, or the end of a suspension, does not reach into the past.
    if has_new_spec(backup) {
        status.last_schedule_time = None;
    }
    let since = *status.last_schedule_time.get_or_insert(now);
    let Some(due) = schedule.next_after(since) else {
        return start;
    };
    if now < due || backup.spec.suspend {
        return start;
    }

    let name = run_name(backup, &due.strftime("%Y%m%d-%H%M").to_string());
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
    runs: &[EtcdBackup],
    status: &mut EtcdBackupStatus,
) -> Option<String> {
    let token = status.common.open_request(backup, Action::Run)?;
    let name = run_name(backup, &format!("run-{}", text::digest(token, 8)));
    let Some(run) = runs.iter().find(|run| run.name() == name) else {
        return Some(name);
    };
    if run.status.common.is_finished() {
        status.common.acknowledge(Action::Run, token, failure(run));
    }
    None
}

fn run_name(backup: &EtcdBackup, cause: &str) -> String {
    let instance = text::digest(backup.instance(), 4);
    text::suffixed(backup.name(), &format!("{cause}-{instance}"))
}

fn new_run(backup: &EtcdBackup, name: String, is_base: bool) -> NewRun {
    let mut labels = labels::from_pairs([
        (labels::SCHEDULE, backup.name()),
        (labels::SCHEDULE_ID, &backup.instance()),
    ]);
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
