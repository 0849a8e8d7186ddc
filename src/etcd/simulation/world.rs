//! All that is outside Tapestry, in one place.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use parking_lot::Mutex;

use super::{
    objects::{CLAIMS, CLUSTERS, CONFIG_MAPS, MOUNT, Object, Objects, path},
    raft::{Data, Exit, Raft},
};

/// The tenant whose data is followed.
pub const TENANT: &str = "a";
/// A tenant that shares the bound cluster, and one that may not use it.
pub const NEIGHBOUR: &str = "b";
pub const OUTSIDER: &str = "x";
pub const BINDING: &str = "edge";
/// Every tenant's cluster has this name.
pub const CLUSTER: &str = "c";

pub type SharedWorld = Arc<Mutex<World>>;

#[derive(Default)]
pub struct World {
    pub objects: Objects,
    pub raft: Raft,
    /// Why a member's etcd ended, until its container is started again.
    pub exits: BTreeMap<String, Exit>,
    /// Members on a node that is gone: their pods seem to run, and never end.
    pub on_dead_nodes: BTreeSet<String>,
    /// Members whose containers cannot start for now.
    pub held_down: BTreeSet<String>,
    /// The IDs of the members that have ever started, which etcd does not let join a second time.
    pub have_joined: BTreeSet<u64>,
    pub was_damaged: bool,
    /// A ResourceQuota on each namespace.
    pub most_claims: Option<usize>,
    /// Whether the clusters are on the bound cluster.
    pub is_placed: bool,
    /// The leader gives the member list from before its last change.
    pub stale_member_lists: Option<BTreeMap<u64, Data>>,
    /// The worker dies in the middle of this many more writes.
    pub writes_until_crash: Option<u32>,
    pub write_count: u64,
    pub deleted_by_tapestry: Vec<Arc<Object>>,
    /// The reasons of the events that Tapestry has published.
    pub published: BTreeSet<String>,
    /// What has happened, for the report of a failure.
    pub trace: Vec<String>,
}

impl World {
    pub fn is_worker_dead(&self) -> bool {
        self.writes_until_crash == Some(0)
    }

    /// True if the worker dies of this write.
    pub fn count_write(&mut self) -> bool {
        self.write_count += 1;
        self.writes_until_crash = self.writes_until_crash.map(|left| left.saturating_sub(1));
        self.is_worker_dead()
    }

    /// The namespace that a tenant's members run in.
    pub fn site<'a>(&self, tenant: &'a str) -> &'a str {
        if self.is_placed { MOUNT } else { tenant }
    }

    /// A tenant's objects of one kind, where its members run.
    pub fn at_site(&self, plural: &'static str, tenant: &str) -> Vec<Arc<Object>> {
        let mut objects = self.objects.list(plural, self.site(tenant));
        objects.retain(|object| object.tenant() == tenant);
        objects
    }

    pub fn cluster(&self) -> Option<Arc<Object>> {
        self.objects.get(&path(CLUSTERS, TENANT, CLUSTER))
    }

    pub fn record(&self, tenant: &str) -> Option<Arc<Object>> {
        let mut config_maps = self.objects.list(CONFIG_MAPS, tenant).into_iter();
        config_maps.find(|config_map| config_map.path.name.ends_with("-record"))
    }

    pub fn data_on(&self, namespace: &str, claim: &str) -> Option<&Data> {
        let claim = self.objects.get(&path(CLAIMS, namespace, claim))?;
        self.raft.volumes.get(claim.uid())
    }
}
