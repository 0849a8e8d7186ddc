//! Operations and events. Their IDs are ordered by time, so the newest come first by ID.

use jiff_sqlx::ToSqlx;
use sqlx::{Row as _, postgres::PgRow, types::Json};
use uuid::Uuid;

use super::{Result, Store, Visible, key_of, keyed, time_of};
use crate::model::{
    kind::{Key, Kind},
    operation::{Event, Operation, OperationState},
    status::Progress,
};

#[derive(Default)]
pub struct HistoryFilter {
    pub namespaces: Visible,
    pub kind: Option<Kind>,
    pub name: Option<String>,
    pub state: Option<OperationState>,
    pub before: Option<Uuid>,
    pub limit: i64,
}

/// An operation that has not ended, with what it waits for.
#[derive(Clone, Debug)]
pub struct OpenOperation {
    pub verb: String,
    pub resource_id: String,
    pub generation: i64,
    /// An action and its token.
    pub request: Option<(String, String)>,
    pub outcome: Outcome,
}

/// How an operation stands.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub id: Uuid,
    pub state: OperationState,
    pub message: String,
    pub progress: Option<Progress>,
}

pub(super) fn operation(row: &PgRow) -> Result<Operation> {
    Ok(Operation {
        id: row.try_get("id")?,
        verb: row.try_get("verb")?,
        target: (&key_of(row)?).into(),
        actor: row.try_get("actor")?,
        state: OperationState::named(row.try_get("state")?).unwrap_or(OperationState::Running),
        message: row.try_get("message")?,
        progress: row
            .try_get::<Option<Json<_>>, _>("progress")?
            .map(|json| json.0),
        created_at: time_of(row, "created_at")?.unwrap_or_default(),
        updated_at: time_of(row, "updated_at")?.unwrap_or_default(),
        finished_at: time_of(row, "finished_at")?,
    })
}

pub(super) fn event(row: &PgRow) -> Result<Event> {
    Ok(Event {
        id: row.try_get("id")?,
        target: (&key_of(row)?).into(),
        r#type: row.try_get("type")?,
        reason: row.try_get("reason")?,
        message: row.try_get("message")?,
        created_at: time_of(row, "created_at")?.unwrap_or_default(),
    })
}

impl Store {
    pub async fn operation(&self, id: Uuid) -> Result<Option<Operation>> {
        sqlx::query("SELECT * FROM operations WHERE id = $1")
            .bind(id)
            .fetch_optional(&self.pool)
            .await?
            .as_ref()
            .map(operation)
            .transpose()
    }

    pub async fn open_operations(&self, key: &Key) -> Result<Vec<OpenOperation>> {
        let sql = "SELECT * FROM operations WHERE (kind, namespace, name) = ($1, $2, $3) AND finished_at IS NULL";
        let read = |row: &PgRow| {
            let Operation {
                id,
                verb,
                state,
                message,
                progress,
                ..
            } = operation(row)?;
            let request = row
                .try_get::<Option<_>, _>("action")?
                .zip(row.try_get::<Option<_>, _>("token")?);
            let outcome = Outcome {
                id,
                state,
                message,
                progress,
            };
            Ok(OpenOperation {
                verb,
                resource_id: row.try_get("resource_id")?,
                generation: row.try_get("generation")?,
                request,
                outcome,
            })
        };
        keyed(sql, key)
            .fetch_all(&self.pool)
            .await?
            .iter()
            .map(read)
            .collect()
    }

    pub async fn operations(&self, filter: &HistoryFilter) -> Result<Vec<Operation>> {
        self.history("operations", "($6::text IS NULL OR state = $6)", filter)
            .await?
            .iter()
            .map(operation)
            .collect()
    }

    pub async fn events(&self, filter: &HistoryFilter) -> Result<Vec<Event>> {
        self.history("events", "$6::text IS NULL", filter)
            .await?
            .iter()
            .map(event)
            .collect()
    }

    async fn history(
        &self,
        table: &'static str,
        by_state: &'static str,
        filter: &HistoryFilter,
    ) -> Result<Vec<PgRow>> {
        let sql = format!(
            "SELECT * FROM {table}
             WHERE id < $1 AND ($2::text[] IS NULL OR namespace = ANY($2)) AND ($3::text IS NULL OR kind = $3)
               AND ($4::text IS NULL OR name = $4) AND {by_state}
             ORDER BY id DESC LIMIT $5"
        );
        sqlx::query(sqlx::AssertSqlSafe(sql))
            .bind(filter.before.unwrap_or(Uuid::max()))
            .bind(&filter.namespaces)
            .bind(filter.kind.map(Kind::name))
            .bind(&filter.name)
            .bind(filter.limit)
            .bind(filter.state.map(OperationState::name))
            // Planned for each filter, so that the best index is used.
            .persistent(false)
            .fetch_all(&self.pool)
            .await
    }

    pub async fn record_event(&self, key: &Key, event: &Event) -> Result<()> {
        let sql = "INSERT INTO events (kind, namespace, name, id, type, reason, message, created_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT DO NOTHING";
        let insert = keyed(sql, key)
            .bind(event.id)
            .bind(&event.r#type)
            .bind(&event.reason)
            .bind(&event.message);
        insert
            .bind(event.created_at.to_sqlx())
            .execute(&self.pool)
            .await?;
        self.committed.notify_one();
        Ok(())
    }
}
