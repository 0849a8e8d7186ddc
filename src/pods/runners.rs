//! What the runners of one term of leadership share.

use std::{
    collections::HashMap,
    net::SocketAddr,
    sync::{Arc, OnceLock, Weak},
};

use kube::Client;
use parking_lot::Mutex;
use tokio_util::task::AbortOnDropHandle;

use super::{
    context::{Context, Surroundings},
    host_view::HostView,
    pod::is_bound_pod_of,
    runner::Runner,
    terms::Terms,
};
use crate::{
    k8s::host::Host,
    mirror::{MirroredNodes, NodeLending},
};

pub struct Runners {
    host: Arc<Host>,
    view: Arc<HostView>,
    /// Started with the first runner.
    view_task: OnceLock<AbortOnDropHandle<()>>,
    kubelet: Option<SocketAddr>,
    kubelet_problem: Arc<Mutex<Option<String>>>,
    /// By the binding's name.
    contexts: Mutex<HashMap<String, Weak<Context>>>,
}

impl Runners {
    /// `kubelet` is where this process serves logs and exec, if it does.
    pub fn new(host: Arc<Host>, kubelet: Option<SocketAddr>) -> Arc<Self> {
        Arc::new(Self {
            host,
            view: Arc::default(),
            view_task: OnceLock::new(),
            kubelet,
            kubelet_problem: Arc::default(),
            contexts: Mutex::default(),
        })
    }

    /// For the mirror of a runner with these terms.
    pub fn node_lending(&self, terms: &Terms) -> NodeLending {
        NodeLending {
            settings: terms.settings.clone(),
            is_closing: terms.is_closing,
            ledger: Arc::default(),
            kubelet: self.kubelet,
        }
    }

    pub fn start(
        &self,
        terms: Terms,
        bound: Client,
        nodes: MirroredNodes,
        lending: NodeLending,
        on_state_change: impl Fn() + Send + Sync + 'static,
    ) -> Runner {
        self.view_task.get_or_init(|| {
            let (view, host) = (self.view.clone(), self.host.clone());
            AbortOnDropHandle::new(tokio::spawn(async move { view.keep_filled(&host).await }))
        });

        let surroundings = Surroundings {
            host: self.host.clone(),
            view: self.view.clone(),
            bound,
            nodes,
            lending,
            kubelet_problem: self.kubelet_problem.clone(),
        };
        let context = Arc::new(Context::new(terms, surroundings));

        let mut contexts = self.contexts.lock();
        contexts.retain(|_, context| context.strong_count() > 0);
        contexts.insert(context.binding().into(), Arc::downgrade(&context));
        Runner::start(context, on_state_change)
    }

    /// A client of the cluster in which this very host pod runs. No other pod of that cluster is found,
    /// nor a container that the lender has added.
    pub fn cluster_of(
        &self,
        namespace: &str,
        name: &str,
        container: Option<&str>,
    ) -> Option<Client> {
        let host_pod = self.view.pods.get(namespace, name)?;
        let spec = host_pod.spec.as_ref()?;
        let mut containers = spec
            .init_containers
            .iter()
            .flatten()
            .chain(&spec.containers);
        if container.is_some_and(|wanted| !containers.any(|own| own.name == wanted)) {
            return None;
        }

        let contexts = self.contexts.lock();
        let mut running = contexts.values().filter_map(Weak::upgrade);
        let context = running.find(|context| {
            let guest = context.guest(namespace, name);
            guest.is_some_and(|guest| is_bound_pod_of(&guest, &host_pod))
        })?;
        Some(context.bound_client.clone())
    }

    /// The bindings show it in `PodsReady`.
    pub fn set_kubelet_problem(&self, problem: Option<String>) {
        *self.kubelet_problem.lock() = problem;
    }
}
