//! Records what the bridge saw in Kubernetes.

use jiff_sqlx::ToSqlx;
use sqlx::types::Json;

use super::{Outcome, Result, Row, Store, keyed};
use crate::model::kind::Key;

pub struct Reflection<'a> {
    pub key: &'a Key,
    /// The row as it was read.
    pub before: Option<&'a Row>,
    /// The row as it is to be.
    pub after: Option<&'a Row>,
    pub outcomes: &'a [Outcome],
}

impl Store {
    /// False, with nothing written, if a request has changed the row since it was read.
    pub async fn reflect(&self, reflection: Reflection<'_>) -> Result<bool> {
        let Reflection {
            key,
            before,
            after,
            outcomes,
        } = reflection;
        if before == after && outcomes.is_empty() {
            return Ok(true);
        }
        let mut transaction = self.pool.begin().await?;
        let lock = "SELECT id, generation FROM resources WHERE (kind, namespace, name) = ($1, $2, $3) FOR UPDATE";
        let current = sqlx::query_as(lock)
            .bind(key.kind.name())
            .bind(&key.namespace)
            .bind(&key.name)
            .fetch_optional(&mut *transaction)
            .await?;
        if current != before.map(|row| (row.id.clone(), row.generation)) {
            return Ok(false);
        }
        let write = match after {
            _ if before == after => None,
            None => Some(keyed(
                "DELETE FROM resources WHERE (kind, namespace, name) = ($1, $2, $3)",
                key,
            )),
            Some(row) => Some(
                keyed(UPSERT, key)
                    .bind(&row.id)
                    .bind(row.origin.name())
                    .bind(row.generation)
                    .bind(row.applied_generation)
                    .bind(Json(&row.labels))
                    .bind(Json(&row.annotations))
                    .bind(&row.spec)
                    .bind(Json(&row.requests))
                    .bind(&row.credential)
                    .bind(&row.status)
                    .bind(row.created_at.to_sqlx())
                    .bind(row.deleted_at.map(ToSqlx::to_sqlx))
                    .bind(&row.uid)
                    .bind(before.is_some()),
            ),
        };
        if let Some(write) = write
            && write.execute(&mut *transaction).await?.rows_affected() == 0
        {
            return Ok(false);
        }
        for outcome in outcomes {
            sqlx::query(SETTLE)
                .bind(outcome.id)
                .bind(outcome.state.name())
                .bind(&outcome.message)
                .bind(outcome.progress.as_ref().map(Json))
                .bind(outcome.state.is_final())
                .execute(&mut *transaction)
                .await?;
        }
        transaction.commit().await?;
        self.committed.notify_one();
        Ok(true)
    }
}

const UPSERT: &str = "
INSERT INTO resources (kind, namespace, name, id, origin, generation, applied_generation, labels, annotations, spec, requests, credential, status, created_at, deleted_at, uid)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)
ON CONFLICT (kind, namespace, name) DO UPDATE
SET (id, origin, generation, applied_generation, labels, annotations, spec, requests, credential, status, created_at, deleted_at, uid)
    = ($4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)
WHERE $17";

const SETTLE: &str = "
UPDATE operations SET state = $2, message = $3, progress = $4, updated_at = now(), finished_at = CASE WHEN $5 THEN now() END
WHERE id = $1 AND finished_at IS NULL";
