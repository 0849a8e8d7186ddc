//! The metadata that all of the mirror's objects share. Other labels and annotations are kept.

use k8s_openapi::{
    api::core::v1::Node,
    apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference},
};

use crate::{mirror::source::MirrorSource, model::metadata::HasMetadata};

/// Names an object, and says which physical node it was made for.
pub fn identify(metadata: &mut ObjectMeta, source: &MirrorSource, name: &str, physical_name: &str) {
    metadata.name = Some(name.into());

    let labels = metadata.labels.get_or_insert_default();
    labels.extend(source.labels(physical_name));

    let annotations = metadata.annotations.get_or_insert_default();
    annotations.extend(source.annotations(physical_name));
}

/// Identifies an object that has the name of its virtual Node, and is deleted with it.
pub fn identify_dependent(
    metadata: &mut ObjectMeta,
    source: &MirrorSource,
    owner: &Node,
    physical_name: &str,
) {
    identify(metadata, source, owner.name(), physical_name);
    metadata.owner_references = Some(vec![OwnerReference {
        api_version: "v1".into(),
        kind: "Node".into(),
        name: owner.name().into(),
        uid: owner.uid().into(),
        ..Default::default()
    }]);
}

pub fn annotate(metadata: &mut ObjectMeta, key: &str, value: impl Into<String>) {
    let annotations = metadata.annotations.get_or_insert_default();
    annotations.insert(key.into(), value.into());
}
