//! Every object that a physical node becomes.

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Node;
use serde_json::json;

use super::{State, lease, render::Source};
use crate::{
    model::marks::Marked,
    snapshots::{check, parse, written},
};

#[test]
fn a_node_becomes_the_objects_in_its_snapshot() {
    check("virtual-nodes", |given| {
        let source = Source {
            binding: "edge".into(),
            cluster_id: "cluster-1".into(),
            selector: Default::default(),
        };
        let physical: Node = parse(&given["node"]);
        let name = &source.names(physical.name())[0];
        let node = source.node(
            name,
            &physical,
            parse::<Option<_>>(&given["virtualNode"]).as_ref(),
        );
        let observed = parse::<Option<_>>(&given["virtualCsiNode"]);
        let csi_node = source.csi_node(
            &node,
            &parse(&given["csiNode"]),
            observed.as_ref(),
            Timestamp::UNIX_EPOCH,
        );

        let mut objects = written(async |host| {
            let (
                physical_nodes,
                physical_csi_nodes,
                nodes,
                csi_nodes,
                names,
                troubles,
                queue,
                leases,
            ) = Default::default();
            let state = State {
                host: host.client.clone(),
                source,
                physical_nodes,
                physical_csi_nodes,
                nodes,
                csi_nodes,
                names,
                troubles,
                queue,
                leases,
            };
            lease::renew(&state, &node, physical.name()).await.unwrap();
        });
        objects[0]["spec"]["renewTime"] = json!("1970-01-01T00:00:00.000000Z");
        objects.extend([json!(node), json!(csi_node)]);
        objects
    });
}
