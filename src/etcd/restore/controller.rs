//! Reconciles a restore: observes what its stage needs, and does what is planned.

use std::sync::Arc;

use kube::api::DynamicObject;

use super::{
    error::Error,
    one_job::RestoreJob,
    plan::{self, Halt, RestorePlan, RestoreStage, RestoreTarget, SourceObservation},
};
use crate::{
    etcd::{
        cluster::{locations::host_objects, objects::read_record, record::Record},
        context::Context,
        job::{self, JobState, credentials},
        staging::Staging,
    },
    k8s::{
        controller::{CleanUp, Controller},
        error::ReconcileError,
        owner::Owner,
        queue::Requeue,
        resource::{DeleteReason, create_child, delete_child},
    },
    model::{
        cluster::EtcdCluster,
        kind::Kind,
        metadata::HasMetadata,
        reason::Reason,
        restore::{EtcdRestore, EtcdRestoreSpec, EtcdRestoreStatus, RestoreSource},
    },
};

pub struct RestoreController {
    context: Arc<Context>,
}

impl Controller for RestoreController {
    type Spec = EtcdRestoreSpec;
    type Error = Error;

    async fn reconcile(
        &self,
        restore: &EtcdRestore,
        status: &mut EtcdRestoreStatus,
    ) -> Result<Requeue, Error> {
        let plan = match RestoreStage::of(restore) {
            RestoreStage::Pending => self.begin(restore).await?,
            RestoreStage::Running if restore.spec.switches() => self.follow(restore).await?,
            RestoreStage::Running => {
                RestoreJob::of(&self.context, restore)
                    .await?
                    .follow()
                    .await?
            }
            RestoreStage::Finished => {
                self.remove_leftovers(restore).await?;
                plan::finished(restore)
            }
        };
        if let Some(cluster) = plan.create_cluster {
            let name = &restore.spec.cluster_name;
            create_child(
                &self.context.host,
                restore,
                name,
                cluster.labels,
                &cluster.spec,
            )
            .await?;
        }
        *status = plan.status;
        plan::answer_cancel(restore, status);
        Ok(plan.requeue)
    }

    /// The cluster controller sees the delete, and cancels the restore unless it has switched.
    async fn clean_up(
        &self,
        restore: &EtcdRestore,
        _: &mut EtcdRestoreStatus,
    ) -> Result<CleanUp, Error> {
        if RestoreStage::of(restore) == RestoreStage::Running
            && restore.spec.switches()
            && let Some(cluster) = self.fetch_cluster(restore).await?
            && plan::can_cancel(&cluster)
        {
            let record = self.read_record(&cluster).await?;
            if !plan::has_ended_in(record.as_ref(), restore) {
                return Ok(CleanUp::Pending(Requeue::after_seconds(1)));
            }
        }
        self.remove_leftovers(restore).await?;
        Ok(CleanUp::Done)
    }

    /// A restore can wait for long. Until it runs, only its status is written, over the version that was read.
    fn is_at_rest(&self, cached: &DynamicObject) -> bool {
        let restore = EtcdRestore::read(cached);
        !cached.is_terminating()
            && restore.is_ok_and(|restore| RestoreStage::of(&restore) == RestoreStage::Pending)
    }
}

impl RestoreController {
    pub fn new(context: Arc<Context>) -> Self {
        Self { context }
    }

    /// Each decision says what must be read for the next: the target, its source, the source's keys.
    async fn begin(&self, restore: &EtcdRestore) -> Result<RestorePlan, Error> {
        let host = &self.context.host;
        let others = host.list(restore.namespace());
        let cluster = self.fetch_cluster(restore).await?;
        let pinned = plan::pin(restore, cluster.as_ref(), &others);
        let halted = |halt| Ok(plan::halted(restore, pinned.clone(), halt, host.now()));

        if let Err(halt) = plan::admit(restore, &others, &host.policy) {
            return halted(halt);
        }
        let mut target = match plan::target(restore, cluster.as_ref(), &host.policy) {
            Ok(target) => target,
            Err(halt) => return halted(halt),
        };
        if target.replaces.is_none() && restore.spec.switches() {
            let rules = host.tenant_rules(restore.namespace());
            target.spec = plan::new_cluster_under(restore, &rules, &host.policy);
            let key = Kind::EtcdCluster.key(restore.namespace(), &restore.spec.cluster_name);
            if let Some(cause) =
                self.context
                    .ledger
                    .refusal_of_new(host, &rules, &key, &target.spec)
            {
                return halted(Halt::Fail(cause));
            }
        }

        let observed = self.observe_source(restore, &target).await?;
        let source = match plan::source(restore, &target, &observed) {
            Ok(source) => source,
            Err(halt) => return halted(halt),
        };

        if source.store_name().is_some()
            && let Err(halt) = plan::admit_to_store(restore, &others)
        {
            return halted(halt);
        }
        let keys = self.check_keys(restore, &source).await;
        if let Some(missing) = job::Error::refusal(keys)? {
            return halted(Halt::Wait(missing));
        }
        Ok(plan::start(
            restore,
            target,
            source,
            self.context.host.now(),
        ))
    }

    async fn follow(&self, restore: &EtcdRestore) -> Result<RestorePlan, Error> {
        let cluster = self.fetch_cluster(restore).await?;
        let record = match &cluster {
            Some(cluster) if plan::is_live_target(restore, cluster) => {
                self.read_record(cluster).await?
            }
            _ => None,
        };
        let host = &self.context.host;
        let mut plan = plan::follow(
            restore,
            cluster.as_ref(),
            record.as_ref(),
            &host.policy,
            host.now(),
        );
        if let Some(new) = &mut plan.create_cluster {
            new.spec = plan::new_cluster_under(
                restore,
                &host.tenant_rules(restore.namespace()),
                &host.policy,
            );
            return Ok(plan);
        }
        if !plan.status.common.is_finished()
            && plan::awaits_its_data(restore, record.as_ref())
            && let Some(halt) = self.stage(restore).await?
        {
            return Ok(plan::halted(
                restore,
                restore.status.replaced_cluster_id.clone(),
                halt,
                host.now(),
            ));
        }
        Ok(plan)
    }

    /// Why the cluster controller cannot read the source yet, if it cannot.
    async fn stage(&self, restore: &EtcdRestore) -> Result<Option<Halt>, Error> {
        let Some(staging) = Staging::of(&self.context, restore) else {
            return Ok(None);
        };
        match staging.advance().await {
            Ok(Some(JobState::Failed { message, .. })) => {
                Ok(Some(Halt::fail(Reason::RestoreFailed, message)))
            }
            Ok(state) => Ok(state.and_then(|state| state.activity()).map(Halt::Wait)),
            Err(job::Error::Refused(cause)) => Ok(Some(Halt::Wait(cause))),
            Err(job::Error::Kubernetes(error)) => Err(error.into()),
        }
    }

    async fn remove_leftovers(&self, restore: &EtcdRestore) -> Result<(), Error> {
        if restore.spec.switches() {
            if let Some(staging) = Staging::of(&self.context, restore) {
                staging.remove().await?;
            }
            return self.discard_unformed_cluster(restore).await;
        }
        if restore.status.start_time.is_some() {
            RestoreJob::of(&self.context, restore)
                .await?
                .remove()
                .await?;
        }
        Ok(())
    }

    async fn discard_unformed_cluster(&self, restore: &EtcdRestore) -> Result<(), Error> {
        let host = &self.context.host;
        let cluster = host.get(restore.namespace(), &restore.spec.cluster_name);
        let Some(cluster) = cluster.filter(|cluster| plan::looks_unformed(restore, cluster)) else {
            return Ok(());
        };
        let record = self.read_record(&cluster).await?;
        if plan::discards_cluster(restore, &cluster, record.as_ref()) {
            delete_child(host, &cluster, DeleteReason::Unfilled).await?;
        }
        Ok(())
    }

    async fn observe_source(
        &self,
        restore: &EtcdRestore,
        target: &RestoreTarget,
    ) -> kube::Result<SourceObservation> {
        let Context { host, sites, .. } = &*self.context;
        let namespace = restore.namespace();
        let placement = sites.check_allowed(target.spec.binding(), namespace);
        let mut observed = SourceObservation {
            placement_refusal: placement.err().map(|error| error.to_cause()),
            ..SourceObservation::default()
        };

        if let Some(name) = &restore.spec.backup_name {
            observed.backup = host.get(namespace, name);
            observed.runs = host.select(namespace, "", |run| run.schedule.as_ref() == Some(name));
            observed.clusters = host.list(namespace);
        }
        if let Some(name) = &restore.spec.claim_name
            && plan::may_use_site(target, &observed)
        {
            observed.clusters = host.list(namespace);
            let owner = Owner::of(restore, &restore.spec.cluster_name);
            match sites.at(target.spec.binding(), namespace, owner) {
                Ok(site) => observed.claim = site.api().get_opt(name).await?,
                Err(error) => observed.site_outage = Some(error.to_cause()),
            }
        }
        Ok(observed)
    }

    async fn check_keys(
        &self,
        restore: &EtcdRestore,
        source: &RestoreSource,
    ) -> Result<(), job::Error> {
        let Some(location) = &source.location else {
            return Ok(());
        };
        let (host, namespace) = (&self.context.host, restore.namespace());
        credentials::check_keys(host, namespace, &location.destination).await?;
        credentials::identity_for(host, namespace, source).await?;
        Ok(())
    }

    /// The cluster as it is this moment. The cache may not yet have one that was just made.
    async fn fetch_cluster(&self, restore: &EtcdRestore) -> Result<Option<EtcdCluster>, Error> {
        let key = Kind::EtcdCluster.key(restore.namespace(), &restore.spec.cluster_name);
        let raw = self.context.host.fetch(&key).await?;
        raw.as_ref()
            .map(EtcdCluster::read)
            .transpose()
            .map_err(Error::MalformedCluster)
    }

    async fn read_record(&self, cluster: &EtcdCluster) -> Result<Option<Record>, Error> {
        let stored = read_record(&host_objects(&self.context.sites, cluster), cluster).await?;
        Ok(stored.map(|stored| stored.record))
    }
}
