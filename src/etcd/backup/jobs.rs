//! Observes and starts the Jobs of one backup. They run where its cluster ran when it began, if the
//! tenant may still run anything there.

use k8s_openapi::api::{
    batch::v1::Job,
    core::v1::{Pod, Secret},
};

use super::{
    error::Error,
    plan::{BackupJob, JobObservation, job_settings},
};
use crate::{
    dial::ClientTls,
    etcd::{
        cluster::{
            accepted::{self, AcceptedCluster},
            locations::owner_of,
            names::Names,
            objects::{document_in, named},
        },
        context::Context,
        job::{self, JobRequest, JobState, JobUser, credentials},
        pki::Certificates,
    },
    k8s::{
        owned::OwnedObjects,
        owner::Owner,
        warnings::{USUAL_WAIT, Warnings},
    },
    model::{backup::EtcdBackup, cluster::EtcdCluster, metadata::HasMetadata},
};

pub struct BackupJobs<'a> {
    context: &'a Context,
    backup: &'a EtcdBackup,
    pub cluster: Option<EtcdCluster>,
    /// The bound cluster that the Jobs run on.
    pub binding: Option<&'a str>,
    pub site: OwnedObjects,
}

impl<'a> BackupJobs<'a> {
    pub async fn of(context: &'a Context, backup: &'a EtcdBackup) -> Result<Self, Error> {
        let cluster_name = &backup.spec.cluster_name;
        let cluster = context.host.get(backup.namespace(), cluster_name);
        // A backup outlives its binding, and its right to it. It is then verified and pruned from the host.
        let mut binding = backup.status.cluster_binding.as_deref();
        if !may_run_on(context, binding, backup, cluster.as_ref()).await? {
            binding = None;
        }

        let site =
            context
                .sites
                .at(binding, backup.namespace(), Owner::of(backup, cluster_name))?;
        context.sites.watch_site(binding, &site.namespace);
        Ok(Self {
            context,
            backup,
            cluster,
            binding,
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
            let wanted = self.request(job).await?.settings_hash();
            is_outdated = found
                .and_then(job::settings_hash)
                .is_some_and(|hash| hash != wanted);
        }
        Ok(JobObservation {
            progress: job::client::progress(&self.site, &state).await,
            created_at,
            is_outdated,
            state,
        })
    }

    pub async fn accepted_cluster(&self) -> Result<Option<AcceptedCluster>, Error> {
        match &self.cluster {
            Some(cluster) => Ok(accepted::read(self.context, cluster).await?),
            None => Ok(None),
        }
    }

    /// The certificate to present to the members.
    pub async fn client_tls(&self) -> Result<Option<ClientTls>, Error> {
        let Some(cluster) = &self.cluster else {
            return Ok(None);
        };
        let name = Names::of_objects(cluster).certificates();
        let secret = self.site.api::<Secret>().get_opt(&name).await?;
        let secret = secret.filter(|secret| owner_of(cluster).owns(secret));
        match secret.as_ref().and_then(document_in::<Certificates>) {
            Some(certificates) => Ok(Some(certificates.client_tls())),
            None if cluster.spec.security.tls.enabled => {
                Err(Error::NoCertificates { secret: name })
            }
            None => Ok(None),
        }
    }

    pub async fn request(&self, job: BackupJob) -> Result<JobRequest, Error> {
        let cluster = self.accepted_cluster().await?;
        let policy = &self.context.host.policy;
        let settings = job_settings(self.backup, cluster.as_ref(), self.binding, policy);
        Ok(job.request(self.backup, settings, &self.context.agent_image))
    }

    pub async fn start_verify(&self, mut request: JobRequest) -> Result<(), job::Error> {
        let client = &self.context.host.client;
        let secret = self.backup.spec.identity_secret();
        request.task.identity =
            credentials::age_identity(client, self.backup.namespace(), secret).await?;
        self.start(request).await
    }

    pub async fn start(&self, mut request: JobRequest) -> Result<(), job::Error> {
        if let Some(location) = &request.task.location {
            let namespace = self.backup.namespace();
            let user = JobUser {
                namespace,
                is_on_bound_cluster: self.binding.is_some(),
            };
            user.check_location(location)?;
            let client = &self.context.host.client;
            request.task.keys =
                credentials::store_keys(client, namespace, &location.destination).await?;
            request.task.keys.proxy =
                credentials::proxy(client, namespace, request.proxy.as_ref()).await?;
        }
        job::client::start(&self.site, &request).await
    }
}

/// The binding is named by status, which the tenant can write. It must allow the tenant, or be where
/// the backup's cluster really runs.
async fn may_run_on(
    context: &Context,
    binding: Option<&str>,
    backup: &EtcdBackup,
    cluster: Option<&EtcdCluster>,
) -> Result<bool, Error> {
    if context
        .sites
        .check_allowed(binding, backup.namespace())
        .is_ok()
    {
        return Ok(true);
    }
    let exists = binding.is_some_and(|binding| context.sites.binding(binding).is_some());
    match cluster {
        Some(cluster) if exists && cluster.spec.binding() == binding => {
            Ok(accepted::read(context, cluster).await?.is_some())
        }
        _ => Ok(false),
    }
}
