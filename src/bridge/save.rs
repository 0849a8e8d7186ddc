//! Carries out the part of a step that is in Postgres: saves the row, and how its open operations
//! stand. Nothing is saved by a worker that may have lost its Lease, or over a newer request.

use super::{
    decide::{self, Comparison, SyncStep},
    error::Error,
    outcome, reflect,
};
use crate::{
    k8s::{host::Host, queue::Requeue},
    store::{OpenOperation, OperationOutcome, Reflection, Row, Store, cipher::Cipher},
};

/// `refusal` is why the step could not be applied in Kubernetes, if it could not.
pub async fn save(
    host: &Host,
    store: &Store,
    comparison: &Comparison<'_>,
    refusal: Option<&str>,
) -> Result<Requeue, Error> {
    let after = row_after_step(comparison, refusal, &store.cipher)?;

    let open_operations = match comparison.row {
        Some(_) => store.open_operations(comparison.key).await?,
        None => Vec::new(),
    };
    let outcomes: Vec<OperationOutcome> = open_operations
        .iter()
        .filter_map(|operation| new_outcome(operation, comparison, after.as_ref(), refusal))
        .collect();

    host.fence.check()?;
    let reflection = Reflection {
        key: comparison.key,
        before: comparison.row,
        after: after.as_ref(),
        outcomes: &outcomes,
    };
    let is_saved = store.reflect(reflection).await?;

    if !is_saved || needs_another_step(comparison, after.as_ref()) {
        return Ok(Requeue::Now);
    }
    Ok(Requeue::Never)
}

/// The row as it is to be; `None` if there is to be none.
fn row_after_step(
    comparison: &Comparison<'_>,
    refusal: Option<&str>,
    cipher: &Cipher,
) -> Result<Option<Row>, Error> {
    if comparison.step == SyncStep::Forget {
        return Ok(None);
    }
    let Some(resource) = comparison.resource.as_deref() else {
        return Ok(comparison.row.cloned());
    };
    if comparison.step == SyncStep::Import {
        let imported = reflect::imported(comparison.key, comparison.row, resource, cipher)?;
        return Ok(Some(imported));
    }
    let Some(before) = comparison.row else {
        return Ok(None);
    };

    let mut after = reflect::refreshed(before, resource);
    // The resource was read before the delete, so it does not show that Kubernetes has taken it.
    if comparison.step == SyncStep::Delete && refusal.is_none() {
        after.applied_generation = before.generation;
    }
    Ok(Some(after))
}

/// How an open operation stands after the step, if that has changed.
fn new_outcome(
    operation: &OpenOperation,
    comparison: &Comparison<'_>,
    after: Option<&Row>,
    refusal: Option<&str>,
) -> Option<OperationOutcome> {
    let before = comparison.row?;
    // An operation that is newer than the row that was read is judged by the next sync.
    if operation.resource_id == before.id && operation.generation > before.generation {
        return None;
    }

    // A row from an older dump gives way to its own resource, and loses what it had not applied.
    let is_overwritten =
        comparison.step == SyncStep::Import && after.is_some_and(|after| after.id == before.id);
    if is_overwritten && before.applied_generation < operation.generation {
        return Some(outcome::lost_in_database_restore(operation));
    }
    outcome::judge(operation, after, comparison.resource.as_deref(), refusal)
}

/// Whether the saved row calls for a step that no watch event would start. Import and Reflect write
/// only the row, and what they put there, such as a controller's request to delete, may be work.
fn needs_another_step(comparison: &Comparison<'_>, after: Option<&Row>) -> bool {
    if !matches!(comparison.step, SyncStep::Import | SyncStep::Reflect) {
        return false;
    }
    let next = decide::step(comparison.key.kind, after, comparison.resource.as_deref());
    next != SyncStep::Reflect
}
