//! The objects that Tapestry makes for a resource. None has an owner reference, so only a finalizer
//! removes them; and none is written or deleted unless its marks say that it is that resource's.

use std::{
    fmt::Debug,
    sync::atomic::{AtomicBool, Ordering},
};

use k8s_openapi::NamespaceResourceScope;
use kube::{
    Api, Client, Resource,
    api::{ApiResource, DynamicObject, ListParams, Patch, PatchParams},
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{host::FIELD_MANAGER, resource::same_uid, unless};
use crate::model::{
    marks::{self, Labels, Marked},
    object::{Object, Spec, drop_nulls},
    status::Cause,
    text,
};

/// A hash of the object as it was last rendered.
pub const RENDERED: &str = "tapestry.io/rendered";
/// For people: the etcd cluster that an object belongs to.
pub const CLUSTER_LABEL: &str = "tapestry.io/etcd-cluster";

pub trait Namespaced:
    Resource<Scope = NamespaceResourceScope, DynamicType = ()> + Clone + DeserializeOwned + Debug
{
}
impl<
    K: Resource<Scope = NamespaceResourceScope, DynamicType = ()> + Clone + DeserializeOwned + Debug,
> Namespaced for K
{
}

/// The marks of one resource's objects.
#[derive(Clone, Debug)]
pub struct Owner {
    pub instance: String,
    pub path: String,
    pub cluster: String,
}

impl Owner {
    pub fn of<S: Spec>(resource: &Object<S>, cluster: &str) -> Self {
        Self {
            instance: resource.instance(),
            path: resource.key().path(),
            cluster: cluster.into(),
        }
    }

    pub fn labels(&self) -> Labels {
        marks::labels([
            (marks::MANAGED_BY, marks::TAPESTRY),
            (marks::INSTANCE, &self.instance),
            (CLUSTER_LABEL, &self.cluster),
        ])
    }

    pub fn owns(&self, object: &impl Marked) -> bool {
        object.label(marks::MANAGED_BY) == Some(marks::TAPESTRY)
            && object.label(marks::INSTANCE) == Some(&self.instance)
    }

    /// Completes `body` to an object of the kind `K` that bears these marks.
    pub fn render<K: Namespaced>(&self, name: &str, mut body: Value) -> Rendered {
        let metadata = json!({"name": name, "labels": self.labels(), "annotations": {marks::OWNER: self.path}});
        json_patch::merge(
            &mut body,
            &json!({"apiVersion": K::api_version(&()), "kind": K::kind(&()), "metadata": metadata}),
        );
        drop_nulls(&mut body);
        let digest = text::digest(body.to_string(), 16);
        json_patch::merge(
            &mut body,
            &json!({"metadata": {"annotations": {RENDERED: digest}}}),
        );
        Rendered {
            resource: ApiResource::erase::<K>(&()),
            name: name.into(),
            digest,
            body,
        }
    }
}

#[derive(Clone)]
pub struct Rendered {
    resource: ApiResource,
    pub name: String,
    digest: String,
    body: Value,
}

impl Rendered {
    pub fn matches(&self, existing: &impl Marked) -> bool {
        existing.annotation(RENDERED) == Some(&self.digest)
    }
}

/// One resource's objects in one namespace of one cluster.
pub struct Shelf {
    pub client: Client,
    pub namespace: String,
    pub owner: Owner,
    has_written: AtomicBool,
}

impl Shelf {
    pub fn new(client: Client, namespace: &str, owner: Owner) -> Self {
        Self {
            client,
            namespace: namespace.into(),
            owner,
            has_written: AtomicBool::new(false),
        }
    }

    /// Whether anything has been written through this value.
    pub fn has_written(&self) -> bool {
        self.has_written.load(Ordering::Relaxed)
    }

    fn note_write(&self) {
        self.has_written.store(true, Ordering::Relaxed);
    }

    pub fn api<K: Namespaced>(&self) -> Api<K> {
        Api::namespaced(self.client.clone(), &self.namespace)
    }

    pub async fn list<K: Namespaced>(&self) -> kube::Result<Vec<K>> {
        let selector = format!(
            "{}={},{}={}",
            marks::MANAGED_BY,
            marks::TAPESTRY,
            marks::INSTANCE,
            self.owner.instance
        );
        Ok(self
            .api()
            .list(&ListParams::default().labels(&selector))
            .await?
            .items)
    }

    /// Makes an object that is missing, or brings an existing one of ours up to date.
    pub async fn put(
        &self,
        wanted: &Rendered,
        existing: Option<&impl Marked>,
    ) -> anyhow::Result<()> {
        let api = Api::<DynamicObject>::namespaced_with(
            self.client.clone(),
            &self.namespace,
            &wanted.resource,
        );
        let mut body = wanted.body.clone();
        match existing {
            Some(existing) if wanted.matches(existing) => return Ok(()),
            Some(existing) => body["metadata"]["uid"] = existing.uid().into(),
            None if api
                .get_metadata_opt(&wanted.name)
                .await?
                .is_some_and(|holder| !self.owner.owns(&holder)) =>
            {
                let message = format!(
                    "{} {}/{} exists and is not this resource's; remove or rename it",
                    wanted.resource.kind, self.namespace, wanted.name
                );
                return Err(Cause::new("NameTaken", message).into());
            }
            // An object that appears in between has another version, so it is a conflict, not an overwrite.
            None => body["metadata"]["resourceVersion"] = "1".into(),
        }
        self.note_write();
        api.patch(
            &wanted.name,
            &PatchParams::apply(FIELD_MANAGER).force(),
            &Patch::Apply(body),
        )
        .await?;
        Ok(())
    }

    /// Like [`Self::put`], for what must not be written over a change that was not seen.
    pub async fn swap<K: Namespaced>(
        &self,
        wanted: &Rendered,
        read: Option<&K>,
    ) -> anyhow::Result<K> {
        let mut body = wanted.body.clone();
        body["metadata"]["resourceVersion"] = read
            .and_then(|read| read.meta().resource_version.as_deref())
            .unwrap_or("1")
            .into();
        Ok(self
            .api()
            .patch(
                &wanted.name,
                &PatchParams::apply(FIELD_MANAGER).force(),
                &Patch::Apply(body),
            )
            .await?)
    }

    pub async fn delete<K: Namespaced>(&self, object: &K) -> kube::Result<()> {
        if self.owner.owns(object) && !object.is_terminating() {
            self.note_write();
            unless(
                404,
                self.api::<K>()
                    .delete(object.name(), &same_uid(object))
                    .await,
            )?;
        }
        Ok(())
    }

    /// Deletes every object of a kind, and says how many there still were.
    pub async fn clear<K: Namespaced>(&self) -> kube::Result<usize> {
        let objects = self.list::<K>().await?;
        futures::future::try_join_all(objects.iter().map(|object| self.delete(object)))
            .await
            .map(|done| done.len())
    }

    /// A merge patch of one of our objects.
    pub async fn patch<K: Namespaced>(&self, object: &K, mut patch: Value) -> kube::Result<()> {
        json_patch::merge(&mut patch, &json!({"metadata": {"uid": object.uid()}}));
        self.note_write();
        unless(
            404,
            self.api::<K>()
                .patch(object.name(), &PatchParams::default(), &Patch::Merge(patch))
                .await,
        )
        .map(drop)
    }
}
