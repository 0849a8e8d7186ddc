//! The routes that ask a controller to do something once.

use std::sync::Arc;

use axum::{extract::Path, response::Response};
use serde::Deserialize;
use utoipa_axum::{router::UtoipaMethodRouter, routes};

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
        resources::{
            edit::{ActionRequest, Edit},
            submit::submit,
        },
    },
    model::{
        action::Action,
        kind::{Key, Kind},
        operation::Verb,
    },
    store::Row,
};

pub fn all() -> Vec<UtoipaMethodRouter<Arc<App>>> {
    vec![
        routes!(retry_binding),
        routes!(defragment_cluster),
        routes!(restart_cluster),
        routes!(replace_member),
        routes!(run_backup),
        routes!(retry_backup),
        routes!(rotate_user),
        routes!(retry_store),
    ]
}

/// Probe a bound cluster now
///
/// The count of retries starts again.
#[utoipa::path(
    post,
    path = "/api/v1/clusterbindings/{name}/retry",
    operation_id = "retryClusterBinding",
    tag = "clusterbindings",
    extensions(("x-role" = json!(AccessRule::Admin))),
    params(WriteHeaders),
    responses(Accepted),
)]
async fn retry_binding(
    Path(path): Path<ResourcePath>,
    request: WriteRequest,
) -> Result<Response, Problem> {
    let key = path.into_key(Kind::ClusterBinding);
    submit_action(&request, &key, |_| {
        Ok(ActionRequest::with_new_token(Action::Retry))
    })
    .await
}

/// Defragment every member
///
/// One at a time, each taken out of the client Service, and never while it leads.
#[utoipa::path(
    post,
    path = "/api/v1/namespaces/{namespace}/etcdclusters/{name}/defragment",
    operation_id = "defragmentEtcdCluster",
    tag = "etcdclusters",
    extensions(("x-role" = json!(AccessRule::Editor))),
    params(WriteHeaders),
    responses(Accepted),
)]
async fn defragment_cluster(
    Path(path): Path<ResourcePath>,
    request: WriteRequest,
) -> Result<Response, Problem> {
    let key = path.into_key(Kind::EtcdCluster);
    submit_action(&request, &key, |_| {
        Ok(ActionRequest::with_new_token(Action::Defragment))
    })
    .await
}

/// Restart every member
///
/// One at a time, the leader last.
#[utoipa::path(
    post,
    path = "/api/v1/namespaces/{namespace}/etcdclusters/{name}/restart",
    operation_id = "restartEtcdCluster",
    tag = "etcdclusters",
    extensions(("x-role" = json!(AccessRule::Editor))),
    params(WriteHeaders),
    responses(Accepted),
)]
async fn restart_cluster(
    Path(path): Path<ResourcePath>,
    request: WriteRequest,
) -> Result<Response, Problem> {
    let key = path.into_key(Kind::EtcdCluster);
    submit_action(&request, &key, |_| {
        Ok(ActionRequest::with_new_token(Action::Restart))
    })
    .await
}

#[derive(Deserialize)]
struct MemberPath {
    namespace: String,
    name: String,
    member: String,
}

/// Replace one member
///
/// The member and its volume make way for new ones.
#[utoipa::path(
    post,
    path = "/api/v1/namespaces/{namespace}/etcdclusters/{name}/members/{member}/replace",
    operation_id = "replaceEtcdMember",
    tag = "etcdclusters",
    extensions(("x-role" = json!(AccessRule::Editor))),
    params(WriteHeaders),
    responses(Accepted),
)]
async fn replace_member(
    Path(path): Path<MemberPath>,
    request: WriteRequest,
) -> Result<Response, Problem> {
    let key = Kind::EtcdCluster.key(&path.namespace, &path.name);
    submit_action(&request, &key, |cluster| {
        check_replaceable(cluster, &path.member)?;
        Ok(ActionRequest {
            action: Action::Replace,
            token: path.member.clone(),
        })
    })
    .await
}

fn check_replaceable(cluster: &Row, member: &str) -> Result<(), Problem> {
    if !is_listed(cluster, "members", "name", member) {
        let what = format!("the member {member} of {}", cluster.key);
        return Err(Problem::not_found(what));
    }
    check_not_busy(cluster, Action::Replace, member, "replaced")
}

/// An action whose token names its subject can have only one subject at a time.
pub(super) fn check_not_busy(
    row: &Row,
    action: Action,
    token: &str,
    done: &str,
) -> Result<(), Problem> {
    match row.requests.get(action.name()) {
        Some(other) if other != token => {
            let detail = format!("{other} is still being {done}");
            Err(Problem::new(ProblemCode::Busy, detail))
        }
        _ => Ok(()),
    }
}

/// Whether a list in the row's status has an item whose `field` is `value`.
pub(super) fn is_listed(row: &Row, list: &str, field: &str, value: &str) -> bool {
    let items = row
        .status
        .as_ref()
        .and_then(|status| status.get(list)?.as_array());
    items.is_some_and(|items| items.iter().any(|item| item[field] == value))
}

/// Run a schedule now
///
/// The operation ends with the backup that it starts.
#[utoipa::path(
    post,
    path = "/api/v1/namespaces/{namespace}/etcdbackups/{name}/run",
    operation_id = "runEtcdBackup",
    tag = "etcdbackups",
    extensions(("x-role" = json!(AccessRule::Editor))),
    params(WriteHeaders),
    responses(Accepted),
)]
async fn run_backup(
    Path(path): Path<ResourcePath>,
    request: WriteRequest,
) -> Result<Response, Problem> {
    let key = path.into_key(Kind::EtcdBackup);
    submit_action(&request, &key, |backup| {
        if backup.spec.get("schedule").is_none() {
            let detail =
                format!("{key} has no schedule, so it runs only once; make another backup");
            return Err(Problem::new(ProblemCode::NotApplicable, detail));
        }
        Ok(ActionRequest::with_new_token(Action::Run))
    })
    .await
}

/// Check a backup again
///
/// A verification that failed is repeated. A schedule checks its store now, unless that is a BackupStore, which has its own check.
#[utoipa::path(
    post,
    path = "/api/v1/namespaces/{namespace}/etcdbackups/{name}/retry",
    operation_id = "retryEtcdBackup",
    tag = "etcdbackups",
    extensions(("x-role" = json!(AccessRule::Editor))),
    params(WriteHeaders),
    responses(Accepted),
)]
async fn retry_backup(
    Path(path): Path<ResourcePath>,
    request: WriteRequest,
) -> Result<Response, Problem> {
    let key = path.into_key(Kind::EtcdBackup);
    submit_action(&request, &key, |_| {
        Ok(ActionRequest::with_new_token(Action::Retry))
    })
    .await
}

/// Give a user new credentials
///
/// The operation succeeds when the new ones work, and the old ones no longer do. The user's name in etcd changes too.
#[utoipa::path(
    post,
    path = "/api/v1/namespaces/{namespace}/etcdusers/{name}/rotate",
    operation_id = "rotateEtcdUser",
    tag = "etcdusers",
    extensions(("x-role" = json!(AccessRule::Editor))),
    params(WriteHeaders),
    responses(Accepted),
)]
async fn rotate_user(
    Path(path): Path<ResourcePath>,
    request: WriteRequest,
) -> Result<Response, Problem> {
    let key = path.into_key(Kind::EtcdUser);
    submit_action(&request, &key, |_| {
        Ok(ActionRequest::with_new_token(Action::Rotate))
    })
    .await
}

/// Check a store now
#[utoipa::path(
    post,
    path = "/api/v1/backupstores/{name}/retry",
    operation_id = "retryBackupStore",
    tag = "backupstores",
    extensions(("x-role" = json!(AccessRule::Admin))),
    params(WriteHeaders),
    responses(Accepted),
)]
async fn retry_store(
    Path(path): Path<ResourcePath>,
    request: WriteRequest,
) -> Result<Response, Problem> {
    let key = path.into_key(Kind::BackupStore);
    submit_action(&request, &key, |_| {
        Ok(ActionRequest::with_new_token(Action::Retry))
    })
    .await
}

/// Records an action on an existing resource. `decide` may refuse it, given the resource's row.
pub(super) async fn submit_action(
    request: &WriteRequest,
    key: &Key,
    decide: impl Fn(&Row) -> Result<ActionRequest, Problem> + Sync,
) -> Result<Response, Problem> {
    submit(request, key, |old| {
        let row = old.ok_or_else(|| Problem::not_found(key))?;
        let requested = decide(row)?;
        Ok(Edit {
            row: row.clone(),
            verb: Verb::from(requested.action),
            action: Some(requested),
        })
    })
    .await
}
