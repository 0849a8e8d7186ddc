//! Records a request. The row, its operation and its idempotency key commit in one statement.

use jiff_sqlx::ToSqlx;
use sqlx::types::Json;
use tokio::sync::broadcast;

use super::{Error, Result, Row, Store, keyed};
use crate::model::{kind::Key, operation::Operation};

pub struct Submission<'a> {
    /// The row as it is to be. Its generation is one more than was read.
    pub row: &'a Row,
    pub operation: &'a Operation,
    /// The action, and its token, that must end before the operation can.
    pub request: Option<(&'a str, &'a str)>,
    /// The verbs of the open operations that this one makes pointless; `None` stands for all.
    pub supersedes: Option<&'a [&'a str]>,
    pub idempotency: Option<&'a Idempotency>,
}

pub struct Idempotency {
    pub key: String,
    /// Any of these identifies the request; the first is stored.
    pub digests: Vec<String>,
}

const SUBMIT: &str = "
WITH inserted AS (
    INSERT INTO resources (kind, namespace, name, id, origin, generation, labels, annotations, spec, requests, credential, created_at)
    SELECT $1, $2, $3, $4, 'api', 1, $6, $7, $8, $9, $10, $12 WHERE $5::bigint = 1
    ON CONFLICT DO NOTHING RETURNING 1
), updated AS (
    UPDATE resources SET generation = $5, labels = $6, annotations = $7, spec = $8, requests = $9, credential = $10, deleted_at = $11
    WHERE (kind, namespace, name, id, origin, generation) = ($1, $2, $3, $4, 'api', $5 - 1) AND deleted_at IS NULL RETURNING 1
), written AS (
    SELECT FROM inserted UNION ALL SELECT FROM updated
), superseded AS (
    UPDATE operations SET state = 'Superseded', message = 'a later request took its place: operation ' || $13::uuid, updated_at = $12, finished_at = $12
    WHERE (kind, namespace, name) = ($1, $2, $3) AND finished_at IS NULL AND ($19::text[] IS NULL OR verb = ANY($19) OR action = $15) AND EXISTS (SELECT FROM updated)
), remembered AS (
    INSERT INTO idempotency_keys (actor, key, request_digest, answer) SELECT $17, $20, $21, $22 FROM written WHERE $20::text IS NOT NULL
)
INSERT INTO operations (id, kind, namespace, name, resource_id, generation, verb, action, token, actor, message, created_at, updated_at)
SELECT $13, $1, $2, $3, $4, $5, $14, $15, $16, $17, $18, $12, $12 FROM written";

impl Store {
    /// False, with nothing written, if another request got there first.
    pub async fn submit(&self, submission: Submission<'_>) -> Result<bool> {
        let Submission {
            row,
            operation,
            request,
            supersedes,
            idempotency,
        } = submission;
        let written = keyed(SUBMIT, &row.key)
            .bind(&row.id)
            .bind(row.generation)
            .bind(Json(&row.labels))
            .bind(Json(&row.annotations))
            .bind(&row.spec)
            .bind(Json(&row.requests))
            .bind(&row.credential)
            .bind(row.deleted_at.map(ToSqlx::to_sqlx))
            .bind(operation.created_at.to_sqlx())
            .bind(operation.id)
            .bind(&operation.verb)
            .bind(request.map(|(action, _)| action))
            .bind(request.map(|(_, token)| token))
            .bind(&operation.actor)
            .bind(&operation.message)
            .bind(supersedes)
            .bind(idempotency.map(|idempotency| &idempotency.key))
            .bind(idempotency.and_then(|idempotency| idempotency.digests.first()))
            .bind(idempotency.map(|_| Json(operation)))
            .execute(&self.pool)
            .await;
        self.committed.notify_one();
        self.submitted.send(row.key.clone()).ok();
        match written {
            Err(Error::Database(error)) if error.is_unique_violation() => Ok(false),
            written => Ok(written?.rows_affected() == 1),
        }
    }

    /// The keys of the requests that this process accepts. A reader that lags misses some, which the feed then brings.
    pub fn submissions(&self) -> broadcast::Receiver<Key> {
        self.submitted.subscribe()
    }

    /// The digest of the first request under this key, and the answer that it got.
    pub async fn first_answer(
        &self,
        actor: &str,
        key: &str,
    ) -> Result<Option<(String, Operation)>> {
        let sql =
            "SELECT request_digest, answer FROM idempotency_keys WHERE (actor, key) = ($1, $2)";
        let found: Option<(String, Json<Operation>)> = sqlx::query_as(sql)
            .bind(actor)
            .bind(key)
            .fetch_optional(&self.pool)
            .await?;
        Ok(found.map(|(digest, answer)| (digest, answer.0)))
    }
}
