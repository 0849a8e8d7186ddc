//! What a physical node offers the host's pods. No I/O.
//!
//! A mirror that lends copies these in place of the node and its CSINode.

use std::{net::SocketAddr, sync::Arc};

use k8s_openapi::api::{
    core::v1::{DaemonEndpoint, Node, NodeAddress, NodeDaemonEndpoints, NodeStatus, Taint},
    storage::v1::{CSINode, CSINodeDriver, VolumeNodeResources},
};

use crate::{
    capacity::{Amounts, Ledger, NodeUse},
    model::{
        lending::{
            DRIVER_LABEL_PREFIX, LendingSettings, NOT_LENT_TAINT, PHYSICAL_HOSTNAME, lent_driver,
        },
        metadata::HasMetadata,
        pod::Toleration,
    },
};

const CONTROL_PLANE_LABELS: [&str; 2] = [
    "node-role.kubernetes.io/control-plane",
    "node-role.kubernetes.io/master",
];

#[derive(Clone)]
pub struct NodeLending {
    pub settings: LendingSettings,
    /// The binding is being deleted, or has lost `spec.pods`.
    pub is_closing: bool,
    pub ledger: Arc<Ledger>,
    /// Where the host's API server finds logs and exec.
    pub kubelet: Option<SocketAddr>,
}

impl NodeLending {
    /// Why a node takes no new pod, as the value of its taint.
    pub fn why_closed(&self, physical: &Node) -> Option<&'static str> {
        let spec = physical.spec.clone().unwrap_or_default();
        let mut taints = spec.taints.iter().flatten();
        let has_role = |label: &&str| physical.label(label).is_some();

        if self.is_closing {
            Some("closing")
        } else if CONTROL_PLANE_LABELS.iter().any(has_role) {
            Some("control-plane")
        } else if spec.unschedulable == Some(true) {
            Some("cordoned")
        } else if taints.any(|taint| self.repels(taint)) {
            Some("tainted")
        } else {
            None
        }
    }

    fn repels(&self, taint: &Taint) -> bool {
        let mut tolerations = self.settings.tolerations.iter();
        taint.effect != "PreferNoSchedule"
            && !tolerations.any(|toleration| tolerates(toleration, taint))
    }

    /// The binding's limits for this node, in thousandths.
    pub fn limits(&self, physical: &Node) -> Vec<(String, i128)> {
        let whole = allocatable_of(physical);
        let mut limits = Vec::new();
        for (resource, limit) in &self.settings.limits {
            let mut amount = limit.of(whole.get(resource));
            if resource != "cpu" {
                amount -= amount % 1000;
            }
            limits.push((resource.clone(), amount));
        }
        limits
    }

    /// `observed` is the virtual Node that the host has.
    pub(super) fn node(
        &self,
        physical: &Node,
        csi_node: Option<&CSINode>,
        observed: Option<&Node>,
    ) -> Node {
        let mut node = physical.clone();

        let labels = node.metadata.labels.get_or_insert_default();
        labels.retain(|key, _| !key.starts_with(DRIVER_LABEL_PREFIX));
        for driver in csi_node.iter().flat_map(|node| &node.spec.drivers) {
            let key = format!("{DRIVER_LABEL_PREFIX}{}", driver.name);
            labels.insert(key, "true".into());
        }
        if let Some(hostname) = physical.label("kubernetes.io/hostname") {
            labels.insert(PHYSICAL_HOSTNAME.into(), hostname.into());
        }

        if let Some(why) = self.why_closed(physical) {
            let spec = node.spec.get_or_insert_default();
            spec.taints.get_or_insert_default().push(Taint {
                key: NOT_LENT_TAINT.into(),
                value: Some(why.into()),
                effect: "NoSchedule".into(),
                time_added: None,
            });
        }

        let status = node.status.get_or_insert_default();
        self.set_allocatable(status, physical, observed);
        if let Some(kubelet) = self.kubelet {
            set_kubelet(status, kubelet);
        }
        node
    }

    fn set_allocatable(&self, status: &mut NodeStatus, physical: &Node, observed: Option<&Node>) {
        let before = observed.map(allocatable_of).unwrap_or_default();
        let mut lent = match self.ledger.use_of(physical.name()) {
            Some(used) => self.lent(physical, &used),
            None => before.clone(),
        };
        // A Node with no processor at all would turn the host's topology-aware routing off.
        lent.set("cpu", lent.get("cpu").max(1));

        // The API server spells quantities in its own way, and a write must not follow from that.
        status.allocatable = match observed.and_then(|node| node.status.as_ref()) {
            Some(observed) if lent == before => observed.allocatable.clone(),
            _ => Some(lent.to_quantities()),
        };
    }

    /// What the host's pods may request in all, with those that run already.
    fn lent(&self, physical: &Node, used: &NodeUse) -> Amounts {
        let mut lent = allocatable_of(physical);
        lent.subtract(&used.others);
        for (resource, limit) in self.limits(physical) {
            lent.set(&resource, lent.get(&resource).min(limit));
        }
        lent.subtract(&used.added);
        if self.why_closed(physical).is_some() {
            lent.lower_to(&used.guests);
        }
        lent
    }

    /// Adds each driver under its lent name, with the attachments that the others' pods have left.
    pub(super) fn csi_node(&self, physical: &CSINode) -> CSINode {
        let mut csi_node = physical.clone();
        for driver in &physical.spec.drivers {
            let taken = self.ledger.others_volumes(physical.name(), &driver.name);
            let taken = i32::try_from(taken).unwrap_or(i32::MAX);
            let limit = driver.allocatable.as_ref().and_then(|limit| limit.count);
            csi_node.spec.drivers.push(CSINodeDriver {
                name: lent_driver(&driver.name),
                allocatable: limit.map(|limit| VolumeNodeResources {
                    count: Some(limit.saturating_sub(taken).max(0)),
                }),
                ..driver.clone()
            });
        }
        csi_node
    }
}

pub fn allocatable_of(node: &Node) -> Amounts {
    let status = node.status.as_ref();
    Amounts::of(status.and_then(|status| status.allocatable.as_ref()))
}

fn set_kubelet(status: &mut NodeStatus, kubelet: SocketAddr) {
    status.addresses = Some(vec![NodeAddress {
        type_: "InternalIP".into(),
        address: kubelet.ip().to_string(),
    }]);
    status.daemon_endpoints = Some(NodeDaemonEndpoints {
        kubelet_endpoint: Some(DaemonEndpoint {
            port: kubelet.port().into(),
        }),
    });
}

fn tolerates(toleration: &Toleration, taint: &Taint) -> bool {
    let Toleration { key, effect, .. } = toleration;
    let is_any_value = toleration.operator.as_deref() == Some("Exists");
    let is_same_value = toleration.value.as_deref().unwrap_or_default()
        == taint.value.as_deref().unwrap_or_default();

    key.as_ref().is_none_or(|key| *key == taint.key)
        && effect.as_ref().is_none_or(|effect| *effect == taint.effect)
        && (is_any_value || is_same_value)
}

#[cfg(test)]
mod tests;
