//! The limits on how many backups and users a namespace has. Those that have begun keep their places, and
//! the rest stand in line by age, so no two can take the last place.

use jiff::Timestamp;

use crate::{
    k8s::host::Host,
    model::{
        backup::{EtcdBackup, EtcdBackupSpec},
        fault::Faults,
        kind::Kind,
        labels,
        metadata::HasMetadata,
        object::{CustomResource, Spec},
        outline::Outline,
        phase::Phase,
        reason::{Cause, Reason},
        schedule::run_prefix,
        tenancy::{Limited, Usage},
        units::duration,
        user::EtcdUser,
    },
};

/// Whether a resource takes a place, or is in line for one.
fn counts(resource: &Outline) -> bool {
    resource.policy.is_none() && resource.phase != Some(Phase::Failed)
}

/// How many resources of a kind count in a namespace.
pub fn count(host: &Host, kind: Kind, namespace: &str) -> i64 {
    let all = host.cache(kind).outlines_within(namespace);
    all.iter()
        .filter(|resource| kind == Kind::Secret || counts(resource))
        .count() as i64
}

/// For a resource that has not begun.
fn refusal<S: Spec>(host: &Host, resource: &CustomResource<S>, limited: Limited) -> Option<Cause> {
    let rules = host.tenant_rules(resource.namespace());
    rules.limit(limited)?;
    let own_place = place_in_line(resource);
    let is_ahead = |other: &Outline| {
        let its_place = (other.created_at, other.name.as_str());
        other.name != resource.name() && counts(other) && (other.has_begun || its_place < own_place)
    };
    let all = host.cache(S::KIND).outlines_within(resource.namespace());
    let ahead = all.iter().filter(|other| is_ahead(other)).count() as i64;

    let mut faults = Faults::default();
    rules.check_limits(
        Usage::counting(limited, ahead),
        Usage::default(),
        Usage::counting(limited, 1),
        &mut faults,
    );
    faults
        .0
        .pop()
        .map(|fault| Cause::new(Reason::LimitExceeded, fault.detail))
}

fn place_in_line(resource: &impl HasMetadata) -> (Option<Timestamp>, &str) {
    (
        resource
            .metadata()
            .creation_timestamp
            .as_ref()
            .map(|time| time.0),
        resource.name(),
    )
}

pub fn user_refusal(host: &Host, user: &EtcdUser) -> Option<Cause> {
    let is_new = user.status.secret_name.is_none() && user.status.username.is_none();
    is_new.then(|| refusal(host, user, Limited::Users))?
}

pub fn backup_refusal(host: &Host, backup: &EtcdBackup) -> Option<Cause> {
    let status = &backup.status;
    let is_new = status.start_time.is_none()
        && status.completion_time.is_none()
        && status.last_schedule_time.is_none();
    if !is_new || backup.policy().is_some() {
        return None;
    }
    refusal(host, backup, Limited::Backups).filter(|_| !replaces_a_run(host, backup))
}

/// A run that will make another expire adds nothing. If it were refused, its schedule would never run again.
fn replaces_a_run(host: &Host, run: &EtcdBackup) -> bool {
    let schedule = run
        .label(labels::SCHEDULE)
        .and_then(|name| host.get::<EtcdBackupSpec>(run.namespace(), name));
    // Only what its schedule will count as a run can make another expire.
    let is_its_schedule = |schedule: &EtcdBackup| {
        schedule.spec.schedule.is_some()
            && run.label(labels::SCHEDULE_ID) == Some(&schedule.instance())
            && run.name().starts_with(&run_prefix(schedule.name()))
    };
    let schedule = schedule.filter(is_its_schedule);
    let Some(retention) = schedule.and_then(|schedule| schedule.spec.retention_policy) else {
        return false;
    };
    let runs = host.select::<EtcdBackupSpec>(run.namespace(), "", |other| {
        other.schedule_id.as_deref() == run.label(labels::SCHEDULE_ID)
    });
    let goes_first = |other: &EtcdBackup| {
        let has_begun = other.status.start_time.is_some();
        !other.status.common.is_finished()
            && (has_begun || place_in_line(other) < place_in_line(run))
    };
    if runs.iter().any(goes_first) {
        return false;
    }
    let ages: Vec<_> = runs
        .iter()
        .filter(|run| run.is_good())
        .filter_map(|run| run.status.completion_time)
        .map(|time| host.now().duration_since(time))
        .collect();
    let is_full = retention
        .max_backups
        .is_some_and(|most| ages.len() as i64 >= most.into());
    let longest_kept = retention
        .max_age
        .or(retention.recovery_window)
        .map(|age| duration(&age));
    is_full || longest_kept.is_some_and(|longest| ages.iter().any(|age| *age > longest))
}
