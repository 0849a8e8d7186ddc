//! The bodies of replies.

use axum::{
    Json,
    response::{IntoResponse, Response},
};
use http::header;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::value::RawValue;

use super::{problem::Problem, route::Answer};
use crate::{
    model::{
        kind::Kind,
        marks::{self, Labels, Origin},
        object::to_json,
        text,
    },
    store::Row,
};

/// A reply in which what is not set is absent.
pub fn json(body: &impl Serialize) -> Response {
    Json(to_json(body)).into_response()
}

/// A reply that is written as it is, in one pass. axum's `Json` is slower on the many small pieces of a page.
pub fn verbatim(body: &impl Serialize) -> Answer {
    Ok((
        [(header::CONTENT_TYPE, "application/json")],
        serde_json::to_vec(body).map_err(Problem::internal)?,
    )
        .into_response())
}

/// A resource. Its spec and status are passed on as they are stored.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Resource<'a, J> {
    api_version: &'static str,
    kind: Kind,
    metadata: Metadata<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    spec: Option<&'a J>,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<&'a J>,
}

/// What identifies a resource.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Metadata<'a> {
    /// The resource's name.
    name: &'a str,
    /// Absent for a ClusterBinding.
    #[serde(skip_serializing_if = "Option::is_none")]
    namespace: Option<&'a str>,
    /// Tells this resource from any other that has had its name.
    id: &'a str,
    /// What came through kubectl (`kubernetes`) can be read here, but not written.
    origin: Origin,
    /// Rises with each accepted request. `status.observedGeneration` reaches it when that has been carried out.
    generation: i64,
    /// The resource's labels.
    labels: &'a Labels,
    /// The resource's annotations.
    annotations: &'a Labels,
    /// When the resource was made.
    creation_timestamp: Timestamp,
    /// Set while the resource is being deleted.
    #[serde(skip_serializing_if = "Option::is_none")]
    deletion_timestamp: Option<Timestamp>,
}

static NONE: Labels = Labels::new();

impl<'a, J> Resource<'a, J> {
    pub fn of(row: &'a Row<J>) -> Self {
        let metadata = Metadata {
            name: &row.key.name,
            namespace: row.key.kind.is_namespaced().then_some(&row.key.namespace),
            id: &row.id,
            origin: row.origin,
            generation: row.generation,
            labels: &row.labels,
            annotations: &row.annotations,
            creation_timestamp: row.created_at,
            deletion_timestamp: row.deleted_at,
        };
        Self {
            api_version: row.key.kind.api_version(),
            kind: row.key.kind,
            metadata,
            spec: Some(&row.spec),
            status: row.status.as_ref(),
        }
    }

    /// A binding, as a tenant sees it.
    pub fn name_only(self) -> Self {
        Self {
            metadata: Metadata {
                labels: &NONE,
                annotations: &NONE,
                ..self.metadata
            },
            spec: None,
            status: None,
            ..self
        }
    }
}

/// A row as its own route shows it.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Shown<'a> {
    Resource(Resource<'a, Box<RawValue>>),
    Secret(Secret<'a>),
}

impl<'a> Shown<'a> {
    pub fn of(row: &'a Row<Box<RawValue>>, whole: bool) -> Self {
        let resource = Resource::of(row);
        match row.key.kind {
            Kind::Secret => Self::Secret(Secret {
                metadata: resource.metadata,
                keys: serde_json::from_str(row.spec.get()).unwrap_or_default(),
            }),
            _ => Self::Resource(if whole {
                resource
            } else {
                resource.name_only()
            }),
        }
    }
}

/// A Secret that was put through REST, without its values.
#[derive(Serialize, JsonSchema)]
pub struct Secret<'a> {
    metadata: Metadata<'a>,
    /// The names of its values.
    keys: Vec<String>,
}

/// Covers what a user can write, and so does not change with status.
pub fn etag(row: &Row) -> String {
    let own = [&row.labels, &row.annotations]
        .map(|map| Vec::from_iter(map.iter().filter(|(key, _)| !marks::is_reserved(key))));
    format!(
        "\"{}\"",
        text::digest(
            serde_json::to_vec(&(&row.id, &row.spec, own)).unwrap_or_default(),
            32
        )
    )
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Page<T> {
    pub items: Vec<T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_page_token: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
}

/// Cuts `items`, of which one more than `size` was asked for, to a page. Gives the token of the next.
pub fn cut<T>(items: &mut Vec<T>, size: i64, position: impl Fn(&T) -> String) -> Option<String> {
    let size = usize::try_from(size)
        .ok()
        .filter(|size| items.len() > *size)?;
    items.truncate(size);
    items
        .last()
        .map(|last| super::call::page_token(&position(last)))
}
