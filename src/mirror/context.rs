//! What the parts of one running mirror share. All of it can be learnt again from the two clusters.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    time::Instant,
};

use k8s_openapi::api::{coordination::v1::Lease, core::v1::Node, storage::v1::CSINode};
use kube::{Api, Client};
use parking_lot::Mutex;

use super::{render::lease::LEASE_NAMESPACE, source::MirrorSource};
use crate::k8s::{cache::Cache, queue::Queue};

pub struct MirrorContext {
    host: Client,
    pub source: MirrorSource,
    /// Its keys are the names of physical nodes.
    pub queue: Queue<String>,

    pub physical_nodes: Cache<Node>,
    pub physical_csi_nodes: Cache<CSINode>,
    pub virtual_nodes: Cache<Node>,
    pub virtual_csi_nodes: Cache<CSINode>,

    /// By physical name. A name, once given, stays.
    pub virtual_names: Mutex<HashMap<String, String>>,
    /// The physical names of the nodes whose virtual Node the host has given a pod CIDR.
    pub with_pod_cidr: Mutex<HashSet<String>>,
    /// Why a node's last sync failed, by physical name.
    pub sync_errors: Mutex<BTreeMap<String, String>>,
    /// When the virtual Node of a node that is not Ready was last made again, by physical name.
    pub remade_at: Mutex<HashMap<String, Instant>>,
    /// Held while a virtual Node is made under a limit, so that the count stays true.
    pub creating: tokio::sync::Mutex<()>,
    /// The Leases whose last renewal succeeded, by virtual name.
    pub leases: Mutex<HashMap<String, RenewedLease>>,
}

pub struct RenewedLease {
    /// The UID of the virtual Node that owns the Lease.
    pub node_uid: String,
    pub resource_version: Option<String>,
}

impl MirrorContext {
    pub fn new(host: Client, source: MirrorSource) -> Self {
        // Lending reads the Nodes for each pod, and adds them all up for its status.
        let node_cache = match source.lending {
            Some(_) => Cache::default,
            None => Cache::packed,
        };
        Self {
            host,
            source,
            queue: Queue::default(),
            physical_nodes: node_cache(),
            physical_csi_nodes: Cache::default(),
            virtual_nodes: node_cache(),
            virtual_csi_nodes: Cache::packed(),
            virtual_names: Mutex::default(),
            with_pod_cidr: Mutex::default(),
            sync_errors: Mutex::default(),
            remade_at: Mutex::default(),
            creating: tokio::sync::Mutex::default(),
            leases: Mutex::default(),
        }
    }

    pub fn host_nodes(&self) -> Api<Node> {
        Api::all(self.host.clone())
    }

    pub fn host_csi_nodes(&self) -> Api<CSINode> {
        Api::all(self.host.clone())
    }

    pub fn host_leases(&self) -> Api<Lease> {
        Api::namespaced(self.host.clone(), LEASE_NAMESPACE)
    }

    pub fn are_caches_complete(&self) -> bool {
        self.physical_nodes.is_complete()
            && self.physical_csi_nodes.is_complete()
            && self.virtual_nodes.is_complete()
            && self.virtual_csi_nodes.is_complete()
    }

    pub async fn wait_for_caches(&self) {
        tokio::join!(
            self.physical_nodes.wait_until_complete(),
            self.physical_csi_nodes.wait_until_complete(),
            self.virtual_nodes.wait_until_complete(),
            self.virtual_csi_nodes.wait_until_complete(),
        );
    }

    /// Why the first list of one of the caches has not come in.
    pub fn list_error(&self) -> Option<String> {
        self.physical_nodes
            .error()
            .or_else(|| self.physical_csi_nodes.error())
            .or_else(|| self.virtual_nodes.error())
            .or_else(|| self.virtual_csi_nodes.error())
    }
}
