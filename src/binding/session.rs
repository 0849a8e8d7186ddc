//! An unbroken stretch of contact with a bound cluster, and what runs for that long.

use std::sync::Arc;

use kube::Client;
use uuid::Uuid;

use super::{probe::ProbedCluster, synced::ObservedMirror};
use crate::{
    k8s::{host::Host, queue::Queue},
    mirror::{Concurrency, Mirror, MirrorSource},
    model::{binding::ClusterBinding, kind::Key, metadata::HasMetadata, reason::Cause},
    pods::{Runner, RunnerState, Runners, Terms},
};

/// What all sessions share.
pub struct Services {
    pub host: Arc<Host>,
    pub runners: Arc<Runners>,
    /// The controller's queue, which a mirror or a runner wakes when its state changes.
    pub queue: Queue<Key>,
    pub mirror_concurrency: Concurrency,
}

pub struct Session {
    pub id: Uuid,
    pub client: Client,
    /// Those with which the mirror and the runner were started.
    terms: Option<Terms>,
    mirror: Option<Mirror>,
    runner: Option<Runner>,
    missing_rights: Option<Cause>,
}

impl Session {
    pub fn new(client: Client) -> Self {
        Self {
            id: Uuid::new_v4(),
            client,
            terms: None,
            mirror: None,
            runner: None,
            missing_rights: None,
        }
    }

    pub fn observe_mirror(&self) -> ObservedMirror {
        match (&self.mirror, &self.missing_rights) {
            (Some(mirror), _) => ObservedMirror::Started(mirror.state()),
            (None, Some(cause)) => ObservedMirror::MissingRights(cause.clone()),
            (None, None) => ObservedMirror::NotConnected,
        }
    }

    pub fn observe_runner(&self) -> Option<RunnerState> {
        let missing_rights = self.missing_rights.clone().map(RunnerState::CannotList);
        self.runner.as_ref().map(Runner::state).or(missing_rights)
    }

    /// Stops what runs on other terms than the binding's, and says whether there was any.
    pub fn drop_outdated(&mut self, services: &Services, binding: &ClusterBinding) -> bool {
        let terms = Terms::of(binding, &services.host.policy);
        if self.terms == terms {
            return false;
        }
        self.terms = terms;
        self.runner = None;
        self.mirror.take().is_some()
    }

    /// Starts or stops the mirror and the runner, after a probe that was answered.
    pub fn update(
        &mut self,
        services: &Services,
        binding: &ClusterBinding,
        cluster: &ProbedCluster,
    ) {
        self.drop_outdated(services, binding);
        self.missing_rights = cluster.missing_rights.clone();

        let is_wanted =
            binding.lends() || (binding.spec.is_mirrored() && !binding.is_terminating());
        if !is_wanted || self.missing_rights.is_some() {
            self.mirror = None;
            self.runner = None;
        } else if self.mirror.is_none() {
            self.start(services, binding, cluster);
        }
    }

    fn start(&mut self, services: &Services, binding: &ClusterBinding, cluster: &ProbedCluster) {
        let (queue, key) = (services.queue.clone(), binding.key());
        let wake = move || queue.wake(key.clone());
        let runners = &services.runners;
        let lending = self.terms.as_ref().map(|terms| runners.node_lending(terms));

        let source = MirrorSource {
            binding: binding.name().into(),
            cluster_id: cluster.identity.id.clone(),
            node_selector: binding.spec.node_selector.clone(),
            settings: binding.spec.mirror.clone().unwrap_or_default(),
            lending: lending.clone(),
        };
        let mirror = Mirror::start(
            services.host.client.clone(),
            self.client.clone(),
            source,
            services.mirror_concurrency.clone(),
            wake.clone(),
        );
        if let Some((terms, lending)) = self.terms.clone().zip(lending) {
            let nodes = mirror.nodes.clone();
            self.runner = Some(runners.start(terms, self.client.clone(), nodes, lending, wake));
        }
        self.mirror = Some(mirror);
    }

    /// Returns once both have stopped.
    pub async fn end(self) {
        if let Some(runner) = self.runner {
            runner.stop().await;
        }
        if let Some(mirror) = self.mirror {
            mirror.stop().await;
        }
    }
}
