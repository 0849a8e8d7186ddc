//! Reconciles a ClusterBinding: probes its cluster when that is due, and reports on its mirror.
//!
//! A deleted binding keeps its finalizer while it hosts etcd, pods or volumes, and until all that its
//! mirror made is gone. The clean-up needs only the host.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Secret;
use kube::{
    Api,
    api::{DynamicObject, PartialObjectMeta},
};
use serde_json::{Value, json};

use super::{
    attempt::{self, ProbeAttempt, RETRY_COUNT},
    error::Error,
    gauges, lent,
    registry::{BindingRegistry, BoundClient},
    session::Services,
    synced::{self, ObservedMirror},
};
use crate::{
    k8s::{
        controller::{self, CleanUp, Controller},
        host::Host,
        queue::{Queue, Requeue},
        resource::patch_metadata,
        status::save_status,
        watch::watch_changes,
    },
    mirror,
    model::{
        binding::{ClusterBinding, ClusterBindingSpec, ClusterBindingStatus},
        cluster::EtcdClusterSpec,
        condition::ConditionType,
        kind::{Key, Kind},
        labels,
        metadata::HasMetadata,
        reason::Reason,
        status::now,
    },
    pods::{self, Runners, Terms},
};

const BETWEEN_CLEAN_UP_PASSES: Duration = Duration::from_millis(200);
const MAX_HOLDINGS_SHOWN: usize = 5;

pub struct Bindings {
    host: Arc<Host>,
    queue: Queue<Key>,
    registry: BindingRegistry,
    mirror_concurrency: usize,
}

impl Bindings {
    pub fn new(host: Arc<Host>, runners: Arc<Runners>, mirror_concurrency: usize) -> Arc<Self> {
        let queue = Queue::<Key>::default();
        let registry = BindingRegistry::new(Services {
            host: host.clone(),
            runners,
            queue: queue.clone(),
            mirror_concurrency: mirror::Concurrency::new(mirror_concurrency),
        });
        Arc::new(Self {
            host,
            queue,
            registry,
            mirror_concurrency,
        })
    }

    /// A client of a bound cluster, while that cluster answers.
    pub fn client(&self, binding: &str) -> Option<BoundClient> {
        self.registry.client(binding)
    }

    pub fn on_resource_change(&self, key: &Key, resource: &DynamicObject) {
        if key.kind == Kind::ClusterBinding {
            self.queue.wake(key.clone());
            return;
        }

        // A deleted binding may be waiting for this etcd cluster to go.
        let placement = resource.data.pointer("/spec/placement/clusterBinding");
        if resource.is_terminating()
            && let Some(binding) = placement.and_then(Value::as_str)
        {
            self.wake(binding);
        }
    }

    /// Never returns.
    pub async fn run(self: Arc<Self>) {
        let secrets = Api::<PartialObjectMeta<Secret>>::all(self.host.client.clone());
        let watch_secrets = watch_changes(secrets, "", |secret| self.on_secret_change(&secret));
        let reconcile = controller::run(self.host.clone(), self.clone(), self.queue.clone());
        let end_stranded_pods = mirror::stranded_pods::keep_ending(self.host.client.clone());
        tokio::join!(
            watch_secrets,
            gauges::keep_updated(&self.host),
            end_stranded_pods,
            reconcile
        );
    }

    fn wake(&self, binding: &str) {
        self.queue.wake(Kind::ClusterBinding.key("", binding));
    }

    fn on_secret_change(&self, secret: &PartialObjectMeta<Secret>) {
        let reference = json!({"name": secret.name(), "namespace": secret.namespace()});
        for binding in self.host.cache(Kind::ClusterBinding).all() {
            if binding.data["spec"]["secretRef"] == reference {
                self.wake(binding.name());
            }
        }
    }

    async fn fetch_secret(&self, binding: &ClusterBinding) -> kube::Result<Option<Secret>> {
        let reference = &binding.spec.secret_ref;
        let api = Api::<Secret>::namespaced(self.host.client.clone(), &reference.namespace);
        api.get_opt(&reference.name).await
    }

    /// Status is written first. It holds the time of the next try, so the watch event of the
    /// annotation sets off no probe.
    async fn save_status_and_retry_count(
        &self,
        binding: &ClusterBinding,
        status: ClusterBindingStatus,
        retries: u32,
    ) -> Result<(), Error> {
        let written = save_status(&self.host, binding, status).await?;

        let count = match retries {
            0 => Value::Null,
            _ => Value::String(retries.to_string()),
        };
        let patch = json!({"annotations": {RETRY_COUNT: count}});
        patch_metadata(&self.host, &binding.key(), &written, patch).await?;
        Ok(())
    }

    /// True once nothing is left of a mirror that has been turned off.
    async fn remove_mirror(&self, binding: &ClusterBinding) -> kube::Result<bool> {
        let synced = binding.status.common.condition(ConditionType::Synced);
        let was_removed = synced.is_some_and(|synced| {
            synced.reason == Reason::MirrorOff
                && synced.observed_generation == Some(binding.generation())
        });
        if was_removed {
            return Ok(true);
        }
        let removed =
            mirror::remove_all(&self.host.client, binding.name(), self.mirror_concurrency).await?;
        Ok(removed == 0)
    }

    /// Also ends the lending of a binding that is closing, once it has nothing left.
    async fn report_pods(
        &self,
        binding: &ClusterBinding,
        status: &mut ClusterBindingStatus,
    ) -> kube::Result<()> {
        let Some(terms) = Terms::of(binding, &self.host.policy) else {
            return Ok(());
        };
        let runner = self.registry.observe_runner(binding);
        let is_tidied = lent::is_tidied(runner.as_ref(), status, binding.is_terminating());
        if terms.is_closing
            && is_tidied
            && pods::holdings(&self.host, binding.name()).await?.is_empty()
        {
            pods::let_go(&self.host.client, binding.name()).await?;
            lent::clear_status(status, binding.generation(), now());
        } else {
            status.pods = Some(terms.settings);
            lent::update_status(status, runner, binding.generation(), now());
        }
        Ok(())
    }

    async fn require_vacant(&self, binding: &ClusterBinding) -> Result<(), Error> {
        let holdings = pods::holdings(&self.host, binding.name()).await?;
        if holdings.is_empty() {
            return Ok(());
        }
        let count = holdings.len();
        let examples = holdings[..count.min(MAX_HOLDINGS_SHOWN)].join(", ");
        Err(Error::StillLends { count, examples })
    }

    /// The etcd clusters that run on the binding, or may, as `NAMESPACE/NAME`.
    fn hosted_clusters(&self, binding: &ClusterBinding) -> Vec<String> {
        let mut hosted = Vec::new();
        for cluster in self.host.list::<EtcdClusterSpec>("") {
            let is_placed_here = cluster.spec.binding() == Some(binding.name());
            let is_allowed = binding.spec.allows(cluster.namespace());
            let has_members = !cluster.status.members.is_empty();
            if is_placed_here && (is_allowed || has_members) {
                hosted.push(format!("{}/{}", cluster.namespace(), cluster.name()));
            }
        }
        hosted
    }
}

impl Controller for Bindings {
    type Spec = ClusterBindingSpec;
    type Error = Error;

    async fn reconcile(
        &self,
        binding: &ClusterBinding,
        status: &mut ClusterBindingStatus,
    ) -> Result<Requeue, Error> {
        let secret = self.fetch_secret(binding).await?;
        let secret = secret.as_ref();
        let secret_version = secret.and_then(|secret| secret.metadata.resource_version.as_deref());
        let inputs = attempt::inputs(binding, secret_version);

        self.registry.keep_to_terms(binding);
        let mut history = self.registry.history(binding);
        if let Some(attempt) = ProbeAttempt::if_due(binding, &inputs, &history, Timestamp::now()) {
            let result = self.registry.probe(binding, secret, &inputs).await;
            let retries = attempt.record(binding, &result, status, &mut history, now());
            self.registry.set_history(binding, history);

            if retries != attempt::retry_count(binding) {
                self.save_status_and_retry_count(binding, status.clone(), retries)
                    .await?;
                // Handing back the status that was read keeps the caller from writing it again.
                *status = binding.status.clone();
                return Ok(Requeue::Now);
            }
        }

        let mirror = if binding.needs_mirror() {
            self.registry.observe_mirror(binding)
        } else if self.remove_mirror(binding).await? {
            ObservedMirror::TurnedOff
        } else {
            return Ok(Requeue::After(BETWEEN_CLEAN_UP_PASSES));
        };
        synced::update_status(status, mirror, binding.generation(), now());
        self.report_pods(binding, status).await?;
        Ok(attempt::requeue(status, &history, Timestamp::now()))
    }

    async fn clean_up(
        &self,
        binding: &ClusterBinding,
        status: &mut ClusterBindingStatus,
    ) -> Result<CleanUp, Error> {
        let clusters = self.hosted_clusters(binding);
        let is_abandoned = binding.annotation(labels::ABANDON).is_some();
        if !clusters.is_empty() && !is_abandoned {
            // Those clusters still need the connection.
            self.reconcile(binding, status).await?;
            return Err(Error::InUse { clusters });
        }
        if binding.lends() && !is_abandoned {
            let requeue = self.reconcile(binding, status).await?;
            self.require_vacant(binding).await?;
            return Ok(CleanUp::Pending(requeue));
        }

        self.registry.end_session(binding).await;
        let has_lent = binding.lends() || binding.spec.pods.is_some();
        let let_go = match has_lent {
            true => pods::let_go(&self.host.client, binding.name()).await,
            false => Ok(()),
        };
        let removed =
            mirror::remove_all(&self.host.client, binding.name(), self.mirror_concurrency).await?;
        // An abandoned binding gets only one try, so the mirror goes first.
        let_go?;

        // One of the mirror's writes may have been under way, so only a pass that finds nothing
        // ends the clean-up.
        if removed > 0 {
            return Ok(CleanUp::Pending(Requeue::After(BETWEEN_CLEAN_UP_PASSES)));
        }
        Ok(CleanUp::Done)
    }

    fn forget(&self, key: &Key) {
        self.registry.forget(&key.name);
    }
}
