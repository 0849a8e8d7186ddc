//! Observes, starts and removes the Job of a Merge or of a dry run.

use k8s_openapi::api::{batch::v1::Job, core::v1::Pod};

use super::{
    error::Error,
    plan::{
        self, Halt, RestorePlan,
        one_job::{self, JobObservation},
    },
};
use crate::{
    etcd::{
        cluster::accepted,
        context::Context,
        job::{self, Custody, JobContainer, JobRequest, JobState, JobUser, credentials, report_in},
    },
    k8s::{
        owned::OwnedObjects,
        owner::Owner,
        warnings::{USUAL_WAIT, Warnings},
    },
    model::{
        cluster::EtcdCluster,
        metadata::HasMetadata,
        reason::Reason,
        restore::{EtcdRestore, RestoreSource, RestoreType},
    },
};

pub struct RestoreJob<'a> {
    context: &'a Context,
    restore: &'a EtcdRestore,
    cluster: Option<EtcdCluster>,
    /// The bound cluster that the Job runs on.
    binding: Option<&'a str>,
    custody: Custody,
    site: OwnedObjects,
}

impl<'a> RestoreJob<'a> {
    pub async fn of(context: &'a Context, restore: &'a EtcdRestore) -> Result<Self, Error> {
        let (namespace, cluster_name) = (restore.namespace(), &restore.spec.cluster_name);
        let cluster = context.host.get(namespace, cluster_name);
        let mut binding = restore.status.cluster_binding.as_deref();
        // The Job of a new cluster's dry run has the tenant's own settings, which hold only on the host.
        let is_new = restore.spec.restore_type == RestoreType::New;
        if is_new || !accepted::may_run_on(context, binding, namespace, cluster.as_ref()).await? {
            binding = None;
        }
        let custody = Custody::of(
            restore
                .status
                .source
                .as_ref()
                .and_then(RestoreSource::store_name),
        );
        let site = context.sites.for_job(
            binding,
            namespace,
            custody,
            Owner::of(restore, cluster_name),
        );
        let site = site.map_err(accepted::Error::Site)?;
        context.sites.watch_site(binding, &site.namespace);
        Ok(Self {
            context,
            restore,
            cluster,
            binding,
            custody,
            site,
        })
    }

    pub async fn follow(&self) -> Result<RestorePlan, Error> {
        let restore = self.restore;
        let now = self.context.host.now();
        if let Some(plan) = one_job::follow(restore, self.observe().await?, now) {
            return Ok(plan);
        }
        let halt = match self.request().await? {
            Ok(request) => match job::Error::refusal(self.start(request).await)? {
                Some(cause) => Halt::Wait(cause),
                None => Halt::wait(Reason::Starting, "the restore's Job is starting"),
            },
            Err(halt) => halt,
        };
        Ok(plan::halted(
            restore,
            restore.status.replaced_cluster_id.clone(),
            halt,
            now,
        ))
    }

    pub async fn remove(&self) -> Result<(), Error> {
        Ok(job::client::delete_all(&self.site).await?)
    }

    async fn observe(&self) -> Result<JobObservation, Error> {
        let (jobs, pods) = tokio::try_join!(self.site.list::<Job>(), self.site.list::<Pod>())?;
        let name = one_job::job_name(self.restore);
        let mut state = JobState::of(&name, &jobs, &pods, &Warnings::default());
        let started = self.restore.status.start_time.unwrap_or_default();
        let is_slow = self
            .context
            .host
            .now()
            .duration_since(started)
            .unsigned_abs()
            >= USUAL_WAIT;
        if is_slow && matches!(state, JobState::Waiting(_)) {
            state = JobState::of(&name, &jobs, &pods, &Warnings::read(&self.site).await);
        }
        let report =
            report_in(&pods, JobContainer::Merge).or(report_in(&pods, JobContainer::Inspect));
        Ok(JobObservation {
            state: job::client::follow(&self.site, &jobs, state, self.context.host.now()).await,
            report: report.unwrap_or_default(),
        })
    }

    async fn request(&self) -> Result<Result<JobRequest, Halt>, Error> {
        let Context {
            host, agent_image, ..
        } = self.context;
        let restore = self.restore;
        // A running restore has been admitted, unless its status is forged.
        if let Some(refusal) = restore.refusal(&host.policy) {
            return Ok(Err(Halt::fail(Reason::InvalidSpec, refusal)));
        }
        if restore.spec.restore_type == RestoreType::New {
            return Ok(Ok(one_job::request(
                restore,
                None,
                &host.policy,
                agent_image,
            )));
        }

        let Some(cluster) = &self.cluster else {
            return Ok(Err(Halt::fail(
                Reason::ClusterDeleted,
                "the cluster was deleted",
            )));
        };
        let Some(accepted) = accepted::read(self.context, cluster).await? else {
            return Ok(Err(Halt::wait(
                Reason::ClusterUnavailable,
                "waiting for the cluster's record",
            )));
        };
        if let Err(halt) = one_job::check_cluster(restore, &accepted) {
            return Ok(Err(halt));
        }

        let mut request = one_job::request(restore, Some(&accepted), &host.policy, agent_image);
        if request.task.merge.is_some() {
            let Some(mut members) = accepted.members(cluster) else {
                return Ok(Err(Halt::wait(
                    Reason::ClusterUnavailable,
                    "waiting for the cluster to have members",
                )));
            };
            members.tls = accepted::client_tls(self.context, self.binding, cluster).await?;
            request.task.member = Some(members);
        }
        Ok(Ok(request))
    }

    async fn start(&self, mut request: JobRequest) -> Result<(), job::Error> {
        let host = &self.context.host;
        let status = &self.restore.status;
        let user = JobUser {
            namespace: self.restore.namespace(),
            is_on_bound_cluster: self.binding.is_some(),
        };
        if let Some(source) = &status.source {
            request.task.identity = credentials::identity_for(host, user.namespace, source).await?;
        }
        credentials::add_keys(host, user, self.custody, &mut request).await?;
        job::client::start(&self.site, &request).await
    }
}
