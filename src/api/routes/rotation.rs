//! The routes that rotate an etcd cluster's CAs: in one call, or stage by stage.

use std::sync::Arc;

use axum::{extract::Path, response::Response};
use serde_json::Value;
use utoipa_axum::{router::UtoipaMethodRouter, routes};

use super::actions::submit_action;
use crate::{
    api::{
        access::AccessRule,
        app::App,
        extract::{
            path::ResourcePath,
            write::{WriteHeaders, WriteRequest},
        },
        problem::{Problem, ProblemCode},
        reply::success::Accepted,
        resources::edit::ActionRequest,
    },
    model::{action::Action, kind::Kind},
};

pub fn all() -> Vec<UtoipaMethodRouter<Arc<App>>> {
    vec![
        routes!(rotate_ca),
        routes!(trust_new_ca),
        routes!(switch_ca),
        routes!(drop_old_ca),
    ]
}

/// Replace the cluster's CAs
///
/// Afterwards the old client certificate is refused, so clients must read the credentials again.
/// For clients that read their CA only once, use the three stages instead.
#[utoipa::path(
    post,
    path = "/api/v1/namespaces/{namespace}/etcdclusters/{name}/rotate-ca",
    operation_id = "rotateEtcdClusterCa",
    tag = "etcdclusters",
    extensions(("x-role" = json!(AccessRule::Editor))),
    params(WriteHeaders),
    responses(Accepted),
)]
async fn rotate_ca(
    Path(path): Path<ResourcePath>,
    request: WriteRequest,
) -> Result<Response, Problem> {
    submit_ca_action(path, &request, Action::RotateCa).await
}

/// Trust a new CA beside the old one
///
/// The first stage of a rotation. Afterwards the credentials have both CAs: give them to every client.
#[utoipa::path(
    post,
    path = "/api/v1/namespaces/{namespace}/etcdclusters/{name}/rotate-ca/trust",
    operation_id = "trustEtcdClusterCa",
    tag = "etcdclusters",
    extensions(("x-role" = json!(AccessRule::Editor))),
    params(WriteHeaders),
    responses(Accepted),
)]
async fn trust_new_ca(
    Path(path): Path<ResourcePath>,
    request: WriteRequest,
) -> Result<Response, Problem> {
    submit_ca_action(path, &request, Action::TrustCa).await
}

/// Sign with the new CA
///
/// The second stage. Afterwards the credentials have a new client certificate, and the old one still works.
#[utoipa::path(
    post,
    path = "/api/v1/namespaces/{namespace}/etcdclusters/{name}/rotate-ca/switch",
    operation_id = "switchEtcdClusterCa",
    tag = "etcdclusters",
    extensions(("x-role" = json!(AccessRule::Editor))),
    params(WriteHeaders),
    responses(Accepted),
)]
async fn switch_ca(
    Path(path): Path<ResourcePath>,
    request: WriteRequest,
) -> Result<Response, Problem> {
    submit_ca_action(path, &request, Action::SwitchCa).await
}

/// Stop trusting the old CA
///
/// The last stage. Afterwards the old client certificate is refused.
#[utoipa::path(
    post,
    path = "/api/v1/namespaces/{namespace}/etcdclusters/{name}/rotate-ca/drop",
    operation_id = "dropEtcdClusterCa",
    tag = "etcdclusters",
    extensions(("x-role" = json!(AccessRule::Editor))),
    params(WriteHeaders),
    responses(Accepted),
)]
async fn drop_old_ca(
    Path(path): Path<ResourcePath>,
    request: WriteRequest,
) -> Result<Response, Problem> {
    submit_ca_action(path, &request, Action::DropCa).await
}

async fn submit_ca_action(
    path: ResourcePath,
    request: &WriteRequest,
    action: Action,
) -> Result<Response, Problem> {
    let key = path.into_key(Kind::EtcdCluster);
    submit_action(request, &key, |cluster| {
        if cluster.spec.pointer("/security/tls/enabled") == Some(&Value::Bool(false)) {
            let detail = format!("{key} does not use TLS, so it has no CA");
            return Err(Problem::new(ProblemCode::NotApplicable, detail));
        }
        Ok(ActionRequest::with_new_token(action))
    })
    .await
}
