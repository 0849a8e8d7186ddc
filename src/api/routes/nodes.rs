//! Lists a binding's mirrored nodes. They are not recorded, so they are read from the host cluster.

use std::{collections::HashMap, sync::Arc};

use axum::extract::{Path, State};
use k8s_openapi::api::{
    core::v1::Node,
    storage::v1::{CSINode, CSINodeDriver},
};
use kube::Api;
use schemars::JsonSchema;
use serde::Serialize;
use utoipa_axum::{router::UtoipaMethodRouter, routes};

use super::host_page::{all_of, list_problem, next_page_token, one_page_of};
use crate::{
    api::{
        access::AccessRule,
        app::App,
        extract::{
            checked::CheckedQuery,
            path::ResourcePath,
            query::{PageSizeQuery, PageTokenQuery},
        },
        problem::Problem,
        reply::{page::Page, success::Reply},
        resources::read::existing_row,
    },
    model::{
        binding::NODE_NAME, kind::Kind, labels::Labels, metadata::HasMetadata,
        readiness::is_node_ready,
    },
    store::Row,
};

/// A node of a bound cluster, as the host has it.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MirroredNode {
    /// The name of the virtual Node.
    name: String,
    /// The node's name in the bound cluster.
    physical_name: String,
    /// Whether the virtual Node is Ready.
    ready: bool,
    /// The version of the node's kubelet.
    kubelet_version: Option<String>,
    /// The labels of the virtual Node.
    labels: Labels,
    /// What pods can use, by resource name.
    allocatable: Labels,
    /// The node's CSI drivers.
    drivers: Vec<CsiDriver>,
}

/// A CSI driver on a node.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CsiDriver {
    /// The driver's name.
    name: String,
    /// The driver's name for the node.
    #[serde(rename = "nodeID")]
    node_id: String,
    /// The labels that say where the node's volumes can be.
    topology_keys: Vec<String>,
    /// The most volumes that the driver can attach to the node.
    max_volumes: Option<i32>,
}

pub fn all() -> Vec<UtoipaMethodRouter<Arc<App>>> {
    vec![routes!(list_nodes)]
}

/// List a binding's mirrored nodes
///
/// They are read from the host cluster, each with its CSI drivers.
#[utoipa::path(
    get,
    path = "/api/v1/clusterbindings/{name}/nodes",
    operation_id = "listMirroredNodes",
    tag = "clusterbindings",
    extensions(("x-role" = json!(AccessRule::Viewer))),
    params(PageSizeQuery, PageTokenQuery),
    responses(Reply<Page<MirroredNode>>),
)]
async fn list_nodes(
    State(app): State<Arc<App>>,
    Path(path): Path<ResourcePath>,
    CheckedQuery(page_size): CheckedQuery<PageSizeQuery>,
    CheckedQuery(page_token): CheckedQuery<PageTokenQuery>,
) -> Result<Reply<Page<MirroredNode>>, Problem> {
    let key = path.into_key(Kind::ClusterBinding);
    let binding: Row = existing_row(&app.store, &key).await?;

    let all_of_binding = all_of(&binding.key.name);
    let one_page = one_page_of(&binding.key.name, &page_size, &page_token)?;
    let node_api = Api::<Node>::all(app.kubernetes.clone());
    let csi_node_api = Api::<CSINode>::all(app.kubernetes.clone());
    let listed = tokio::try_join!(node_api.list(&one_page), csi_node_api.list(&all_of_binding));
    let (nodes, csi_nodes) = listed.map_err(list_problem)?;

    Ok(Reply(Page {
        items: with_drivers(nodes.items, csi_nodes.items),
        next_page_token: next_page_token(&nodes.metadata),
        cursor: None,
    }))
}

fn with_drivers(nodes: Vec<Node>, csi_nodes: Vec<CSINode>) -> Vec<MirroredNode> {
    let mut drivers_by_node = HashMap::new();
    for csi_node in csi_nodes {
        drivers_by_node.insert(csi_node.name().to_owned(), csi_node.spec.drivers);
    }

    let mut mirrored = Vec::new();
    for node in nodes {
        let drivers = drivers_by_node.remove(node.name()).unwrap_or_default();
        mirrored.push(mirrored_node(node, drivers));
    }
    mirrored
}

fn mirrored_node(mut node: Node, drivers: Vec<CSINodeDriver>) -> MirroredNode {
    let ready = is_node_ready(&node);
    let status = node.status.take().unwrap_or_default();
    let quantities = status.allocatable.unwrap_or_default();
    let allocatable = quantities
        .into_iter()
        .map(|(name, quantity)| (name, quantity.0))
        .collect();

    MirroredNode {
        name: node.name().into(),
        physical_name: node.annotation(NODE_NAME).unwrap_or_default().into(),
        ready,
        kubelet_version: status.node_info.map(|info| info.kubelet_version),
        labels: node.metadata.labels.unwrap_or_default(),
        allocatable,
        drivers: drivers.into_iter().map(csi_driver).collect(),
    }
}

fn csi_driver(driver: CSINodeDriver) -> CsiDriver {
    CsiDriver {
        name: driver.name,
        node_id: driver.node_id,
        topology_keys: driver.topology_keys.unwrap_or_default(),
        max_volumes: driver.allocatable.and_then(|allocatable| allocatable.count),
    }
}
