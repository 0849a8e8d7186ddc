//! A virtual Node. It is tainted so that only pods which ask for it are put on it, and keeps the labels
//! and taints that were added on the host.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::{Node, NodeStatus, NodeSystemInfo, Taint};
use serde::{Deserialize, Serialize};

use super::metadata::{annotate, identify};
use crate::{
    mirror::source::MirrorSource,
    model::{
        binding::VIRTUAL_NODE_TAINT,
        labels::{self, Labels},
        metadata::HasMetadata,
        mirror::MirrorSettings,
    },
};

const PHYSICAL_NODE_UID: &str = "tapestry.io/physical-node-uid";
/// The annotation that holds [`CopiedKeys`], as JSON.
const COPIED: &str = "tapestry.io/copied";

/// The label, and its value, by which virtual Nodes are commonly known.
const TYPE_LABEL: &str = "type";
const VIRTUAL_KUBELET: &str = "virtual-kubelet";
const HOSTNAME_LABEL: &str = "kubernetes.io/hostname";
const NO_LOAD_BALANCERS_LABEL: &str = "node.kubernetes.io/exclude-from-external-load-balancers";
const ROLE_LABEL_PREFIX: &str = "node-role.kubernetes.io/";
const ZONE_LABEL: &str = "topology.kubernetes.io/zone";
/// How Kubernetes' and the CSI drivers' labels of zones and regions begin.
const TOPOLOGY_LABEL_PREFIXES: [&str; 2] = ["topology.", "failure-domain."];

/// The host's own controllers set and clear taints with these prefixes.
const MANAGED_TAINT_PREFIXES: [&str; 4] = [
    "node.kubernetes.io/",
    "node.cloudprovider.kubernetes.io/",
    "ToBeDeletedByClusterAutoscaler",
    "DeletionCandidateOfClusterAutoscaler",
];

/// Which labels and taints the mirror set, so that they can be told from those added on the host.
#[derive(Default, Serialize, Deserialize)]
struct CopiedKeys {
    labels: BTreeSet<String>,
    taints: BTreeSet<String>,
}

impl CopiedKeys {
    fn recorded_on(node: &Node) -> Self {
        node.annotation(COPIED)
            .and_then(|json| serde_json::from_str(json).ok())
            .unwrap_or_default()
    }
}

/// The virtual Node `name`. `observed` is what the host has now. Only a new Node gets a status
/// here; see [`changed_status`].
pub fn build(source: &MirrorSource, name: &str, physical: &Node, observed: Option<&Node>) -> Node {
    let mut node = observed.cloned().unwrap_or_default();

    let labels = desired_labels(name, physical, &source.settings);
    let taints = desired_taints(physical);
    let copied_before = CopiedKeys::recorded_on(&node);
    let copied_now = CopiedKeys {
        labels: labels.keys().cloned().collect(),
        taints: taints.iter().map(taint_key).collect(),
    };
    merge_labels(&mut node, labels, &copied_before);
    merge_taints(&mut node, taints, &copied_before, &copied_now);

    let copied_json = serde_json::to_string(&copied_now).unwrap_or_default();
    identify(&mut node.metadata, source, name, physical.name());
    annotate(&mut node.metadata, PHYSICAL_NODE_UID, physical.uid());
    annotate(&mut node.metadata, COPIED, copied_json);

    if source.settings.provider_id {
        // Clouds delete a Node with none when it is not Ready. Older autoscalers of Google's stall
        // unless the ID has exactly these two slashes.
        let spec = node.spec.get_or_insert_default();
        spec.provider_id.get_or_insert(format!("tapestry://{name}"));
    }
    if observed.is_none() {
        node.status = physical.status.clone();
    }
    node
}

/// Whether a node is itself virtual, be it Tapestry's or another program's.
pub fn is_virtual(node: &Node) -> bool {
    node.label(TYPE_LABEL) == Some(VIRTUAL_KUBELET)
        || node.label(labels::MANAGED_BY) == Some(labels::TAPESTRY)
}

/// Whether a virtual Node was made for an earlier physical node of the same name.
pub fn is_of_earlier_node(observed: &Node, physical: &Node) -> bool {
    let mirrored_uid = observed.annotation(PHYSICAL_NODE_UID);
    mirrored_uid.is_some_and(|uid| uid != physical.uid())
}

fn desired_labels(name: &str, physical: &Node, settings: &MirrorSettings) -> Labels {
    let mut desired = physical.metadata.labels.clone().unwrap_or_default();
    desired.retain(|key, _| !key.starts_with(ROLE_LABEL_PREFIX) && !labels::is_reserved(key));
    if !settings.copy_topology {
        desired.retain(|key, _| {
            !TOPOLOGY_LABEL_PREFIXES
                .iter()
                .any(|prefix| key.starts_with(prefix))
        });
    }
    if let Some(zone) = &settings.default_zone {
        desired.entry(ZONE_LABEL.into()).or_insert(zone.clone());
    }
    desired.extend(labels::from_pairs([
        (TYPE_LABEL, VIRTUAL_KUBELET),
        (HOSTNAME_LABEL, name),
        (NO_LOAD_BALANCERS_LABEL, "true"),
    ]));
    desired
}

fn merge_labels(node: &mut Node, desired: Labels, copied_before: &CopiedKeys) {
    let labels = node.metadata.labels.get_or_insert_default();
    labels.retain(|key, _| !copied_before.labels.contains(key));
    labels.extend(desired);
}

fn desired_taints(physical: &Node) -> Vec<Taint> {
    let spec = physical.spec.as_ref();
    let physical_taints = spec.and_then(|spec| spec.taints.as_deref());

    let mut desired = Vec::new();
    for taint in physical_taints.unwrap_or_default() {
        if taint.key != VIRTUAL_NODE_TAINT && !is_managed_by_host(taint) {
            desired.push(taint.clone());
        }
    }
    desired.push(Taint {
        key: VIRTUAL_NODE_TAINT.into(),
        effect: "NoSchedule".into(),
        ..Default::default()
    });
    desired
}

fn is_managed_by_host(taint: &Taint) -> bool {
    MANAGED_TAINT_PREFIXES
        .iter()
        .any(|prefix| taint.key.starts_with(prefix))
}

/// A taint that is already right keeps its place in the list, so that it causes no write.
fn merge_taints(
    node: &mut Node,
    mut desired: Vec<Taint>,
    copied_before: &CopiedKeys,
    copied_now: &CopiedKeys,
) {
    let is_copied = |taint: &Taint| {
        let key = taint_key(taint);
        copied_before.taints.contains(&key) || copied_now.taints.contains(&key)
    };
    let spec = node.spec.get_or_insert_default();
    let taints = spec.taints.get_or_insert_default();
    taints.retain(|taint| desired.contains(taint) || !is_copied(taint));

    desired.retain(|taint| !taints.contains(taint));
    taints.extend(desired);
}

/// A Node has at most one taint for each key and effect.
fn taint_key(taint: &Taint) -> String {
    format!("{}:{}", taint.key, taint.effect)
}

/// The status to write, if the observed one says something else. A heartbeat alone is no change:
/// the Lease stands for it.
pub fn changed_status(physical: &Node, observed: &Node) -> Option<NodeStatus> {
    if comparable_status(physical) == comparable_status(observed) {
        return None;
    }
    Some(physical.status.clone().unwrap_or_default())
}

/// The mirrored parts of a status, without their times, and with no difference between absent and
/// empty.
fn comparable_status(node: &Node) -> NodeStatus {
    let status = node.status.clone().unwrap_or_default();

    let mut conditions = status.conditions.unwrap_or_default();
    for condition in &mut conditions {
        condition.last_heartbeat_time = None;
        condition.last_transition_time = None;
    }
    // Only a Node with a kubelet port has its address from the mirror.
    let daemon_endpoints = status.daemon_endpoints.filter(|endpoints| {
        let kubelet = endpoints.kubelet_endpoint.as_ref();
        kubelet.is_some_and(|kubelet| kubelet.port != 0)
    });
    NodeStatus {
        addresses: status.addresses.filter(|_| daemon_endpoints.is_some()),
        daemon_endpoints,
        capacity: status.capacity.filter(|amounts| !amounts.is_empty()),
        allocatable: status.allocatable.filter(|amounts| !amounts.is_empty()),
        conditions: Some(conditions),
        node_info: status
            .node_info
            .filter(|info| *info != NodeSystemInfo::default()),
        ..Default::default()
    }
}
