//! Operations and events. Their IDs are ordered by time, so the newest come first by ID.

use jiff::Timestamp;
use serde::Serialize;
use sqlx::{Row as _, postgres::PgRow, types::Json};
use uuid::Uuid;

use super::{
    error::{Error, Result},
    handle::Store,
    history_page::{HistoryFilter, HistoryTable},
    page::readable,
    sql::read_time,
};
use crate::model::{
    change::FieldChange,
    extensible::Extensible,
    kind::Key,
    operation::{Event, Operation, OperationState, Target, Verb},
    status::Progress,
};

const OPERATION: &str = "
    SELECT * FROM operations LEFT JOIN operation_details USING (id) WHERE id = $1";

/// An event as `statements/record_event.sql` reads it.
#[derive(Serialize)]
struct EventRecord<'a> {
    id: Uuid,
    kind: &'static str,
    namespace: &'a str,
    name: &'a str,
    r#type: &'a str,
    reason: &'a str,
    message: &'a str,
    created_at: Timestamp,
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

impl Store {
    pub async fn operation(&self, id: Uuid) -> Result<Option<Operation>> {
        let query = sqlx::query(OPERATION).bind(id);
        let found = query.fetch_optional(&self.pool).await?;
        found.as_ref().map(read_operation).transpose()
    }

    pub async fn open_operations(&self, key: &Key) -> Result<Vec<OpenOperation>> {
        let rows = self.shared.open_operations.of(key).await?;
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

    /// An event that has been recorded before is left as it is.
    pub async fn record_event(&self, key: &Key, event: &Event) -> Result<()> {
        let record = EventRecord {
            id: event.id,
            kind: key.kind.name(),
            namespace: &key.namespace,
            name: &key.name,
            r#type: &event.r#type,
            reason: &event.reason,
            message: &event.message,
            created_at: event.created_at,
        };
        self.shared.record_event.commit(&record).await?;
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
