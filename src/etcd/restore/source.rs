//! Resolves what a restore reads. References never cross namespaces.

use k8s_openapi::api::core::v1::PersistentVolumeClaim;

use super::{Halt, Restores, refuse, wait};
use crate::{
    etcd::job,
    k8s::owned::Owner,
    model::{
        backup::EtcdBackupSpec,
        cluster::EtcdClusterSpec,
        cluster_status::AVAILABLE,
        fault::Faults,
        kind::{Key, Kind},
        marks::{self, Marked},
        restore::{EtcdRestore, RestoreSource},
        status::phase,
    },
};

impl Restores {
    pub(super) async fn resolve(
        &self,
        restore: &EtcdRestore,
        target: &EtcdClusterSpec,
    ) -> Result<RestoreSource, Halt> {
        let (spec, client, namespace) = (&restore.spec, &self.0.host.client, restore.namespace());
        let mut source = match (&spec.backup_name, &spec.claim_name) {
            (Some(backup), _) => self.backup(namespace, backup)?,
            (_, Some(claim)) => self.claim(restore, claim, target).await?,
            (None, None) => RestoreSource {
                location: spec.location.clone(),
                ..Default::default()
            },
        };
        source.identity_secret = spec.identity_secret.clone().or(source.identity_secret);
        if let Some(location) = &source.location {
            let mut faults = Faults::default();
            if target.placement.is_some() {
                location
                    .destination
                    .check_on_bound_cluster("/source", &mut faults);
            }
            faults
                .into_result()
                .or_else(|faults| refuse("InvalidSpec", faults.to_string()))?;
            job::keys(client, namespace, &location.destination).await?;
            job::identity(client, namespace, source.identity_secret.as_deref()).await?;
        }
        Ok(source)
    }

    fn backup(&self, namespace: &str, name: &str) -> Result<RestoreSource, Halt> {
        let Some(named) = self.0.host.get::<EtcdBackupSpec>(namespace, name) else {
            return wait(
                "BackupNotFound",
                format!("waiting for the EtcdBackup {name} to exist"),
            );
        };
        let identity_secret = named.spec.identity_secret().map(String::from);
        let chosen = match named.status.common.phase.as_str() {
            _ if named.spec.schedule.is_some() => {
                let runs = self.0.host.list::<EtcdBackupSpec>(namespace).into_iter();
                let good = runs.filter(|run| {
                    run.label(marks::SCHEDULE) == Some(name)
                        && run.spec.cluster_name == named.spec.cluster_name
                        && run.is_good()
                        && run.annotation(marks::DELETE).is_none()
                });
                let Some(newest) = good.max_by_key(|run| run.status.completion_time) else {
                    return wait(
                        "NoGoodRun",
                        format!("the schedule {name} has no good run yet"),
                    );
                };
                newest
            }
            phase::FAILED => {
                return refuse(
                    "BackupFailed",
                    format!("the EtcdBackup {name} failed, so it cannot be restored"),
                );
            }
            _ if named.is_terminating() => {
                return refuse(
                    "BackupDeleted",
                    format!("the EtcdBackup {name} is being deleted"),
                );
            }
            phase::COMPLETED => named,
            _ => {
                return wait(
                    "BackupUnfinished",
                    format!("waiting for the EtcdBackup {name} to complete"),
                );
            }
        };
        Ok(RestoreSource {
            backup_name: Some(chosen.name().into()),
            identity_secret: chosen
                .spec
                .identity_secret()
                .map(String::from)
                .or(identity_secret),
            location: chosen.status.location,
            sha256: chosen.status.sha256,
            cluster_id: chosen.status.cluster_id,
            claim_name: None,
        })
    }

    /// On a bound cluster other tenants' claims are in the same namespace, so the owner's mark decides.
    async fn claim(
        &self,
        restore: &EtcdRestore,
        name: &str,
        target: &EtcdClusterSpec,
    ) -> Result<RestoreSource, Halt> {
        let site = self.0.sites.shelf(
            target.binding(),
            None,
            restore.namespace(),
            Owner::of(restore, &restore.spec.cluster_name),
        )?;
        let claim = site
            .api::<PersistentVolumeClaim>()
            .get_opt(name)
            .await?
            .filter(|claim| {
                claim.label(marks::MANAGED_BY) == Some(marks::TAPESTRY) && !claim.is_terminating()
            });
        let owner = claim
            .as_ref()
            .and_then(|claim| Key::from_path(claim.annotation(marks::OWNER)?));
        let Some(owner) = owner.filter(|owner| {
            owner.kind == Kind::EtcdCluster && owner.namespace == restore.namespace()
        }) else {
            return refuse(
                "ClaimNotFound",
                format!(
                    "no cluster of this namespace has left a claim {name} where the restored cluster runs"
                ),
            );
        };
        let status = self
            .0
            .host
            .get::<EtcdClusterSpec>(&owner.namespace, &owner.name)
            .map(|cluster| cluster.status)
            .unwrap_or_default();
        if status.common.holds(AVAILABLE)
            && status
                .members
                .iter()
                .any(|member| member.claim_name == name)
        {
            return refuse(
                "MemberInUse",
                format!(
                    "the claim {name} is a member's, and the cluster {} has quorum; take a backup instead",
                    owner.name
                ),
            );
        }
        Ok(RestoreSource {
            claim_name: Some(name.into()),
            ..Default::default()
        })
    }
}
