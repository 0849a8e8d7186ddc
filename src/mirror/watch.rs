//! Fills the mirror's caches from both clusters. A change on either side wakes the physical node
//! that it concerns, so a copy that is edited or deleted on the host is repaired.

use std::collections::BTreeMap;

use k8s_openapi::{
    api::core::v1::{Node, NodeStatus},
    apimachinery::pkg::api::resource::Quantity,
};
use kube::{Api, Client};

use super::{
    context::MirrorContext,
    render,
    source::{physical_name_of, virtual_selector},
};
use crate::{
    k8s::watch::selection,
    model::{metadata::HasMetadata, mirror::MirrorSettings},
};

/// A page is in memory whole, with the long lists of images that a kubelet reports.
const NODES_PER_PAGE: u32 = 32;

/// Never returns.
pub async fn fill_caches(context: &MirrorContext, bound_cluster: Client) {
    let physical_selector = context.source.physical_selector();
    let virtual_selector = virtual_selector(&context.source.binding);

    let physical_nodes = context.physical_nodes.fill(
        Api::all(bound_cluster.clone()),
        selection(&physical_selector).page_size(NODES_PER_PAGE),
        |node| admit_physical_node(node, &context.source.settings),
        |node| on_physical_change(context, node),
    );
    let physical_csi_nodes = context.physical_csi_nodes.fill(
        Api::all(bound_cluster),
        selection(""),
        |_| true,
        |csi_node| on_physical_change(context, csi_node),
    );
    let virtual_nodes = context.virtual_nodes.fill(
        context.host_nodes(),
        selection(&virtual_selector),
        |_| true,
        |node| on_virtual_change(context, node),
    );
    let virtual_csi_nodes = context.virtual_csi_nodes.fill(
        context.host_csi_nodes(),
        selection(&virtual_selector),
        |_| true,
        |csi_node| on_virtual_change(context, csi_node),
    );
    tokio::join!(
        physical_nodes,
        physical_csi_nodes,
        virtual_nodes,
        virtual_csi_nodes,
    );
}

/// Drops the parts of a physical node that are not mirrored, and says whether to mirror it.
fn admit_physical_node(node: &mut Node, settings: &MirrorSettings) -> bool {
    node.metadata.annotations = None;
    if let Some(status) = node.status.take() {
        node.status = Some(NodeStatus {
            capacity: status.capacity,
            allocatable: if settings.copy_allocatable {
                status.allocatable
            } else {
                Some(no_room())
            },
            conditions: status.conditions,
            node_info: status.node_info,
            ..Default::default()
        });
    }
    !render::node::is_virtual(node)
}

/// A Node with no processor at all would turn the host's topology-aware routing off.
fn no_room() -> BTreeMap<String, Quantity> {
    let amounts = [("pods", "0"), ("cpu", "1m")];
    amounts
        .map(|(name, amount)| (name.into(), Quantity(amount.into())))
        .into()
}

fn on_physical_change(context: &MirrorContext, object: &impl HasMetadata) {
    context.queue.wake(object.name().to_owned());
}

fn on_virtual_change(context: &MirrorContext, object: &impl HasMetadata) {
    let Some(physical_name) = physical_name_of(object) else {
        return;
    };
    // This is how a mirror that starts learns the names that were given before.
    context
        .virtual_names
        .lock()
        .entry(physical_name.to_owned())
        .or_insert_with(|| object.name().to_owned());
    context.queue.wake(physical_name.to_owned());
}
