//! Sends an EtcdBackup to the code for a schedule, for a single backup, or for a delete.

use std::sync::Arc;

use kube::api::DynamicObject;

use super::{
    error::Error, key_checks::KeyChecks, plan::single::BackupStage, recorder, removal, schedule,
    single,
};
use crate::{
    etcd::{context::Context, policy, tenancy},
    k8s::{
        controller::{CleanUp, Controller},
        host::Host,
        queue::Requeue,
    },
    model::{
        backup::{EtcdBackup, EtcdBackupSpec, EtcdBackupStatus},
        cluster::EtcdCluster,
        kind::{Key, Kind},
        metadata::HasMetadata,
        phase::Phase,
        reason::{Cause, Reason},
        tenancy::TenantPolicySpec,
    },
};

pub struct BackupController {
    context: Arc<Context>,
    key_checks: KeyChecks,
}

impl BackupController {
    pub fn new(context: Arc<Context>) -> Self {
        Self {
            context,
            key_checks: KeyChecks::default(),
        }
    }
}

impl Controller for BackupController {
    type Spec = EtcdBackupSpec;
    type Error = Error;

    async fn reconcile(
        &self,
        backup: &EtcdBackup,
        status: &mut EtcdBackupStatus,
    ) -> Result<Requeue, Error> {
        let host = &self.context.host;
        if backup.spec.schedule.is_none() {
            // Boxed, so that a schedule's pass need not have room for it.
            return Box::pin(single::reconcile(&self.context, backup, status)).await;
        }
        // Nothing is suspended, trimmed or pruned on a spec that is not the policy's own.
        if !is_as_its_policy_says(host, backup) {
            if status.common.phase.is_unset() {
                let cause = Cause::new(Reason::Starting, "waiting for its TenantPolicy");
                status
                    .common
                    .update(backup.generation(), host.now())
                    .unfinished(Phase::Pending, &cause);
            }
            return Ok(Requeue::after_seconds(2));
        }
        if let Some(cause) = tenancy::backup_refusal(host, backup) {
            status
                .common
                .update(backup.generation(), host.now())
                .failed(&cause);
            return Ok(Requeue::after_seconds(5));
        }
        schedule::reconcile(&self.context, &self.key_checks, backup, status).await
    }

    async fn clean_up(
        &self,
        backup: &EtcdBackup,
        status: &mut EtcdBackupStatus,
    ) -> Result<CleanUp, Error> {
        recorder::clean_up(&self.context, backup).await?;
        removal::clean_up(&self.context, backup, status).await
    }

    fn forget(&self, key: &Key) {
        self.context.recorders.forget(key);
    }

    /// A backup can wait for long, and so does a schedule. Meanwhile only the status is written, over the
    /// version that was read. A schedule is read afresh before it does more.
    fn is_at_rest(&self, cached: &DynamicObject) -> bool {
        let is_waiting = |backup: EtcdBackup| match backup.spec.schedule {
            None => BackupStage::of(&backup) == BackupStage::Pending,
            Some(_) => backup.spec.continuous.is_none() && backup.status.recorder.is_none(),
        };
        !cached.is_terminating() && EtcdBackup::read(cached).is_ok_and(is_waiting)
    }
}

/// True of a schedule that has no policy.
fn is_as_its_policy_says(host: &Host, schedule: &EtcdBackup) -> bool {
    let Some(name) = schedule.policy() else {
        return true;
    };
    let Some(policy) = host.get::<TenantPolicySpec>("", name) else {
        return false;
    };
    // A mistake in a policy leaves its schedules as they were, and they must go on.
    if policy.refusal(&host.policy).is_some() {
        return true;
    }
    let clusters = host.cache(Kind::EtcdCluster);
    let cluster = clusters.get(schedule.namespace(), &schedule.spec.cluster_name);
    let has_cluster = cluster.is_some_and(|raw| {
        EtcdCluster::read(&raw)
            .ok()
            .is_none_or(|cluster| policy::plan::is_live(&cluster))
    });
    let backup = policy::plan::backup_in(&policy, schedule.namespace(), &host.policy);
    backup.is_some_and(|backup| {
        policy::plan::wanted_spec(backup, schedule, has_cluster) == schedule.spec
    })
}
