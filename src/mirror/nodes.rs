//! A running mirror's nodes, for those who put pods on them.

use std::sync::Arc;

use k8s_openapi::api::core::v1::Node;

use super::{context::MirrorContext, source::physical_name_of};

#[derive(Clone)]
pub struct MirroredNodes(pub(super) Arc<MirrorContext>);

impl MirroredNodes {
    pub async fn wait_until_listed(&self) {
        self.0.wait_for_caches().await;
    }

    /// Whether a Node of the host is one of this mirror's.
    pub fn has(&self, virtual_name: &str) -> bool {
        self.0.virtual_nodes.get("", virtual_name).is_some()
    }

    /// The physical node behind a virtual Node.
    pub fn physical(&self, virtual_name: &str) -> Option<Arc<Node>> {
        let node = self.0.virtual_nodes.get("", virtual_name)?;
        self.0.physical_nodes.get("", physical_name_of(&*node)?)
    }

    pub fn virtual_nodes(&self) -> Vec<Arc<Node>> {
        self.0.virtual_nodes.all()
    }

    pub fn has_driver(&self, name: &str) -> bool {
        let csi_nodes = self.0.physical_csi_nodes.all();
        let mut drivers = csi_nodes.iter().flat_map(|node| &node.spec.drivers);
        drivers.any(|driver| driver.name == name)
    }

    /// Has the mirror work out again what a physical node offers.
    pub fn refresh(&self, physical_name: String) {
        self.0.queue.wake(physical_name);
    }

    pub fn refresh_all(&self) {
        for physical_name in self.0.physical_nodes.names() {
            self.refresh(physical_name);
        }
    }
}
