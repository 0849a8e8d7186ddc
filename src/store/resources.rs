//! Reads the rows of resources.

use jiff::Timestamp;
use serde_json::{Value, value::RawValue};
use sqlx::{Row as _, postgres::PgRow, types::Json};

use super::{Result, Store, Visible, feed::Cursor, key_of, time_of};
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

impl<J: serde::de::DeserializeOwned + 'static> Row<J> {
    pub(super) fn read(row: &PgRow) -> Result<Self> {
        let map = |column| row.try_get::<Json<Labels>, _>(column).map(|json| json.0);
        Ok(Self {
            key: key_of(row)?,
            id: row.try_get("id")?,
            uid: row.try_get("uid")?,
            origin: Origin::named(row.try_get("origin")?),
            generation: row.try_get("generation")?,
            applied_generation: row.try_get("applied_generation")?,
            labels: map("labels")?,
            annotations: map("annotations")?,
            spec: row.try_get::<Json<J>, _>("spec")?.0,
            requests: map("requests")?,
            credential: row.try_get("credential")?,
            status: row.try_get::<Option<Json<J>>, _>("status")?.map(|json| json.0),
            created_at: time_of(row, "created_at")?.unwrap_or_default(),
            deleted_at: time_of(row, "deleted_at")?,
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

impl Store {
    pub async fn get<J: serde::de::DeserializeOwned + 'static>(&self, key: &Key) -> Result<Option<Row<J>>> {
        self.lookups.row(key).await?.as_ref().map(Row::read).transpose()
    }

    /// One page, and a cursor from which the feed has every later change.
    pub async fn list(&self, kind: Kind, filter: &ListFilter) -> Result<(Vec<Row<Box<RawValue>>>, Cursor)> {
        // A cursor that lags only repeats some changes, and saves a query.
        let heard = *self.published.borrow();
        let cursor = match heard {
            Some(cursor) => cursor,
            None => self.cursor().await?,
        };
        // Bounds that the index can use, so that a tenant's page costs no more than its own rows.
        let namespaces = || filter.namespaces.iter().flatten();
        let after = filter.after.clone().max((namespaces().min().cloned().unwrap_or_default(), String::new()));
        let rows = sqlx::query(
            "SELECT * FROM resources
             WHERE kind = $1 AND (namespace, name) > ($2, $3) AND namespace <= $4
               AND ($5::text[] IS NULL OR namespace = ANY($5))
               AND ($6::text IS NULL OR spec->>'clusterName' = $6)
               AND ($7::text[] IS NULL OR spec->'allowedNamespaces' ?| $7)
               AND ($8::jsonb IS NULL OR NOT EXISTS (
                   SELECT FROM jsonb_to_recordset($8) AS term(key text, values jsonb, negated boolean)
                   WHERE term.negated = (labels ? term.key AND (term.values IS NULL OR term.values ? (labels->>term.key)))))
             ORDER BY namespace, name LIMIT $9",
        )
        .bind(kind.name())
        .bind(after.0)
        .bind(after.1)
        .bind(namespaces().max().map_or("~", String::as_str))
        .bind(&filter.namespaces)
        .bind(&filter.cluster_name)
        .bind(&filter.usable_by)
        .bind((!filter.selector.is_empty()).then_some(Json(&filter.selector)))
        .bind(filter.limit)
        .fetch_all(&self.pool)
        .await?;
        Ok((rows.iter().map(Row::read).collect::<Result<_>>()?, cursor))
    }

    /// The namespaces that hold a resource.
    pub async fn namespaces(&self) -> Result<Vec<String>> {
        sqlx::query_scalar("SELECT DISTINCT namespace FROM resources WHERE namespace <> '' ORDER BY 1").fetch_all(&self.pool).await
    }

    /// The etcd clusters that run on a bound cluster, or are about to.
    pub async fn placed_on(&self, binding: &str) -> Result<Vec<Key>> {
        let sql = "SELECT kind, namespace, name FROM resources WHERE kind = 'EtcdCluster' AND spec #>> '{placement,clusterBinding}' = $1
            AND NOT coalesce(jsonb_path_exists(status, '$.conditions[*] ? (@.reason == \"PlacementNotAllowed\")'), false)
            ORDER BY 2, 3";
        sqlx::query(sql).bind(binding).fetch_all(&self.pool).await?.iter().map(key_of).collect()
    }

    /// The rows that Kubernetes has not been told of yet: all, or those that have changed since a cursor.
    pub async fn due(&self, since: Option<Cursor>) -> Result<Vec<Key>> {
        let all = "SELECT kind, namespace, name FROM resources WHERE generation > applied_generation";
        let recent = "SELECT kind, namespace, name FROM changes c WHERE revision > $1 AND source_id IS NULL
            AND (SELECT generation > applied_generation FROM resources WHERE (kind, namespace, name) = (c.kind, c.namespace, c.name))";
        let query = since.map_or(sqlx::query(all), |cursor| sqlx::query(recent).bind(cursor.revision));
        query.fetch_all(&self.pool).await?.iter().map(key_of).collect()
    }

    pub async fn keys(&self) -> Result<Vec<Key>> {
        sqlx::query("SELECT kind, namespace, name FROM resources").fetch_all(&self.pool).await?.iter().map(key_of).collect()
    }
}
