//! A site is where an etcd cluster's members and Jobs run: its own namespace on the host, or a bound
//! cluster's mount namespace. Each site in use is watched, so a change to an object wakes its owner.

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures::future::join_all;
use k8s_openapi::api::{
    apps::v1::StatefulSet,
    batch::v1::Job,
    core::v1::{ConfigMap, PersistentVolumeClaim, Pod, Secret, Service},
    policy::v1::PodDisruptionBudget,
};
use kube::{
    Api, Client,
    api::{ApiResource, DynamicObject},
};
use parking_lot::Mutex;
use tokio_util::task::AbortOnDropHandle;
use uuid::Uuid;

use crate::{
    binding::{Bindings, BoundClient},
    dial::Dial,
    k8s::{
        cache::watch_changes, error::ReconcileError, host::Host, owned::OwnedObjects, owner::Owner,
    },
    model::{
        binding::{ClusterBinding, ClusterBindingSpec},
        condition::ConditionType,
        extensible::Extensible,
        kind::Key,
        labels,
        metadata::HasMetadata,
        phase::Phase,
        reason::Reason,
    },
};

const DROP_STALE_WATCHES_EVERY: Duration = Duration::from_secs(10);

/// Why a bound cluster cannot be used. A binding's own message is for admins, so a tenant learns
/// only its reason.
#[derive(Clone, Debug, thiserror::Error)]
pub enum SiteError {
    #[error("{binding} is not a ClusterBinding whose allowedNamespaces has {namespace}")]
    NotAllowed { binding: String, namespace: String },
    #[error("the ClusterBinding {binding} does not exist")]
    NoBinding { binding: String },
    #[error(
        "the bound cluster {binding} cannot be reached ({why}); nothing is changed until it answers"
    )]
    NotConnected {
        binding: String,
        why: Extensible<Reason>,
        /// The binding is still Ready: it has missed a probe, or has had none since a restart.
        is_reconnecting: bool,
    },
}

impl SiteError {
    pub fn is_reconnecting(&self) -> bool {
        matches!(self, Self::NotConnected { is_reconnecting, .. } if *is_reconnecting)
    }

    /// Whether the bound cluster has been away for long enough to say so.
    pub fn is_unreachable(&self) -> bool {
        !self.is_reconnecting() && !matches!(self, Self::NotAllowed { .. })
    }

    fn not_connected(binding: &ClusterBinding) -> Self {
        let status = &binding.status.common;
        let why = match status.condition(ConditionType::Ready) {
            Some(ready) if !ready.is_true() => ready.reason.clone(),
            _ => Reason::Reconnecting.into(),
        };
        Self::NotConnected {
            binding: binding.name().into(),
            why,
            is_reconnecting: status.phase == Phase::Ready,
        }
    }
}

impl ReconcileError for SiteError {
    fn is_conflict(&self) -> bool {
        false
    }

    fn reason(&self) -> Reason {
        match self {
            Self::NotAllowed { .. } => Reason::PlacementNotAllowed,
            Self::NotConnected { .. } if self.is_reconnecting() => Reason::Reconnecting,
            Self::NotConnected { .. } | Self::NoBinding { .. } => Reason::ClusterUnreachable,
        }
    }
}

type WakeOwner = Arc<dyn Fn(Key) + Send + Sync>;

#[derive(PartialEq, Eq, Hash)]
struct BoundSite {
    binding: String,
    namespace: String,
}

struct SiteWatch {
    /// The session of the client that the watch uses.
    session_id: Uuid,
    _task: AbortOnDropHandle<()>,
}

pub struct Sites {
    host: Arc<Host>,
    bindings: Arc<Bindings>,
    dial: Dial,
    wake_owner: WakeOwner,
    watches: Mutex<HashMap<BoundSite, SiteWatch>>,
}

impl Sites {
    pub fn new(
        host: Arc<Host>,
        bindings: Arc<Bindings>,
        dial: Dial,
        wake_owner: WakeOwner,
    ) -> Self {
        Self {
            host,
            bindings,
            dial,
            wake_owner,
            watches: Mutex::default(),
        }
    }

    pub fn binding(&self, name: &str) -> Option<ClusterBinding> {
        self.host.get::<ClusterBindingSpec>("", name)
    }

    /// Whether a namespace may begin to use a binding.
    pub fn check_allowed(&self, binding: Option<&str>, namespace: &str) -> Result<(), SiteError> {
        let Some(name) = binding else {
            return Ok(());
        };
        match self.binding(name) {
            Some(binding) if binding.spec.allows(namespace) && !binding.is_terminating() => Ok(()),
            _ => Err(SiteError::NotAllowed {
                binding: name.into(),
                namespace: namespace.into(),
            }),
        }
    }

    pub fn on_host(&self, namespace: &str, owner: Owner) -> OwnedObjects {
        OwnedObjects::new(self.host.client.clone(), namespace, owner)
    }

    /// The objects on a bound cluster, or with no binding, those in the tenant's namespace.
    pub fn at(
        &self,
        binding: Option<&str>,
        tenant: &str,
        owner: Owner,
    ) -> Result<OwnedObjects, SiteError> {
        match binding {
            Some(binding) => self.on_bound_cluster(binding, None, owner),
            None => Ok(self.on_host(tenant, owner)),
        }
    }

    /// `namespace` overrides the binding's mount namespace, for objects made before that changed.
    pub fn on_bound_cluster(
        &self,
        name: &str,
        namespace: Option<&str>,
        owner: Owner,
    ) -> Result<OwnedObjects, SiteError> {
        let Some(binding) = self.binding(name) else {
            return Err(SiteError::NoBinding {
                binding: name.into(),
            });
        };
        let Some(bound) = self.bindings.client(name) else {
            return Err(SiteError::not_connected(&binding));
        };
        let namespace = namespace.unwrap_or(&binding.spec.mount_namespace);
        let site = BoundSite {
            binding: name.into(),
            namespace: namespace.into(),
        };
        self.ensure_watched(site, &bound);
        Ok(OwnedObjects::new(bound.client, namespace, owner))
    }

    /// Whether members are dialled through the API server.
    pub fn uses_port_forward(&self, binding: Option<&str>) -> bool {
        binding.is_some() || self.dial.uses_port_forward()
    }

    /// Never returns.
    pub async fn run(&self) {
        let host_watch = self.watch(self.host.client.clone(), None);
        tokio::join!(host_watch, self.drop_stale_watches());
    }

    fn ensure_watched(&self, site: BoundSite, bound: &BoundClient) {
        let mut watches = self.watches.lock();
        let watch = watches.get(&site);
        if watch.is_some_and(|watch| watch.session_id == bound.session_id) {
            return;
        }
        let task = tokio::spawn(self.watch(bound.client.clone(), Some(site.namespace.clone())));
        let watch = SiteWatch {
            session_id: bound.session_id,
            _task: AbortOnDropHandle::new(task),
        };
        watches.insert(site, watch);
    }

    async fn drop_stale_watches(&self) {
        let mut ticks = tokio::time::interval(DROP_STALE_WATCHES_EVERY);
        loop {
            ticks.tick().await;
            self.watches.lock().retain(|site, watch| {
                let bound = self.bindings.client(&site.binding);
                bound.is_some_and(|bound| bound.session_id == watch.session_id)
            });
        }
    }

    /// Watches Tapestry's objects in one namespace, or in all.
    fn watch(&self, client: Client, namespace: Option<String>) -> impl Future<Output = ()> + use<> {
        let host = self.host.clone();
        let wake_owner = self.wake_owner.clone();
        let on_change = move |object: DynamicObject| {
            if let Some(owner) = object.annotation(labels::OWNER).and_then(Key::from_path)
                && host.policy.covers(&owner.namespace)
            {
                wake_owner(owner);
            }
        };
        async move {
            let selector = format!("{}={}", labels::MANAGED_BY, labels::TAPESTRY);
            let apis = owned_kinds().map(|kind| match &namespace {
                Some(namespace) => Api::namespaced_with(client.clone(), namespace, &kind),
                None => Api::all_with(client.clone(), &kind),
            });
            join_all(apis.map(|api| watch_changes(api, &selector, &on_change))).await;
        }
    }
}

fn owned_kinds() -> [ApiResource; 8] {
    [
        ApiResource::erase::<Pod>(&()),
        ApiResource::erase::<StatefulSet>(&()),
        ApiResource::erase::<PersistentVolumeClaim>(&()),
        ApiResource::erase::<Service>(&()),
        ApiResource::erase::<Secret>(&()),
        ApiResource::erase::<ConfigMap>(&()),
        ApiResource::erase::<PodDisruptionBudget>(&()),
        ApiResource::erase::<Job>(&()),
    ]
}
