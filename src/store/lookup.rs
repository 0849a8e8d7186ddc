//! Reads by a resource's key, with one query for many keys.

use std::sync::Arc;

use sqlx::{AssertSqlSafe, PgPool, Row as _, postgres::PgRow};

use super::{batch::Batcher, error::Result};
use crate::model::kind::Key;

/// A query about one resource, whose key it finds in `k`, `ns` and `n`.
pub struct Lookup {
    sql: Arc<str>,
    pool: PgPool,
    batcher: Batcher<Key, Vec<PgRow>>,
}

impl Lookup {
    pub fn start(pool: &PgPool, query_of_one: &str) -> Self {
        // The SELECTs inside unnest() hide the arrays' length, or Postgres would plan the statement
        // anew for each batch. OFFSET keeps it a probe of the index for each key, whatever the table
        // held when it was planned.
        let sql = format!(
            "SELECT found.*, ordinal \
             FROM unnest((SELECT $1::text[]), (SELECT $2::text[]), (SELECT $3::text[])) \
                 WITH ORDINALITY AS asked(k, ns, n, ordinal), \
             LATERAL ({query_of_one} OFFSET 0) found"
        );
        let sql: Arc<str> = sql.into();
        let shared = (pool.clone(), sql.clone());
        let batcher = Batcher::start(move |keys: Vec<Key>| {
            let (pool, sql) = shared.clone();
            async move { fetch(&pool, sql, &keys).await }
        });
        Self {
            sql,
            pool: pool.clone(),
            batcher,
        }
    }

    /// Shares its query with other callers.
    pub async fn of(&self, key: &Key) -> Result<Vec<PgRow>> {
        self.batcher.ask(key.clone()).await
    }

    /// The rows of each key, in a query of its own.
    pub async fn of_each(&self, keys: &[Key]) -> Result<Vec<Vec<PgRow>>> {
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        fetch(&self.pool, self.sql.clone(), keys).await
    }
}

async fn fetch(pool: &PgPool, sql: Arc<str>, keys: &[Key]) -> Result<Vec<Vec<PgRow>>> {
    let kinds: Vec<&str> = keys.iter().map(|key| key.kind.name()).collect();
    let namespaces: Vec<&str> = keys.iter().map(|key| key.namespace.as_str()).collect();
    let names: Vec<&str> = keys.iter().map(|key| key.name.as_str()).collect();
    let query = sqlx::query(AssertSqlSafe(sql))
        .bind(kinds)
        .bind(namespaces)
        .bind(names);

    by_ordinal(query.fetch_all(pool).await?, keys.len())
}

/// Gives each of so many questions the rows whose column `ordinal` names it.
pub fn by_ordinal(found: Vec<PgRow>, questions: usize) -> Result<Vec<Vec<PgRow>>> {
    let mut answers: Vec<Vec<PgRow>> = (0..questions).map(|_| Vec::new()).collect();
    for row in found {
        // Postgres counts from 1.
        let ordinal: i64 = row.try_get("ordinal")?;
        if let Some(rows) = answers.get_mut((ordinal as usize).wrapping_sub(1)) {
            rows.push(row);
        }
    }
    Ok(answers)
}
