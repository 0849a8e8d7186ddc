//! The EtcdBackup controller. A backup that has ended never runs again.

mod once;
mod remove;
mod schedule;

use std::sync::Arc;

use super::{Etcd, job};
use crate::{
    k8s::{
        queue::{Requeue, after},
        resource::{self, Controller},
        unless,
    },
    model::{
        backup::{EtcdBackup, EtcdBackupSpec, EtcdBackupStatus},
        cluster::EtcdClusterSpec,
        marks::{self, Marked},
        restore::EtcdRestoreSpec,
        status::{self, Cause, phase},
    },
};

/// The delete stamp of a run that retention has let go: its object goes too.
const PRUNED: &str = "pruned";

pub struct Backups(pub Arc<Etcd>);

impl Backups {
    /// The backups that unfinished restores read.
    fn shielded(&self, namespace: &str) -> Vec<String> {
        let restores = self
            .0
            .host
            .list::<EtcdRestoreSpec>(namespace)
            .into_iter()
            .filter(|restore| !restore.status.common.is_finished());
        restores
            .flat_map(|restore| {
                [
                    restore.status.source.and_then(|source| source.backup_name),
                    restore.spec.backup_name,
                ]
            })
            .flatten()
            .collect()
    }

    async fn keep_schedule(&self, backup: &EtcdBackup, status: &mut EtcdBackupStatus) -> Requeue {
        let (host, namespace, now) = (&self.0.host, backup.namespace(), status::now());
        if let Some(refusal) = backup.refusal(&host.policy) {
            status
                .common
                .judge(backup.generation(), now)
                .failed(&Cause::new("InvalidSpec", refusal));
            return Ok(None);
        }
        if let Err(error) = job::keys(&host.client, namespace, &backup.spec.destination).await {
            status
                .common
                .judge(backup.generation(), now)
                .unfinished(phase::PENDING, &error.downcast::<Cause>()?);
            return after(5);
        }
        let instance = backup.instance();
        let runs = host.select(namespace, &schedule::run_prefix(backup.name()), |run| {
            run.label(marks::SCHEDULE_ID) == Some(&instance)
        });
        let ancestors = host
            .get::<EtcdClusterSpec>(namespace, &backup.spec.cluster_name)
            .map(|cluster| cluster.status.restored_from)
            .unwrap_or_default();
        let mut planned = status.clone();
        let start =
            schedule::next_run(backup, &runs, &mut planned, now).map_err(anyhow::Error::msg)?;
        if let Some(name) = start {
            let spec = EtcdBackupSpec {
                schedule: None,
                time_zone: None,
                suspend: false,
                retention_policy: None,
                ..backup.spec.clone()
            };
            let labels = marks::labels([
                (marks::SCHEDULE, backup.name()),
                (marks::SCHEDULE_ID, &backup.instance()),
            ]);
            unless(
                409,
                resource::create_child(host, backup, &name, labels, &spec).await,
            )?;
        }
        *status = planned;
        let shielded = self.shielded(namespace);
        for run in schedule::expired(backup, &runs, &ancestors)
            .into_iter()
            .filter(|run| !shielded.iter().any(|name| name == run.name()))
        {
            resource::retire(host, run, PRUNED).await?;
        }
        // A timer does not follow the wall clock, so it is never set far ahead.
        let next = status
            .next_run_time
            .map(|next| jiff::Timestamp::now().duration_until(next).as_secs() + 1);
        after(next.map_or(600, |seconds| seconds.clamp(1, 60).unsigned_abs()))
    }
}

impl Controller for Backups {
    type Spec = EtcdBackupSpec;

    async fn reconcile(&self, backup: &EtcdBackup, status: &mut EtcdBackupStatus) -> Requeue {
        match backup.spec.schedule {
            Some(_) => self.keep_schedule(backup, status).await,
            None => self.run_once(backup, status).await,
        }
    }

    async fn clean_up(&self, backup: &EtcdBackup, status: &mut EtcdBackupStatus) -> Requeue {
        self.remove(backup, status).await
    }
}
