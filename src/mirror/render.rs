//! What a virtual Node and its CSINode should be. Each is merged with the live object, so that what
//! was added on the host stays.

use std::collections::BTreeSet;

use jiff::Timestamp;
use k8s_openapi::{
    api::{
        core::v1::{Node, NodeCondition, NodeStatus, Taint},
        storage::v1::{CSINode, CSINodeDriver},
    },
    apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference},
};
use serde::{Deserialize, Serialize};

use crate::model::{
    binding::{BINDING_LABEL, CLUSTER_ID_LABEL, NODE_NAME},
    marks::{self, Labels, Marked},
    text,
};

/// `BINDING/CLUSTER_ID/NODE`. It keeps a mirror recognizable when its labels are edited.
const MIRROR_OF: &str = "tapestry.io/mirror-of";
pub const PHYSICAL_UID: &str = "tapestry.io/physical-node-uid";
/// Which labels and taints were copied, so that they can be told from those added on the host.
const COPIED: &str = "tapestry.io/copied";
const LAST_SYNC: &str = "tapestry.io/last-sync-time";
const VNODE_TAINT: &str = "tapestry.io/vnode";
/// The host's own controllers set and clear taints with these prefixes.
const MANAGED_TAINTS: [&str; 4] = [
    "node.kubernetes.io/",
    "node.cloudprovider.kubernetes.io/",
    "ToBeDeletedByClusterAutoscaler",
    "DeletionCandidateOfClusterAutoscaler",
];

/// The bound cluster that is mirrored.
pub struct Source {
    pub binding: String,
    pub cluster_id: String,
    pub selector: Labels,
}

#[derive(Default, Serialize, Deserialize)]
struct Copied {
    labels: BTreeSet<String>,
    taints: BTreeSet<String>,
}

/// Drops what is not mirrored from a physical Node, and says whether the Node is mirrored at all.
pub fn trim(node: &mut Node) -> bool {
    node.metadata.annotations = None;
    node.status = node.status.take().map(
        |NodeStatus {
             capacity,
             allocatable,
             conditions,
             node_info,
             ..
         }| NodeStatus {
            capacity,
            allocatable,
            conditions,
            node_info,
            ..Default::default()
        },
    );
    node.label("type") != Some("virtual-kubelet")
        && node.label(marks::MANAGED_BY) != Some(marks::TAPESTRY)
}

impl Source {
    /// The names that a node's mirror may have, the preferred one first.
    pub fn names(&self, node: &str) -> Vec<String> {
        let plain = format!("vnode-{node}");
        let hashed = text::suffixed(
            &plain,
            &text::digest(format!("{}/{node}", self.cluster_id), 10),
        );
        if plain.len() <= 63 {
            vec![plain, hashed]
        } else {
            vec![hashed]
        }
    }

    fn labels(&self, node: &str) -> Labels {
        let short = if node.len() <= 63 {
            node.into()
        } else {
            text::suffixed(node, &text::digest(node, 10))
        };
        marks::labels([
            (marks::MANAGED_BY, marks::TAPESTRY),
            (BINDING_LABEL, &self.binding),
            (CLUSTER_ID_LABEL, &self.cluster_id),
            (NODE_NAME, &short),
        ])
    }

    fn mark(&self, node: &str) -> String {
        format!("{}/{}/{node}", self.binding, self.cluster_id)
    }

    pub fn owns(&self, object: &impl Marked, node: &str) -> bool {
        object.annotation(MIRROR_OF) == Some(&self.mark(node))
            || self
                .labels(node)
                .iter()
                .all(|(key, value)| object.label(key) == Some(value))
    }

    fn stamp(&self, metadata: &mut ObjectMeta, name: &str, node: &str) {
        metadata.name = Some(name.into());
        metadata
            .labels
            .get_or_insert_default()
            .extend(self.labels(node));
        metadata
            .annotations
            .get_or_insert_default()
            .extend(marks::labels([
                (NODE_NAME, node),
                (MIRROR_OF, &self.mark(node)),
            ]));
    }

    /// The metadata of an object that goes when its virtual Node does.
    pub fn dependant(&self, mut metadata: ObjectMeta, owner: &Node, node: &str) -> ObjectMeta {
        self.stamp(&mut metadata, owner.name(), node);
        let reference = OwnerReference {
            api_version: "v1".into(),
            kind: "Node".into(),
            name: owner.name().into(),
            uid: owner.uid().into(),
            ..Default::default()
        };
        ObjectMeta {
            owner_references: Some(vec![reference]),
            ..metadata
        }
    }

    pub fn node(&self, name: &str, physical: &Node, live: Option<&Node>) -> Node {
        let mut node = live.cloned().unwrap_or_default();
        let before: Copied = node
            .annotation(COPIED)
            .and_then(|json| serde_json::from_str(json).ok())
            .unwrap_or_default();
        let mut labels = physical.metadata.labels.clone().unwrap_or_default();
        labels.retain(|key, _| {
            !key.starts_with("node-role.kubernetes.io/") && !marks::is_reserved(key)
        });
        let own = [
            ("type", "virtual-kubelet"),
            ("kubernetes.io/hostname", name),
            (
                "node.kubernetes.io/exclude-from-external-load-balancers",
                "true",
            ),
        ];
        labels.extend(marks::labels(own));
        let physical_taints = physical
            .spec
            .iter()
            .flat_map(|spec| spec.taints.iter().flatten());
        let mut taints: Vec<_> = physical_taints
            .filter(|taint| {
                taint.key != VNODE_TAINT
                    && !MANAGED_TAINTS
                        .iter()
                        .any(|prefix| taint.key.starts_with(prefix))
            })
            .cloned()
            .collect();
        taints.push(Taint {
            key: VNODE_TAINT.into(),
            effect: "NoSchedule".into(),
            ..Default::default()
        });
        let copied = Copied {
            labels: labels.keys().cloned().collect(),
            taints: taints.iter().map(identity).collect(),
        };

        let live_labels = node.metadata.labels.get_or_insert_default();
        live_labels.retain(|key, _| !before.labels.contains(key));
        live_labels.extend(labels);
        let live_taints = node
            .spec
            .get_or_insert_default()
            .taints
            .get_or_insert_default();
        live_taints.retain(|taint| {
            taints.contains(taint)
                || !(before.taints.contains(&identity(taint))
                    || copied.taints.contains(&identity(taint)))
        });
        taints.retain(|taint| !live_taints.contains(taint));
        live_taints.extend(taints);

        self.stamp(&mut node.metadata, name, physical.name());
        let notes = marks::labels([
            (PHYSICAL_UID, physical.uid()),
            (COPIED, &serde_json::to_string(&copied).unwrap_or_default()),
        ]);
        node.metadata
            .annotations
            .get_or_insert_default()
            .extend(notes);
        if live.is_none() {
            node.status = physical.status.clone();
        }
        node
    }

    /// The next write of a CSINode, if one is needed. A driver's entry is immutable, so one that has
    /// changed is left out first, and is added by the write after.
    pub fn csi_node(
        &self,
        owner: &Node,
        physical: &CSINode,
        live: Option<&CSINode>,
        now: Timestamp,
    ) -> Option<CSINode> {
        let mut wanted = live.cloned().unwrap_or_default();
        wanted.metadata = self.dependant(wanted.metadata, owner, physical.name());
        let notes = [
            ("tapestry.io/physical-cluster-name", self.binding.as_str()),
            ("tapestry.io/physical-csinode-uid", physical.uid()),
        ];
        wanted
            .metadata
            .annotations
            .get_or_insert_default()
            .extend(marks::labels(notes));
        let changed = |driver: &CSINodeDriver| {
            wanted
                .spec
                .drivers
                .iter()
                .any(|old| old.name == driver.name && old != driver)
        };
        wanted.spec.drivers = physical
            .spec
            .drivers
            .iter()
            .filter(|driver| !changed(driver))
            .cloned()
            .collect();
        if live == Some(&wanted) && wanted.annotation(LAST_SYNC).is_some() {
            return None;
        }
        wanted
            .metadata
            .annotations
            .get_or_insert_default()
            .insert(LAST_SYNC.into(), now.to_string());
        Some(wanted)
    }
}

fn identity(taint: &Taint) -> String {
    format!("{}:{}", taint.key, taint.effect)
}

/// The status to write, if the live one says something else. A heartbeat alone is no change: the Lease stands for it.
pub fn status(physical: &Node, live: &Node) -> Option<NodeStatus> {
    let essence = |node: &Node| {
        let status = node.status.clone().unwrap_or_default();
        let conditions = status
            .conditions
            .into_iter()
            .flatten()
            .map(|condition| NodeCondition {
                last_heartbeat_time: None,
                last_transition_time: None,
                ..condition
            });
        let info = status.node_info.filter(|info| *info != Default::default());
        (
            status.capacity.unwrap_or_default(),
            status.allocatable.unwrap_or_default(),
            conditions.collect::<Vec<_>>(),
            info,
        )
    };
    (essence(physical) != essence(live)).then(|| physical.status.clone().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_node_name_gives_valid_names_and_labels(node in r"[a-z0-9]{1,60}(\.[a-z0-9]{1,60}){0,3}") {
            let source = Source { binding: "edge".into(), cluster_id: "id".into(), selector: Labels::new() };
            assert!(source.names(&node).iter().all(|name| text::RESOURCE_NAME.fits(name)));
            assert!(source.labels(&node).values().all(|value| text::LABEL_VALUE.fits(value)));
        }
    }
}
