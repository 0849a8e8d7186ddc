//! A continuous schedule's `windows` and `gaps`, and its conditions `Archiving` and `Recoverable`.
//!
//! The windows are those that the recorder found in the store. The end of the open one moves all the
//! time, so status follows it at a distance, and stays quiet.

use jiff::{SignedDuration, Timestamp};

use super::{recorder, schedule_observation::ScheduleObservation};
use crate::{
    agent::recording::{Stored, Survey},
    model::{
        backup::{EtcdBackup, EtcdBackupStatus},
        condition::ConditionType::{Archiving, Recoverable},
        metadata::HasMetadata,
        reason::{Cause, Reason},
        recovery::{RecoveryWindow, cluster_id_of},
        units::duration,
    },
};

/// Beyond the flush interval. An election or a restart costs less.
const USUAL_LAG: SignedDuration = SignedDuration::from_secs(15);
const FOLLOW_WRITES_BY: SignedDuration = SignedDuration::from_secs(30);
const FOLLOW_TIME_BY: SignedDuration = SignedDuration::from_mins(5);
/// The report comes from a pod that the tenant can replace.
const MOST_LISTED: usize = 32;
const LONGEST_PROBLEM: usize = 900;

pub fn write(
    schedule: &EtcdBackup,
    observed: &ScheduleObservation,
    status: &mut EtcdBackupStatus,
    now: Timestamp,
) {
    let Some(continuous) = &schedule.spec.continuous else {
        status
            .common
            .update(schedule.generation(), now)
            .remove(Archiving)
            .remove(Recoverable);
        return;
    };
    let allowed_lag = USUAL_LAG + duration(&continuous.flush_interval);
    let archiving = archiving(schedule, observed, allowed_lag, now);
    let cluster = observed.cluster.as_ref();
    let stored = cluster.and_then(|cluster| observed.recorder.stored_of(cluster));

    if let Some(survey) = observed
        .recorder
        .survey
        .as_ref()
        .filter(|_| status.recorder.is_some())
    {
        let any_stored = observed
            .recorder
            .pulse
            .as_ref()
            .and_then(|pulse| pulse.stored.as_ref());
        let mut windows = windows_of(survey, any_stored);
        if archiving.is_ok()
            && let Some(stored) = stored
        {
            keep_quiet(
                &mut windows,
                status.windows.as_deref().unwrap_or_default(),
                &stored.timeline,
            );
        }
        status.windows = Some(windows);
        status.gaps = Some(survey.gaps.iter().take(MOST_LISTED).cloned().collect());
    }

    let cluster_id = cluster.and_then(|cluster| cluster.status.cluster_id.as_deref());
    let recoverable = recoverable(status, cluster_id, stored);
    let mut update = status.common.update(schedule.generation(), now);
    for (condition, judgement) in [(Archiving, archiving), (Recoverable, recoverable)] {
        let (Ok(cause) | Err(cause)) = &judgement;
        update.set(condition, judgement.is_ok(), cause);
    }
}

/// A schedule that cannot be planned gives its recorder no new certificates, and does not hear from it.
pub fn unattended(
    schedule: &EtcdBackup,
    cause: &Cause,
    status: &mut EtcdBackupStatus,
    now: Timestamp,
) {
    if schedule.spec.continuous.is_some() {
        status
            .common
            .update(schedule.generation(), now)
            .set(Archiving, false, cause);
    }
}

/// Why the log is not being packed or trimmed.
pub fn upkeep_problem(observed: &ScheduleObservation) -> Option<Cause> {
    let problem = observed.recorder.survey.as_ref()?.problem.as_ref()?;
    let message =
        format!("the log cannot be checked, packed or trimmed: {problem:.LONGEST_PROBLEM$}");
    Some(Cause::new(Reason::LogUpkeepFailed, message))
}

fn archiving(
    schedule: &EtcdBackup,
    observed: &ScheduleObservation,
    allowed_lag: SignedDuration,
    now: Timestamp,
) -> Result<Cause, Cause> {
    if let Some(cause) = recorder::refusal(schedule, observed).or(observed.recorder_problem.clone())
    {
        return Err(cause);
    }
    let report = &observed.recorder;
    let problem = report
        .pulse
        .as_ref()
        .and_then(|pulse| pulse.problem.as_ref());
    let detail = problem.map_or(String::new(), |problem| {
        format!(": {problem:.LONGEST_PROBLEM$}")
    });
    let Some(cluster) = &observed.cluster else {
        let message = format!(
            "there is no EtcdCluster {} to record{detail}",
            schedule.spec.cluster_name
        );
        return Err(Cause::new(Reason::ClusterNotFound, message));
    };
    if report.stored_of(cluster).is_none() {
        return Err(Cause::new(
            Reason::Starting,
            format!("the recorder has not begun{detail}"),
        ));
    }
    if report.lag(now).is_none_or(|lag| lag > allowed_lag) {
        let message = format!(
            "writes of the last {} s or more may not be in the store{detail}",
            allowed_lag.as_secs()
        );
        return Err(Cause::new(Reason::Lagging, message));
    }
    Ok(Cause::new(
        Reason::Recording,
        "writes are being stored as they happen",
    ))
}

/// The survey's windows, with what the recorder has stored since.
fn windows_of(survey: &Survey, stored: Option<&Stored>) -> Vec<RecoveryWindow> {
    let mut windows: Vec<_> = survey.windows.iter().take(MOST_LISTED).cloned().collect();
    let Some(stored) = stored else {
        return windows;
    };
    let has_open_gap = survey
        .gaps
        .iter()
        .any(|gap| gap.timeline == stored.timeline && gap.before_time.is_none());
    let last = windows
        .iter_mut()
        .rfind(|window| window.timeline == stored.timeline);
    if let Some(last) = last
        && !has_open_gap
        && (stored.unbroken_since..=stored.revision).contains(&last.last_revision)
    {
        last.last_revision = stored.revision;
        last.last_time = last.last_time.max(stored.time);
    }
    windows
}

/// Leaves the end of the open window as it was, unless that is well behind.
fn keep_quiet(windows: &mut [RecoveryWindow], before: &[RecoveryWindow], timeline: &str) {
    let Some(open) = windows
        .iter_mut()
        .rfind(|window| window.timeline == timeline)
    else {
        return;
    };
    let is_same =
        |old: &&RecoveryWindow| old.timeline == open.timeline && old.first_time == open.first_time;
    let Some(old) = before
        .iter()
        .find(is_same)
        .filter(|old| old.last_revision <= open.last_revision)
    else {
        return;
    };
    let distance = if old.last_revision == open.last_revision {
        FOLLOW_TIME_BY
    } else {
        FOLLOW_WRITES_BY
    };
    let behind = open.last_time.duration_since(old.last_time);
    if (SignedDuration::ZERO..distance).contains(&behind) {
        *open = old.clone();
    }
}

/// With no cluster, any window will do.
fn recoverable(
    status: &EtcdBackupStatus,
    cluster_id: Option<&str>,
    stored: Option<&Stored>,
) -> Result<Cause, Cause> {
    let is_current = |timeline: &str| match (stored, cluster_id) {
        (Some(stored), _) => timeline == stored.timeline,
        (None, Some(id)) => cluster_id_of(timeline) == id,
        (None, None) => true,
    };
    let mut windows = status.windows.iter().flatten();
    let Some(last) = windows.rfind(|window| is_current(&window.timeline)) else {
        return Err(Cause::new(Reason::AwaitingBase, "the log has no base yet"));
    };
    let mut gaps = status.gaps.iter().flatten();
    if gaps.any(|gap| gap.timeline == last.timeline && gap.before_time.is_none()) {
        let message = format!(
            "the log has a gap after revision {}, and no base since",
            last.last_revision
        );
        return Err(Cause::new(Reason::AwaitingBase, message));
    }
    let message = format!(
        "every point since {} can be restored, as far as the log goes",
        last.first_time
    );
    Ok(Cause::new(Reason::WindowOpen, message))
}
