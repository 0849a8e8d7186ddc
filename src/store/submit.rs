//! Records a request. The row, its operation and its idempotency key commit in one statement, so
//! either all are recorded or none is. Requests that make a resource share that statement.

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use serde::Serialize;
use sqlx::{PgConnection, PgExecutor, Row as _, types::Json};
use tokio::sync::broadcast;
use uuid::Uuid;

use super::{
    error::Result,
    handle::Store,
    row::{Row, RowRecord},
    sql::{PgQuery, query_with_key},
};
use crate::model::{
    action::Action,
    change::FieldChange,
    kind::Key,
    operation::{Operation, Verb},
};

pub struct Submission<'a> {
    /// The row as it is to be. Its generation is one more than was read.
    pub row: &'a Row,
    pub operation: &'a Operation,
    /// The action, and its token, that must end before the operation can.
    pub request: Option<(Action, &'a str)>,
    pub supersedes: Supersedes,
    /// The fields of the spec that the request changes; `None` stands for all.
    pub fields: Option<Vec<String>>,
    pub idempotency: Option<&'a Idempotency>,
}

/// Which open operations of the same resource a request makes pointless. An operation that waits
/// for the same action as the request is always among them. One that changed only other fields never is.
pub enum Supersedes {
    All,
    Verbs(Vec<Verb>),
}

pub struct Idempotency {
    pub key: String,
    /// Any of these identifies the request; the first is stored.
    pub digests: Vec<String>,
}

/// What is remembered of the first request under an idempotency key.
pub struct FirstAnswer {
    pub request_digest: String,
    pub operation: Operation,
}

/// A request that makes a resource, as `statements/create.sql` reads it.
#[derive(Serialize)]
struct Creation<'a> {
    row: RowRecord<'a>,
    operation_id: Uuid,
    created_at: Timestamp,
    verb: &'a str,
    actor: &'a str,
    actor_name: Option<&'a str>,
    message: &'a str,
    action: Option<&'a str>,
    token: Option<&'a str>,
    changes: Option<&'a [FieldChange]>,
    idempotency_key: Option<&'a str>,
    request_digest: Option<&'a str>,
    answer: Option<&'a Operation>,
}

/// Updates the row, if it is still at the generation before and is not being deleted. Nothing else is
/// written unless it was. The statement sets its own deadline for locks, which a transaction pooler
/// leaves no other way to do.
///
/// ```text
/// The row             The row             The operation        The idempotency key
/// $1  kind            $7  annotations     $12 created_at       $20 key
/// $2  namespace       $8  spec            $13 id               $21 request_digest
/// $3  name            $9  requests        $14 verb             $22 answer
/// $4  id              $10 credential      $15 action
/// $5  generation      $11 deleted_at      $16 token
/// $6  labels                              $17 actor
///                                         $18 message
///                                         $19 the verbs that it supersedes; NULL for all
///                                         $23 fields
///                                         $24 changes
///                                         $25 actor_name
/// ```
const UPDATE: &str = "
    WITH deadline AS MATERIALIZED (
        SELECT set_config('lock_timeout', '3s', true)
    ), updated AS (
        UPDATE resources
        SET generation = $5, labels = $6, annotations = $7, spec = $8,
            requests = $9, credential = $10, deleted_at = $11
        WHERE (kind, namespace, name, id, origin, generation) = ($1, $2, $3, $4, 'api', $5 - 1)
          AND deleted_at IS NULL
            AND EXISTS (SELECT FROM deadline)
        RETURNING 1
    ),
    superseded AS (
        UPDATE operations
        SET state = 'Superseded',
            message = 'a later request took its place: operation ' || $13::uuid,
            updated_at = $12,
            finished_at = $12
        WHERE (kind, namespace, name) = ($1, $2, $3)
          AND finished_at IS NULL
          AND ($19::text[] IS NULL OR verb = ANY($19) OR action = $15)
          AND NOT EXISTS (
                SELECT FROM operation_details d WHERE d.id = operations.id AND NOT d.fields && $23)
            AND EXISTS (SELECT FROM updated)
        RETURNING id
    ), linked AS (
        INSERT INTO operation_details (id, superseded_by)
        SELECT id, $13 FROM superseded
        ON CONFLICT (id) DO UPDATE SET superseded_by = $13
    ), described AS (
        INSERT INTO operation_details (id, fields, changes, actor_name)
        SELECT $13, $23, $24, $25 FROM updated
        WHERE $23::text[] IS NOT NULL OR $24::jsonb IS NOT NULL OR $25::text IS NOT NULL
    ), remembered AS (
        INSERT INTO idempotency_keys (actor, key, request_digest, answer)
        SELECT $17, $20, $21, $22
        FROM updated
        WHERE $20::text IS NOT NULL
    )
    INSERT INTO operations (
        id, kind, namespace, name, resource_id, generation,
        verb, action, token, actor, message, created_at, updated_at)
    SELECT
        $13, $1, $2, $3, $4, $5,
        $14, $15, $16, $17, $18, $12, $12
    FROM updated";

impl Store {
    /// False, with nothing written, if another request got there first.
    pub async fn submit(&self, submission: Submission<'_>) -> Result<bool> {
        let result = match submission.creation() {
            Some(creation) => self.shared.create.commit(&creation).await,
            None => submission.update(&self.pool).await,
        };
        self.conclude(&submission.row.key, result)
    }

    pub(super) async fn submit_in(
        &self,
        transaction: &mut PgConnection,
        submission: &Submission<'_>,
    ) -> Result<bool> {
        match submission.creation() {
            Some(creation) => self.shared.create.write_in(transaction, &creation).await,
            None => submission.update(transaction).await,
        }
    }

    pub(super) fn conclude(&self, key: &Key, result: Result<bool>) -> Result<bool> {
        // The statement may have committed even if its answer was lost.
        self.committed.notify_one();
        self.submitted.send(key.clone()).ok();

        match result {
            // Another request has taken the idempotency key.
            Err(error) if error.is_unique_violation() => Ok(false),
            result => result,
        }
    }

    /// The keys of the requests that this process accepts. A reader that lags misses some, which
    /// the feed then brings.
    pub fn submissions(&self) -> broadcast::Receiver<Key> {
        self.submitted.subscribe()
    }

    pub async fn first_answer(&self, actor: &str, key: &str) -> Result<Option<FirstAnswer>> {
        let found = self.shared.first_answer.ask((actor.into(), key.into()));
        let Some(row) = found.await?.pop() else {
            return Ok(None);
        };
        let answer: Json<Operation> = row.try_get("answer")?;
        Ok(Some(FirstAnswer {
            request_digest: row.try_get("request_digest")?,
            operation: answer.0.with_changes_in_words(),
        }))
    }
}

impl Submission<'_> {
    /// `None` unless the request makes its resource.
    fn creation(&self) -> Option<Creation<'_>> {
        if self.operation.verb != Verb::Create {
            return None;
        }
        let operation = self.operation;
        let idempotency = self.idempotency;
        let request_digest = idempotency.and_then(|idempotency| idempotency.digests.first());
        Some(Creation {
            row: RowRecord::of(self.row),
            operation_id: operation.id,
            created_at: operation.created_at,
            verb: operation.verb.as_str(),
            actor: &operation.actor,
            actor_name: operation.actor_name.as_deref(),
            message: &operation.message,
            action: self.request.map(|(action, _)| action.name()),
            token: self.request.map(|(_, token)| token),
            changes: operation.changes.as_deref(),
            idempotency_key: idempotency.map(|idempotency| idempotency.key.as_str()),
            request_digest: request_digest.map(String::as_str),
            answer: idempotency.map(|_| operation),
        })
    }

    async fn update(&self, executor: impl PgExecutor<'_>) -> Result<bool> {
        let written = self.update_query().execute(executor).await?;
        Ok(written.rows_affected() == 1)
    }

    fn update_query(&self) -> PgQuery<'_> {
        let row = self.row;
        let operation = self.operation;
        let action = self.request.map(|(action, _)| action.name());
        let token = self.request.map(|(_, token)| token);
        let superseded_verbs: Option<Vec<&str>> = match &self.supersedes {
            Supersedes::All => None,
            Supersedes::Verbs(verbs) => Some(verbs.iter().map(|verb| verb.name()).collect()),
        };
        let idempotency = self.idempotency;
        let idempotency_key = idempotency.map(|idempotency| &idempotency.key);
        let request_digest = idempotency.and_then(|idempotency| idempotency.digests.first());
        let answer = idempotency.map(|_| Json(operation));

        query_with_key(UPDATE, &row.key) // $1 to $3
            .bind(&row.id) // $4
            .bind(row.generation) // $5
            .bind(Json(&row.labels)) // $6
            .bind(Json(&row.annotations)) // $7
            .bind(&row.spec) // $8
            .bind(Json(&row.requests)) // $9
            .bind(&row.credential) // $10
            .bind(row.deleted_at.map(ToSqlx::to_sqlx)) // $11
            .bind(operation.created_at.to_sqlx()) // $12
            .bind(operation.id) // $13
            .bind(operation.verb.as_str()) // $14
            .bind(action) // $15
            .bind(token) // $16
            .bind(&operation.actor) // $17
            .bind(&operation.message) // $18
            .bind(superseded_verbs) // $19
            .bind(idempotency_key) // $20
            .bind(request_digest) // $21
            .bind(answer) // $22
            .bind(&self.fields) // $23
            .bind(operation.changes.as_ref().map(Json)) // $24
            .bind(&operation.actor_name) // $25
    }
}
