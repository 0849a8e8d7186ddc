//! Reads the rows of resources.

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::{Value, value::RawValue};
use sqlx::{Postgres, QueryBuilder, Row as _, postgres::PgRow, types::Json};

use super::{Result, Store, Visible, feed::Cursor, key_of, kind_named};
use crate::model::{
    kind::{Key, Kind},
    marks::{Labels, Origin},
    selector::Term,
};

/// `J` is how the spec and status are held: parsed, or as text that is only passed on.
#[derive(Clone, Debug, PartialEq)]
pub struct Row<J = Value> {
    pub key: Key,
    pub id: String,
    /// The UID that the resource was last seen with.
    pub uid: Option<String>,
    pub origin: Origin,
    pub generation: i64,
    pub applied_generation: i64,
    pub labels: Labels,
    pub annotations: Labels,
    pub spec: J,
    /// Actions that have not ended, from name to token.
    pub requests: Labels,
    pub credential: Option<Vec<u8>>,
    pub status: Option<J>,
    pub created_at: Timestamp,
    pub deleted_at: Option<Timestamp>,
}

/// What [`Row::read`] takes, in its order.
pub(super) const COLUMNS: &str =
    "kind, namespace, name, id, uid, origin, generation, applied_generation,
    labels, annotations, spec, requests, credential, status, created_at, deleted_at";

impl<J: DeserializeOwned> Row<J> {
    /// By position and with no check of the columns' types, which for a page would cost as much as the decoding.
    pub(super) fn read(row: &PgRow) -> Result<Self> {
        let text = |column| row.try_get_unchecked::<&str, usize>(column);
        let map = |column| {
            row.try_get_unchecked::<Json<Labels>, usize>(column)
                .map(|json| json.0)
        };
        Ok(Self {
            key: kind_named(text(0)?)?.key(text(1)?, text(2)?),
            id: row.try_get_unchecked(3)?,
            uid: row.try_get_unchecked(4)?,
            origin: Origin::named(text(5)?),
            generation: row.try_get_unchecked(6)?,
            applied_generation: row.try_get_unchecked(7)?,
            labels: map(8)?,
            annotations: map(9)?,
            spec: row.try_get_unchecked::<Json<J>, _>(10)?.0,
            requests: map(11)?,
            credential: row.try_get_unchecked(12)?,
            status: row
                .try_get_unchecked::<Option<Json<J>>, _>(13)?
                .map(|json| json.0),
            created_at: row
                .try_get_unchecked::<jiff_sqlx::Timestamp, _>(14)?
                .to_jiff(),
            deleted_at: row
                .try_get_unchecked::<Option<jiff_sqlx::Timestamp>, _>(15)?
                .map(jiff_sqlx::Timestamp::to_jiff),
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

#[derive(Default)]
pub struct ListFilter {
    pub namespaces: Visible,
    pub selector: Vec<Term>,
    pub cluster_name: Option<String>,
    /// Only the bindings that one of these namespaces may use.
    pub usable_by: Option<Vec<String>>,
    /// The namespace and name after which the page begins.
    pub after: (String, String),
    pub limit: i64,
}

impl ListFilter {
    fn query(&self, kind: Kind) -> QueryBuilder<Postgres> {
        // Bounds that the index can use, so that a tenant's page costs no more than its own rows.
        let (first, last) = (
            self.namespaces.iter().flatten().min(),
            self.namespaces.iter().flatten().max(),
        );
        let (namespace, name) = self
            .after
            .clone()
            .max((first.cloned().unwrap_or_default(), String::new()));
        let mut query = QueryBuilder::new(format!("SELECT {COLUMNS} FROM resources WHERE kind = "));
        query
            .push_bind(kind.name())
            .push(" AND (namespace, name) > (")
            .push_bind(namespace)
            .push(", ")
            .push_bind(name)
            .push(")");
        if let Some(namespaces) = &self.namespaces {
            query
                .push(" AND namespace <= ")
                .push_bind(last)
                .push(" AND namespace = ANY(")
                .push_bind(namespaces)
                .push(")");
        }
        if let Some(cluster) = &self.cluster_name {
            query
                .push(" AND spec->>'clusterName' = ")
                .push_bind(cluster);
        }
        if let Some(namespaces) = &self.usable_by {
            query
                .push(" AND spec->'allowedNamespaces' ?| ")
                .push_bind(namespaces);
        }
        if !self.selector.is_empty() {
            query.push(" AND NOT EXISTS (SELECT FROM jsonb_to_recordset(").push_bind(Json(&self.selector)).push(
                ") AS term(key text, values jsonb, negated boolean)
                WHERE term.negated = (labels ? term.key AND (term.values IS NULL OR term.values ? (labels->>term.key))))",
            );
        }
        query
            .push(" ORDER BY namespace, name LIMIT ")
            .push_bind(self.limit);
        query
    }
}

impl Store {
    pub async fn get<J: DeserializeOwned>(&self, key: &Key) -> Result<Option<Row<J>>> {
        self.lookups
            .row(key)
            .await?
            .as_ref()
            .map(Row::read)
            .transpose()
    }

    /// One page, and a cursor from which the feed has every later change.
    pub async fn list(
        &self,
        kind: Kind,
        filter: &ListFilter,
    ) -> Result<(Vec<Row<Box<RawValue>>>, Cursor)> {
        // A cursor that lags only repeats some changes, and saves a query.
        let heard = *self.published.borrow();
        let cursor = match heard {
            Some(cursor) => cursor,
            None => self.cursor().await?,
        };
        let rows = filter.query(kind).build().fetch_all(&self.pool).await?;
        Ok((rows.iter().map(Row::read).collect::<Result<_>>()?, cursor))
    }

    /// The namespaces that hold a resource.
    pub async fn namespaces(&self) -> Result<Vec<String>> {
        sqlx::query_scalar(
            "SELECT DISTINCT namespace FROM resources WHERE namespace <> '' ORDER BY 1",
        )
        .fetch_all(&self.pool)
        .await
    }

    /// The etcd clusters that run on a bound cluster, or are about to.
    pub async fn placed_on(&self, binding: &str) -> Result<Vec<Key>> {
        let sql = "SELECT kind, namespace, name FROM resources WHERE kind = 'EtcdCluster' AND spec #>> '{placement,clusterBinding}' = $1
            AND NOT coalesce(jsonb_path_exists(status, '$.conditions[*] ? (@.reason == \"PlacementNotAllowed\")'), false)
            ORDER BY 2, 3";
        sqlx::query(sql)
            .bind(binding)
            .fetch_all(&self.pool)
            .await?
            .iter()
            .map(key_of)
            .collect()
    }

    /// The rows that Kubernetes has not been told of yet: all, or those that have changed since a cursor.
    pub async fn due(&self, since: Option<Cursor>) -> Result<Vec<Key>> {
        let all =
            "SELECT kind, namespace, name FROM resources WHERE generation > applied_generation";
        let recent = "SELECT kind, namespace, name FROM changes c WHERE revision > $1 AND source_id IS NULL
            AND (SELECT generation > applied_generation FROM resources WHERE (kind, namespace, name) = (c.kind, c.namespace, c.name))";
        let query = since.map_or(sqlx::query(all), |cursor| {
            sqlx::query(recent).bind(cursor.revision)
        });
        query
            .fetch_all(&self.pool)
            .await?
            .iter()
            .map(key_of)
            .collect()
    }

    pub async fn keys(&self) -> Result<Vec<Key>> {
        sqlx::query("SELECT kind, namespace, name FROM resources")
            .fetch_all(&self.pool)
            .await?
            .iter()
            .map(key_of)
            .collect()
    }
}
