//! Deletes a backup: its Jobs, and its object if that is to go too.

use std::time::Duration;

use k8s_openapi::api::batch::v1::Job;

use super::{Backups, PRUNED, once::Run};
use crate::{
    agent::task::Task,
    etcd::job::{self, JobState, Work},
    k8s::{
        cause_of, has_code,
        queue::{AT_ONCE, Requeue, after},
    },
    model::{
        backup::{EtcdBackup, EtcdBackupStatus},
        cluster::DeletionPolicy,
        marks::{self, Marked},
        status::{self, Cause},
    },
};

impl Backups {
    pub(super) async fn remove(
        &self,
        backup: &EtcdBackup,
        status: &mut EtcdBackupStatus,
    ) -> Requeue {
        if status.start_time.is_none() {
            return Ok(None);
        }
        let run = self.run(backup)?;
        let is_doomed = backup.spec.deletion_policy == DeletionPolicy::Delete
            || backup.annotation(marks::DELETE) == Some(PRUNED);
        if is_doomed && status.location.is_some() {
            if self
                .shielded(backup.namespace())
                .iter()
                .any(|name| name == backup.name())
            {
                return Err(Cause::new("InUse", "a restore is reading this backup").into());
            }
            return run.prune(status).await;
        }
        Ok((job::clear(&run.site).await? > 0).then_some(Duration::from_secs(1)))
    }
}

impl Run<'_> {
    /// A backup that did not complete may have left an object too, if its Job's result was lost. That is tried once.
    async fn prune(&self, status: &mut EtcdBackupStatus) -> Requeue {
        let trouble = match job::observe(&self.site, &self.job_name("prune")).await? {
            JobState::Running(_) => return after(2),
            JobState::Succeeded(_) => None,
            JobState::Failed { message, .. } => Some(message),
            // An upload that still runs must end first.
            JobState::Absent if job::clear(&self.site).await? > 0 => return after(1),
            JobState::Absent => match self.start("prune", Task::default(), Work::Prune).await {
                Ok(()) => return after(2),
                // No Job can be made in a namespace that is being deleted; the object stays.
                Err(error)
                    if error.downcast_ref().is_some_and(|error| {
                        has_code(error, 403) && error.to_string().contains("being terminated")
                    }) =>
                {
                    return Ok(None);
                }
                Err(error) => Some(cause_of(&error).message),
            },
        };
        let Some(trouble) = trouble.filter(|_| status.storage_path.is_some()) else {
            (status.storage_path, status.location) = (None, None);
            return Ok(AT_ONCE);
        };
        // The failed Job stays for a minute, which spaces the tries.
        let jobs = self.site.list::<Job>().await?;
        if jobs.iter().all(|job| {
            job.metadata
                .creation_timestamp
                .as_ref()
                .is_some_and(|made| status::now().duration_since(made.0).as_secs() >= 60)
        }) {
            job::clear(&self.site).await?;
        }
        Err(Cause::new(
            "PruneFailed",
            format!("the stored object cannot be deleted: {trouble}; to leave it, annotate this EtcdBackup with {}=true", marks::ABANDON),
        )
        .into())
    }
}
