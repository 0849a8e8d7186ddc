//! Reads one row, or the names of many. Nothing here is cached.

use serde::de::DeserializeOwned;
use sqlx::{AssertSqlSafe, Row as _};

use super::{deadlines::in_time, error::Result, handle::Store, row::Row, sql::read_known_keys};
use crate::model::{kind::Key, reason::Reason};

pub enum Glance {
    Missing,
    Small(Box<Row>),
    Large,
}

impl Store {
    pub async fn get<J: DeserializeOwned, M: DeserializeOwned>(
        &self,
        key: &Key,
    ) -> Result<Option<Row<J, M>>> {
        let found = self.shared.row.of(key).await?;
        found.first().map(Row::read).transpose()
    }

    /// Like [`Self::get`], but a large row is left unread.
    pub async fn glance(&self, key: &Key) -> Result<Glance> {
        let found = self.shared.small_row.of(key).await?;
        let Some(row) = found.first() else {
            return Ok(Glance::Missing);
        };
        if row.try_get("is_large")? {
            return Ok(Glance::Large);
        }
        Ok(Glance::Small(Box::new(Row::read(row)?)))
    }

    /// The keys of all rows.
    pub async fn keys(&self) -> Result<Vec<Key>> {
        let query = sqlx::query("SELECT kind, namespace, name FROM resources");
        let rows = in_time(query.fetch_all(&self.pool)).await?;
        read_known_keys(&rows)
    }

    /// The namespaces that hold a resource.
    pub async fn namespaces(&self) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT namespace FROM resources WHERE namespace <> '' ORDER BY 1";
        let namespaces: Vec<String> = sqlx::query_scalar(sql).fetch_all(&self.pool).await?;
        Ok(namespaces)
    }

    /// The etcd clusters that run on a bound cluster, or are about to.
    pub async fn placed_on(&self, binding: &str) -> Result<Vec<Key>> {
        let not_allowed: &str = Reason::PlacementNotAllowed.as_ref();
        let sql = format!(
            r#"
            SELECT kind, namespace, name
            FROM resources
            WHERE kind = 'EtcdCluster'
              AND spec #>> '{{placement,clusterBinding}}' = $1
              AND NOT coalesce(
                  jsonb_path_exists(status, '$.conditions[*] ? (@.reason == "{not_allowed}")'),
                  false)
            ORDER BY namespace, name"#
        );
        let query = sqlx::query(AssertSqlSafe(sql)).bind(binding);
        let rows = query.fetch_all(&self.pool).await?;
        read_known_keys(&rows)
    }
}
