//! Operations and events. Their IDs are ordered by time, so the newest come first by ID.

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use sqlx::{AssertSqlSafe, Row as _, postgres::PgRow, types::Json};
use uuid::Uuid;

use super::{
    deadlines::in_time,
    error::{Error, Result},
    handle::Store,
    page::readable,
    row::Visible,
    sql::{query_with_key, read_time},
};
use crate::model::{
    change::FieldChange,
    extensible::Extensible,
    kind::{Key, Kind},
    operation::{Event, Operation, OperationState, Target, Verb},
    status::Progress,
};

const OPERATION: &str = "
    SELECT * FROM operations LEFT JOIN operation_details USING (id) WHERE id = $1";

const OPEN_OPERATIONS: &str = "
    SELECT * FROM operations LEFT JOIN operation_details USING (id)
    WHERE (kind, namespace, name) = ($1, $2, $3) AND finished_at IS NULL";

const INSERT_EVENT: &str = "
    INSERT INTO events (kind, namespace, name, id, type, reason, message, created_at)
    VALUES             ($1,   $2,        $3,   $4, $5,   $6,     $7,      $8)
    ON CONFLICT DO NOTHING";

#[derive(Default)]
pub struct HistoryFilter {
    pub namespaces: Visible,
    pub kind: Option<Kind>,
    pub name: Option<String>,
    /// Events have no state, so none matches a filter that names one.
    pub state: Option<OperationState>,
    /// Likewise for an actor.
    pub actor: Option<String>,
    /// From this moment on, and before that one.
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    /// For audit entries: leave out those of actors who had no role in the namespace.
    pub only_by_members: bool,
    /// The ID at which the previous page ended.
    pub before: Option<Uuid>,
    pub limit: i64,
}

/// An operation that has not ended, with what it waits for.
#[derive(Clone, Debug)]
pub struct OpenOperation {
    pub verb: Extensible<Verb>,
    /// The ID of the row that the request was made on.
    pub resource_id: String,
    /// The generation that the request gave that row.
    pub generation: i64,
    pub request: Option<RequestedAction>,
    /// The fields of the spec that it changed; `None` if it stands for the whole spec.
    pub fields: Option<Vec<String>>,
    pub outcome: OperationOutcome,
}

/// An action that status must acknowledge, by its token, before an operation can end.
#[derive(Clone, Debug)]
pub struct RequestedAction {
    pub action: String,
    pub token: String,
}

/// How an operation stands.
#[derive(Clone, Debug, PartialEq)]
pub struct OperationOutcome {
    pub id: Uuid,
    pub state: OperationState,
    pub message: String,
    pub progress: Option<Progress>,
}

#[derive(Clone, Copy)]
pub(super) enum HistoryTable {
    Operations,
    Events,
    Audit,
}

impl HistoryTable {
    /// The statement that reads one page, newest first.
    fn page_sql(self) -> String {
        let table = match self {
            Self::Operations => "operations LEFT JOIN operation_details USING (id)",
            Self::Events => "events",
            Self::Audit => "audit_entries",
        };
        let own_conditions = match self {
            Self::Operations => {
                "($6::text IS NULL OR state = $6) AND ($7::text IS NULL OR actor = $7) AND NOT $10"
            }
            Self::Events => "$6::text IS NULL AND $7::text IS NULL AND NOT $10",
            Self::Audit => {
                "$6::text IS NULL AND ($7::text IS NULL OR actor = $7) AND (is_by_member OR NOT $10)"
            }
        };
        // An audit entry stands for requests up to its last change.
        let latest = match self {
            Self::Operations | Self::Events => "created_at",
            Self::Audit => "updated_at",
        };
        format!(
            "SELECT * FROM {table} \
             WHERE id < $1 \
               AND ($2::text[] IS NULL OR namespace = ANY($2)) \
               AND ($3::text IS NULL OR kind = $3) \
               AND ($4::text IS NULL OR name = $4) \
               AND ($8::timestamptz IS NULL OR {latest} >= $8) \
               AND ($9::timestamptz IS NULL OR created_at < $9) \
               AND {own_conditions} \
             ORDER BY id DESC \
             LIMIT $5"
        )
    }
}

impl Store {
    pub async fn operation(&self, id: Uuid) -> Result<Option<Operation>> {
        let query = sqlx::query(OPERATION).bind(id);
        let found = query.fetch_optional(&self.pool).await?;
        found.as_ref().map(read_operation).transpose()
    }

    pub async fn open_operations(&self, key: &Key) -> Result<Vec<OpenOperation>> {
        let query = query_with_key(OPEN_OPERATIONS, key);
        let rows = query.fetch_all(&self.pool).await?;
        rows.iter().map(read_open_operation).collect()
    }

    pub async fn operations(&self, filter: &HistoryFilter) -> Result<Vec<Operation>> {
        let rows = self.history_page(HistoryTable::Operations, filter).await?;
        rows.iter().map(read_operation).collect()
    }

    pub async fn events(&self, filter: &HistoryFilter) -> Result<Vec<Event>> {
        let rows = self.history_page(HistoryTable::Events, filter).await?;
        rows.iter().map(read_event).collect()
    }

    pub(super) async fn history_page(
        &self,
        table: HistoryTable,
        filter: &HistoryFilter,
    ) -> Result<Vec<PgRow>> {
        let query = sqlx::query(AssertSqlSafe(table.page_sql()))
            .bind(filter.before.unwrap_or(Uuid::max())) // $1
            .bind(&filter.namespaces) // $2
            .bind(filter.kind.map(Kind::name)) // $3
            .bind(&filter.name) // $4
            .bind(filter.limit) // $5
            .bind(filter.state.map(OperationState::name)) // $6
            .bind(&filter.actor) // $7
            .bind(filter.since.map(ToSqlx::to_sqlx)) // $8
            .bind(filter.until.map(ToSqlx::to_sqlx)) // $9
            .bind(filter.only_by_members); // $10

        // The statement is planned anew for each filter, so that the best index is used.
        let rows = query.persistent(false).fetch_all(&self.pool).await?;
        Ok(rows)
    }

    /// An event that has been recorded before is left as it is.
    pub async fn record_event(&self, key: &Key, event: &Event) -> Result<()> {
        let insert = query_with_key(INSERT_EVENT, key)
            .bind(event.id)
            .bind(&event.r#type)
            .bind(&event.reason)
            .bind(&event.message)
            .bind(event.created_at.to_sqlx());
        in_time(insert.execute(&self.pool)).await?;
        self.committed.notify_one();
        Ok(())
    }
}

/// The kind stays text, since a later release may have recorded one that this release lacks.
pub(super) fn read_target(row: &PgRow) -> Result<Target> {
    let namespace: String = row.try_get("namespace")?;
    Ok(Target {
        kind: row.try_get("kind")?,
        namespace: (!namespace.is_empty()).then_some(namespace),
        name: row.try_get("name")?,
    })
}

pub(super) fn read_operation(row: &PgRow) -> Result<Operation> {
    Ok(read_stored_operation(row)?.with_changes_in_words())
}

fn read_stored_operation(row: &PgRow) -> Result<Operation> {
    let state = OperationState::named(row.try_get("state")?);
    // The types of these two columns do not say what they may hold. The rest is of use without them.
    let changes = row
        .try_get::<Option<Json<Vec<FieldChange>>>, _>("changes")
        .map_err(Error::from);
    let progress = row
        .try_get::<Option<Json<Progress>>, _>("progress")
        .map_err(Error::from);
    let id: Uuid = row.try_get("id")?;
    let progress = readable(progress, format_args!("the progress of operation {id}")).flatten();
    Ok(Operation {
        id,
        verb: Extensible::parse(row.try_get("verb")?),
        target: read_target(row)?,
        actor: row.try_get("actor")?,
        actor_name: row.try_get("actor_name")?,
        state: state.unwrap_or(OperationState::Running),
        message: row.try_get("message")?,
        changes: readable(changes, format_args!("the changes of operation {id}"))
            .flatten()
            .map(|json| json.0),
        progress: progress.map(|json| json.0),
        superseded_by: row.try_get("superseded_by")?,
        created_at: read_time(row, "created_at")?.unwrap_or_default(),
        updated_at: read_time(row, "updated_at")?.unwrap_or_default(),
        finished_at: read_time(row, "finished_at")?,
    })
}

fn read_open_operation(row: &PgRow) -> Result<OpenOperation> {
    let operation = read_stored_operation(row)?;
    let action: Option<String> = row.try_get("action")?;
    let token: Option<String> = row.try_get("token")?;
    let request = match (action, token) {
        (Some(action), Some(token)) => Some(RequestedAction { action, token }),
        _ => None,
    };
    Ok(OpenOperation {
        verb: operation.verb,
        resource_id: row.try_get("resource_id")?,
        generation: row.try_get("generation")?,
        request,
        fields: row.try_get("fields")?,
        outcome: OperationOutcome {
            id: operation.id,
            state: operation.state,
            message: operation.message,
            progress: operation.progress,
        },
    })
}

pub(super) fn read_event(row: &PgRow) -> Result<Event> {
    Ok(Event {
        id: row.try_get("id")?,
        target: read_target(row)?,
        r#type: row.try_get("type")?,
        reason: row.try_get("reason")?,
        message: row.try_get("message")?,
        created_at: read_time(row, "created_at")?.unwrap_or_default(),
    })
}
