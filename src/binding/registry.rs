//! What this process holds for each binding: its client, its mirror and its probe history.
//!
//! A binding has a session only while its cluster answers. A failed probe or a new client ends the
//! session, which stops the mirror and withdraws the client from the other controllers.

use std::{collections::HashMap, sync::Arc};

use k8s_openapi::api::core::v1::Secret;
use kube::Client;
use parking_lot::Mutex;
use uuid::Uuid;

use super::{
    attempt::ProbeHistory,
    connection::{ClusterConnection, read_kubeconfig},
    error::ProbeError,
    identity::ClusterHolders,
    probe::{self, ProbedCluster},
    synced::ObservedMirror,
};
use crate::{
    k8s::{host::Host, queue::Queue},
    mirror::{Mirror, MirrorSource},
    model::{
        binding::ClusterBinding,
        kind::{Key, Kind},
        metadata::HasMetadata,
        reason::Cause,
    },
};

/// A client of a bound cluster that answers.
#[derive(Clone)]
pub struct BoundClient {
    /// Changes whenever the client does.
    pub session_id: Uuid,
    pub client: Client,
}

pub struct BindingRegistry {
    host: Arc<Host>,
    /// The controller's queue, which a mirror wakes when its state changes.
    queue: Queue<Key>,
    mirror_concurrency: usize,
    /// By the binding's name.
    states: Mutex<HashMap<String, BindingState>>,
    holders: ClusterHolders,
}

#[derive(Default)]
struct BindingState {
    history: ProbeHistory,
    connection: Option<ClusterConnection>,
    session: Option<BindingSession>,
}

/// An unbroken stretch of contact with a bound cluster.
struct BindingSession {
    id: Uuid,
    client: Client,
    mirror: Option<Mirror>,
    missing_rights: Option<Cause>,
}

impl BindingRegistry {
    pub fn new(host: Arc<Host>, queue: Queue<Key>, mirror_concurrency: usize) -> Self {
        Self {
            host,
            queue,
            mirror_concurrency,
            states: Mutex::default(),
            holders: ClusterHolders::default(),
        }
    }

    pub fn client(&self, binding: &str) -> Option<BoundClient> {
        let states = self.states.lock();
        let session = states.get(binding)?.session.as_ref()?;
        Some(BoundClient {
            session_id: session.id,
            client: session.client.clone(),
        })
    }

    pub fn history(&self, binding: &ClusterBinding) -> ProbeHistory {
        self.with_state(binding, |state| state.history)
    }

    pub fn set_history(&self, binding: &ClusterBinding, history: ProbeHistory) {
        self.with_state(binding, |state| state.history = history);
    }

    pub fn observe_mirror(&self, binding: &ClusterBinding) -> ObservedMirror {
        self.with_state(binding, |state| {
            let Some(session) = &state.session else {
                return ObservedMirror::NotConnected;
            };
            if let Some(mirror) = &session.mirror {
                return ObservedMirror::Started(mirror.state());
            }
            match &session.missing_rights {
                Some(cause) => ObservedMirror::MissingRights(cause.clone()),
                None => ObservedMirror::NotConnected,
            }
        })
    }

    /// Probes the binding's cluster, and starts, keeps or ends its session by the result.
    pub async fn probe(
        &self,
        binding: &ClusterBinding,
        secret: Option<&Secret>,
        inputs: &str,
    ) -> Result<ProbedCluster, ProbeError> {
        if let Some(refusal) = binding.refusal(&self.host.policy) {
            return Err(ProbeError::InvalidSpec(refusal));
        }
        let kubeconfig = match read_kubeconfig(&binding.spec.secret_ref, secret) {
            Ok(kubeconfig) => kubeconfig,
            Err(error) => {
                self.probe_without_kubeconfig(binding).await;
                return Err(error);
            }
        };

        let result = self
            .probe_with_kubeconfig(binding, kubeconfig, inputs)
            .await;
        if result.is_err() {
            self.with_state(binding, |state| {
                state.session = None;
                // The sockets may be dead without having closed, so the next probe gets new ones.
                state.connection = None;
            });
        }
        result
    }

    /// Ends the session, and returns once its mirror has stopped.
    pub async fn end_session(&self, binding: &ClusterBinding) {
        let session = self.with_state(binding, |state| state.session.take());
        if let Some(mirror) = session.and_then(|session| session.mirror) {
            mirror.stop().await;
        }
    }

    pub fn forget(&self, binding: &str) {
        self.states.lock().remove(binding);
        self.holders.release(binding);
    }

    /// The closure keeps the lock from being held across an await.
    fn with_state<T>(
        &self,
        binding: &ClusterBinding,
        access: impl FnOnce(&mut BindingState) -> T,
    ) -> T {
        let mut states = self.states.lock();
        access(states.entry(binding.name().into()).or_default())
    }

    async fn probe_with_kubeconfig(
        &self,
        binding: &ClusterBinding,
        kubeconfig: &[u8],
        inputs: &str,
    ) -> Result<ProbedCluster, ProbeError> {
        let existing = self.with_state(binding, |state| state.connection.clone());
        let reusable = existing.filter(|connection| connection.inputs == inputs);
        let is_new_client = reusable.is_none();
        let connection = match reusable {
            Some(connection) => connection,
            None => ClusterConnection::new(&self.host, &binding.spec, kubeconfig, inputs).await?,
        };

        let cluster = self.probe_and_claim(binding, &connection).await?;
        self.with_state(binding, |state| {
            if is_new_client {
                state.session = None;
            }
            self.ensure_session(state, binding, &cluster, &connection.client);
            state.connection = Some(connection);
        });
        Ok(cluster)
    }

    /// A missing Secret takes nothing away: the session goes on with the client that there is. That
    /// client is kept after a miss too, since no other can be built.
    async fn probe_without_kubeconfig(&self, binding: &ClusterBinding) {
        let Some(connection) = self.with_state(binding, |state| state.connection.clone()) else {
            return;
        };
        let result = self.probe_and_claim(binding, &connection).await;
        self.with_state(binding, |state| match &result {
            Ok(cluster) => self.ensure_session(state, binding, cluster, &connection.client),
            Err(_) => state.session = None,
        });
    }

    async fn probe_and_claim(
        &self,
        binding: &ClusterBinding,
        connection: &ClusterConnection,
    ) -> Result<ProbedCluster, ProbeError> {
        let result = probe::probe(connection, binding).await;
        let cluster = result.map_err(ProbeError::Connectivity)?;

        let all_bindings = self.host.cache(Kind::ClusterBinding);
        self.holders
            .claim(binding, &cluster.identity, all_bindings)?;
        Ok(cluster)
    }

    /// Gives a cluster that has answered a session, with a mirror if it may have one.
    fn ensure_session(
        &self,
        state: &mut BindingState,
        binding: &ClusterBinding,
        cluster: &ProbedCluster,
        client: &Client,
    ) {
        let session = state.session.get_or_insert_with(|| BindingSession {
            id: Uuid::new_v4(),
            client: client.clone(),
            mirror: None,
            missing_rights: None,
        });
        session.missing_rights = cluster.missing_rights.clone();

        if cluster.missing_rights.is_some()
            || binding.is_terminating()
            || !binding.spec.is_mirrored()
        {
            session.mirror = None;
        } else if session.mirror.is_none() {
            session.mirror = Some(self.start_mirror(binding, cluster, client));
        }
    }

    fn start_mirror(
        &self,
        binding: &ClusterBinding,
        cluster: &ProbedCluster,
        client: &Client,
    ) -> Mirror {
        let source = MirrorSource {
            binding: binding.name().into(),
            cluster_id: cluster.identity.id.clone(),
            node_selector: binding.spec.node_selector.clone(),
            settings: binding.spec.mirror.clone().unwrap_or_default(),
        };
        let queue = self.queue.clone();
        let key = binding.key();
        Mirror::start(
            self.host.client.clone(),
            client.clone(),
            source,
            self.mirror_concurrency,
            move || queue.wake(key.clone()),
        )
    }
}
