//! The API's only reads of Kubernetes: mirrored nodes and client credentials, which are not recorded.

use std::collections::HashMap;

use jiff::Timestamp;
use k8s_openapi::api::{
    core::v1::{Node, Secret},
    storage::v1::{CSINode, CSINodeDriver},
};
use kube::{Api, api::ListParams};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    call::{Call, page_token},
    problem::Problem,
    replies::{self, Page},
    route::Answer,
};
use crate::{
    model::{
        binding::{BINDING_LABEL, NODE_NAME},
        cluster_status::{EtcdClusterStatus, client_secret_name},
        kubeconfig::certificate_end,
        marks::{self, Labels, Marked},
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

/// What a client needs to connect. Without TLS there are only endpoints.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Credentials {
    /// URLs for clients in the same Kubernetes cluster.
    endpoints: Vec<String>,
    /// URLs for clients outside it.
    external_endpoints: Vec<String>,
    /// The CA certificates to trust, in PEM.
    ca: Option<String>,
    /// The client's certificate, in PEM.
    certificate: Option<String>,
    /// The client's private key, in PEM.
    key: Option<String>,
    /// When the certificate ends.
    not_after: Option<Timestamp>,
}

fn unreachable(error: kube::Error) -> Problem {
    tracing::warn!(%error, "cannot read the host cluster");
    Problem::unavailable("Kubernetes")
}

async fn row(call: &Call) -> Result<Row, Problem> {
    call.app
        .store
        .get(&call.key)
        .await?
        .ok_or_else(|| Problem::not_found(&call.key))
}

pub async fn nodes(call: Call) -> Answer {
    let of_binding =
        ListParams::default().labels(&format!("{BINDING_LABEL}={}", row(&call).await?.key.name));
    let page = ListParams {
        limit: call.page_size()?.try_into().ok(),
        continue_token: call.page_start(|token| Some(token.into()))?,
        ..of_binding.clone()
    };
    let (nodes, csi_nodes) = (
        Api::<Node>::all(call.app.kubernetes.clone()),
        Api::<CSINode>::all(call.app.kubernetes.clone()),
    );
    let (nodes, csi_nodes) = tokio::try_join!(nodes.list(&page), csi_nodes.list(&of_binding))
        .map_err(|error| match error {
            kube::Error::Api(status) if [400, 410].contains(&status.code) => {
                Problem::bad_parameter("pageToken", "has expired; list from the start")
            }
            error => unreachable(error),
        })?;
    let mut drivers: HashMap<_, _> = csi_nodes
        .into_iter()
        .map(|csi_node| (csi_node.name().to_owned(), csi_node.spec.drivers))
        .collect();
    let next_page_token = nodes
        .metadata
        .continue_
        .as_deref()
        .filter(|token| !token.is_empty())
        .map(page_token);
    let items = nodes
        .into_iter()
        .map(|node| mirrored(drivers.remove(node.name()).unwrap_or_default(), node))
        .collect();
    Ok(replies::json(&Page {
        items,
        next_page_token,
        cursor: None,
    }))
}

fn mirrored(drivers: Vec<CSINodeDriver>, mut node: Node) -> MirroredNode {
    let status = node.status.take().unwrap_or_default();
    let driver = |driver: CSINodeDriver| CsiDriver {
        name: driver.name,
        node_id: driver.node_id,
        topology_keys: driver.topology_keys.unwrap_or_default(),
        max_volumes: driver.allocatable.and_then(|allocatable| allocatable.count),
    };
    MirroredNode {
        name: node.name().into(),
        physical_name: node.annotation(NODE_NAME).unwrap_or_default().into(),
        ready: status
            .conditions
            .iter()
            .flatten()
            .any(|condition| condition.type_ == "Ready" && condition.status == "True"),
        kubelet_version: status.node_info.map(|info| info.kubelet_version),
        labels: node.metadata.labels.unwrap_or_default(),
        allocatable: status
            .allocatable
            .into_iter()
            .flatten()
            .map(|(name, amount)| (name, amount.0))
            .collect(),
        drivers: drivers.into_iter().map(driver).collect(),
    }
}

pub async fn credentials(call: Call) -> Answer {
    let row = row(&call).await?;
    let not_ready = || {
        Problem::conflict(
            "not_ready",
            format!("{} has no credentials yet; its status says why", call.key),
        )
    };
    let status = row
        .status
        .as_ref()
        .and_then(|status| EtcdClusterStatus::deserialize(status).ok());
    let status = status
        .filter(|status| !status.client_endpoints.is_empty())
        .ok_or_else(not_ready)?;
    let mut data = Default::default();
    if row.spec.pointer("/security/tls/enabled") != Some(&Value::Bool(false)) {
        let secrets = Api::<Secret>::namespaced(call.app.kubernetes.clone(), &call.key.namespace);
        let secret = secrets
            .get_opt(&client_secret_name(&call.key.name))
            .await
            .map_err(unreachable)?;
        let own = secret.filter(|secret| secret.annotation(marks::OWNER) == Some(&call.key.path()));
        data = own.and_then(|secret| secret.data).ok_or_else(not_ready)?;
    }
    let pem = |key: &str| {
        data.get(key)
            .map(|bytes: &k8s_openapi::ByteString| String::from_utf8_lossy(&bytes.0).into_owned())
    };
    Ok(replies::json(&Credentials {
        endpoints: status.client_endpoints,
        external_endpoints: status.external_endpoints,
        not_after: pem("tls.crt").and_then(|certificate| certificate_end(certificate.as_bytes())),
        ca: pem("ca.crt"),
        certificate: pem("tls.crt"),
        key: pem("tls.key"),
    }))
}
