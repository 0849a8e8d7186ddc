//! Observes and starts the Jobs of one backup. They run where its cluster ran when it began, if the
//! tenant may still run anything there.

use k8s_openapi::api::{batch::v1::Job, core::v1::Pod};

use super::{
    error::Error,
    plan::{BackupJob, JobObservation, job_settings},
};
use crate::{
    backup_store::age_identity,
    dial::ClientTls,
    etcd::{
        cluster::{
            accepted::{self, AcceptedCluster},
            objects::named,
        },
        context::Context,
        job::{self, Custody, JobRequest, JobState, JobUser, credentials},
    },
    k8s::{
        owned::OwnedObjects,
        owner::Owner,
        warnings::{USUAL_WAIT, Warnings},
    },
    model::{
        backup::EtcdBackup,
        cluster::EtcdCluster,
        metadata::HasMetadata,
        reason::{Cause, Reason},
    },
};

pub struct BackupJobs<'a> {
    context: &'a Context,
    backup: &'a EtcdBackup,
    pub cluster: Option<EtcdCluster>,
    /// The bound cluster that the Jobs run on.
    pub binding: Option<&'a str>,
    custody: Custody,
    pub site: OwnedObjects,
}

impl<'a> BackupJobs<'a> {
    pub async fn of(context: &'a Context, backup: &'a EtcdBackup) -> Result<Self, Error> {
        let custody = Custody::of(backup.destination().store_name.as_deref());
        Self::at(
            context,
            backup,
            backup.status.cluster_binding.as_deref(),
            custody,
        )
        .await
    }

    pub async fn at(
        context: &'a Context,
        backup: &'a EtcdBackup,
        mut binding: Option<&'a str>,
        custody: Custody,
    ) -> Result<Self, Error> {
        let cluster_name = &backup.spec.cluster_name;
        let cluster = context.host.get(backup.namespace(), cluster_name);
        // A backup outlives its binding, and its right to it. It is then verified and pruned from the host.
        if !accepted::may_run_on(context, binding, backup.namespace(), cluster.as_ref()).await? {
            binding = None;
        }

        let site = context.sites.for_job(
            binding,
            backup.namespace(),
            custody,
            Owner::of(backup, cluster_name),
        )?;
        context.sites.watch_site(binding, &site.namespace);
        Ok(Self {
            context,
            backup,
            cluster,
            binding,
            custody,
            site,
        })
    }

    pub async fn observe(&self, job: BackupJob) -> Result<JobObservation, Error> {
        let (jobs, pods) = tokio::try_join!(self.site.list::<Job>(), self.site.list())?;
        self.observe_among(job, &jobs, &pods).await
    }

    pub async fn observe_among(
        &self,
        job: BackupJob,
        jobs: &[Job],
        pods: &[Pod],
    ) -> Result<JobObservation, Error> {
        let name = job.name(self.backup);
        let found = named(jobs, &name);
        let created = found.and_then(|job| job.metadata.creation_timestamp.as_ref());
        let created_at = created.map(|time| time.0);

        let mut state = JobState::of(&name, jobs, pods, &Warnings::default());
        let is_slow = created_at.is_some_and(|at| at + USUAL_WAIT <= self.context.host.now());
        let mut is_outdated = false;
        if is_slow && matches!(state, JobState::Waiting(_)) {
            let warnings = Warnings::read(&self.site).await;
            state = JobState::of(&name, jobs, pods, &warnings);
            is_outdated = self.is_outdated(job, found).await?;
        }
        // The store's keys may have been rotated under it, or its settings put right.
        let may_be_tried_again = self.custody == Custody::Platform
            && matches!(state, JobState::Failed { damaged: false, .. });
        if may_be_tried_again && self.is_outdated(job, found).await? {
            state = JobState::Waiting(Cause::new(
                Reason::Starting,
                "the store has changed, so the Job is started again",
            ));
            is_outdated = true;
        }
        Ok(JobObservation {
            state: job::client::follow(&self.site, jobs, state, self.context.host.now()).await,
            created_at,
            is_outdated,
        })
    }

    async fn is_outdated(&self, job: BackupJob, found: Option<&Job>) -> Result<bool, Error> {
        let mut wanted = self.request(job).await?;
        if self.custody == Custody::Platform
            && job::Error::refusal(self.add_keys(&mut wanted).await)?.is_some()
        {
            return Ok(false);
        }
        Ok(found
            .and_then(job::settings_hash)
            .is_some_and(|hash| hash != wanted.settings_hash()))
    }

    pub async fn accepted_cluster(&self) -> Result<Option<AcceptedCluster>, Error> {
        match &self.cluster {
            Some(cluster) => Ok(accepted::read(self.context, cluster).await?),
            None => Ok(None),
        }
    }

    /// The certificate to present to the members.
    pub async fn client_tls(&self) -> Result<Option<ClientTls>, Error> {
        match &self.cluster {
            Some(cluster) => Ok(accepted::client_tls(self.context, self.binding, cluster).await?),
            None => Ok(None),
        }
    }

    pub async fn request(&self, job: BackupJob) -> Result<JobRequest, Error> {
        Ok(self.request_for(job, self.accepted_cluster().await?.as_ref()))
    }

    pub fn request_for(&self, job: BackupJob, cluster: Option<&AcceptedCluster>) -> JobRequest {
        let settings = job_settings(
            self.backup,
            cluster,
            self.binding,
            &self.context.host.policy,
        );
        job.request(self.backup, settings, &self.context.agent_image)
    }

    pub async fn start_verify(&self, mut request: JobRequest) -> Result<(), job::Error> {
        let client = &self.context.host.client;
        let secret = self.backup.spec.identity_secret();
        request.task.identity = age_identity(client, self.backup.namespace(), secret).await?;
        self.start(request).await
    }

    pub async fn start(&self, mut request: JobRequest) -> Result<(), job::Error> {
        self.add_keys(&mut request).await?;
        job::client::start(&self.site, &request).await
    }

    pub async fn add_keys(&self, request: &mut JobRequest) -> Result<(), job::Error> {
        let user = JobUser {
            namespace: self.backup.namespace(),
            is_on_bound_cluster: self.binding.is_some(),
        };
        credentials::add_keys(&self.context.host, user, self.custody, request).await
    }
}
