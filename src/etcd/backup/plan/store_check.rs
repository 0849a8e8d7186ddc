//! Has a Job check a schedule's store, so that a mistyped bucket shows now and not at the first run.
//! A good run in the same store proves more, and ends the checks. No run waits for one.

use jiff::{SignedDuration, Timestamp};

use crate::{
    etcd::job::JobState,
    model::{
        action::Action,
        backup::{EtcdBackup, EtcdBackupStatus, StoreCheck},
        cluster::EtcdCluster,
        condition::ConditionType::Available,
        metadata::HasMetadata,
        text,
    },
};

const FIRST_PAUSE: SignedDuration = SignedDuration::from_mins(1);
/// The pause doubles so many times, to about an hour.
const MOST_DOUBLINGS: i32 = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CheckStep {
    StartJob,
    DeleteJobs,
}

pub fn is_running(status: &EtcdBackupStatus) -> bool {
    status
        .store_check
        .as_ref()
        .is_some_and(|check| check.running)
}

/// A hash of the settings that must be checked, if any must.
pub fn settings_to_check(
    schedule: &EtcdBackup,
    cluster: Option<&EtcdCluster>,
    runs: &[EtcdBackup],
) -> Option<String> {
    let spec = &schedule.spec;
    let open_retry = schedule.status.common.open_request(schedule, Action::Retry);
    let is_needed = open_retry.is_some() || !(spec.suspend || is_proven(schedule, runs));
    // A BackupStore is checked by its own controller.
    if !is_needed || spec.destination.store_name.is_some() {
        return None;
    }

    let cluster = &cluster?.spec;
    let settings = (
        &spec.destination,
        &spec.jobs,
        &cluster.jobs,
        cluster.binding(),
    );
    let mut hashed = serde_json::to_vec(&settings).unwrap_or_default();
    hashed.extend(latest_retry(schedule).unwrap_or_default().bytes());
    Some(text::digest(hashed, 12))
}

/// Whether a run has succeeded in the schedule's store, and no check has failed since.
fn is_proven(schedule: &EtcdBackup, runs: &[EtcdBackup]) -> bool {
    let check = schedule.status.store_check.as_ref();
    let failed_check = check.filter(|check| check.error.is_some());
    let failed_at = failed_check.and_then(|check| check.time);
    runs.iter()
        .filter(|run| run.is_good() && run.spec.destination == schedule.spec.destination)
        .any(|run| run.status.completion_time >= failed_at)
}

/// The token of the last request to check again. It counts as a setting, so a new one begins a check.
fn latest_retry(schedule: &EtcdBackup) -> Option<&str> {
    let answered = schedule.status.common.requests.get(Action::Retry.name());
    let answered = answered.map(|answer| answer.token.as_str());
    schedule.request(Action::Retry).or(answered)
}

/// Ends a request to check again, once that check has ended or if none can be made.
pub fn answer_retry(schedule: &EtcdBackup, status: &mut EtcdBackupStatus) {
    let Some(token) = status.common.open_request(schedule, Action::Retry) else {
        return;
    };
    let error = match &status.store_check {
        Some(check) if check.time.is_none() => return,
        Some(check) => check.error.clone(),
        None if schedule.spec.destination.store_name.is_some() => {
            Some("the schedule's BackupStore has its own check; retry that".into())
        }
        None => Some("the store cannot be checked while the cluster does not exist".into()),
    };
    status.common.acknowledge(Action::Retry, token, error);
}

/// `job` is how the Job stands, if status says that one runs. That is stored before the Job is made.
pub fn advance(
    status: &mut EtcdBackupStatus,
    settings: Option<String>,
    cluster: Option<&EtcdCluster>,
    job: Option<&JobState>,
    now: Timestamp,
) -> Option<CheckStep> {
    let is_current = status.store_check.as_ref().map(|check| &check.settings) == settings.as_ref();
    if !is_current {
        let has_job = is_running(status);
        status.store_check = settings.map(|settings| StoreCheck {
            settings,
            ..StoreCheck::default()
        });
        if has_job {
            return Some(CheckStep::DeleteJobs);
        }
    }

    let check = status.store_check.as_mut()?;
    if !check.running {
        // The Job takes its settings from the cluster, so that must have been started.
        let cluster = cluster
            .filter(|cluster| cluster.status.common.is_true(Available) && is_due(check, now))?;
        check.running = true;
        status.cluster_binding = cluster.spec.binding().map(String::from);
        return None;
    }

    match job? {
        JobState::Absent => return Some(CheckStep::StartJob),
        JobState::Waiting(_) | JobState::Running(_) => return None,
        JobState::Succeeded(_) => finish(check, None, now),
        JobState::Failed { message, .. } => finish(check, Some(message.clone()), now),
    }
    Some(CheckStep::DeleteJobs)
}

fn is_due(check: &StoreCheck, now: Timestamp) -> bool {
    let Some(last) = check.time else {
        return true;
    };
    let doublings = check.failures.saturating_sub(1).clamp(0, MOST_DOUBLINGS);
    check.error.is_some() && now.duration_since(last) >= FIRST_PAUSE * (1 << doublings)
}

fn finish(check: &mut StoreCheck, error: Option<String>, now: Timestamp) {
    check.failures = if error.is_some() {
        check.failures.saturating_add(1)
    } else {
        0
    };
    check.running = false;
    check.time = Some(now);
    check.error = error;
}
