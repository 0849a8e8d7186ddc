//! The end of a pass: gathers what a cluster's status is made from.

use jiff::SignedDuration;

use super::{
    error::Error,
    pass::Pass,
    status::{self as cluster_status, Findings},
    surveyor::Surveyor,
};
use crate::{
    etcd::{
        context::Context,
        job::{self, JobState},
    },
    k8s::error::ReconcileError,
    model::{
        backup::EtcdBackupSpec, cluster::EtcdCluster, cluster_status::EtcdClusterStatus,
        condition::ConditionType, metadata::HasMetadata, phase::Phase,
    },
};

const READY_OUTLASTS_AN_ERROR_BY: SignedDuration = SignedDuration::from_secs(30);

pub struct Reporter<'a> {
    pub context: &'a Context,
    pub surveyor: &'a Surveyor,
}

impl Reporter<'_> {
    /// The plan's record must be the stored one by now.
    pub async fn report(
        &self,
        pass: &Pass<'_>,
        wrote_nothing: bool,
        status: &mut EtcdClusterStatus,
    ) {
        let cluster = pass.cluster;
        let mark = pass.plan.high_water_mark.clone();
        self.surveyor.with_memory(cluster, |memory| {
            memory.high_water_mark = mark;
            memory.reported_at = Some(self.context.host.now());
        });

        let mut activity = pass.plan.step.activity.clone();
        // While a restore's Job runs, it knows better than the plan what is being done.
        let mut job_progress = None;
        if let Some(activity) = &mut activity
            && activity.phase == Phase::Restoring
        {
            let restore_job = self.follow_restore_job(pass).await;
            job_progress = restore_job.progress();
            if let Some(cause) = restore_job.activity() {
                activity.cause = cause;
            }
        }

        let findings = Findings {
            cluster,
            view: pass.view(),
            names: &pass.names,
            objects: &pass.state.objects,
            warnings: &pass.warnings,
            plan: &pass.plan,
            activity: activity.as_ref(),
            job_progress,
            wrote_nothing,
            hashes_agreed_at: pass.hashes_agreed_at,
            now: self.context.host.now(),
        };
        cluster_status::write(&findings, status);
        self.report_backups(cluster, status);
    }

    async fn follow_restore_job(&self, pass: &Pass<'_>) -> JobState {
        let jobs = &pass.state.objects.jobs;
        let state = pass.observed.restore_job.clone();
        job::client::follow(&pass.site_objects, jobs, state, self.context.host.now()).await
    }

    /// A cluster that has long been out of sight is not Ready on its old word.
    pub fn report_error(
        &self,
        cluster: &EtcdCluster,
        error: &Error,
        status: &mut EtcdClusterStatus,
    ) {
        if !error.is_conflict() {
            self.report_backups(cluster, status);
        }

        let now = self.context.host.now();
        let reported_at = self
            .surveyor
            .with_memory(cluster, |memory| memory.reported_at);
        let blocked = status.common.condition(ConditionType::Blocked);
        let unseen_since = blocked.map(|blocked| {
            blocked
                .last_transition_time
                .max(reported_at.unwrap_or_default())
        });
        if unseen_since.is_some_and(|since| now.duration_since(since) >= READY_OUTLASTS_AN_ERROR_BY)
        {
            status.common.update(cluster.generation(), now).set(
                ConditionType::Ready,
                false,
                &error.to_cause(),
            );
        }
    }

    /// They can be told even when nothing else of the cluster can.
    pub fn report_backups(&self, cluster: &EtcdCluster, status: &mut EtcdClusterStatus) {
        let host = &self.context.host;
        let backups = host.select::<EtcdBackupSpec>(cluster.namespace(), "", |backup| {
            backup.is_of_cluster(cluster.name())
        });
        cluster_status::write_backups(cluster, &backups, status, host.now());
    }
}
