//! Reconciles a schedule: observes its runs, starts the one that is planned, and deletes those that
//! have expired. Its status moves on only once the run exists.

use super::{
    error::Error,
    plan::schedule::{self, ScheduleObservation},
};
use crate::{
    etcd::job::{self, credentials},
    k8s::{
        error::{CONFLICT, none_if},
        host::Host,
        queue::Requeue,
        resource::{DeleteReason, create_child, delete_child},
    },
    model::{
        backup::{EtcdBackup, EtcdBackupStatus},
        cluster::EtcdClusterSpec,
        labels,
        metadata::HasMetadata,
    },
};

pub async fn reconcile(
    host: &Host,
    backup: &EtcdBackup,
    status: &mut EtcdBackupStatus,
) -> Result<Requeue, Error> {
    if let Some(refused) = schedule::refuse(backup, &host.policy, host.now()) {
        *status = refused;
        return Ok(Requeue::Never);
    }
    let keys = credentials::store_keys(&host.client, backup.namespace(), &backup.spec.destination);
    if let Some(missing) = job::Error::refusal(keys.await)? {
        *status = schedule::wait_for_keys(backup, &missing, host.now());
        return Ok(Requeue::after_seconds(5));
    }

    let observed = observe(host, backup);
    let plan = schedule::plan(backup, &observed, host.now())?;

    if let Some(run) = &plan.start {
        let created = create_child(host, backup, &run.name, run.labels.clone(), &run.spec).await;
        // A run's name follows from its cause, so one that exists is this very run.
        none_if(CONFLICT, created)?;
    }
    let requeue = plan.requeue(host.now());
    *status = plan.status;
    for run in plan.prune {
        delete_child(host, run, DeleteReason::Pruned).await?;
    }
    Ok(requeue)
}

fn observe(host: &Host, backup: &EtcdBackup) -> ScheduleObservation {
    let namespace = backup.namespace();
    let instance = backup.instance();
    let runs = host.select(namespace, &schedule::run_prefix(backup.name()), |run| {
        run.label(labels::SCHEDULE_ID) == Some(&instance)
    });
    let cluster = host.get::<EtcdClusterSpec>(namespace, &backup.spec.cluster_name);
    ScheduleObservation {
        runs,
        restored_from: cluster
            .map(|cluster| cluster.status.restored_from)
            .unwrap_or_default(),
        restores: host.list(namespace),
    }
}
