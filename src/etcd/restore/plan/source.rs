//! Decides what a pending restore reads. References never cross namespaces.

use std::cmp::Reverse;

use k8s_openapi::api::core::v1::PersistentVolumeClaim;

use super::{outcome::Halt, target::RestoreTarget};
use crate::{
    etcd::job::JobUser,
    model::{
        backup::EtcdBackup,
        cluster::EtcdCluster,
        condition::ConditionType,
        labels,
        metadata::HasMetadata,
        phase::Phase,
        reason::{Cause, Reason},
        recovery::LeasePolicy,
        restore::{EtcdRestore, RestoreSource},
        version::Version,
    },
};

const CHOICES_SHOWN: usize = 5;

#[derive(Default)]
pub struct SourceObservation {
    /// Why the namespace may not begin to use the target's bound cluster.
    pub placement_refusal: Option<Cause>,
    /// For a `backupName`: that backup, and its runs if it is a schedule.
    pub backup: Option<EtcdBackup>,
    pub runs: Vec<EtcdBackup>,
    /// For a `claimName`: that claim where the target runs, or why that place cannot be reached.
    pub claim: Option<PersistentVolumeClaim>,
    pub site_outage: Option<Cause>,
    /// The clusters in the namespace.
    pub clusters: Vec<EtcdCluster>,
}

/// A cluster that is already on a bound cluster may be restored there, even if no new one may.
pub fn may_use_site(target: &RestoreTarget, observed: &SourceObservation) -> bool {
    target.replaces.is_some() || observed.placement_refusal.is_none()
}

pub fn source(
    restore: &EtcdRestore,
    target: &RestoreTarget,
    observed: &SourceObservation,
) -> Result<RestoreSource, Halt> {
    if let Some(refusal) = &observed.placement_refusal
        && !may_use_site(target, observed)
    {
        return Err(Halt::Fail(refusal.clone()));
    }

    let spec = &restore.spec;
    let user = JobUser {
        namespace: restore.namespace(),
        is_on_bound_cluster: target.spec.placement.is_some(),
    };
    let mut source = if let Some(backup) = &spec.backup_name {
        from_backup(backup, spec.target.is_some(), observed)?
    } else if let Some(claim) = &spec.claim_name {
        from_claim(claim, user, observed)?
    } else {
        RestoreSource {
            location: spec.location.clone(),
            skip_hash_check: spec.skip_hash_check,
            ..RestoreSource::default()
        }
    };
    source.target = spec.target.clone();
    source.drops_leases = (spec.leases == Some(LeasePolicy::Drop)).then_some(true);
    if spec.identity_secret.is_some() {
        source.identity_secret = spec.identity_secret.clone();
    }
    if let Some(location) = &source.location {
        user.check_location(location).map_err(Halt::Fail)?;
    }
    Ok(source)
}

fn from_backup(
    name: &str,
    has_target: bool,
    observed: &SourceObservation,
) -> Result<RestoreSource, Halt> {
    let Some(named) = &observed.backup else {
        let message = format!("waiting for the EtcdBackup {name} to exist");
        return Err(Halt::wait(Reason::BackupNotFound, message));
    };
    if has_target {
        return from_log(named, observed);
    }
    let chosen = if named.spec.schedule.is_some() {
        newest_good_run(named, observed)?
    } else {
        check_completed(named)?;
        named
    };
    let identity_secret = chosen
        .spec
        .identity_secret()
        .or(named.spec.identity_secret());
    Ok(RestoreSource {
        backup_name: Some(chosen.name().into()),
        location: chosen.status.location.clone(),
        sha256: chosen.status.sha256.clone(),
        etcd_version: chosen.status.etcd_version.clone(),
        identity_secret: identity_secret.map(String::from),
        cluster_id: chosen.status.cluster_id.clone(),
        ..RestoreSource::default()
    })
}

/// The Job chooses the base, by what the store holds. A schedule that is no longer continuous may still
/// have its log.
fn from_log(schedule: &EtcdBackup, observed: &SourceObservation) -> Result<RestoreSource, Halt> {
    let name = schedule.name();
    let has_bases = observed
        .runs
        .iter()
        .any(|run| run.label(labels::BASE).is_some());
    if schedule.spec.continuous.is_none() && !has_bases {
        let message = format!(
            "a target needs a schedule that has continuous, which the EtcdBackup {name} has not"
        );
        return Err(Halt::fail(Reason::NotContinuous, message));
    }
    let versions = observed
        .runs
        .iter()
        .filter_map(|run| run.status.etcd_version.as_ref()?.parse::<Version>().ok());
    Ok(RestoreSource {
        backup_name: Some(name.into()),
        location: Some(schedule.folder()),
        etcd_version: versions.max().map(|version| version.to_string()),
        identity_secret: schedule.spec.identity_secret().map(String::from),
        ..RestoreSource::default()
    })
}

/// A cluster that was deleted and made again has its predecessor's name, and none of its data. So the
/// runs must all be of one etcd cluster, or of those whose data it carries on.
fn newest_good_run<'a>(
    schedule: &EtcdBackup,
    observed: &'a SourceObservation,
) -> Result<&'a EtcdBackup, Halt> {
    let name = schedule.name();
    let cluster_name = &schedule.spec.cluster_name;
    let mut runs: Vec<_> = observed
        .runs
        .iter()
        .filter(|run| run.spec.cluster_name == *cluster_name)
        .collect();
    if let Some(run) = runs.iter().find(|run| run.is_being_taken_up()) {
        let message = format!(
            "waiting for the run {} to find its object again",
            run.name()
        );
        return Err(Halt::wait(Reason::BackupUnfinished, message));
    }
    runs.retain(|run| run.is_good() && run.annotation(labels::DELETE).is_none());
    runs.sort_by_key(|run| Reverse((run.status.completion_time, run.status.etcd_revision)));

    let cluster = observed
        .clusters
        .iter()
        .find(|cluster| cluster.name() == cluster_name);
    let mut newest_of_each: Vec<&EtcdBackup> = Vec::new();
    for run in runs {
        if !newest_of_each
            .iter()
            .any(|newer| carries_on(newer, run, cluster))
        {
            newest_of_each.push(run);
        }
    }
    match newest_of_each.as_slice() {
        [] => Err(Halt::wait(
            Reason::NoGoodRun,
            format!("the schedule {name} has no good run yet"),
        )),
        [newest] => Ok(newest),
        several => {
            let choices: Vec<_> = several
                .iter()
                .take(CHOICES_SHOWN)
                .map(|run| describe(run))
                .collect();
            let message = format!(
                "the schedule {name} has runs of unrelated etcd clusters that were called \
                 {cluster_name}; set backupName to one run. The newest of each: {}",
                choices.join("; ")
            );
            Err(Halt::fail(Reason::AmbiguousSource, message))
        }
    }
}

/// Whether the newer run's etcd cluster is the older one's, or comes from it.
fn carries_on(newer: &EtcdBackup, older: &EtcdBackup, cluster: Option<&EtcdCluster>) -> bool {
    let (Some(newer_id), Some(older_id)) = (&newer.status.cluster_id, &older.status.cluster_id)
    else {
        return true;
    };
    // Not every run says where its cluster came from.
    let are_both_ancestors = cluster.is_some_and(|cluster| {
        let status = &cluster.status;
        let is_known =
            |id| status.cluster_id.as_ref() == Some(id) || status.restored_from.contains(id);
        is_known(newer_id) && is_known(older_id)
    });
    newer_id == older_id || newer.status.restored_from.contains(older_id) || are_both_ancestors
}

fn describe(run: &EtcdBackup) -> String {
    let status = &run.status;
    format!(
        "{} (cluster {}, revision {}, taken {})",
        run.name(),
        status.cluster_id.as_deref().unwrap_or_default(),
        status.etcd_revision.unwrap_or_default(),
        status.completion_time.unwrap_or_default(),
    )
}

fn check_completed(backup: &EtcdBackup) -> Result<(), Halt> {
    let name = backup.name();
    let phase = &backup.status.common.phase;
    if *phase == Phase::Failed {
        let message = format!("the EtcdBackup {name} failed, so it cannot be restored");
        return Err(Halt::fail(Reason::BackupFailed, message));
    }
    if backup.is_terminating() {
        let message = format!("the EtcdBackup {name} is being deleted");
        return Err(Halt::fail(Reason::BackupDeleted, message));
    }
    if *phase != Phase::Completed {
        let message = format!("waiting for the EtcdBackup {name} to complete");
        return Err(Halt::wait(Reason::BackupUnfinished, message));
    }
    Ok(())
}

fn from_claim(
    name: &str,
    user: JobUser,
    observed: &SourceObservation,
) -> Result<RestoreSource, Halt> {
    if let Some(outage) = &observed.site_outage {
        return Err(Halt::Wait(outage.clone()));
    }
    let owner = user
        .check_claim(name, observed.claim.as_ref())
        .map_err(Halt::Fail)?;

    let cluster = observed
        .clusters
        .iter()
        .find(|cluster| cluster.name() == owner.name);
    if cluster.is_some_and(|cluster| serves_from(cluster, name)) {
        let message = format!(
            "the claim {name} is a member's, and the cluster {} has quorum; take a backup instead",
            owner.name
        );
        return Err(Halt::fail(Reason::MemberInUse, message));
    }
    let version = cluster.and_then(|cluster| cluster.status.running_versions().max());
    Ok(RestoreSource {
        claim_name: Some(name.into()),
        etcd_version: version.map(|version| version.to_string()),
        ..RestoreSource::default()
    })
}

fn serves_from(cluster: &EtcdCluster, claim: &str) -> bool {
    let status = &cluster.status;
    let belongs_to_member = status
        .members
        .iter()
        .any(|member| member.claim_name == claim);
    belongs_to_member
        && status.common.is_true(ConditionType::Available)
        && !status.is_data_in_doubt()
}
