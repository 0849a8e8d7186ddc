//! The rules that the settings of members' pods and of Jobs' pods share. `pointer` is where the
//! settings are in the body.

use super::{
    cel,
    fault::{Faults, child},
    labels,
    pod::{PodSettings, Resources, Toleration, weakens_confinement},
};

/// Each member's copy of the pod settings is kept in one ConfigMap, which has to hold them all.
const MAX_POD_METADATA_BYTES: usize = 16 << 10;

pub fn check_pod(pod: &PodSettings, pointer: &str, faults: &mut Faults) {
    let maps = [
        ("nodeSelector", &pod.node_selector),
        ("annotations", &pod.annotations),
        ("labels", &pod.labels.clone().unwrap_or_default()),
    ];
    let mut bytes = 0;
    for (field, map) in maps {
        labels::check_keys(map, &child(pointer, field), faults);
        bytes += labels::total_bytes(map);
    }
    faults.require(
        bytes <= MAX_POD_METADATA_BYTES,
        pointer,
        "labels, annotations and nodeSelector may hold 16 KiB together",
    );

    check_tolerations(&pod.tolerations, &child(pointer, "tolerations"), faults);
}

pub fn check_tolerations(tolerations: &[Toleration], pointer: &str, faults: &mut Faults) {
    for (index, toleration) in tolerations.iter().enumerate() {
        check_toleration(toleration, &format!("{pointer}/{index}"), faults);
    }
}

pub fn check_priority(pod: &PodSettings, pointer: &str, faults: &mut Faults) {
    if let Some(class) = &pod.priority_class_name {
        faults.require(
            !class.starts_with("system-"),
            &child(pointer, "priorityClassName"),
            cel::NO_SYSTEM_PRIORITY.message,
        );
    }
}

/// An annotation that `old` has too is no fault, but no pod is given it.
pub fn check_confinement(
    pod: &PodSettings,
    old: Option<&PodSettings>,
    pointer: &str,
    faults: &mut Faults,
) {
    for (key, value) in &pod.annotations {
        let is_new = old.is_none_or(|old| old.annotations.get(key) != Some(value));
        if is_new && weakens_confinement(key, value) {
            faults.add(
                &child(&child(pointer, "annotations"), key),
                "would change how the pods are confined, which a cluster may not choose",
            );
        }
    }
}

fn check_toleration(toleration: &Toleration, pointer: &str, faults: &mut Faults) {
    if toleration.operator.as_deref() == Some("Exists") {
        faults.require(
            toleration.value.as_ref().is_none_or(String::is_empty),
            pointer,
            "the operator Exists takes no value",
        );
    } else {
        faults.require(
            toleration.key.is_some(),
            pointer,
            "needs a key, or the operator Exists",
        );
    }

    if toleration.toleration_seconds.is_some() {
        faults.require(
            toleration.effect.as_deref() == Some("NoExecute"),
            pointer,
            "tolerationSeconds needs the effect NoExecute",
        );
    }
}

pub fn check_resources(resources: &Resources, pointer: &str, faults: &mut Faults) {
    let (Some(requests), Some(limits)) = (&resources.requests, &resources.limits) else {
        return;
    };
    let amounts = [
        ("cpu", &requests.cpu, &limits.cpu),
        ("memory", &requests.memory, &limits.memory),
        (
            "ephemeral-storage",
            &requests.ephemeral_storage,
            &limits.ephemeral_storage,
        ),
    ];
    for (name, request, limit) in amounts {
        if let (Some(request), Some(limit)) = (request, limit) {
            faults.require(
                request.millis() <= limit.millis(),
                &format!("{pointer}/requests/{name}"),
                "must not exceed the limit",
            );
        }
    }
}
