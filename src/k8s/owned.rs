//! Reads and writes the objects that Tapestry makes for one resource.
//!
//! Nothing is written or deleted unless its metadata says that it is that resource's, and every change
//! of an existing object names its UID or version, so it cannot hit a successor of the same name.

use std::sync::atomic::{AtomicBool, Ordering};

use futures::future::try_join_all;
use kube::{
    Api, Client,
    api::{ListParams, Patch, PatchParams},
};
use serde_json::{Value, json};

use super::{
    error::{Error, NOT_FOUND, none_if},
    host::FIELD_MANAGER,
    owner::{Namespaced, Owner, RENDERED, with_content_hash},
    resource::same_uid,
};
use crate::model::{labels, metadata::HasMetadata};

/// No live object has this version. An apply that names it creates the object, and is a conflict if
/// one has appeared meanwhile.
const CREATE_ONLY_VERSION: &str = "1";

/// One resource's objects in one namespace of one Kubernetes cluster.
pub struct OwnedObjects {
    pub client: Client,
    pub namespace: String,
    pub owner: Owner,
    has_written: AtomicBool,
}

impl OwnedObjects {
    pub fn new(client: Client, namespace: &str, owner: Owner) -> Self {
        Self {
            client,
            namespace: namespace.into(),
            owner,
            has_written: AtomicBool::new(false),
        }
    }

    /// Whether `apply`, `patch` or `delete` has sent anything through this value.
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
        let mut objects = self
            .list_labelled(labels::INSTANCE, &self.owner.instance)
            .await?;
        objects.retain(|object| self.owner.owns(object));
        Ok(objects)
    }

    /// Tapestry's objects that have a label, whoever owns them.
    pub async fn list_labelled<K: Namespaced>(
        &self,
        key: &str,
        value: &str,
    ) -> kube::Result<Vec<K>> {
        let selector = format!("{}={},{key}={value}", labels::MANAGED_BY, labels::TAPESTRY);
        let params = ListParams::default().labels(&selector);
        Ok(self.api().list(&params).await?.items)
    }

    /// Makes an object that is missing, or brings an existing one of ours up to date.
    pub async fn apply<K: Namespaced>(
        &self,
        desired: &K,
        existing: Option<&K>,
    ) -> Result<(), Error> {
        let mut object = with_content_hash(desired);
        match existing {
            Some(existing) if existing.annotation(RENDERED) == object.annotation(RENDERED) => {
                return Ok(());
            }
            Some(existing) => object.meta_mut().uid = Some(existing.uid().into()),
            None => {
                self.check_name_is_free::<K>(object.name()).await?;
                object.meta_mut().resource_version = Some(CREATE_ONLY_VERSION.into());
            }
        }
        self.note_write();
        self.server_side_apply(&object).await?;
        Ok(())
    }

    /// Writes an object only over the version that was read; with none read, only if there is none.
    pub async fn compare_and_swap<K: Namespaced>(
        &self,
        desired: &K,
        read: Option<&K>,
    ) -> kube::Result<K> {
        let version = read.and_then(|read| read.meta().resource_version.as_deref());
        let mut object = with_content_hash(desired);
        object.meta_mut().resource_version = Some(version.unwrap_or(CREATE_ONLY_VERSION).into());
        self.server_side_apply(&object).await
    }

    async fn check_name_is_free<K: Namespaced>(&self, name: &str) -> Result<(), Error> {
        match self.api::<K>().get_metadata_opt(name).await? {
            Some(holder) if !self.owner.owns(&holder) => Err(Error::NameTaken {
                kind: K::kind(&()).into(),
                namespace: self.namespace.clone(),
                name: name.into(),
            }),
            _ => Ok(()),
        }
    }

    async fn server_side_apply<K: Namespaced>(&self, object: &K) -> kube::Result<K> {
        let params = PatchParams::apply(FIELD_MANAGER).force();
        let patch = Patch::Apply(object);
        self.api().patch(object.name(), &params, &patch).await
    }

    /// Sends a merge patch to one of our objects. One that is gone is no error.
    pub async fn patch<K: Namespaced>(&self, object: &K, mut patch: Value) -> kube::Result<()> {
        json_patch::merge(&mut patch, &json!({"metadata": {"uid": object.uid()}}));
        self.note_write();
        let api = self.api::<K>();
        let params = PatchParams::default();
        let result = api
            .patch(object.name(), &params, &Patch::Merge(patch))
            .await;
        none_if(NOT_FOUND, result)?;
        Ok(())
    }

    pub async fn delete<K: Namespaced>(&self, object: &K) -> kube::Result<()> {
        if !self.owner.owns(object) || object.is_terminating() {
            return Ok(());
        }
        self.note_write();
        let api = self.api::<K>();
        none_if(
            NOT_FOUND,
            api.delete(object.name(), &same_uid(object)).await,
        )?;
        Ok(())
    }

    /// Deletes every object of a kind, and says how many there still were.
    pub async fn delete_all<K: Namespaced>(&self) -> kube::Result<usize> {
        let objects = self.list::<K>().await?;
        try_join_all(objects.iter().map(|object| self.delete(object))).await?;
        Ok(objects.len())
    }
}
