//! Creates, patches and deletes Tapestry's own resources. Each write names the version or the UID
//! that was read, so it cannot hit a resource that has changed or has taken the name since.

use kube::api::{DeleteParams, DynamicObject, Patch, PatchParams, PostParams, Preconditions};
use serde_json::{Value, json};
use uuid::Uuid;

use super::{
    error::{NOT_FOUND, none_if},
    host::Host,
    untyped::Untyped,
};
use crate::model::{
    kind::Key,
    labels::{self, Labels, Origin},
    metadata::HasMetadata,
    object::{CustomResource, Spec, to_json},
};

/// Why a delete is meant. It is the value of the annotation [`labels::DELETE`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DeleteReason {
    Requested,
    /// A schedule's retention has expired this run, so its stored object goes too.
    Pruned,
    /// A restore made this cluster and never filled it. A claim that has served after all stays.
    Unfilled,
}

impl DeleteReason {
    const fn annotation(self) -> &'static str {
        match self {
            Self::Requested => "true",
            Self::Pruned => "pruned",
            Self::Unfilled => "unfilled",
        }
    }

    pub fn is_on(self, resource: &impl HasMetadata) -> bool {
        resource.annotation(labels::DELETE) == Some(self.annotation())
    }
}

/// A merge patch of metadata, which applies only to the version that was read.
pub fn metadata_patch(read: &impl HasMetadata, mut metadata: Value) -> Patch<Value> {
    metadata["resourceVersion"] = json!(read.metadata().resource_version);
    Patch::Merge(json!({"metadata": metadata}))
}

/// Sends a [`metadata_patch`] to one of Tapestry's resources.
pub async fn patch_metadata(
    host: &Host,
    key: &Key,
    read: &impl HasMetadata,
    metadata: Value,
) -> kube::Result<DynamicObject> {
    let patch = metadata_patch(read, metadata);
    let api = host.api(key.kind, &key.namespace);
    let params = PatchParams::default();
    host.slow_lane
        .write(read.metadata(), api.patch(&key.name, &params, &patch))
        .await
        .map(DynamicObject::from)
}

/// Sets one annotation, only on the version that was read.
pub async fn annotate(
    host: &Host,
    key: &Key,
    read: &impl HasMetadata,
    annotation: &str,
    value: &str,
) -> kube::Result<DynamicObject> {
    let patch = json!({"annotations": {annotation: value}});
    patch_metadata(host, key, read, patch).await
}

/// Deletes only this very object, never one that has since taken its name.
pub fn same_uid(object: &impl HasMetadata) -> DeleteParams {
    DeleteParams::background().preconditions(Preconditions {
        uid: Some(object.uid().into()),
        resource_version: None,
    })
}

async fn annotate_delete(
    host: &Host,
    key: &Key,
    resource: &impl HasMetadata,
    reason: DeleteReason,
) -> kube::Result<()> {
    if resource.annotation(labels::DELETE).is_none() {
        annotate(host, key, resource, labels::DELETE, reason.annotation()).await?;
    }
    Ok(())
}

/// Annotates a resource as meant to go, and deletes it.
pub async fn delete(
    host: &Host,
    key: &Key,
    resource: &impl HasMetadata,
    reason: DeleteReason,
) -> kube::Result<()> {
    annotate_delete(host, key, resource, reason).await?;
    let api = host.api(key.kind, &key.namespace);
    none_if(NOT_FOUND, api.delete(&key.name, &same_uid(resource)).await)?;
    Ok(())
}

/// Deletes a resource that a controller made. One that Postgres owns is only annotated: the bridge
/// must record the delete before it carries it out, or it would make the resource again.
pub async fn delete_child<S: Spec>(
    host: &Host,
    resource: &CustomResource<S>,
    reason: DeleteReason,
) -> kube::Result<()> {
    let key = resource.key();
    match resource.origin() {
        Origin::Kubernetes => delete(host, &key, resource, reason).await,
        Origin::Api => annotate_delete(host, &key, resource, reason).await,
    }
}

/// A resource that `parent` makes, with the parent's origin. The same name gives the same ID.
pub fn child<P: Spec, S: Spec>(
    parent: &CustomResource<P>,
    name: &str,
    child_labels: Labels,
    spec: &S,
) -> DynamicObject {
    let path = format!("{}/{name}", parent.instance());
    let id = Uuid::new_v5(&Uuid::NAMESPACE_OID, path.as_bytes()).to_string();

    new_resource(name, &id, parent.origin(), child_labels, spec)
}

pub fn new_resource<S: Spec>(
    name: &str,
    id: &str,
    origin: Origin,
    own_labels: Labels,
    spec: &S,
) -> DynamicObject {
    let mut resource = DynamicObject::new(name, &S::KIND.api_resource());
    resource.data = json!({"spec": to_json(spec)});
    resource.metadata.labels = Some(own_labels);
    resource.metadata.annotations = Some(labels::from_pairs([
        (labels::ID, id),
        (labels::ORIGIN, origin.name()),
        (labels::GENERATION, "1"),
    ]));
    resource.metadata.finalizers = Some(Vec::from_iter(S::KIND.finalizer().map(String::from)));
    resource
}

/// Replaces a resource's spec, only on the version that was read.
pub async fn replace_spec<S: Spec>(
    host: &Host,
    resource: &CustomResource<S>,
    spec: &Value,
) -> kube::Result<()> {
    let operations = json!([
        {"op": "replace", "path": "/metadata/resourceVersion", "value": resource.metadata.resource_version},
        {"op": "replace", "path": "/spec", "value": spec},
    ]);
    let patch =
        Patch::<()>::Json(serde_json::from_value(operations).map_err(kube::Error::SerdeError)?);
    let api = host.api(S::KIND, resource.namespace());
    let Untyped(written) = api
        .patch(resource.name(), &PatchParams::default(), &patch)
        .await?;
    host.remember(S::KIND, &written);
    Ok(())
}

/// Creates the resource that [`child`] builds.
pub async fn create_child<P: Spec, S: Spec>(
    host: &Host,
    parent: &CustomResource<P>,
    name: &str,
    child_labels: Labels,
    spec: &S,
) -> kube::Result<()> {
    let child = child(parent, name, child_labels, spec);
    let api = host.api(S::KIND, parent.namespace());
    let Untyped(created) = api.create(&PostParams::default(), &Untyped(child)).await?;
    host.remember(S::KIND, &created);
    Ok(())
}
