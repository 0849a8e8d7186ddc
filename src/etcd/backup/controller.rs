//! Sends an EtcdBackup to the code for a schedule, for a single backup, or for a delete.

use std::sync::Arc;

use kube::api::DynamicObject;

use super::{error::Error, plan::single::BackupStage, recorder, removal, schedule, single};
use crate::{
    etcd::context::Context,
    k8s::{
        controller::{CleanUp, Controller},
        queue::Requeue,
    },
    model::{
        backup::{EtcdBackup, EtcdBackupSpec, EtcdBackupStatus},
        kind::Key,
        metadata::HasMetadata,
    },
};

pub struct BackupController {
    context: Arc<Context>,
}

impl BackupController {
    pub fn new(context: Arc<Context>) -> Self {
        Self { context }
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
        match backup.spec.schedule {
            Some(_) => schedule::reconcile(&self.context, backup, status).await,
            None => single::reconcile(&self.context, backup, status).await,
        }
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

    /// A backup can wait for long. Until it begins, only its status is written, over the version that was read.
    fn is_at_rest(&self, cached: &DynamicObject) -> bool {
        let is_waiting = |backup: EtcdBackup| {
            backup.spec.schedule.is_none() && BackupStage::of(&backup) == BackupStage::Pending
        };
        !cached.is_terminating() && EtcdBackup::read(cached).is_ok_and(is_waiting)
    }
}
