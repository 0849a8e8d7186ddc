//! The host's classes and volumes, and the bound cluster's claims. No I/O.

use k8s_openapi::{
    api::{
        core::v1::{
            CSIPersistentVolumeSource, NodeSelector, NodeSelectorRequirement, NodeSelectorTerm,
            PersistentVolume, PersistentVolumeClaim, PersistentVolumeClaimSpec,
            PersistentVolumeSpec, TopologySelectorLabelRequirement, TopologySelectorTerm,
            VolumeNodeAffinity,
        },
        storage::v1::StorageClass,
    },
    apimachinery::pkg::apis::meta::v1::ObjectMeta,
};
use kube::Resource;

use crate::{
    capacity::ObjectPath,
    model::{
        binding::{BINDING_LABEL, NODE_NAME},
        labels,
        lending::{DRIVER_LABEL_PREFIX, PHYSICAL_HOSTNAME, lent_driver},
        metadata::HasMetadata,
        reason::{Cause, Reason},
    },
    pods::marks::{copy_metadata, copy_name, own_labels},
};

/// On a host class: its name in the bound cluster.
pub const BOUND_CLASS: &str = "tapestry.io/bound-class";
/// On a host volume: the UID of the claim that holds its data.
pub const BOUND_CLAIM_UID: &str = "tapestry.io/bound-claim-uid";
/// On a claim: the node that the scheduler has chosen for its first pod.
pub const SELECTED_NODE: &str = "volume.kubernetes.io/selected-node";
const PROVISIONED_BY: &str = "pv.kubernetes.io/provisioned-by";
const FILESYSTEM: &str = "Filesystem";

pub fn class_name(binding: &str, bound_class: &str) -> String {
    format!("{binding}-{bound_class}")
}

pub fn host_class(binding: &str, bound: &StorageClass) -> StorageClass {
    let requirement = |key: &str, value: &str| TopologySelectorLabelRequirement {
        key: key.into(),
        values: vec![value.into()],
    };
    let driver_label = format!("{DRIVER_LABEL_PREFIX}{}", bound.provisioner);

    let mut terms = bound.allowed_topologies.clone().unwrap_or_default();
    if terms.is_empty() {
        terms.push(TopologySelectorTerm::default());
    }
    for term in &mut terms {
        let requirements = term.match_label_expressions.get_or_insert_default();
        for requirement in requirements.iter_mut() {
            requirement.key = on_virtual_nodes(&requirement.key);
        }
        requirements.push(requirement(BINDING_LABEL, binding));
        requirements.push(requirement(&driver_label, "true"));
    }

    StorageClass {
        metadata: ObjectMeta {
            name: Some(class_name(binding, bound.name())),
            labels: Some(own_labels(binding)),
            annotations: Some(labels::from_pairs([(BOUND_CLASS, bound.name())])),
            ..ObjectMeta::default()
        },
        provisioner: lent_driver(&bound.provisioner),
        reclaim_policy: bound.reclaim_policy.clone(),
        volume_binding_mode: Some("WaitForFirstConsumer".into()),
        allowed_topologies: Some(terms),
        ..StorageClass::default()
    }
}

/// The label of a virtual Node that says what this one says of its physical node.
fn on_virtual_nodes(key: &str) -> String {
    match key {
        "kubernetes.io/hostname" => PHYSICAL_HOSTNAME.into(),
        "metadata.name" => NODE_NAME.into(),
        _ => key.into(),
    }
}

/// By UID, so that a claim which is made again under its old name does not get the old data.
pub fn bound_claim_name(host: &PersistentVolumeClaim) -> String {
    copy_name(host.uid())
}

pub fn volume_name(host: &PersistentVolumeClaim) -> String {
    format!("lent-{}", host.uid())
}

/// With `node` selected, the bound cluster makes the volume before it has a pod for it. Each cluster
/// would otherwise wait for the other.
pub fn bound_claim(
    binding: &str,
    host: &PersistentVolumeClaim,
    class: &str,
    node: &str,
) -> Result<PersistentVolumeClaim, Cause> {
    let spec = host.spec.clone().unwrap_or_default();
    let is_block = spec
        .volume_mode
        .as_deref()
        .is_some_and(|mode| mode != FILESYSTEM);
    let refusable = [
        (
            "spec.dataSource",
            spec.data_source.is_some() || spec.data_source_ref.is_some(),
        ),
        ("spec.selector", spec.selector.is_some()),
        (
            "spec.volumeAttributesClassName",
            spec.volume_attributes_class_name.is_some(),
        ),
        ("spec.volumeMode", is_block),
    ];
    if let Some((field, _)) = refusable.iter().find(|(_, is_set)| *is_set) {
        let message = format!("not allowed in a lent class, or not with this value: {field}");
        return Err(Cause::new(Reason::FieldNotAllowed, message));
    }

    let mut metadata = copy_metadata(binding, &bound_claim_name(host), host);
    let annotations = metadata.annotations.get_or_insert_default();
    annotations.extend(labels::from_pairs([
        (SELECTED_NODE, node),
        (NODE_NAME, node),
    ]));
    Ok(PersistentVolumeClaim {
        metadata,
        spec: Some(PersistentVolumeClaimSpec {
            access_modes: spec.access_modes,
            resources: spec.resources,
            storage_class_name: Some(class.into()),
            ..PersistentVolumeClaimSpec::default()
        }),
        status: None,
    })
}

/// The host's volume for `host`, whose data is in `claim` and its volume `real`.
pub fn host_volume(
    binding: &str,
    host: &PersistentVolumeClaim,
    claim: &PersistentVolumeClaim,
    real: &PersistentVolume,
) -> PersistentVolume {
    let wanted = host.spec.clone().unwrap_or_default();
    let real = real.spec.clone().unwrap_or_default();
    let driver = lent_driver(&real.csi.unwrap_or_default().driver);
    let mut claim_ref = host.object_ref(&());
    claim_ref.resource_version = None;

    PersistentVolume {
        metadata: ObjectMeta {
            name: Some(volume_name(host)),
            labels: Some(own_labels(binding)),
            annotations: Some(labels::from_pairs([
                (PROVISIONED_BY, &driver),
                (BOUND_CLAIM_UID, claim.uid()),
            ])),
            ..ObjectMeta::default()
        },
        spec: Some(PersistentVolumeSpec {
            capacity: real.capacity,
            access_modes: wanted.access_modes,
            storage_class_name: wanted.storage_class_name,
            claim_ref: Some(claim_ref),
            persistent_volume_reclaim_policy: real.persistent_volume_reclaim_policy,
            csi: Some(CSIPersistentVolumeSource {
                driver,
                volume_handle: format!("{binding}/{}/{}", claim.namespace(), claim.name()),
                ..CSIPersistentVolumeSource::default()
            }),
            node_affinity: Some(affinity(binding, real.node_affinity)),
            ..PersistentVolumeSpec::default()
        }),
        status: None,
    }
}

/// The claim in the bound cluster that a host volume stands for.
pub fn claim_behind(volume: &PersistentVolume) -> Option<ObjectPath> {
    let handle = &volume.spec.as_ref()?.csi.as_ref()?.volume_handle;
    let (_binding, path) = handle.split_once('/')?;
    let (namespace, name) = path.split_once('/')?;
    Some(ObjectPath::new(namespace, name))
}

/// The real affinity, among the binding's nodes alone: the host may have zones of the same names.
fn affinity(binding: &str, real: Option<VolumeNodeAffinity>) -> VolumeNodeAffinity {
    let required = real.and_then(|real| real.required);
    let mut terms = match required {
        Some(required) => required.node_selector_terms,
        None => vec![NodeSelectorTerm::default()],
    };
    for term in &mut terms {
        let requirements = term.match_expressions.get_or_insert_default();
        requirements.extend(term.match_fields.take().unwrap_or_default());
        for requirement in requirements.iter_mut() {
            requirement.key = on_virtual_nodes(&requirement.key);
        }
        requirements.push(NodeSelectorRequirement {
            key: BINDING_LABEL.into(),
            operator: "In".into(),
            values: Some(vec![binding.into()]),
        });
    }
    VolumeNodeAffinity {
        required: Some(NodeSelector {
            node_selector_terms: terms,
        }),
    }
}
