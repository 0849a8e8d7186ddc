//! A stored row as the API shows it. These types borrow from the row, and pass its spec and status
//! on as they are stored.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    model::{
        kind::Kind,
        labels::{self, Labels, Origin},
        text,
    },
    store::{Row, Text, TextRow},
};

const ETAG_DIGITS: usize = 32;
static NO_LABELS: Labels = Labels::new();

/// A custom resource. `J` is how the row holds JSON: parsed, or as text.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ResourceView<'a, J> {
    api_version: &'static str,
    kind: Kind,
    metadata: Metadata<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    spec: Option<&'a J>,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<&'a J>,
}

impl<'a, J> ResourceView<'a, J> {
    pub fn of<M>(row: &'a Row<J, M>) -> Self
    where
        &'a M: Into<MapView<'a>>,
    {
        Self {
            api_version: row.key.kind.api_version(),
            kind: row.key.kind,
            metadata: Metadata::of(row),
            spec: Some(&row.spec),
            status: row.status.as_ref(),
        }
    }

    /// A binding or a store, as a tenant sees it.
    pub fn name_only<M>(row: &'a Row<J, M>) -> Self
    where
        &'a M: Into<MapView<'a>>,
    {
        let mut view = Self::of(row);
        view.metadata.labels = MapView::Parsed(&NO_LABELS);
        view.metadata.annotations = MapView::Parsed(&NO_LABELS);
        view.spec = None;
        view.status = None;
        view
    }
}

/// Labels or annotations, however the row holds them.
#[derive(Serialize)]
#[serde(untagged)]
pub enum MapView<'a> {
    Parsed(&'a Labels),
    Text(&'a Text),
}

impl<'a> From<&'a Labels> for MapView<'a> {
    fn from(map: &'a Labels) -> Self {
        Self::Parsed(map)
    }
}

impl<'a> From<&'a Text> for MapView<'a> {
    fn from(map: &'a Text) -> Self {
        Self::Text(map)
    }
}

/// What identifies a resource.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Metadata<'a> {
    /// The resource's name.
    name: &'a str,
    /// Absent for a kind that is in no namespace.
    #[serde(skip_serializing_if = "Option::is_none")]
    namespace: Option<&'a str>,
    /// Tells this resource from any other that has had its name.
    id: &'a str,
    /// What came through kubectl (`kubernetes`) can be read here, but not written.
    origin: Origin,
    /// Rises with each accepted request. `status.observedGeneration` reaches it when that has been carried out.
    generation: i64,
    /// The resource's labels.
    #[schemars(with = "Labels")]
    labels: MapView<'a>,
    /// The resource's annotations.
    #[schemars(with = "Labels")]
    annotations: MapView<'a>,
    /// When the resource was made.
    creation_timestamp: Timestamp,
    /// Set while the resource is being deleted.
    #[serde(skip_serializing_if = "Option::is_none")]
    deletion_timestamp: Option<Timestamp>,
}

impl<'a> Metadata<'a> {
    fn of<J, M>(row: &'a Row<J, M>) -> Self
    where
        &'a M: Into<MapView<'a>>,
    {
        let namespace = if row.key.kind.is_namespaced() {
            Some(row.key.namespace.as_str())
        } else {
            None
        };
        Self {
            name: &row.key.name,
            namespace,
            id: &row.id,
            origin: row.origin,
            generation: row.generation,
            labels: (&row.labels).into(),
            annotations: (&row.annotations).into(),
            creation_timestamp: row.created_at,
            deletion_timestamp: row.deleted_at,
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

/// A row of any kind, as its own route shows it.
#[derive(Serialize)]
#[serde(untagged)]
pub enum RowView<'a> {
    Resource(ResourceView<'a, Text>),
    Secret(Secret<'a>),
}

impl<'a> Secret<'a> {
    pub fn of(row: &'a Row) -> Self {
        Self {
            metadata: Metadata::of(row),
            keys: Vec::deserialize(&row.spec).unwrap_or_default(),
        }
    }
}

impl<'a> RowView<'a> {
    pub fn of(row: &'a TextRow) -> Self {
        if row.key.kind != Kind::Secret {
            return Self::Resource(ResourceView::of(row));
        }
        Self::Secret(Secret {
            metadata: Metadata::of(row),
            keys: serde_json::from_str(row.spec.get()).unwrap_or_default(),
        })
    }
}

/// Covers what a user can write, and so does not change with status.
pub fn etag(row: &Row) -> String {
    // A Secret's values are not in its spec, and a digest of them would let a viewer test guesses.
    if row.key.kind == Kind::Secret {
        let version = format!("{}/{}", row.id, row.generation);
        return format!("\"{}\"", text::digest(version, ETAG_DIGITS));
    }
    let set_by_user = [unreserved(&row.labels), unreserved(&row.annotations)];
    let covered = serde_json::to_vec(&(&row.id, &row.spec, set_by_user)).unwrap_or_default();
    format!("\"{}\"", text::digest(covered, ETAG_DIGITS))
}

fn unreserved(map: &Labels) -> Vec<(&String, &String)> {
    map.iter()
        .filter(|(key, _)| !labels::is_reserved(key))
        .collect()
}
