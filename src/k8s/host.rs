//! The host cluster as the workers of one term of leadership see it.

use std::{collections::BTreeMap, sync::Arc};

use kube::{
    Api, Client,
    api::{DynamicObject, Patch, PatchParams},
};

use super::{cache::Cache, client::Fence, owned::RENDERED};
use crate::model::{
    crd,
    kind::{Key, Kind},
    marks::{self, Marked},
    object::{Object, Spec},
    policy::Policy,
    text,
};

pub const FIELD_MANAGER: &str = "tapestry";

pub struct Host {
    pub client: Client,
    pub fence: Fence,
    pub policy: Policy,
    /// Untyped, so that a malformed resource stalls only itself.
    caches: BTreeMap<Kind, Cache<DynamicObject>>,
}

impl Host {
    pub fn new(client: Client, fence: Fence, policy: Policy) -> Arc<Self> {
        Arc::new(Self {
            client,
            fence,
            policy,
            caches: Kind::ALL
                .into_iter()
                .map(|kind| (kind, Cache::default()))
                .collect(),
        })
    }

    pub fn api(&self, kind: Kind, namespace: &str) -> Api<DynamicObject> {
        match namespace {
            "" => Api::all_with(self.client.clone(), &kind.api_resource()),
            _ => Api::namespaced_with(self.client.clone(), namespace, &kind.api_resource()),
        }
    }

    pub fn cache(&self, kind: Kind) -> &Cache<DynamicObject> {
        &self.caches[&kind]
    }

    /// The resource as it is this moment.
    pub async fn fetch(&self, key: &Key) -> kube::Result<Option<DynamicObject>> {
        self.api(key.kind, &key.namespace).get_opt(&key.name).await
    }

    /// The cached resource, if it is well formed.
    pub fn get<S: Spec>(&self, namespace: &str, name: &str) -> Option<Object<S>> {
        self.cache(S::KIND)
            .get(namespace, name)
            .and_then(|raw| Object::read(&raw).ok())
    }

    /// The cached, well-formed resources of a namespace; of all, if it is empty.
    pub fn list<S: Spec>(&self, namespace: &str) -> Vec<Object<S>> {
        let cache = self.cache(S::KIND);
        let raw = if namespace.is_empty() {
            cache.all()
        } else {
            cache.within(namespace, "")
        };
        raw.iter()
            .filter_map(|raw| Object::read(raw).ok())
            .collect()
    }

    /// Like [`Self::list`], but only what has the prefix and is `wanted` is parsed.
    pub fn select<S: Spec>(
        &self,
        namespace: &str,
        prefix: &str,
        wanted: impl Fn(&DynamicObject) -> bool,
    ) -> Vec<Object<S>> {
        self.cache(S::KIND)
            .within(namespace, prefix)
            .iter()
            .filter(|raw| wanted(raw))
            .filter_map(|raw| Object::read(raw).ok())
            .collect()
    }

    pub fn keys(&self) -> impl Iterator<Item = Key> {
        self.caches.iter().flat_map(|(kind, cache)| {
            cache
                .all()
                .into_iter()
                .map(|resource| kind.key(resource.namespace(), resource.name()))
        })
    }

    /// Whether a resource is this installation's. A binding is where its Secret is.
    pub fn covers(&self, kind: Kind, resource: &DynamicObject) -> bool {
        let secret_namespace = resource
            .data
            .pointer("/spec/secretRef/namespace")
            .and_then(|namespace| namespace.as_str());
        let namespace = if kind.is_namespaced() {
            resource.namespace()
        } else {
            secret_namespace.unwrap_or_default()
        };
        self.policy.covers(namespace)
            && (kind != Kind::Secret || resource.label(marks::API_SECRET).is_some())
    }

    /// Keeps the caches filled, for ever.
    pub async fn watch(&self, on_change: impl Fn(Key, &DynamicObject) + Sync) {
        let on_change = &on_change;
        let watches = Kind::ALL.map(|kind| {
            let selector = if kind == Kind::Secret {
                marks::API_SECRET
            } else {
                ""
            };
            let changed = move |resource: &DynamicObject| {
                on_change(kind.key(resource.namespace(), resource.name()), resource)
            };
            self.cache(kind).fill(
                self.api(kind, ""),
                selector,
                move |resource| self.covers(kind, resource),
                changed,
            )
        });
        futures::future::join_all(watches).await;
    }

    pub async fn completed(&self) {
        futures::future::join_all(self.caches.values().map(Cache::completed)).await;
    }

    pub async fn install_crds(&self) -> anyhow::Result<()> {
        use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
        let api = Api::<CustomResourceDefinition>::all(self.client.clone());
        for kind in Kind::CUSTOM {
            let mut definition = crd::definition(kind, &self.policy);
            let (name, digest) = (
                definition["metadata"]["name"]
                    .as_str()
                    .unwrap_or_default()
                    .to_owned(),
                text::digest(definition.to_string(), 16),
            );
            // Applying a CRD is slow even when nothing changes: the API server compiles its rules.
            if api
                .get_metadata_opt(&name)
                .await?
                .is_none_or(|installed| installed.annotation(RENDERED) != Some(&digest))
            {
                definition["metadata"]["annotations"][RENDERED] = digest.into();
                api.patch(
                    &name,
                    &PatchParams::apply(FIELD_MANAGER).force(),
                    &Patch::Apply(&definition),
                )
                .await?;
            }
        }
        Ok(())
    }
}
