//! Where an etcd cluster's members and Jobs run: its own namespace on the host, or a bound cluster's
//! mount namespace. Each site is watched, so that a change to an object wakes its owner.

use std::{collections::HashMap, sync::Arc, time::Duration};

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

use super::{Wakers, dial::Dial};
use crate::{
    binding::Bindings,
    k8s::{
        cache::notice,
        host::Host,
        owned::{Owner, Shelf},
    },
    model::{
        binding::{ClusterBinding, ClusterBindingSpec},
        kind::Key,
        marks::{self, Marked},
        status::{Cause, READY, phase},
    },
};

/// The reason while a binding that is Ready has missed a probe, or has not had its first since a restart.
pub const RECONNECTING: &str = "Reconnecting";

/// A client's ID, and the task that watches through it.
type Watches = (uuid::Uuid, AbortOnDropHandle<()>);

pub struct Sites {
    host: Arc<Host>,
    bindings: Arc<Bindings>,
    dial: Dial,
    wakers: Wakers,
    /// By binding and namespace.
    watches: Mutex<HashMap<(String, String), Watches>>,
}

impl Sites {
    pub(super) fn new(
        host: Arc<Host>,
        bindings: Arc<Bindings>,
        dial: Dial,
        wakers: Wakers,
    ) -> Self {
        Self {
            host,
            bindings,
            dial,
            wakers,
            watches: Mutex::default(),
        }
    }

    pub fn on_host(&self, namespace: &str, owner: Owner) -> Shelf {
        Shelf::new(self.host.client.clone(), namespace, owner)
    }

    pub fn binding(&self, name: &str) -> Option<ClusterBinding> {
        self.host.get::<ClusterBindingSpec>("", name)
    }

    /// Whether a namespace may begin to use a binding.
    pub fn check_allowed(&self, binding: Option<&str>, namespace: &str) -> Result<(), Cause> {
        match binding {
            Some(name)
                if !self.binding(name).is_some_and(|binding| {
                    binding.spec.allows(namespace) && !binding.is_terminating()
                }) =>
            {
                Err(Cause::new(
                    "PlacementNotAllowed",
                    format!(
                        "{name} is not a ClusterBinding whose allowedNamespaces has {namespace}"
                    ),
                ))
            }
            _ => Ok(()),
        }
    }

    /// `mount` overrides the binding's mount namespace, for objects that were made before it changed.
    pub fn shelf(
        &self,
        binding: Option<&str>,
        mount: Option<&str>,
        namespace: &str,
        owner: Owner,
    ) -> Result<Shelf, Cause> {
        let Some(name) = binding else {
            return Ok(self.on_host(namespace, owner));
        };
        let binding = self.binding(name).ok_or_else(|| {
            Cause::new(
                "ClusterUnreachable",
                format!("the ClusterBinding {name} does not exist"),
            )
        })?;
        let (id, client) = self.bindings.client(name).ok_or_else(|| {
            // The binding's own message is for admins; a tenant learns the reason alone.
            let status = &binding.status.common;
            let why = status.condition(READY).filter(|ready| !ready.holds()).map_or(RECONNECTING, |ready| &ready.reason);
            let reason = if status.phase == phase::READY { RECONNECTING } else { "ClusterUnreachable" };
            Cause::new(reason, format!("the bound cluster {name} cannot be reached ({why}); nothing is changed until it answers"))
        })?;
        let namespace = mount.unwrap_or(&binding.spec.mount_namespace).to_owned();
        let (mut watches, place) = (self.watches.lock(), (name.to_owned(), namespace.clone()));
        if watches
            .get(&place)
            .is_none_or(|(watched, _)| *watched != id)
        {
            let task = tokio::spawn(watch(
                self.host.clone(),
                client.clone(),
                Some(namespace.clone()),
                self.wakers.clone(),
            ));
            watches.insert(place, (id, AbortOnDropHandle::new(task)));
        }
        Ok(Shelf::new(client, &namespace, owner))
    }

    /// Whether members are dialled through the API server.
    pub fn forwards(&self, binding: Option<&str>) -> bool {
        binding.is_some() || self.dial.forwards()
    }

    /// Never returns.
    pub async fn run(&self) {
        let sweep = async {
            let mut ticks = tokio::time::interval(Duration::from_secs(10));
            loop {
                ticks.tick().await;
                self.watches.lock().retain(|(binding, _), (id, _)| {
                    self.bindings
                        .client(binding)
                        .is_some_and(|(live, _)| live == *id)
                });
            }
        };
        tokio::join!(
            watch(
                self.host.clone(),
                self.host.client.clone(),
                None,
                self.wakers.clone()
            ),
            sweep
        );
    }
}

async fn watch(host: Arc<Host>, client: Client, namespace: Option<String>, wakers: Wakers) {
    let kinds = [
        ApiResource::erase::<Pod>(&()),
        ApiResource::erase::<StatefulSet>(&()),
        ApiResource::erase::<PersistentVolumeClaim>(&()),
        ApiResource::erase::<Service>(&()),
        ApiResource::erase::<Secret>(&()),
        ApiResource::erase::<ConfigMap>(&()),
        ApiResource::erase::<PodDisruptionBudget>(&()),
        ApiResource::erase::<Job>(&()),
    ];
    let selector = format!("{}={}", marks::MANAGED_BY, marks::TAPESTRY);
    let wake_owner = |object: DynamicObject| {
        if let Some(owner) = object
            .annotation(marks::OWNER)
            .and_then(Key::from_path)
            .filter(|owner| host.policy.covers(&owner.namespace))
        {
            wakers.wake(owner);
        }
    };
    let api = |kind| match &namespace {
        Some(namespace) => Api::namespaced_with(client.clone(), namespace, kind),
        None => Api::all_with(client.clone(), kind),
    };
    futures::future::join_all(
        kinds
            .iter()
            .map(|kind| notice(api(kind), &selector, &wake_owner)),
    )
    .await;
}
