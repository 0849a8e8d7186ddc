//! Every object that a physical node becomes.

use jiff::Timestamp;
use k8s_openapi::api::{core::v1::Node, storage::v1::CSINode};
use serde_json::json;

use super::{csi_node, lease, node};
use crate::{
    mirror::source::MirrorSource,
    model::{labels::Labels, metadata::HasMetadata},
    snapshots::{check, parse},
};

#[test]
fn a_node_becomes_the_objects_in_its_snapshot() {
    let now = Timestamp::UNIX_EPOCH;
    let source = MirrorSource {
        settings: Default::default(),
        lending: None,
        binding: "edge".into(),
        cluster_id: "cluster-1".into(),
        node_selector: Labels::new(),
    };
    check("virtual-nodes", |given| {
        let physical: Node = parse(&given["node"]);
        let physical_csi: CSINode = parse(&given["csiNode"]);
        let observed: Option<Node> = parse(&given["virtualNode"]);
        let observed_csi: Option<CSINode> = parse(&given["virtualCsiNode"]);

        let name = &source.virtual_names(physical.name())[0];
        let node = node::build(&source, name, &physical, observed.as_ref());
        let csi_node = csi_node::build(&source, &node, &physical_csi, observed_csi.as_ref(), now);
        let lease = lease::build(&source, &node, physical.name(), now);
        vec![json!(node), json!(csi_node), json!(lease)]
    });
}
