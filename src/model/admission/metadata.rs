//! Checks a manifest's `metadata` against the request's path, and removes what is not the user's to
//! set, so that a user can never forge one of Tapestry's own labels or annotations.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::model::{
    crd,
    fault::Faults,
    kind::{Key, Kind},
    labels::{self, Labels},
    shape::Shape,
    text,
};

/// Kubernetes allows 256 KiB of annotations, and Tapestry needs some of that.
const MAX_MAP_BYTES: usize = 128 << 10;
/// Fields of `metadata` that servers set. They are ignored, so that a reply can be sent back.
const SERVER_SET: [&str; 12] = [
    "id",
    "origin",
    "uid",
    "generation",
    "resourceVersion",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "managedFields",
    "finalizers",
    "ownerReferences",
    "selfLink",
];

/// What a user may say of a resource besides its spec.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MetadataInput {
    /// The resource's name: at most 63 characters, or 35 for an etcd cluster. A POST needs it.
    pub name: Option<String>,
    /// If given, it must be the namespace in the path. A binding's is ignored.
    pub namespace: Option<String>,
    /// Labels. Those that begin with `tapestry.io/` are Tapestry's, and are ignored.
    #[schemars(transform = text::label_value)]
    pub labels: Labels,
    /// Annotations. Those that begin with `tapestry.io/` are Tapestry's, and are ignored.
    pub annotations: Labels,
}

/// `shape` is the schema of [`MetadataInput`]. A name that is not given is taken from `key`.
pub fn admit(shape: &Shape, key: &Key, mut given: Value, faults: &mut Faults) -> MetadataInput {
    if let Some(fields) = given.as_object_mut() {
        fields.retain(|field, _| !SERVER_SET.contains(&field.as_str()));
    }
    shape.conform(&mut given, "/metadata", faults);
    // What cannot be read has been reported by the line above.
    let mut metadata = MetadataInput::deserialize(given).unwrap_or_default();

    let name = metadata.name.get_or_insert_with(|| key.name.clone());
    faults.require(
        key.name.is_empty() || *name == key.name,
        "/metadata/name",
        "differs from the name in the path",
    );
    check_name(key.kind, name, faults);

    if key.kind.is_namespaced()
        && let Some(namespace) = &metadata.namespace
    {
        faults.require(
            *namespace == key.namespace,
            "/metadata/namespace",
            "differs from the namespace in the path",
        );
    }

    admit_map(&mut metadata.labels, "/metadata/labels", faults);
    admit_map(&mut metadata.annotations, "/metadata/annotations", faults);
    metadata
}

fn admit_map(map: &mut Labels, pointer: &str, faults: &mut Faults) {
    map.retain(|key, _| !labels::is_reserved(key));
    labels::check_keys(map, pointer, faults);
    faults.require(
        labels::total_bytes(map) <= MAX_MAP_BYTES,
        pointer,
        "may hold at most 128 KiB",
    );
}

pub fn check_name(kind: Kind, name: &str, faults: &mut Faults) {
    if name.is_empty() {
        faults.add("/metadata/name", "is required");
        return;
    }
    let form = crd::name_form(kind);
    if form.fits(name) {
        return;
    }

    let ends = match kind {
        Kind::EtcdCluster => "begin with a letter",
        _ => "begin and end with a letter or digit",
    };
    let detail = format!(
        "must have at most {} lower-case letters, digits and hyphens, and {ends}, such as {}",
        form.longest, form.example
    );
    faults.add("/metadata/name", detail);
}
