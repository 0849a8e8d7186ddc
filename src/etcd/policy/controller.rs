//! Reconciles a policy: observes each namespace that it concerns, and does what is planned.

use std::{collections::BTreeSet, sync::Arc};

use kube::api::{DynamicObject, PostParams};
use uuid::Uuid;

use super::plan::{self, NamespaceObservation, PolicyStep};
use crate::{
    k8s::{
        controller::{CleanUp, Controller},
        error::Error,
        host::Host,
        queue::Requeue,
        resource::{self, DeleteReason, new_resource, replace_spec},
        untyped::Untyped,
    },
    model::{
        action::{Action, request_annotation},
        backup_store::BackupStoreSpec,
        cluster::EtcdCluster,
        condition::ConditionType,
        kind::Kind,
        labels::{self, Origin},
        metadata::HasMetadata,
        object::to_json,
        outline::Outline,
        phase::Phase,
        reason::{Cause, Reason},
        tenancy::{TenantPolicy, TenantPolicySpec, TenantPolicyStatus},
    },
};

/// Clusters and schedules wake a policy, so this only catches a schedule that does not go.
const POLL: Requeue = Requeue::after_seconds(20);

pub struct PolicyController {
    host: Arc<Host>,
}

impl PolicyController {
    pub fn new(host: Arc<Host>) -> Self {
        Self { host }
    }

    /// The namespaces that it covers and that have clusters, and those where it has left schedules.
    fn observe(&self, policy: &TenantPolicy) -> Vec<NamespaceObservation> {
        let host = &self.host;
        let is_own_schedule = |backup: &Outline| {
            backup.is_schedule && backup.policy.as_deref() == Some(policy.name())
        };
        let mut clusters = host.cache(Kind::EtcdCluster).all();
        clusters.retain(|cluster| policy.spec.covers(cluster.namespace(), &host.policy));
        let mut schedules = host.cache(Kind::EtcdBackup).outlines();
        schedules.retain(|backup| is_own_schedule(backup));

        let mut namespaces = BTreeSet::new();
        namespaces.extend(clusters.iter().map(|cluster| cluster.namespace()));
        namespaces.extend(schedules.iter().map(|schedule| schedule.namespace.as_str()));
        let observe = |namespace: &str| NamespaceObservation {
            namespace: namespace.into(),
            clusters: host.list(namespace),
            unreadable_clusters: clusters
                .iter()
                .filter(|raw| raw.namespace() == namespace && EtcdCluster::read(raw).is_err())
                .map(|raw| raw.name().into())
                .collect(),
            schedules: host.select(namespace, "", is_own_schedule),
            taken_names: host
                .cache(Kind::EtcdBackup)
                .outlines_within(namespace)
                .iter()
                .map(|backup| backup.name.clone())
                .collect(),
        };
        namespaces.into_iter().map(observe).collect()
    }

    /// A namespace that refuses a write does not keep the others from theirs.
    async fn keep_schedules(
        &self,
        policy: &TenantPolicy,
        observed: &[NamespaceObservation],
    ) -> Result<(), Error> {
        let mut result = Ok(());
        for namespace in observed {
            let backup = plan::backup_in(policy, &namespace.namespace, &self.host.policy);
            for step in plan::steps(policy.name(), backup, namespace, self.host.now()) {
                let taken = self
                    .take(policy, &namespace.namespace, step)
                    .await
                    .map_err(Error::from);
                if !taken.as_ref().is_err_and(Error::is_namespace_terminating) {
                    result = result.and(taken);
                }
            }
        }
        result
    }

    async fn take(
        &self,
        policy: &TenantPolicy,
        namespace: &str,
        step: PolicyStep<'_>,
    ) -> kube::Result<()> {
        let host = &self.host;
        match step {
            PolicyStep::Create { name, id, spec } => {
                let own_labels = labels::from_pairs([(labels::POLICY, policy.name())]);
                let mut schedule = new_resource(&name, &id, Origin::Kubernetes, own_labels, &spec);
                // A cluster must not wait for its first backup. A continuous schedule takes one by itself.
                if spec.continuous.is_none() {
                    let annotations = schedule.metadata.annotations.get_or_insert_default();
                    annotations.insert(
                        request_annotation(Action::Run.name()),
                        Uuid::new_v4().to_string(),
                    );
                }
                let Untyped(created) = host
                    .api(Kind::EtcdBackup, namespace)
                    .create(&PostParams::default(), &Untyped(schedule))
                    .await?;
                host.remember(Kind::EtcdBackup, &created);
                Ok(())
            }
            PolicyStep::PutBack(schedule, spec) => {
                replace_spec(host, schedule, &to_json(&spec)).await
            }
            PolicyStep::Delete(schedule) => {
                resource::delete(host, &schedule.key(), schedule, DeleteReason::Requested).await
            }
        }
    }

    fn store_problem(&self, policy: &TenantPolicy) -> Option<Cause> {
        let name = &policy.spec.backup.as_ref()?.store_name;
        let Some(store) = self.host.get::<BackupStoreSpec>("", name) else {
            return Some(Cause::new(
                Reason::StoreNotFound,
                format!("waiting for the BackupStore {name} to exist"),
            ));
        };
        let is_ready = store.status.common.is_true(ConditionType::Ready);
        (!is_ready).then(|| {
            Cause::new(
                Reason::StoreRefused,
                format!("the BackupStore {name} is not Ready; its status says why"),
            )
        })
    }
}

impl Controller for PolicyController {
    type Spec = TenantPolicySpec;
    type Error = Error;

    async fn reconcile(
        &self,
        policy: &TenantPolicy,
        status: &mut TenantPolicyStatus,
    ) -> Result<Requeue, Error> {
        let host = &self.host;
        if let Some(refusal) = policy.refusal(&host.policy) {
            let cause = Cause::new(
                Reason::InvalidSpec,
                format!(
                    "{refusal}. Its limits hold meanwhile, and its schedules stay as they were"
                ),
            );
            status
                .common
                .update(policy.generation(), host.now())
                .failed(&cause);
            return Ok(Requeue::Never);
        }
        let observed = self.observe(policy);
        let covered = observed
            .iter()
            .filter(|it| policy.spec.covers(&it.namespace, &host.policy));
        let schedules = observed.iter().flat_map(|namespace| &namespace.schedules);
        status.cluster_count = covered
            .map(|namespace| namespace.clusters.len() as i64)
            .sum();
        status.schedule_count = schedules.count() as i64;
        self.keep_schedules(policy, &observed).await?;

        let mut update = status.common.update(policy.generation(), host.now());
        update.set_or_remove(
            ConditionType::Degraded,
            observed.iter().find_map(plan::problem_in).as_ref(),
        );
        match self.store_problem(policy) {
            Some(cause) => update.unfinished(Phase::Pending, &cause),
            None => update.succeeded(
                Phase::Ready,
                &Cause::new(Reason::InForce, "the policy is in force"),
            ),
        };
        Ok(POLL)
    }

    async fn clean_up(
        &self,
        policy: &TenantPolicy,
        _: &mut TenantPolicyStatus,
    ) -> Result<CleanUp, Error> {
        let observed = self.observe(policy);
        if observed
            .iter()
            .all(|namespace| namespace.schedules.is_empty())
        {
            return Ok(CleanUp::Done);
        }
        self.keep_schedules(policy, &observed).await?;
        Ok(CleanUp::Pending(Requeue::after_seconds(1)))
    }

    /// It writes only over the versions that it has read.
    fn is_at_rest(&self, cached: &DynamicObject) -> bool {
        !cached.is_terminating()
    }
}
