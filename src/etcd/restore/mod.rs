//! The EtcdRestore controller. It resolves the source once, pins the cluster that is to be replaced,
//! and then follows the cluster controller, which does the work. A restore that has ended never runs again.

mod source;

use std::sync::Arc;

use super::{
    Etcd,
    cluster::{objects::read_record, record::Record},
};
use crate::{
    k8s::{
        owned::Owner,
        queue::{AT_ONCE, Requeue, after},
        resource::{self, Controller},
    },
    model::{
        cluster::{EtcdCluster, EtcdClusterSpec},
        kind::Kind,
        marks::{self, Marked},
        restore::{EtcdRestore, EtcdRestoreSpec, EtcdRestoreStatus, RestoreType},
        status::{self, BLOCKED, Cause, PROGRESSING, READY, phase},
    },
};

const QUEUED: &str = "Queued";

pub struct Restores(pub Arc<Etcd>);

/// Why a restore does not go on.
enum Halt {
    Wait(Cause),
    Fail(Cause),
    Error(anyhow::Error),
}

impl<E: Into<anyhow::Error>> From<E> for Halt {
    /// What the user can put right, such as a missing Secret, is waited for.
    fn from(error: E) -> Self {
        error.into().downcast().map_or_else(Self::Error, Self::Wait)
    }
}

fn refuse<T>(reason: &'static str, message: impl Into<String>) -> Result<T, Halt> {
    Err(Halt::Fail(Cause::new(reason, message)))
}

fn wait<T>(reason: &'static str, message: impl Into<String>) -> Result<T, Halt> {
    Err(Halt::Wait(Cause::new(reason, message)))
}

fn is_made_by(cluster: &EtcdCluster, restore: &EtcdRestore) -> bool {
    cluster.label(marks::RESTORED_BY) == Some(&restore.instance())
}

impl Restores {
    async fn cluster(&self, restore: &EtcdRestore) -> anyhow::Result<Option<EtcdCluster>> {
        let raw = self
            .0
            .host
            .fetch(&Kind::EtcdCluster.key(restore.namespace(), &restore.spec.cluster_name))
            .await?;
        Ok(raw.as_ref().map(EtcdCluster::read).transpose()?)
    }

    async fn record(&self, cluster: &EtcdCluster) -> anyhow::Result<Option<Record>> {
        let shelf = self
            .0
            .sites
            .on_host(cluster.namespace(), Owner::of(cluster, cluster.name()));
        Ok(read_record(&shelf, cluster)
            .await?
            .map(|(_, record)| record))
    }

    fn template(&self, restore: &EtcdRestore) -> EtcdClusterSpec {
        restore
            .spec
            .cluster_template
            .clone()
            .unwrap_or_else(|| EtcdClusterSpec {
                version: self.0.host.policy.default_version.clone(),
                ..Default::default()
            })
    }

    async fn begin(
        &self,
        restore: &EtcdRestore,
        status: &mut EtcdRestoreStatus,
    ) -> Result<(), Halt> {
        let (spec, name) = (&restore.spec, &restore.spec.cluster_name);
        if let Some(refusal) = restore.refusal(&self.0.host.policy) {
            return refuse("InvalidSpec", refusal);
        }
        self.await_turn(restore)?;
        let (target, replaces) = match (spec.restore_type, self.cluster(restore).await?) {
            (RestoreType::New, Some(cluster)) if !is_made_by(&cluster, restore) => {
                return refuse(
                    "ClusterExists",
                    format!(
                        "the EtcdCluster {name} exists; choose another name, or the restoreType Replace"
                    ),
                );
            }
            (RestoreType::New, _) => (self.template(restore), None),
            (RestoreType::Replace, None) => {
                return refuse(
                    "ClusterNotFound",
                    format!("there is no EtcdCluster {name}; to make one, use the restoreType New"),
                );
            }
            (RestoreType::Replace, Some(cluster)) => {
                if let Some(refusal) = spec.rollback_refusal(&cluster.spec) {
                    return refuse("RevisionRollback", refusal);
                }
                if cluster.spec.paused {
                    return wait(
                        "ClusterPaused",
                        format!("waiting for the cluster {name} to be unpaused"),
                    );
                }
                let Some(id) = cluster.status.cluster_id else {
                    return wait(
                        "ClusterNotFormed",
                        format!("waiting for the cluster {name} to form"),
                    );
                };
                (cluster.spec, Some(id))
            }
        };
        if replaces.is_none() {
            self.0
                .sites
                .check_allowed(target.binding(), restore.namespace())
                .map_err(Halt::Fail)?;
        }
        status.source = Some(self.resolve(restore, &target).await?);
        (status.replaced_cluster_id, status.start_time) = (replaces, Some(status::now()));
        wait("Starting", "the restore is starting")
    }

    /// Restores of one cluster run one after the other. The cluster's record has the last word on that.
    fn await_turn(&self, restore: &EtcdRestore) -> Result<(), Halt> {
        let age = |restore: &EtcdRestore| {
            (
                restore.metadata.creation_timestamp.clone(),
                restore.name().to_owned(),
            )
        };
        let is_ahead = |other: &EtcdRestore| {
            let is_in_line = other
                .status
                .common
                .condition(READY)
                .is_none_or(|ready| ready.reason == QUEUED);
            other.status.common.phase == phase::RUNNING || (is_in_line && age(other) < age(restore))
        };
        let others = self.0.host.list::<EtcdRestoreSpec>(restore.namespace());
        match others.iter().find(|other| {
            other.spec.cluster_name == restore.spec.cluster_name
                && other.name() != restore.name()
                && is_ahead(other)
        }) {
            Some(other) => wait(
                QUEUED,
                format!(
                    "waiting for the restore {} of the same cluster to end",
                    other.name()
                ),
            ),
            None => Ok(()),
        }
    }

    /// Returns when the restore is complete.
    async fn follow(
        &self,
        restore: &EtcdRestore,
        status: &mut EtcdRestoreStatus,
    ) -> Result<(), Halt> {
        let (name, is_new) = (
            &restore.spec.cluster_name,
            restore.spec.restore_type == RestoreType::New,
        );
        let cluster = match self.cluster(restore).await? {
            Some(cluster) if is_new && !is_made_by(&cluster, restore) => {
                return refuse(
                    "ClusterExists",
                    format!("another EtcdCluster {name} was made meanwhile"),
                );
            }
            Some(cluster) if !cluster.is_deleted() || cluster.is_protected() => cluster,
            _ if status.restored_cluster.is_some() => return Ok(()),
            Some(_) => {
                return refuse(
                    "ClusterDeleted",
                    format!("the EtcdCluster {name} was deleted"),
                );
            }
            None if is_new => {
                resource::create_child(
                    &self.0.host,
                    restore,
                    name,
                    marks::labels([(marks::RESTORED_BY, &restore.instance())]),
                    &self.template(restore),
                )
                .await?;
                return wait("Starting", format!("making the EtcdCluster {name}"));
            }
            None => {
                return wait(
                    "ClusterNotFound",
                    format!(
                        "the EtcdCluster {name} is gone; if it does not return, delete this restore"
                    ),
                );
            }
        };
        let (record, seen) = (self.record(&cluster).await?, &cluster.status);
        if let Some((record, ended)) = record
            .as_ref()
            .and_then(|record| Some((record, record.ended(restore.id())?)))
        {
            if let Some(error) = &ended.error {
                return refuse("RestoreFailed", error);
            }
            (status.restored_cluster, status.undo_claim) =
                (Some(name.clone()), ended.undo_claim.clone());
            if seen.cluster_id == record.cluster_id.map(super::cluster::record::hex)
                && seen.common.holds(READY)
                && seen.common.phase == phase::RUNNING
            {
                return Ok(());
            }
        }
        status.common.progress = seen.common.progress.clone();
        let doing = [BLOCKED, PROGRESSING, READY]
            .into_iter()
            .filter_map(|name| seen.common.condition(name))
            .find(|condition| condition.holds() != (condition.r#type == READY));
        wait(
            "Restoring",
            doing.map_or("waiting for the cluster", |condition| &condition.message),
        )
    }

    /// A cluster that a restore made and never filled would only hold its name.
    async fn discard_unformed(&self, restore: &EtcdRestore) -> anyhow::Result<()> {
        let Some(cluster) = self
            .0
            .host
            .get(restore.namespace(), &restore.spec.cluster_name)
            .filter(|cluster| is_made_by(cluster, restore))
        else {
            return Ok(());
        };
        if cluster.status.cluster_id.is_none()
            && self
                .record(&cluster)
                .await?
                .is_none_or(|record| record.cluster_id.is_none())
        {
            resource::retire(&self.0.host, &cluster, "true").await?;
        }
        Ok(())
    }
}

impl Controller for Restores {
    type Spec = EtcdRestoreSpec;

    async fn reconcile(&self, restore: &EtcdRestore, status: &mut EtcdRestoreStatus) -> Requeue {
        if status.common.is_finished() {
            self.discard_unformed(restore).await?;
            status.common.restate(restore.generation());
            return Ok(None);
        }
        let result = if status.source.is_none() {
            self.begin(restore, status).await
        } else {
            self.follow(restore, status).await
        };
        let (now, phase) = (
            status::now(),
            if status.source.is_some() {
                phase::RUNNING
            } else {
                phase::PENDING
            },
        );
        let mut judgement = status.common.judge(restore.generation(), now);
        match result {
            Err(Halt::Error(error)) => return Err(error),
            Err(Halt::Wait(cause)) => {
                judgement.unfinished(phase, &cause);
                return after(2);
            }
            Err(Halt::Fail(cause)) => judgement.failed(&cause),
            Ok(()) => {
                let loss = if restore.spec.claim_name.is_some() {
                    "; writes that never reached that claim's member are not in it"
                } else {
                    ""
                };
                judgement.succeeded(
                    phase::COMPLETED,
                    &Cause::new(
                        "Completed",
                        format!(
                            "the cluster {} serves the restored data{loss}",
                            restore.spec.cluster_name
                        ),
                    ),
                )
            }
        };
        status.completion_time = Some(now);
        Ok(AT_ONCE)
    }

    /// The cluster controller sees the delete, and cancels the restore unless it has already switched.
    async fn clean_up(&self, restore: &EtcdRestore, status: &mut EtcdRestoreStatus) -> Requeue {
        if status.common.phase == phase::RUNNING
            && let Some(cluster) = self
                .cluster(restore)
                .await?
                .filter(|cluster| !cluster.is_terminating() || cluster.is_protected())
            && self
                .record(&cluster)
                .await?
                .is_some_and(|record| record.ended(restore.id()).is_none())
        {
            let paused = Cause::new(
                "ClusterPaused",
                "the restore is cancelled when its cluster is unpaused",
            );
            return if cluster.spec.paused {
                Err(paused.into())
            } else {
                after(1)
            };
        }
        self.discard_unformed(restore).await.map(|()| None)
    }
}
