//! Lets the Job that writes a tenant's claim read from a BackupStore, with none of its keys.
//!
//! That Job runs where the tenant can see it, so it gets a URL that is signed for one object. Where more is
//! needed, which is the log or the store's age key, a Job in Tapestry's own namespace first stages the
//! data as one object. The restore's controller runs that Job, and the cluster's reads its result.

use std::time::Duration;

use k8s_openapi::api::{
    batch::v1::Job,
    core::v1::{Pod, Secret},
};

use super::{
    context::Context,
    job::{self, Custody, JobRequest, JobState, JobUser, Work, credentials},
};
use crate::{
    agent::{
        direct,
        task::{StagingTask, Task},
    },
    backup_store::{OpenStore, proxy_access},
    k8s::{owned::OwnedObjects, owner::Owner, warnings::Warnings},
    model::{
        backup::new_age_key,
        backup_store::BackupStoreSpec,
        metadata::HasMetadata,
        pod::{PodSettings, Resources},
        reason::{Cause, Reason},
        restore::{EtcdRestore, EtcdRestoreSpec, RestoreSource},
        storage::{Destination, Location},
        text,
    },
};

/// A download that has begun goes on beyond this, unless its connection breaks.
const URL_LIFETIME: Duration = Duration::from_secs(6 * 3600);
/// In the tenant's folder. No cluster can have this name.
const STAGING_FOLDER: &str = "_staging";

fn is_needed(has_target: bool, store: &BackupStoreSpec) -> bool {
    has_target || store.identity_secret().is_some()
}

pub struct Staging<'a> {
    context: &'a Context,
    restore: &'a EtcdRestore,
    source: &'a RestoreSource,
    store: &'a str,
    site: OwnedObjects,
}

impl<'a> Staging<'a> {
    /// `None` unless the restore reads from a store.
    pub fn of(context: &'a Context, restore: &'a EtcdRestore) -> Option<Self> {
        let source = restore.status.source.as_ref()?;
        let owner = Owner::of(restore, &restore.spec.cluster_name);
        let site = context.sites.on_host(&context.host.policy.namespace, owner);
        Some(Self {
            context,
            restore,
            source,
            store: source.store_name()?,
            site,
        })
    }

    fn job_name(&self) -> String {
        text::suffixed(
            self.restore.name(),
            &format!("{}-stage", self.restore.instance()),
        )
    }

    fn location(&self) -> Location {
        Location {
            destination: Destination::in_store(self.store),
            object: format!(
                "{}/{STAGING_FOLDER}/{}.db.zst.age",
                self.restore.namespace(),
                self.restore.instance()
            ),
        }
    }

    async fn open_store(&self) -> Result<OpenStore, job::Error> {
        credentials::open_store(&self.context.host, self.store, self.restore.namespace()).await
    }

    async fn state(&self) -> kube::Result<JobState> {
        let (jobs, pods) = tokio::try_join!(self.site.list::<Job>(), self.site.list::<Pod>())?;
        let name = self.job_name();
        match JobState::of(&name, &jobs, &pods, &Warnings::default()) {
            JobState::Waiting(_) => Ok(JobState::of(
                &name,
                &jobs,
                &pods,
                &Warnings::read(&self.site).await,
            )),
            state => {
                let now = self.context.host.now();
                Ok(job::client::follow(&self.site, &jobs, state, now).await)
            }
        }
    }

    /// Starts the Job if there is none, and says how it stands. `None` if the source needs none.
    pub async fn advance(&self) -> Result<Option<JobState>, job::Error> {
        let store = self.open_store().await?;
        if !is_needed(self.source.target.is_some(), &store.spec) {
            return Ok(None);
        }
        match self.state().await? {
            JobState::Absent => {
                self.start(&store).await?;
                Ok(Some(JobState::Waiting(Cause::new(
                    Reason::Starting,
                    "the Job that reads the store is starting",
                ))))
            }
            state => Ok(Some(state)),
        }
    }

    async fn start(&self, store: &OpenStore) -> Result<(), job::Error> {
        let (host, tenant) = (&self.context.host, self.restore.namespace());
        let (identity, recipient) = new_age_key();
        let task = Task {
            identity: credentials::identity_for(host, tenant, self.source).await?,
            staging: Some(StagingTask {
                location: store.resolve(tenant, &self.location())?,
                identity,
            }),
            compression: true,
            recipient: Some(recipient),
            ..Task::reading(self.source)
        };
        let mut request = JobRequest {
            name: self.job_name(),
            agent_image: self.context.agent_image.clone(),
            pod: PodSettings::default(),
            resources: Resources::default(),
            proxy: None,
            task,
            work: Work::Stage,
        };
        let user = JobUser {
            namespace: tenant,
            is_on_bound_cluster: false,
        };
        credentials::add_keys(host, user, Custody::Platform, &mut request).await?;
        job::client::start(&self.site, &request).await
    }

    /// The task that reads the staged object, once that is there.
    async fn result(&self) -> kube::Result<Option<Task>> {
        let JobState::Succeeded(report) = self.state().await? else {
            return Ok(None);
        };
        let secret = self.site.api::<Secret>().get_opt(&self.job_name()).await?;
        let task = secret
            .filter(|secret| self.site.owner.owns(secret))
            .and_then(|secret| job::render::task_in(&secret));
        Ok(task.and_then(|task| task.staging).map(|staging| Task {
            location: Some(self.location()),
            identity: Some(staging.identity),
            sha256: report.sha256,
            reached: report.reached,
            ..Task::default()
        }))
    }

    /// An object that cannot be deleted, as under Object Lock, is left. Its key is gone with the Job.
    pub async fn remove(&self) -> kube::Result<()> {
        if self.site.list::<Secret>().await?.is_empty() && self.site.list::<Job>().await?.is_empty()
        {
            return Ok(());
        }
        self.site.delete_all::<Job>().await?;
        if let Ok(store) = self.open_store().await
            && let Ok(location) = store.resolve(self.restore.namespace(), &self.location())
            && let Err(error) = direct::delete(&location, &store.keys).await
        {
            tracing::warn!(key = %self.restore.key(), %error, "cannot delete a staged object");
        }
        job::client::delete_all(&self.site).await
    }
}

/// Makes a request whose location is in a store read through a signed URL. False while its data is still
/// being staged.
pub async fn read_without_keys(
    context: &Context,
    tenant: &str,
    restore_id: &str,
    request: &mut JobRequest,
) -> Result<bool, job::Error> {
    let host = &context.host;
    let restores = host.select::<EtcdRestoreSpec>(tenant, "", |restore| restore.id == restore_id);
    let Some(staging) = restores
        .first()
        .and_then(|restore| Staging::of(context, restore))
    else {
        return Ok(false);
    };
    let store = staging.open_store().await?;
    if is_needed(request.task.recovery.is_some(), &store.spec) {
        let Some(staged) = staging.result().await? else {
            return Ok(false);
        };
        request.task = Task {
            target: request.task.target.take(),
            seed: request.task.seed.take(),
            ..staged
        };
    }
    let Some(location) = &request.task.location else {
        return Ok(false);
    };
    let resolved = store.resolve(tenant, location)?;
    let signed = store.keys_for_one_object(&resolved, URL_LIFETIME).await;
    request.task.keys =
        signed.map_err(|error| Cause::new(Reason::StoreRefused, error.to_string()))?;
    request.task.keys.proxy = proxy_access(&host.client, tenant, request.proxy.as_ref()).await?;
    Ok(true)
}
