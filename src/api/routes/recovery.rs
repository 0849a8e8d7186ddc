//! The routes by which a user decides about a cluster's data: which to go on with, which may go,
//! and whether a restore goes ahead.

use std::sync::Arc;

use axum::{extract::Path, response::Response};
use serde::Deserialize;
use utoipa_axum::{router::UtoipaMethodRouter, routes};

use super::actions::{check_not_busy, is_listed, submit_action};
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
    model::{action::Action, kind::Kind, restore::EtcdRestoreStatus},
};

pub fn all() -> Vec<UtoipaMethodRouter<Arc<App>>> {
    vec![
        routes!(accept_choice),
        routes!(discard_claim),
        routes!(cancel_restore),
    ]
}

#[derive(Deserialize)]
struct ChoicePath {
    namespace: String,
    name: String,
    choice: String,
}

/// Let a halted cluster go on
///
/// A cluster whose data is in doubt lists its choices in `status.choices`. The claims that the choice goes against are retired, not deleted.
#[utoipa::path(
    post,
    path = "/api/v1/namespaces/{namespace}/etcdclusters/{name}/choices/{choice}/accept",
    operation_id = "acceptEtcdClusterChoice",
    tag = "etcdclusters",
    extensions(("x-role" = json!(AccessRule::Editor))),
    params(WriteHeaders),
    responses(Accepted),
)]
async fn accept_choice(
    Path(path): Path<ChoicePath>,
    request: WriteRequest,
) -> Result<Response, Problem> {
    let key = Kind::EtcdCluster.key(&path.namespace, &path.name);
    submit_action(&request, &key, |cluster| {
        if !is_listed(cluster, "choices", "id", &path.choice) {
            return Err(Problem::not_found(format!(
                "the choice {} of {key}",
                path.choice
            )));
        }
        check_not_busy(cluster, Action::Accept, &path.choice, "accepted")?;
        Ok(ActionRequest {
            action: Action::Accept,
            token: path.choice.clone(),
        })
    })
    .await
}

#[derive(Deserialize)]
struct ClaimPath {
    namespace: String,
    name: String,
    claim: String,
}

/// Delete a retired claim now
///
/// The claim is one of `status.retiredClaims`. Its data cannot be brought back.
#[utoipa::path(
    post,
    path = "/api/v1/namespaces/{namespace}/etcdclusters/{name}/retired-claims/{claim}/discard",
    operation_id = "discardEtcdClusterClaim",
    tag = "etcdclusters",
    extensions(("x-role" = json!(AccessRule::Editor))),
    params(WriteHeaders),
    responses(Accepted),
)]
async fn discard_claim(
    Path(path): Path<ClaimPath>,
    request: WriteRequest,
) -> Result<Response, Problem> {
    let key = Kind::EtcdCluster.key(&path.namespace, &path.name);
    submit_action(&request, &key, |cluster| {
        if !is_listed(cluster, "retiredClaims", "name", &path.claim) {
            return Err(Problem::not_found(format!(
                "the retired claim {} of {key}",
                path.claim
            )));
        }
        check_not_busy(cluster, Action::Discard, &path.claim, "discarded")?;
        Ok(ActionRequest {
            action: Action::Discard,
            token: path.claim.clone(),
        })
    })
    .await
}

/// Cancel a restore
///
/// Unlike a delete, it keeps the restore, and its operation fails if the restore switches or completes first.
#[utoipa::path(
    post,
    path = "/api/v1/namespaces/{namespace}/etcdrestores/{name}/cancel",
    operation_id = "cancelEtcdRestore",
    tag = "etcdrestores",
    extensions(("x-role" = json!(AccessRule::Editor))),
    params(WriteHeaders),
    responses(Accepted),
)]
async fn cancel_restore(
    Path(path): Path<ResourcePath>,
    request: WriteRequest,
) -> Result<Response, Problem> {
    let key = path.into_key(Kind::EtcdRestore);
    submit_action(&request, &key, |restore| {
        let status = restore.status.as_ref();
        let status = status.and_then(|status| EtcdRestoreStatus::deserialize(status).ok());
        let status = status.unwrap_or_default();
        if status.restored_cluster.is_some() || status.common.is_finished() {
            let detail = format!("it is too late: {key} has switched or ended");
            return Err(Problem::new(ProblemCode::NotApplicable, detail));
        }

        // The token is the cause that the restore's status gives.
        let caller = &request.caller;
        let who = caller.name.as_ref().unwrap_or(&caller.subject);
        Ok(ActionRequest {
            action: Action::Cancel,
            token: format!("{who} asked for that"),
        })
    })
    .await
}
