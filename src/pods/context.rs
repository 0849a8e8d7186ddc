//! What the parts of one binding's runner share. All of it can be learnt again from the two clusters.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, OnceLock},
    time::Instant,
};

use k8s_openapi::api::{
    core::v1::{Namespace, PersistentVolume, Pod},
    storage::v1::StorageClass,
};
use kube::{Api, Client};
use parking_lot::Mutex;

use super::{
    admission,
    error::Error,
    host_view::{HostView, node_of},
    lent_namespace::LentNamespace,
    loads, marks,
    terms::Terms,
    translate,
    uses::Uses,
    work::Work,
};
use crate::{
    capacity::ObjectPath,
    k8s::{cache::Cache, host::Host, owner::Namespaced, queue::Queue},
    mirror::{MirroredNodes, NodeLending},
    model::{
        lending::is_held_by,
        reason::{Cause, Reason},
    },
};

/// What a runner is given.
pub struct Surroundings {
    pub host: Arc<Host>,
    pub view: Arc<HostView>,
    pub bound: Client,
    pub nodes: MirroredNodes,
    pub lending: NodeLending,
    /// Why logs and exec are not served.
    pub kubelet_problem: Arc<Mutex<Option<String>>>,
}

/// The bound cluster's objects that are listed across its namespaces.
#[derive(Default)]
pub struct BoundView {
    /// Everyone's, [trimmed](loads::trim).
    pub pods: Cache<Pod>,
    /// Those that are lent to the binding.
    pub namespaces: Cache<Namespace>,
    pub classes: Cache<StorageClass>,
    pub volumes: Cache<PersistentVolume>,
}

pub struct Context {
    pub terms: Terms,
    pub host: Arc<Host>,
    pub view: Arc<HostView>,
    pub bound_client: Client,
    pub bound: BoundView,
    pub nodes: MirroredNodes,
    pub lending: NodeLending,
    pub kubelet_problem: Arc<Mutex<Option<String>>>,
    pub queue: Queue<Work>,

    pub lent: Mutex<BTreeMap<String, Arc<LentNamespace>>>,
    pub uses: Mutex<Uses>,
    /// Bound pods that have just gone, until their last status has been copied.
    pub departed: Mutex<HashMap<ObjectPath, Pod>>,
    /// Why a piece of work last failed.
    pub errors: Mutex<BTreeMap<Work, String>>,
    /// Many pods start at once with one ConfigMap, and would race to copy it.
    pub copy_locks: [tokio::sync::Mutex<()>; 32],
    /// When the last pod and volume of a closing binding had gone.
    pub vacated: OnceLock<Instant>,
}

impl Context {
    pub fn new(terms: Terms, surroundings: Surroundings) -> Self {
        Self {
            terms,
            host: surroundings.host,
            view: surroundings.view,
            bound_client: surroundings.bound,
            bound: BoundView::default(),
            nodes: surroundings.nodes,
            lending: surroundings.lending,
            kubelet_problem: surroundings.kubelet_problem,
            queue: Queue::default(),
            lent: Mutex::default(),
            uses: Mutex::default(),
            departed: Mutex::default(),
            errors: Mutex::default(),
            copy_locks: Default::default(),
            vacated: OnceLock::new(),
        }
    }

    pub fn binding(&self) -> &str {
        &self.terms.binding
    }

    pub fn is_vacated(&self) -> bool {
        self.vacated.get().is_some()
    }

    pub fn on_host<K: Namespaced>(&self, namespace: &str) -> Api<K> {
        Api::namespaced(self.host.client.clone(), namespace)
    }

    pub fn on_bound<K: Namespaced>(&self, namespace: &str) -> Api<K> {
        Api::namespaced(self.bound_client.clone(), namespace)
    }

    /// Whether a host pod is this binding's to look after.
    pub fn is_responsible_for(&self, pod: &Pod) -> bool {
        self.nodes.has(node_of(pod)) || is_held_by(pod, self.binding())
    }

    /// The bound pod of this name, if the binding made it.
    pub fn guest(&self, namespace: &str, name: &str) -> Option<Arc<Pod>> {
        let pod = self.bound.pods.get(namespace, name)?;
        loads::is_guest(&pod, self.binding()).then_some(pod)
    }

    pub fn is_labelled_as_lent(&self, namespace: &str) -> bool {
        self.bound.namespaces.get("", namespace).is_some()
    }

    /// Whether something new may be put in a namespace of the bound cluster.
    pub fn check_namespace(&self, name: &str) -> Result<(), Cause> {
        let lent = self.bound.namespaces.get("", name);
        admission::check_namespace(&self.host, self.binding(), name, lent.as_deref())
    }

    pub fn unprotected_clusters(&self) -> Vec<String> {
        admission::unprotected_clusters(&self.host, &self.terms, &self.bound.pods)
    }

    pub fn lent_namespace(&self, name: &str) -> Result<Arc<LentNamespace>, Error> {
        let Some(lent) = self.lent.lock().get(name).cloned() else {
            self.check_namespace(name)?;
            return Err(Error::NotListed);
        };
        if lent.is_listed() {
            return Ok(lent);
        }
        match lent.list_error() {
            Some(error) => Err(Cause::new(Reason::MissingRights, error).into()),
            None => Err(Error::NotListed),
        }
    }

    /// Brings the ledger in line with the cached bound pod.
    pub fn account_for(&self, path: &ObjectPath) {
        let changed_nodes = self.lending.ledger.enter(path, || {
            let pod = self.bound.pods.get(&path.namespace, &path.name)?;
            loads::load_of(&pod, self.binding())
        });
        for node in changed_nodes {
            self.nodes.refresh(node);
        }
    }

    /// Takes in the answer to a write of a bound pod.
    pub fn remember_guest(&self, mut pod: Pod) -> Arc<Pod> {
        loads::trim(&mut pod, self.binding());
        self.bound.pods.remember(pod)
    }

    /// Brings [`Self::uses`] in line with the cached host pod.
    pub fn note_uses(&self, path: &ObjectPath) {
        let mut uses = self.uses.lock();
        let pod = self.view.pods.get(&path.namespace, &path.name);
        let held = pod.filter(|pod| is_held_by(&**pod, self.binding()));
        let sources = held.map(|pod| translate::sources_of(&pod, &self.terms.settings));
        for unused in uses.set(path.clone(), sources) {
            self.queue.wake(unused);
        }
    }

    /// The host's volumes that are in this binding's cluster.
    pub fn host_volumes(&self) -> Vec<Arc<PersistentVolume>> {
        let mut volumes = self.view.volumes.all();
        volumes.retain(|volume| marks::is_own(&**volume, self.binding()));
        volumes
    }
}
