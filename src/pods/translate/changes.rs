//! The parts of a pod that can change while it runs, and the patch that passes a change on.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::{Container, Pod};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::downward;
use crate::{
    model::{
        labels::{self, Labels},
        metadata::HasMetadata,
        object::to_json,
    },
    pods::marks::GATE,
};

/// The annotation that holds [`Copied`], as JSON.
const COPIED: &str = "tapestry.io/copied";

/// What was last passed on. The lender's webhooks may add labels and rewrite images, and that stays.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Copied {
    labels: BTreeSet<String>,
    /// By the container's name.
    images: Labels,
}

/// Tapestry's own labels are left out, since NetworkPolicies admit its pods by them.
pub fn labels_of(host: &Pod) -> Labels {
    let mut copied = host.metadata.labels.clone().unwrap_or_default();
    copied.retain(|key, _| !labels::is_own(key));
    copied
}

pub fn annotations_of(host: &Pod) -> Labels {
    let mut spec = host.spec.clone().unwrap_or_default();
    let mut annotations = downward::redirect(&mut spec, host);

    let containers = spec.containers.iter();
    let copied = Copied {
        labels: labels_of(host).into_keys().collect(),
        images: containers
            .chain(spec.init_containers.iter().flatten())
            .map(|container| (container.name.clone(), image_of(container).into()))
            .collect(),
    };
    annotations.insert(COPIED.into(), to_json(&copied).to_string());
    annotations
}

fn image_of(container: &Container) -> &str {
    container.image.as_deref().unwrap_or_default()
}

/// A strategic merge patch that brings the bound pod up to date and lifts its gate, if it needs one.
pub fn patch_for(host: &Pod, bound: &Pod) -> Option<Value> {
    let recorded = serde_json::from_str(bound.annotation(COPIED).unwrap_or_default());
    let copied: Copied = recorded.unwrap_or_default();

    let wanted_labels = labels_of(host);
    let mut labels = differences(&wanted_labels, |key| bound.label(key));
    for key in &copied.labels {
        if !wanted_labels.contains_key(key) {
            labels.insert(key.clone(), Value::Null);
        }
    }
    let annotations = differences(&annotations_of(host), |key| bound.annotation(key));
    let spec = spec_changes(host, bound, &copied);
    if labels.is_empty() && annotations.is_empty() && spec.is_empty() {
        return None;
    }

    // With the UID, the patch fails on another pod of this name.
    let metadata = json!({"uid": bound.uid(), "labels": labels, "annotations": annotations});
    Some(json!({"metadata": metadata, "spec": spec}))
}

fn differences<'a>(
    wanted: &Labels,
    present: impl Fn(&str) -> Option<&'a str>,
) -> Map<String, Value> {
    wanted
        .iter()
        .filter(|(key, value)| present(key) != Some(value))
        .map(|(key, value)| (key.clone(), json!(value)))
        .collect()
}

fn spec_changes(host: &Pod, bound: &Pod, copied: &Copied) -> Map<String, Value> {
    let mut changes = Map::new();
    let (Some(host), Some(bound)) = (&host.spec, &bound.spec) else {
        return changes;
    };

    let init_containers = host.init_containers.as_deref().unwrap_or_default();
    for (field, containers) in [
        ("containers", &*host.containers),
        ("initContainers", init_containers),
    ] {
        let changed: Vec<_> = containers
            .iter()
            .filter(|container| copied.images.get(&container.name) != container.image.as_ref())
            .map(|container| json!({"name": container.name, "image": image_of(container)}))
            .collect();
        if !changed.is_empty() {
            changes.insert(field.into(), changed.into());
        }
    }

    // A deadline can only be set or shortened.
    if let Some(deadline) = host.active_deadline_seconds
        && bound
            .active_deadline_seconds
            .is_none_or(|old| deadline < old)
    {
        changes.insert("activeDeadlineSeconds".into(), deadline.into());
    }
    if bound
        .scheduling_gates
        .iter()
        .flatten()
        .any(|gate| gate.name == GATE)
    {
        let lifted = json!([{"$patch": "delete", "name": GATE}]);
        changes.insert("schedulingGates".into(), lifted);
    }
    changes
}
