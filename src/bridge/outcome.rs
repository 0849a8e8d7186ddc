//! How an operation stands, judged from its row and its resource.

use kube::api::DynamicObject;
use serde::Deserialize;

use crate::{
    model::{
        kind::Kind,
        marks::Marked,
        operation::{OperationState, verb},
        status::{BLOCKED, Common, PROGRESSING, Progress, READY, STALLED, phase},
    },
    store::{OpenOperation, Outcome, Row},
};

type Verdict = (OperationState, String, Option<Progress>);

/// The operation's new outcome, if it has one. `refusal` is why Kubernetes did not take the last write.
pub fn change(
    operation: &OpenOperation,
    row: Option<&Row>,
    resource: Option<&DynamicObject>,
    refusal: Option<&str>,
) -> Option<Outcome> {
    let (state, message, progress) =
        match (row.filter(|row| row.id == operation.resource_id), resource) {
            (None, _) if operation.verb == verb::DELETE => {
                (OperationState::Succeeded, "deleted".into(), None)
            }
            (None, Some(_)) => (
                OperationState::Failed,
                "the name is held by something that was not made through this API".into(),
                None,
            ),
            (None, None) => (
                OperationState::Superseded,
                "the resource was deleted".into(),
                None,
            ),
            (Some(row), _) if row.applied_generation < operation.generation => (
                OperationState::Running,
                format!("cannot be applied to Kubernetes yet: {}", refusal?),
                None,
            ),
            (Some(row), _) if row.key.kind == Kind::Secret && operation.verb != verb::DELETE => (
                OperationState::Succeeded,
                "the Secret is written".into(),
                None,
            ),
            (Some(row), resource) => judge(operation, row, resource?),
        };
    Some(Outcome {
        id: operation.outcome.id,
        state,
        message,
        progress,
    })
    .filter(|outcome| *outcome != operation.outcome)
}

/// Ends a request that had not reached Kubernetes when its row, from an older dump, gave way to the resource.
pub fn overtaken(operation: &OpenOperation, overwritten: Option<&Row>) -> Option<Outcome> {
    overwritten.filter(|row| row.applied_generation < operation.generation).map(|_| Outcome {
        id: operation.outcome.id,
        state: OperationState::Superseded,
        message: "the database was restored, and Kubernetes had a newer spec; read the resource, and ask again if need be".into(),
        progress: None,
    })
}

fn judge(operation: &OpenOperation, row: &Row, resource: &DynamicObject) -> Verdict {
    let status = resource
        .data
        .get("status")
        .and_then(|status| Common::deserialize(status).ok())
        .unwrap_or_default();
    let generation = Some(resource.generation()).filter(|_| resource.data["spec"] == row.spec);
    let current = |name| {
        status
            .condition(name)
            .filter(|condition| generation.is_some() && condition.observed_generation == generation)
    };
    let holding = |name| current(name).filter(|condition| condition.holds());
    let message = holding(BLOCKED)
        .or(holding(PROGRESSING))
        .or(current(READY))
        .map_or("waiting for its controller", |condition| &condition.message);
    let running = (
        OperationState::Running,
        message.to_owned(),
        status.progress.clone(),
    );
    if operation.verb == verb::DELETE {
        return if status.holds(READY) && holding(BLOCKED).is_none() {
            (OperationState::Running, "deleting".into(), None)
        } else {
            running
        };
    }
    if let Some((action, token)) = &operation.request {
        match status
            .requests
            .get(action)
            .filter(|ended| ended.token == *token)
            .map(|ended| &ended.error)
        {
            None if status.holds(READY) && holding(PROGRESSING).or(holding(BLOCKED)).is_none() => {
                return (
                    OperationState::Running,
                    format!("waiting for {action} to finish"),
                    status.progress.clone(),
                );
            }
            None => return running,
            Some(Some(error)) => return (OperationState::Failed, error.clone(), None),
            // A probe has been made, but the binding may be far from Ready.
            Some(None) if row.key.kind == Kind::ClusterBinding => {}
            Some(None) => {
                return (
                    OperationState::Succeeded,
                    format!("{action} has finished"),
                    None,
                );
            }
        }
    }
    let carried_out = generation.is_some()
        && status.observed_generation == generation
        && ![phase::FAILED, phase::PENDING].contains(&status.phase.as_str());
    match holding(STALLED) {
        Some(stalled) => (OperationState::Failed, stalled.message.clone(), None),
        None if carried_out => (
            OperationState::Succeeded,
            current(READY)
                .map_or("done", |ready| &ready.message)
                .to_owned(),
            None,
        ),
        None => running,
    }
}
