//! Typed access to the metadata of any Kubernetes object.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

use super::{
    action::{Action, request_annotation},
    labels::{DELETE, ID, ORIGIN, Origin},
};

/// Reads the metadata of any object, with Tapestry's labels and annotations.
pub trait HasMetadata {
    fn metadata(&self) -> &ObjectMeta;

    fn name(&self) -> &str {
        self.metadata().name.as_deref().unwrap_or_default()
    }

    fn namespace(&self) -> &str {
        self.metadata().namespace.as_deref().unwrap_or_default()
    }

    fn uid(&self) -> &str {
        self.metadata().uid.as_deref().unwrap_or_default()
    }

    fn generation(&self) -> i64 {
        self.metadata().generation.unwrap_or_default()
    }

    fn label(&self, key: &str) -> Option<&str> {
        let labels = self.metadata().labels.as_ref()?;
        labels.get(key).map(String::as_str)
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        let annotations = self.metadata().annotations.as_ref()?;
        annotations.get(key).map(String::as_str)
    }

    fn id(&self) -> &str {
        self.annotation(ID).unwrap_or(self.uid())
    }

    fn origin(&self) -> Origin {
        Origin::named(self.annotation(ORIGIN).unwrap_or_default())
    }

    /// The token of the newest request for `action`, whether or not it has ended.
    fn request(&self, action: Action) -> Option<&str> {
        self.annotation(&request_annotation(action.name()))
    }

    fn is_terminating(&self) -> bool {
        self.metadata().deletion_timestamp.is_some()
    }

    /// Whether the resource's owner deleted it. A resource that Postgres owns and kubectl deleted
    /// is only terminating: it is about to be made again.
    fn is_delete_requested(&self) -> bool {
        let is_meant = self.origin() == Origin::Kubernetes || self.annotation(DELETE).is_some();
        self.is_terminating() && is_meant
    }
}

impl<K: kube::Resource> HasMetadata for K {
    fn metadata(&self) -> &ObjectMeta {
        self.meta()
    }
}
