//! The routes that tell a caller who it is, and which namespaces it may see.

use std::{collections::BTreeSet, sync::Arc};

use axum::extract::State;
use schemars::JsonSchema;
use serde::Serialize;
use utoipa_axum::{router::UtoipaMethodRouter, routes};

use crate::{
    api::{
        access::AccessRule,
        app::App,
        auth::{Caller, Level, Role},
        problem::Problem,
        reply::{page::Page, success::Reply},
    },
    model::replies::Me,
};

pub fn all() -> Vec<UtoipaMethodRouter<Arc<App>>> {
    vec![routes!(get_caller), routes!(list_namespaces)]
}

/// Say who the caller is
#[utoipa::path(
    get,
    path = "/api/v1/me",
    operation_id = "getCaller",
    tag = "access",
    extensions(("x-role" = json!(AccessRule::Any))),
    responses(Reply<Me>),
)]
async fn get_caller(State(app): State<Arc<App>>, caller: Caller) -> Reply<Me> {
    Reply(Me {
        subject: caller.subject,
        name: caller.name,
        roles: caller.roles.iter().map(Role::to_string).collect(),
        default_etcd_version: app.admission.policy.default_version.clone(),
    })
}

/// A tenant.
#[derive(Serialize, JsonSchema)]
pub struct Namespace {
    /// The namespace's name.
    name: String,
    /// Whether the caller may write there.
    editable: bool,
}

/// List the caller's namespaces
///
/// A namespace is a tenant. It is made on first use.
#[utoipa::path(
    get,
    path = "/api/v1/namespaces",
    operation_id = "listNamespaces",
    tag = "access",
    extensions(("x-role" = json!(AccessRule::Any))),
    responses(Reply<Page<Namespace>>),
)]
async fn list_namespaces(
    State(app): State<Arc<App>>,
    caller: Caller,
) -> Result<Reply<Page<Namespace>>, Problem> {
    let mut names = BTreeSet::from_iter(caller.named_namespaces());
    if caller.sees_everything() {
        names.extend(app.store.namespaces().await?);
    }

    let namespaces = names.into_iter().map(|name| Namespace {
        editable: caller.level(&name) == Some(Level::Editor),
        name,
    });
    Ok(Reply(Page {
        items: namespaces.collect(),
        next_page_token: None,
        cursor: None,
    }))
}
