//! Reads and writes the objects that Tapestry makes for one resource.
//!
//! Nothing is written or deleted unless its metadata says that it is that resource's, and every change
//! of an existing object names its UID or version, so it cannot hit a successor of the same name.

use std::sync::atomic::{AtomicBool, Ordering};

use futures::future::try_join_all;
use k8s_openapi::api::core::v1::Pod;
use kube::{
    Api, Client,
    api::{ListParams, PartialObjectMeta, Patch, PatchParams},
};
use serde_json::{Value, json};

use super::{
    drift::Answers,
    error::{CONFLICT, Error, INVALID, NOT_FOUND, has_code, none_if},
    host::FIELD_MANAGER,
    owner::{Namespaced, Owner, RENDERED, with_content_hash},
    resource::same_uid,
};
use crate::model::{labels, metadata::HasMetadata, object::to_json};

/// No live object has this version. An apply that names it creates the object, and is a conflict if
/// one has appeared meanwhile.
const CREATE_ONLY_VERSION: &str = "1";

/// One resource's objects in one namespace of one Kubernetes cluster.
pub struct OwnedObjects {
    pub client: Client,
    pub namespace: String,
    pub owner: Owner,
    /// A caller that makes this value anew for each pass carries them over.
    pub answers: Answers,
    has_written: AtomicBool,
}

impl OwnedObjects {
    pub fn new(client: Client, namespace: &str, owner: Owner) -> Self {
        Self {
            client,
            namespace: namespace.into(),
            owner,
            answers: Answers::default(),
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
        let mut objects = self.api::<K>().list(&params).await?.items;
        // They can be as large as all the rest, and nothing reads them.
        for object in &mut objects {
            object.meta_mut().managed_fields = None;
        }
        Ok(objects)
    }

    /// Makes an object that is missing, or brings an existing one of ours up to date. Fields that
    /// others have added are left alone.
    pub async fn apply<K: Namespaced>(
        &self,
        desired: &K,
        existing: Option<&K>,
    ) -> Result<(), Error> {
        let wanted = with_content_hash(desired);
        let is_same_build = existing
            .is_some_and(|existing| existing.annotation(RENDERED) == wanted.annotation(RENDERED));

        let mut object = wanted.clone();
        match existing {
            Some(existing) if is_same_build && !self.answers.has_drifted(existing, &wanted) => {
                return Ok(());
            }
            Some(existing) => object.meta_mut().uid = Some(existing.uid().into()),
            None => match self.check_name::<K>(wanted.name()).await? {
                Some(holder) if self.owner.has_lost_labels(&holder) => {
                    object.meta_mut().uid = Some(holder.uid().into())
                }
                _ => object.meta_mut().resource_version = Some(CREATE_ONLY_VERSION.into()),
            },
        }

        self.note_write();
        let answer = match self.server_side_apply(&object).await {
            Err(error) if is_same_build && has_code(&error, INVALID) => {
                self.replace_spec(&object).await?
            }
            answer => answer?,
        };
        self.answers.note(&wanted, &answer);
        Ok(())
    }

    /// For when what others have put in a spec cannot stand beside what Tapestry puts back, such as a
    /// second port of the same name.
    async fn replace_spec<K: Namespaced>(&self, object: &K) -> kube::Result<K> {
        let operations = json!([
            {"op": "test", "path": "/metadata/uid", "value": object.uid()},
            {"op": "replace", "path": "/spec", "value": to_json(object)["spec"]},
        ]);
        let patch =
            Patch::<()>::Json(serde_json::from_value(operations).map_err(kube::Error::SerdeError)?);
        self.api::<K>()
            .patch(object.name(), &PatchParams::default(), &patch)
            .await?;
        self.server_side_apply(object).await
    }

    /// Puts Tapestry's labels back on an object.
    pub async fn relabel<K: Namespaced>(&self, object: &K) -> kube::Result<()> {
        self.patch(object, json!({"metadata": {"labels": self.owner.labels()}}))
            .await
    }

    /// Writes an object only over the version that was read; with none read, only if there is none.
    pub async fn compare_and_swap<K: Namespaced>(
        &self,
        desired: &K,
        read: Option<&K>,
    ) -> Result<K, Error> {
        let version = read.and_then(|read| read.meta().resource_version.as_deref());
        let mut object = with_content_hash(desired);
        object.meta_mut().resource_version = Some(version.unwrap_or(CREATE_ONLY_VERSION).into());

        let result = self.server_side_apply(&object).await;
        // An object that is not ours is never read, so no later try would go through.
        if read.is_none()
            && result
                .as_ref()
                .is_err_and(|error| has_code(error, CONFLICT))
        {
            self.check_name::<K>(object.name()).await?;
        }
        Ok(result?)
    }

    /// Fails if the name is someone else's. Gives the object of ours that has it, if any.
    async fn check_name<K: Namespaced>(
        &self,
        name: &str,
    ) -> Result<Option<PartialObjectMeta<K>>, Error> {
        match self.api::<K>().get_metadata_opt(name).await? {
            Some(holder) if !self.owner.owns(&holder) && !self.owner.has_lost_labels(&holder) => {
                Err(Error::NameTaken {
                    kind: K::kind(&()).into(),
                    namespace: self.namespace.clone(),
                    name: name.into(),
                })
            }
            holder => Ok(holder),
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

    /// Deletes a pod without waiting for its node, so it may run on there.
    pub async fn abandon(&self, pod: &Pod) -> kube::Result<()> {
        if self.owner.owns(pod) {
            self.note_write();
            let at_once = same_uid(pod).grace_period(0);
            none_if(
                NOT_FOUND,
                self.api::<Pod>().delete(pod.name(), &at_once).await,
            )?;
        }
        Ok(())
    }

    /// Deletes every object of a kind, and says how many there still were.
    pub async fn delete_all<K: Namespaced>(&self) -> kube::Result<usize> {
        let objects = self.list::<K>().await?;
        try_join_all(objects.iter().map(|object| self.delete(object))).await?;
        Ok(objects.len())
    }
}
