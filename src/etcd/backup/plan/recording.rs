//! The part of a schedule's plan that is about its log.
//!
//! No base is deleted, and no segment, until status has windows that do without it.

use jiff::{SignedDuration, Timestamp};

use super::{
    bases,
    recorder::{self, RecorderOrders, RecorderStep},
    recorder_status,
    retention::{newest_first, related_good_runs},
    schedule_observation::ScheduleObservation,
};
use crate::{
    agent::recording::Survey,
    model::{
        backup::{EtcdBackup, EtcdBackupStatus},
        condition::ConditionType::{Archiving, Recoverable},
        metadata::HasMetadata,
        reason::Reason,
    },
};

/// For so long after a recorder has stopped working, its return is awaited.
const CLOSE_WATCH: SignedDuration = SignedDuration::from_secs(120);

#[derive(Default)]
pub struct RecordingPlan {
    pub step: Option<RecorderStep>,
    /// What goes in the name of the base that the log needs now.
    pub base: Option<String>,
    /// Something is about to be heard from the recorder, or waits for it.
    pub is_awaited: bool,
}

/// `prune` has the runs that have expired. Those that must stay for now are taken out of it.
pub fn plan(
    schedule: &EtcdBackup,
    observed: &ScheduleObservation,
    prune: &mut Vec<&EtcdBackup>,
    status: &mut EtcdBackupStatus,
    now: Timestamp,
) -> RecordingPlan {
    if bases::is_log_being_read(schedule, &observed.restores) {
        prune.retain(|run| !bases::is_base_of(schedule, run));
    }

    let mut plan = RecordingPlan::default();
    match (
        recorder::wanted_place(schedule, observed),
        &schedule.status.recorder,
    ) {
        (None, None) => {}
        (Some(wanted), Some(stored)) if wanted == *stored => {
            plan = keep_recording(schedule, observed, prune, now)
        }
        // The place is stored before anything is made there.
        (Some(wanted), None) => {
            status.recorder = Some(wanted);
            plan.is_awaited = true;
        }
        (_, Some(_)) => {
            status.recorder = None;
            status.windows = None;
            status.gaps = None;
            plan.step = Some(RecorderStep::Remove);
            plan.is_awaited = true;
        }
    }
    recorder_status::write(schedule, observed, status, now);
    plan
}

fn keep_recording(
    schedule: &EtcdBackup,
    observed: &ScheduleObservation,
    prune: &mut Vec<&EtcdBackup>,
    now: Timestamp,
) -> RecordingPlan {
    let restored_from = observed
        .cluster
        .as_ref()
        .map_or(&[][..], |cluster| &cluster.status.restored_from);
    let oldest = bases::oldest_needed(
        schedule,
        &related_good_runs(&observed.runs, restored_from),
        now,
    );
    let orders = bases::orders(&observed.runs, prune, oldest);
    let survey = observed
        .recorder
        .survey
        .as_ref()
        .filter(|survey| survey.orders == orders.hash());

    let has_windows = schedule
        .status
        .windows
        .as_ref()
        .is_some_and(|all| !all.is_empty());
    if survey.is_none() && has_windows {
        prune.retain(|run| !run.is_good() || !bases::is_base_of(schedule, run));
    }

    let may_watch = recorder::refusal(schedule, observed).is_none();
    RecordingPlan {
        base: survey
            .filter(|_| may_watch)
            .and_then(|survey| needed_base(observed, survey, now)),
        is_awaited: is_awaited(schedule, observed, survey.is_some(), now),
        step: Some(RecorderStep::Run(RecorderOrders {
            may_trim: survey.is_some() && !bases::is_log_being_read(schedule, &observed.restores),
            may_watch,
            bases: orders,
        })),
    }
}

fn needed_base(observed: &ScheduleObservation, survey: &Survey, now: Timestamp) -> Option<String> {
    observed.recorder.stored_of(observed.cluster.as_ref()?)?;
    // A run that is being taken up counts too. Every run looks so between the two writes that complete it.
    let runs = &observed.runs;
    if !runs
        .iter()
        .all(|run| run.status.common.is_finished() || run.is_terminating())
    {
        return None;
    }
    bases::needed_run(survey.wants_base?, &newest_first(runs.iter()), now)
}

fn is_awaited(
    schedule: &EtcdBackup,
    observed: &ScheduleObservation,
    has_survey: bool,
    now: Timestamp,
) -> bool {
    let status = &schedule.status.common;
    let has_just_failed = |r#type| {
        let condition = status.condition(r#type);
        condition.is_none_or(|it| {
            !it.is_true() && now.duration_since(it.last_transition_time) < CLOSE_WATCH
        })
    };
    let work = observed
        .cluster
        .as_ref()
        .and_then(|cluster| cluster.status.common.open_work());
    (!has_survey && status.is_true(Archiving))
        || has_just_failed(Archiving)
        || has_just_failed(Recoverable)
        || work.is_some_and(|work| work.reason == Reason::AwaitingRecorder)
}
