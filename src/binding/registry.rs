//! What this process holds for each binding: its client, its session and its probe history.
//!
//! A binding has a session only while its cluster answers. A failed probe or a new client ends the
//! session, which stops the mirror and withdraws the client from the other controllers. A binding that
//! runs pods keeps its session for as long as it stays Ready.

use std::collections::HashMap;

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
    session::{Services, Session},
    synced::ObservedMirror,
};
use crate::{
    model::{binding::ClusterBinding, kind::Kind, metadata::HasMetadata},
    pods::RunnerState,
};

/// A client of a bound cluster that answers.
#[derive(Clone)]
pub struct BoundClient {
    /// Changes whenever the client does.
    pub session_id: Uuid,
    pub client: Client,
}

pub struct BindingRegistry {
    services: Services,
    /// By the binding's name.
    states: Mutex<HashMap<String, BindingState>>,
    holders: ClusterHolders,
}

#[derive(Default)]
struct BindingState {
    history: ProbeHistory,
    connection: Option<ClusterConnection>,
    session: Option<Session>,
}

impl BindingRegistry {
    pub fn new(services: Services) -> Self {
        Self {
            services,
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
            let session = state.session.as_ref();
            session.map_or(ObservedMirror::NotConnected, Session::observe_mirror)
        })
    }

    pub fn observe_runner(&self, binding: &ClusterBinding) -> Option<RunnerState> {
        self.with_state(binding, |state| state.session.as_ref()?.observe_runner())
    }

    /// A binding's terms also change with its status, which sets off no probe.
    pub fn keep_to_terms(&self, binding: &ClusterBinding) {
        self.with_state(binding, |state| {
            let session = state.session.as_mut();
            if session.is_some_and(|session| session.drop_outdated(&self.services, binding)) {
                state.history.make_due();
            }
        });
    }

    /// Probes the binding's cluster, and starts, keeps or ends its session by the result.
    pub async fn probe(
        &self,
        binding: &ClusterBinding,
        secret: Option<&Secret>,
        inputs: &str,
    ) -> Result<ProbedCluster, ProbeError> {
        if let Some(refusal) = binding.refusal(&self.services.host.policy) {
            if binding.lends() {
                // Otherwise the host would evict every pod for a slip in the spec.
                self.probe_without_kubeconfig(binding).await;
            }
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
        if let Err(error) = &result {
            self.with_state(binding, |state| {
                let connection = state.connection.as_ref();
                let is_same_client = connection.is_some_and(|old| old.inputs == inputs);
                if is_same_client && state.outlasts(error, binding) {
                    return;
                }
                state.session = None;
                // The sockets may be dead without having closed, so the next probe gets new ones.
                state.connection = None;
            });
        }
        result
    }

    /// Ends the session, and returns once its mirror and its runner have stopped.
    pub async fn end_session(&self, binding: &ClusterBinding) {
        let session = self.with_state(binding, |state| state.session.take());
        if let Some(session) = session {
            session.end().await;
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
            None => {
                let host = &self.services.host;
                let fence = Some(host.fence.clone());
                ClusterConnection::new(&host.policy, fence, &binding.spec, kubeconfig, inputs)
                    .await?
            }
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
            Err(error) if state.outlasts(error, binding) => {}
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

        let all_bindings = self.services.host.cache(Kind::ClusterBinding);
        self.holders
            .claim(binding, &cluster.identity, all_bindings)?;
        Ok(cluster)
    }

    fn ensure_session(
        &self,
        state: &mut BindingState,
        binding: &ClusterBinding,
        cluster: &ProbedCluster,
        client: &Client,
    ) {
        let session = state
            .session
            .get_or_insert_with(|| Session::new(client.clone()));
        session.update(&self.services, binding, cluster);
    }
}

impl BindingState {
    /// Listing a whole cluster's pods again is too much to pay for one slow answer.
    fn outlasts(&self, error: &ProbeError, binding: &ClusterBinding) -> bool {
        let is_miss = matches!(error, ProbeError::Connectivity(_));
        is_miss && binding.lends() && self.history.can_miss()
    }
}
