//! A row of the table `resources`: what is desired of one resource, and what was last observed.

use jiff::Timestamp;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, value::RawValue};
use sqlx::{Row as _, postgres::PgRow, types::Json};

use super::{error::Result, sql::parse_kind};
use crate::model::{
    kind::Key,
    labels::{Labels, Origin},
};

/// The namespaces whose rows a caller may see. `None` stands for all, and for the bindings too.
pub type Visible = Option<Vec<String>>;

/// JSON that is only passed on. Parsed, it would take many times the memory.
pub type Text = Box<RawValue>;

pub type TextRow = Row<Text, Text>;

/// `J` is how the spec and the status are held, and `M` how the labels and the annotations are.
#[derive(Clone, Debug, PartialEq)]
pub struct Row<J = Value, M = Labels> {
    pub key: Key,
    pub id: String,
    /// The UID that the resource was last seen with.
    pub uid: Option<String>,
    pub origin: Origin,
    /// Goes up by one with each request.
    pub generation: i64,
    /// The newest generation that has reached Kubernetes.
    pub applied_generation: i64,
    pub labels: M,
    pub annotations: M,
    pub spec: J,
    /// Actions that have not ended, from name to token.
    pub requests: Labels,
    /// A kubeconfig or a Secret's values, encrypted.
    pub credential: Option<Vec<u8>>,
    pub status: Option<J>,
    pub created_at: Timestamp,
    /// When the delete was asked for. The row stays until the resource is gone.
    pub deleted_at: Option<Timestamp>,
}

/// The columns that [`Row::read`] takes, in its order, four to a line.
pub(super) const COLUMNS: &str = "\
    kind, namespace, name, id, \
    uid, origin, generation, applied_generation, \
    labels, annotations, spec, requests, \
    credential, status, created_at, deleted_at";

/// [`COLUMNS`], with NULL for those that can be large if the row has more than `most_bytes`.
pub(super) fn columns_up_to(most_bytes: &str) -> String {
    let columns = COLUMNS.split(", ").map(|column| match column {
        "labels" | "annotations" | "spec" | "credential" | "status" => {
            format!("CASE WHEN bytes <= {most_bytes} THEN {column} END")
        }
        _ => column.into(),
    });
    columns.collect::<Vec<_>>().join(", ")
}

impl<J: DeserializeOwned, M: DeserializeOwned> Row<J, M> {
    /// Reads [`COLUMNS`] by index and with no check of their types, which for a page would cost as
    /// much as the decoding.
    pub(super) fn read(row: &PgRow) -> Result<Self> {
        let kind = parse_kind(text_at(row, 0)?)?;
        Ok(Self {
            key: kind.key(text_at(row, 1)?, text_at(row, 2)?),
            id: row.try_get_unchecked(3)?,
            uid: row.try_get_unchecked(4)?,
            origin: Origin::named(text_at(row, 5)?),
            generation: row.try_get_unchecked(6)?,
            applied_generation: row.try_get_unchecked(7)?,
            labels: json_at(row, 8)?,
            annotations: json_at(row, 9)?,
            spec: json_at(row, 10)?,
            requests: json_at(row, 11)?,
            credential: row.try_get_unchecked(12)?,
            status: optional_json_at(row, 13)?,
            created_at: time_at(row, 14)?,
            deleted_at: optional_time_at(row, 15)?,
        })
    }
}

impl Row {
    /// A row that has not been written yet.
    pub fn blank(key: Key, id: String) -> Self {
        Self {
            key,
            id,
            uid: None,
            origin: Origin::Api,
            generation: 0,
            applied_generation: 0,
            labels: Labels::new(),
            annotations: Labels::new(),
            spec: Value::Null,
            requests: Labels::new(),
            credential: None,
            status: None,
            created_at: Timestamp::now(),
            deleted_at: None,
        }
    }
}

/// A row in JSON, by the names of its columns. That is how a shared statement takes many at once.
#[derive(Serialize)]
pub(super) struct RowRecord<'a> {
    kind: &'static str,
    namespace: &'a str,
    name: &'a str,
    id: &'a str,
    uid: Option<&'a str>,
    origin: &'static str,
    generation: i64,
    applied_generation: i64,
    labels: &'a Labels,
    annotations: &'a Labels,
    spec: &'a Value,
    requests: &'a Labels,
    /// In Postgres's text form for bytes.
    credential: Option<String>,
    status: Option<&'a Value>,
    created_at: Timestamp,
    deleted_at: Option<Timestamp>,
}

impl<'a> RowRecord<'a> {
    pub(super) fn of(row: &'a Row) -> Self {
        let credential = row.credential.as_ref();
        Self {
            kind: row.key.kind.name(),
            namespace: &row.key.namespace,
            name: &row.key.name,
            id: &row.id,
            uid: row.uid.as_deref(),
            origin: row.origin.name(),
            generation: row.generation,
            applied_generation: row.applied_generation,
            labels: &row.labels,
            annotations: &row.annotations,
            spec: &row.spec,
            requests: &row.requests,
            credential: credential.map(|bytes| format!(r"\x{}", hex::encode(bytes))),
            status: row.status.as_ref(),
            created_at: row.created_at,
            deleted_at: row.deleted_at,
        }
    }
}

fn text_at(row: &PgRow, index: usize) -> sqlx::Result<&str> {
    row.try_get_unchecked(index)
}

fn json_at<T: DeserializeOwned>(row: &PgRow, index: usize) -> sqlx::Result<T> {
    let json: Json<T> = row.try_get_unchecked(index)?;
    Ok(json.0)
}

fn optional_json_at<T: DeserializeOwned>(row: &PgRow, index: usize) -> sqlx::Result<Option<T>> {
    let json: Option<Json<T>> = row.try_get_unchecked(index)?;
    Ok(json.map(|json| json.0))
}

fn time_at(row: &PgRow, index: usize) -> sqlx::Result<Timestamp> {
    let time: jiff_sqlx::Timestamp = row.try_get_unchecked(index)?;
    Ok(time.to_jiff())
}

fn optional_time_at(row: &PgRow, index: usize) -> sqlx::Result<Option<Timestamp>> {
    let time: Option<jiff_sqlx::Timestamp> = row.try_get_unchecked(index)?;
    Ok(time.map(jiff_sqlx::Timestamp::to_jiff))
}
