//! What is kept of the bound cluster's pods, and what each puts on its node. No I/O.

use k8s_openapi::{
    api::core::v1::{Container, Pod, PodSpec},
    apimachinery::pkg::apis::meta::v1::ObjectMeta,
};

use super::{
    marks::{self, HOST_UID, REQUESTS},
    translate::{claims_of, is_finished},
};
use crate::{
    capacity::{Amounts, Load, NodeUse, ObjectPath, requests_of},
    model::{
        binding::NODE_NAME,
        labels::{INSTANCE, from_pairs},
        metadata::HasMetadata,
    },
};

/// Whether a pod of the bound cluster stands for a host pod of this binding.
pub fn is_guest(pod: &Pod, binding: &str) -> bool {
    marks::is_own(pod, binding) && pod.annotation(HOST_UID).is_some()
}

/// Drops what no decision reads, and says whether the pod is worth keeping. Of the lender's own pods
/// that leaves only their load, and the label of an etcd member.
pub fn trim(pod: &mut Pod, binding: &str) -> bool {
    let is_guest = is_guest(pod, binding);
    if !is_guest && load_of(pod, binding).is_none() {
        return false;
    }

    let spec = pod.spec.take().unwrap_or_default();
    let mut volumes = spec.volumes.unwrap_or_default();
    volumes.retain(|volume| volume.persistent_volume_claim.is_some() || volume.ephemeral.is_some());
    pod.spec = Some(PodSpec {
        node_name: spec.node_name,
        containers: trim_containers(&spec.containers),
        init_containers: spec.init_containers.as_deref().map(trim_containers),
        resources: spec.resources,
        overhead: spec.overhead,
        volumes: Some(volumes),
        scheduling_gates: spec.scheduling_gates,
        active_deadline_seconds: spec.active_deadline_seconds,
        ..PodSpec::default()
    });
    if !is_guest {
        pod.status = None;
        let instance = pod
            .label(INSTANCE)
            .map(|name| from_pairs([(INSTANCE, name)]));
        pod.metadata = ObjectMeta {
            name: pod.metadata.name.take(),
            namespace: pod.metadata.namespace.take(),
            resource_version: pod.metadata.resource_version.take(),
            labels: instance,
            ..ObjectMeta::default()
        };
    }
    // A clone's lists have no room to spare.
    *pod = pod.clone();
    true
}

fn trim_containers(containers: &[Container]) -> Vec<Container> {
    let trimmed = containers.iter().map(|container| Container {
        resources: container.resources.clone(),
        restart_policy: container.restart_policy.clone(),
        ..Container::default()
    });
    trimmed.collect()
}

/// A guest counts from the moment that it is made, since it can go to no other node.
pub fn load_of(pod: &Pod, binding: &str) -> Option<Load> {
    let spec = pod.spec.as_ref().filter(|_| !is_finished(pod))?;
    let mut requests = requests_of(spec);

    if !is_guest(pod, binding) {
        let claims = claims_of(pod).into_iter();
        return Some(Load {
            node: spec.node_name.clone()?,
            requests: NodeUse {
                others: requests,
                ..NodeUse::default()
            },
            claims: claims
                .map(|claim| ObjectPath::new(pod.namespace(), &claim))
                .collect(),
        });
    }

    let recorded = serde_json::from_str(pod.annotation(REQUESTS).unwrap_or_default());
    let guests = Amounts::of(recorded.ok().as_ref());
    requests.subtract(&guests);
    Some(Load {
        node: pod.annotation(NODE_NAME)?.into(),
        requests: NodeUse {
            guests,
            added: requests,
            others: Amounts::default(),
        },
        claims: Vec::new(),
    })
}
