//! Reads resources, and what the caller may see.

use std::collections::BTreeSet;

use axum::response::IntoResponse;
use http::header;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{
    api::{
        auth::{Level, Role},
        call::Call,
        problem::Problem,
        replies::{self, Page, Resource, Shown, etag, verbatim},
        route::{Answer, Parameter},
    },
    model::{binding::ClusterBindingSpec, kind::Kind, selector},
    store::{ListFilter, Row},
};

/// For a tenant on a binding route: the entries of `allowedNamespaces` that let it see a binding's name.
fn binding_tenancy(call: &Call) -> Option<Vec<String>> {
    let mut namespaces = call
        .caller
        .visible()
        .filter(|_| call.key.kind == Kind::ClusterBinding)?;
    if !namespaces.is_empty() {
        namespaces.push("*".into());
    }
    Some(namespaces)
}

pub async fn get(call: Call) -> Answer {
    let missing = || Problem::not_found(&call.key);
    if call.key.kind == Kind::Secret {
        let row: Row<Box<RawValue>> = call.app.store.get(&call.key).await?.ok_or_else(missing)?;
        return verbatim(&Shown::of(&row, true));
    }
    let row: Row = call.app.store.get(&call.key).await?.ok_or_else(missing)?;
    match binding_tenancy(&call) {
        None => Ok(([(header::ETAG, etag(&row))], verbatim(&Resource::of(&row))?).into_response()),
        Some(namespaces) => {
            let usable = ClusterBindingSpec::deserialize(&row.spec)
                .is_ok_and(|spec| namespaces.iter().any(|namespace| spec.allows(namespace)));
            if usable {
                verbatim(&Resource::of(&row).name_only())
            } else {
                Err(missing())
            }
        }
    }
}

pub async fn list(call: Call) -> Answer {
    let (size, usable_by) = (call.page_size()?, binding_tenancy(&call));
    let whole = usable_by.is_none();
    let selector = selector::parse(call.text(Parameter::LabelSelector).unwrap_or_default())
        .map_err(|cause| Problem::bad_parameter("labelSelector", cause))?;
    if !whole && !selector.is_empty() {
        return Err(Problem::bad_parameter(
            "labelSelector",
            "needs the role admin or viewer here: a tenant does not see the labels of bindings",
        ));
    }
    let filter = ListFilter {
        namespaces: match call.key.namespace.as_str() {
            "" => call.caller.visible().filter(|_| whole),
            namespace => Some(vec![namespace.into()]),
        },
        selector,
        cluster_name: call.text(Parameter::ClusterName).map(String::from),
        usable_by,
        after: call
            .page_start(|position| {
                position
                    .split_once('/')
                    .map(|(namespace, name)| (namespace.into(), name.into()))
            })?
            .unwrap_or_default(),
        limit: size + 1,
    };
    let (mut rows, cursor) = call.app.store.list(call.key.kind, &filter).await?;
    let next_page_token = replies::cut(&mut rows, size, |row| {
        format!("{}/{}", row.key.namespace, row.key.name)
    });
    let items = rows.iter().map(|row| Shown::of(row, whole)).collect();
    verbatim(&Page {
        items,
        next_page_token,
        cursor: Some(cursor.to_string()),
    })
}

/// The caller, and the defaults that apply to its requests.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Me {
    /// The token's subject.
    subject: String,
    /// `admin`, `viewer`, `NAMESPACE:editor` or `NAMESPACE:viewer`.
    roles: Vec<String>,
    /// The version of an etcd cluster that names none.
    default_etcd_version: String,
}

pub async fn me(call: Call) -> Answer {
    let roles = call.caller.roles.iter().map(Role::to_string).collect();
    Ok(replies::json(&Me {
        subject: call.caller.subject,
        roles,
        default_etcd_version: call.app.admission.policy.default_version.clone(),
    }))
}

/// A tenant.
#[derive(Serialize, JsonSchema)]
pub struct Namespace {
    /// The namespace's name.
    name: String,
    /// Whether the caller may write there.
    editable: bool,
}

pub async fn namespaces(call: Call) -> Answer {
    let mut names = BTreeSet::from_iter(call.caller.named_namespaces());
    if call.caller.visible().is_none() {
        names.extend(call.app.store.namespaces().await?);
    }
    let items = names
        .into_iter()
        .map(|name| Namespace {
            editable: call.caller.level(&name) == Some(Level::Editor),
            name,
        })
        .collect();
    Ok(replies::json(&Page {
        items,
        next_page_token: None,
        cursor: None,
    }))
}
