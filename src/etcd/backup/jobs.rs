//! Observes and starts the Jobs of one backup. They run where its cluster ran when it began.

use k8s_openapi::api::core::v1::Secret;

use super::{error::Error, plan::BackupJob};
use crate::{
    agent::task::SnapshotSource,
    dial::ClientTls,
    etcd::{
        cluster::{locations::owner_of, names::Names, objects::document_in},
        context::Context,
        job::{self, JobRequest, JobState, credentials},
        pki::Certificates,
        sites::SiteError,
    },
    k8s::{owned::OwnedObjects, owner::Owner},
    model::{backup::EtcdBackup, cluster::EtcdCluster, metadata::HasMetadata},
};

pub struct BackupJobs<'a> {
    context: &'a Context,
    backup: &'a EtcdBackup,
    pub cluster: Option<EtcdCluster>,
    pub site: OwnedObjects,
}

impl<'a> BackupJobs<'a> {
    pub fn of(context: &'a Context, backup: &'a EtcdBackup) -> Result<Self, SiteError> {
        let sites = &context.sites;
        let cluster_name = &backup.spec.cluster_name;
        // A backup outlives its binding. It is then verified and pruned from the host.
        let binding = backup.status.cluster_binding.as_deref();
        let binding = binding.filter(|binding| sites.binding(binding).is_some());
        Ok(Self {
            context,
            backup,
            cluster: context.host.get(backup.namespace(), cluster_name),
            site: sites.at(binding, backup.namespace(), Owner::of(backup, cluster_name))?,
        })
    }

    pub async fn observe(&self, job: BackupJob) -> kube::Result<JobState> {
        job::client::observe(&self.site, &job.name(self.backup)).await
    }

    /// The members to snapshot, with the certificate to present to them.
    pub async fn snapshot_source(&self, hosts: SnapshotSource) -> Result<SnapshotSource, Error> {
        let tls = match &self.cluster {
            Some(cluster) => self.client_tls(cluster).await?,
            None => None,
        };
        Ok(SnapshotSource { tls, ..hosts })
    }

    async fn client_tls(&self, cluster: &EtcdCluster) -> Result<Option<ClientTls>, Error> {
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

    pub async fn start_snapshot(&self, source: SnapshotSource) -> Result<(), job::Error> {
        let mut request = self.request(BackupJob::Snapshot);
        request.task.member = Some(source);
        self.start(request).await
    }

    pub async fn start_verify(&self) -> Result<(), job::Error> {
        let client = &self.context.host.client;
        let secret = self.backup.spec.identity_secret();
        let mut request = self.request(BackupJob::Verify);
        request.task.identity =
            credentials::age_identity(client, self.backup.namespace(), secret).await?;
        self.start(request).await
    }

    pub async fn start_prune(&self) -> Result<(), job::Error> {
        self.start(self.request(BackupJob::Prune)).await
    }

    fn request(&self, job: BackupJob) -> JobRequest {
        job.request(
            self.backup,
            self.cluster.as_ref(),
            &self.context.agent_image,
        )
    }

    async fn start(&self, mut request: JobRequest) -> Result<(), job::Error> {
        if let Some(location) = &request.task.location {
            let client = &self.context.host.client;
            let namespace = self.backup.namespace();
            request.task.keys =
                credentials::store_keys(client, namespace, &location.destination).await?;
        }
        job::client::start(&self.site, &request).await
    }
}
