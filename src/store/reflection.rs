//! Records what the bridge observed in Kubernetes. The row and the outcomes of its operations
//! commit together, and never over a request that the bridge has not seen.

use serde::Serialize;
use uuid::Uuid;

use super::{
    error::Result,
    handle::Store,
    history::OperationOutcome,
    row::{Row, RowRecord},
};
use crate::model::{kind::Key, status::Progress, text::without_nul};

pub struct Reflection<'a> {
    pub key: &'a Key,
    /// The row as it was read.
    pub before: Option<&'a Row>,
    /// The row as it is to be.
    pub after: Option<&'a Row>,
    pub outcomes: &'a [OperationOutcome],
}

/// A reflection as `statements/reflect.sql` reads it.
#[derive(Serialize)]
struct ReflectionRecord<'a> {
    kind: &'static str,
    namespace: &'a str,
    name: &'a str,
    read_id: Option<&'a str>,
    read_generation: Option<i64>,
    /// `None` if the row stays as it is, or goes.
    #[serde(skip_serializing_if = "Option::is_none")]
    row: Option<RowRecord<'a>>,
    is_gone: bool,
    outcomes: Vec<OutcomeRecord<'a>>,
}

#[derive(Serialize)]
struct OutcomeRecord<'a> {
    id: Uuid,
    state: &'static str,
    message: String,
    progress: Option<&'a Progress>,
    is_final: bool,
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
        let changes_row = before != after;
        if !changes_row && outcomes.is_empty() {
            return Ok(true);
        }

        let record = ReflectionRecord {
            kind: key.kind.name(),
            namespace: &key.namespace,
            name: &key.name,
            read_id: before.map(|row| row.id.as_str()),
            read_generation: before.map(|row| row.generation),
            row: after.filter(|_| changes_row).map(RowRecord::of),
            is_gone: after.is_none(),
            outcomes: outcomes.iter().map(outcome_record).collect(),
        };
        let is_saved = self.shared.reflect.commit(&record).await?;
        self.committed.notify_one();
        Ok(is_saved)
    }
}

fn outcome_record(outcome: &OperationOutcome) -> OutcomeRecord<'_> {
    OutcomeRecord {
        id: outcome.id,
        state: outcome.state.name(),
        message: without_nul(&outcome.message),
        progress: outcome.progress.as_ref(),
        is_final: outcome.state.is_final(),
    }
}
