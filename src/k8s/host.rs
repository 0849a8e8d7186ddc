//! The host cluster as the workers of one term of leadership see it: a fenced client, and a cache
//! of each kind that holds only this installation's resources.

use std::{collections::BTreeMap, sync::Arc};

use futures::future::join_all;
use jiff::Timestamp;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::{
    Api, Client,
    api::{DynamicObject, Patch, PatchParams},
};
use serde_json::Value;

use super::{
    cache::Cache, client::Fence, conflicts::Conflicts, error::Error, held::Held, owner::RENDERED,
    slow_lane::SlowLane, trim::trim, untyped::Untyped, watch::selection,
};
use crate::model::{
    crd,
    kind::{Key, Kind},
    labels,
    metadata::HasMetadata,
    object::{CustomResource, Spec},
    outline::Outline,
    policy::Policy,
    status,
    tenancy::{TenantPolicySpec, TenantRules},
    text,
};

pub const FIELD_MANAGER: &str = "tapestry";

// A page of a list is in memory whole, before it is trimmed, and a tenant can fill each item.
const SECRETS_PER_PAGE: u32 = 8;
const RESOURCES_PER_PAGE: u32 = 32;

/// Resources are held untyped, so that a malformed one stalls only itself, and [trimmed](super::trim).
pub type ResourceCache = Cache<DynamicObject, Arc<Outline>>;

/// Backups outnumber all other kinds, so they are packed. Search them by their outlines.
fn new_cache(kind: Kind) -> ResourceCache {
    let hold = match kind {
        Kind::EtcdBackup => Held::packed,
        _ => Held::whole,
    };
    Cache::new(hold, |resource| Arc::new(Outline::of(resource)))
}

pub struct Host {
    pub client: Client,
    pub fence: Fence,
    pub policy: Policy,
    pub conflicts: Conflicts,
    pub slow_lane: SlowLane,
    clock: fn() -> Timestamp,
    caches: BTreeMap<Kind, ResourceCache>,
}

impl Host {
    pub fn new(client: Client, fence: Fence, policy: Policy) -> Arc<Self> {
        Self::with_clock(client, fence, policy, status::now)
    }

    pub fn with_clock(
        client: Client,
        fence: Fence,
        policy: Policy,
        clock: fn() -> Timestamp,
    ) -> Arc<Self> {
        let caches = Kind::ALL.map(|kind| (kind, new_cache(kind))).into();
        Arc::new(Self {
            client,
            fence,
            policy,
            conflicts: Conflicts::default(),
            slow_lane: SlowLane::default(),
            clock,
            caches,
        })
    }

    pub fn now(&self) -> Timestamp {
        (self.clock)()
    }

    pub fn api(&self, kind: Kind, namespace: &str) -> Api<Untyped> {
        match namespace {
            "" => Api::all_with(self.client.clone(), &kind.api_resource()),
            _ => Api::namespaced_with(self.client.clone(), namespace, &kind.api_resource()),
        }
    }

    pub fn cache(&self, kind: Kind) -> &ResourceCache {
        &self.caches[&kind]
    }

    /// Takes the answer to a write into the cache.
    pub fn remember(&self, kind: Kind, written: &DynamicObject) {
        let mut copy = written.clone();
        trim(&mut copy);
        self.cache(kind).remember(copy);
    }

    /// The resource as it is this moment.
    pub async fn fetch(&self, key: &Key) -> kube::Result<Option<DynamicObject>> {
        let api = self.api(key.kind, &key.namespace);
        Ok(api.get_opt(&key.name).await?.map(DynamicObject::from))
    }

    /// The cached resource, if it is well formed.
    pub fn get<S: Spec>(&self, namespace: &str, name: &str) -> Option<CustomResource<S>> {
        let raw = self.cache(S::KIND).get(namespace, name)?;
        CustomResource::read(&raw).ok()
    }

    /// The cached, well-formed resources of a namespace; of all, if it is empty.
    pub fn list<S: Spec>(&self, namespace: &str) -> Vec<CustomResource<S>> {
        let cache = self.cache(S::KIND);
        let raw = match namespace {
            "" => cache.all(),
            _ => cache.within(namespace, ""),
        };
        raw.iter()
            .filter_map(|raw| CustomResource::read(raw).ok())
            .collect()
    }

    /// Like [`Self::list`], but only what has the prefix and is `wanted` is parsed.
    pub fn select<S: Spec>(
        &self,
        namespace: &str,
        prefix: &str,
        wanted: impl Fn(&Outline) -> bool,
    ) -> Vec<CustomResource<S>> {
        self.cache(S::KIND)
            .select(namespace, prefix, |outline| wanted(outline))
            .iter()
            .filter_map(|raw| CustomResource::read(raw).ok())
            .collect()
    }

    /// The keys of all cached resources.
    pub fn keys(&self) -> Vec<Key> {
        let mut keys = Vec::new();
        for (kind, cache) in &self.caches {
            for resource in cache.outlines() {
                keys.push(kind.key(&resource.namespace, &resource.name));
            }
        }
        keys
    }

    /// Whether a resource is this installation's. A binding is where its Secret is.
    pub fn covers(&self, kind: Kind, resource: &DynamicObject) -> bool {
        if kind == Kind::Secret && resource.label(labels::API_SECRET).is_none() {
            return false;
        }
        if kind.is_namespaced() {
            return self.policy.covers(resource.namespace());
        }
        if kind != Kind::ClusterBinding {
            return self.is_meant_for_this_installation(resource);
        }
        let secret_namespace = resource.data.pointer("/spec/secretRef/namespace");
        let secret_namespace = secret_namespace.and_then(Value::as_str);
        self.policy.covers(secret_namespace.unwrap_or_default())
    }

    /// A store or a policy that names no installation is for each one whose tenants it may concern.
    fn is_meant_for_this_installation(&self, resource: &DynamicObject) -> bool {
        if let Some(installation) = resource.annotation(labels::INSTALLATION) {
            return installation == self.policy.namespace;
        }
        let spec = &resource.data["spec"];
        let lists = [&spec["namespaces"], &spec["allowedNamespaces"]];
        let patterns: Vec<_> = lists
            .into_iter()
            .filter_map(Value::as_array)
            .flatten()
            .filter_map(Value::as_str)
            .collect();
        patterns.is_empty() || patterns.iter().any(|pattern| self.policy.overlaps(pattern))
    }

    /// The policies that hold for a namespace.
    pub fn tenant_rules(&self, namespace: &str) -> TenantRules {
        let policies = self.list::<TenantPolicySpec>("").into_iter();
        let in_force = policies.filter(|policy| !policy.is_delete_requested());
        TenantRules::of(
            namespace,
            &self.policy,
            in_force.map(|policy| (policy.name().to_owned(), policy.spec)),
        )
    }

    /// Keeps the caches filled, for ever.
    pub async fn watch(&self, on_change: impl Fn(Key, &DynamicObject) + Sync) {
        let on_change = &on_change;
        let watches = Kind::ALL.map(|kind| {
            let selection = match kind {
                Kind::Secret => selection(labels::API_SECRET).page_size(SECRETS_PER_PAGE),
                _ => selection("").page_size(RESOURCES_PER_PAGE),
            };
            let keep = move |resource: &mut DynamicObject| {
                trim(resource);
                self.covers(kind, resource)
            };
            let changed = move |resource: &DynamicObject| {
                on_change(kind.key(resource.namespace(), resource.name()), resource);
            };
            self.cache(kind)
                .fill_from(self.api(kind, ""), selection, keep, changed)
        });
        join_all(watches).await;
    }

    /// Returns once every cache has had its first whole list.
    pub async fn wait_for_caches(&self) {
        join_all(self.caches.values().map(Cache::wait_until_complete)).await;
    }

    pub async fn install_crds(&self) -> Result<(), Error> {
        let api = Api::<CustomResourceDefinition>::all(self.client.clone());
        for kind in Kind::CUSTOM {
            let mut definition = crd::definition(kind, &self.policy);
            let name = definition["metadata"]["name"].as_str();
            let name = name.unwrap_or_default().to_owned();
            let hash = text::digest(definition.to_string(), 16);

            // Applying a CRD is slow even when nothing changes: the API server compiles its rules.
            let installed = api.get_metadata_opt(&name).await?;
            if installed.is_some_and(|installed| installed.annotation(RENDERED) == Some(&hash)) {
                continue;
            }
            definition["metadata"]["annotations"][RENDERED] = hash.into();
            let params = PatchParams::apply(FIELD_MANAGER).force();
            api.patch_metadata(&name, &params, &Patch::Apply(&definition))
                .await?;
        }
        Ok(())
    }
}
