//! Decides what a pending restore reads. References never cross namespaces.

use k8s_openapi::api::core::v1::PersistentVolumeClaim;

use super::{outcome::Halt, target::RestoreTarget};
use crate::model::{
    backup::EtcdBackup,
    cluster::EtcdCluster,
    condition::ConditionType,
    fault::Faults,
    kind::{Key, Kind},
    labels,
    metadata::HasMetadata,
    phase::Phase,
    reason::{Cause, Reason},
    restore::{EtcdRestore, RestoreSource},
};

#[derive(Default)]
pub struct SourceObservation {
    /// Why the namespace may not begin to use the target's bound cluster.
    pub placement_refusal: Option<Cause>,
    /// For a `backupName`: that backup, and its runs if it is a schedule.
    pub backup: Option<EtcdBackup>,
    pub runs: Vec<EtcdBackup>,
    /// For a `claimName`: that claim where the target runs, or why that place cannot be reached, and
    /// the clusters in the namespace.
    pub claim: Option<PersistentVolumeClaim>,
    pub site_outage: Option<Cause>,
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
    let mut source = if let Some(backup) = &spec.backup_name {
        from_backup(backup, observed)?
    } else if let Some(claim) = &spec.claim_name {
        from_claim(claim, restore.namespace(), observed)?
    } else {
        RestoreSource {
            location: spec.location.clone(),
            ..RestoreSource::default()
        }
    };
    if spec.identity_secret.is_some() {
        source.identity_secret = spec.identity_secret.clone();
    }

    let mut faults = Faults::default();
    if let Some(location) = &source.location
        && target.spec.placement.is_some()
    {
        location
            .destination
            .check_on_bound_cluster("/source", &mut faults);
    }
    match faults.into_result() {
        Ok(()) => Ok(source),
        Err(faults) => Err(Halt::fail(Reason::InvalidSpec, faults.to_string())),
    }
}

fn from_backup(name: &str, observed: &SourceObservation) -> Result<RestoreSource, Halt> {
    let Some(named) = &observed.backup else {
        let message = format!("waiting for the EtcdBackup {name} to exist");
        return Err(Halt::wait(Reason::BackupNotFound, message));
    };
    let chosen = if named.spec.schedule.is_some() {
        newest_good_run(named, &observed.runs)?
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
        claim_name: None,
        sha256: chosen.status.sha256.clone(),
        identity_secret: identity_secret.map(String::from),
        cluster_id: chosen.status.cluster_id.clone(),
    })
}

fn newest_good_run<'a>(
    schedule: &EtcdBackup,
    runs: &'a [EtcdBackup],
) -> Result<&'a EtcdBackup, Halt> {
    let newest = runs
        .iter()
        .filter(|run| run.spec.cluster_name == schedule.spec.cluster_name)
        .filter(|run| run.is_good() && run.annotation(labels::DELETE).is_none())
        .max_by_key(|run| run.status.completion_time);
    newest.ok_or_else(|| {
        let message = format!("the schedule {} has no good run yet", schedule.name());
        Halt::wait(Reason::NoGoodRun, message)
    })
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
    namespace: &str,
    observed: &SourceObservation,
) -> Result<RestoreSource, Halt> {
    if let Some(outage) = &observed.site_outage {
        return Err(Halt::Wait(outage.clone()));
    }
    // On a bound cluster other tenants' claims are in the same namespace, so the owner decides.
    let owner = observed.claim.as_ref().and_then(owning_cluster);
    let Some(owner) = owner.filter(|owner| owner.namespace == namespace) else {
        let message = format!(
            "no cluster of this namespace has left a claim {name} where the restored cluster runs"
        );
        return Err(Halt::fail(Reason::ClaimNotFound, message));
    };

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
    Ok(RestoreSource {
        claim_name: Some(name.into()),
        ..RestoreSource::default()
    })
}

/// The EtcdCluster that Tapestry made a claim for. A claim that is being deleted has none.
fn owning_cluster(claim: &PersistentVolumeClaim) -> Option<Key> {
    if claim.label(labels::MANAGED_BY) != Some(labels::TAPESTRY) || claim.is_terminating() {
        return None;
    }
    let owner = Key::from_path(claim.annotation(labels::OWNER)?)?;
    (owner.kind == Kind::EtcdCluster).then_some(owner)
}

fn serves_from(cluster: &EtcdCluster, claim: &str) -> bool {
    let status = &cluster.status;
    let belongs_to_member = status
        .members
        .iter()
        .any(|member| member.claim_name == claim);
    belongs_to_member && status.common.is_true(ConditionType::Available)
}
