//! The host's objects that runners need. All runners share one view, so the host serves these watches
//! once, and not at all while no binding runs pods.

use std::sync::{Arc, Weak};

use k8s_openapi::api::{
    core::v1::{ConfigMap, PersistentVolume, PersistentVolumeClaim, Pod, Secret, Service},
    discovery::v1::EndpointSlice,
    storage::v1::StorageClass,
};
use kube::{Api, api::PartialObjectMeta};
use parking_lot::RwLock;

use crate::{
    k8s::{
        cache::Cache,
        host::Host,
        watch::{selection, watch_changes},
    },
    model::{
        binding::{BINDING_LABEL, is_virtual_node},
        metadata::HasMetadata,
    },
};

/// The slices that Kubernetes makes from a Service's selector. Others could hold any address.
const OF_SELECTORS: &str = "endpointslice.kubernetes.io/managed-by=endpointslice-controller.k8s.io";

/// An object that has changed, as it was or as it is.
pub enum HostChange<'a> {
    Pod(&'a Pod),
    ConfigMap(&'a PartialObjectMeta<ConfigMap>),
    Secret(&'a PartialObjectMeta<Secret>),
    Claim(&'a PersistentVolumeClaim),
    Volume(&'a PersistentVolume),
    Class(&'a StorageClass),
    Service(&'a Service),
    Slice(&'a EndpointSlice),
}

pub type Listener = dyn Fn(&HostChange<'_>) + Send + Sync;

#[derive(Default)]
pub struct HostView {
    /// Those on virtual Nodes.
    pub pods: Cache<Pod>,
    pub claims: Cache<PersistentVolumeClaim>,
    /// Those that bindings have made, like the classes.
    pub volumes: Cache<PersistentVolume>,
    pub classes: Cache<StorageClass>,
    pub services: Cache<Service>,
    pub slices: Cache<EndpointSlice>,
    listeners: RwLock<Vec<Weak<Listener>>>,
}

impl HostView {
    /// The listener hears of changes until it is dropped.
    pub fn listen(&self, listener: &Arc<Listener>) {
        let mut listeners = self.listeners.write();
        listeners.retain(|listener| listener.strong_count() > 0);
        listeners.push(Arc::downgrade(listener));
    }

    fn tell(&self, change: &HostChange<'_>) {
        for listener in self.listeners.read().iter().filter_map(Weak::upgrade) {
            listener(change);
        }
    }

    /// Never returns.
    pub async fn keep_filled(&self, host: &Host) {
        let client = || host.client.clone();
        let pods = self.pods.fill(
            Api::all(client()),
            selection("").fields("spec.nodeName!="),
            admit_pod,
            |pod| self.tell(&HostChange::Pod(pod)),
        );
        let claims = self.claims.fill(
            Api::all(client()),
            selection(""),
            |claim| host.policy.covers(claim.namespace()),
            |claim| self.tell(&HostChange::Claim(claim)),
        );
        let volumes = self.volumes.fill(
            Api::all(client()),
            selection(BINDING_LABEL),
            |_| true,
            |volume| self.tell(&HostChange::Volume(volume)),
        );
        let classes = self.classes.fill(
            Api::all(client()),
            selection(BINDING_LABEL),
            |_| true,
            |class| self.tell(&HostChange::Class(class)),
        );
        let services = self.services.fill(
            Api::all(client()),
            selection(""),
            |service| host.policy.covers(service.namespace()),
            |service| self.tell(&HostChange::Service(service)),
        );
        let slices = self.slices.fill(
            Api::all(client()),
            selection(OF_SELECTORS),
            |slice| host.policy.covers(slice.namespace()),
            |slice| self.tell(&HostChange::Slice(slice)),
        );
        let config_maps = watch_changes(Api::all(client()), "", |config_map| {
            self.tell(&HostChange::ConfigMap(&config_map));
        });
        let secrets = watch_changes(Api::all(client()), "", |secret| {
            self.tell(&HostChange::Secret(&secret));
        });
        tokio::join!(
            pods,
            claims,
            volumes,
            classes,
            services,
            slices,
            config_maps,
            secrets
        );
    }

    pub async fn wait_until_listed(&self) {
        tokio::join!(
            self.pods.wait_until_complete(),
            self.claims.wait_until_complete(),
            self.volumes.wait_until_complete(),
            self.classes.wait_until_complete(),
            self.services.wait_until_complete(),
            self.slices.wait_until_complete(),
        );
    }

    pub fn list_error(&self) -> Option<String> {
        self.pods
            .problem()
            .or_else(|| self.claims.problem())
            .or_else(|| self.volumes.problem())
            .or_else(|| self.classes.problem())
            .or_else(|| self.services.problem())
            .or_else(|| self.slices.problem())
    }
}

pub fn node_of(pod: &Pod) -> &str {
    let spec = pod.spec.as_ref();
    spec.and_then(|spec| spec.node_name.as_deref())
        .unwrap_or_default()
}

fn admit_pod(pod: &mut Pod) -> bool {
    if !is_virtual_node(node_of(pod)) {
        return false;
    }
    // A parsed list has room for four items, and these are large. A clone has none to spare.
    *pod = pod.clone();
    true
}
