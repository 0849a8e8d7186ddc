//! The one path by which every write is accepted: read the row, decide, and commit if it is still the same.

use axum::{Json, response::IntoResponse};
use http::{StatusCode, header};
use jiff::Timestamp;
use uuid::Uuid;

use super::references;
use crate::{
    api::{
        call::Call,
        problem::Problem,
        replies::{self, Resource, etag},
        route::{Answer, PREFIX, Parameter},
    },
    model::{
        fault::Faults,
        kind::Key,
        marks::{Action, Origin},
        operation::{Operation, OperationState, verb},
    },
    store::{Idempotency, Row, Submission},
};

/// Each lost race is another's success, so this bounds the writers of one resource at one moment.
const MOST_ATTEMPTS: usize = 64;

/// What a request makes of a row.
pub struct Edit {
    pub row: Row,
    pub verb: &'static str,
    /// An action to ask for, and its token.
    pub request: Option<(Action, String)>,
}

impl Edit {
    /// Starts a create or an update, as `old` has it.
    pub fn upsert(key: &Key, old: Option<&Row>) -> Self {
        let row = old
            .cloned()
            .unwrap_or_else(|| Row::blank(key.clone(), Uuid::new_v4().to_string()));
        Self {
            row,
            verb: if old.is_some() {
                verb::UPDATE
            } else {
                verb::CREATE
            },
            request: None,
        }
    }
}

pub async fn submit(
    call: &Call,
    key: &Key,
    decide: impl Fn(Option<&Row>) -> Result<Edit, Problem> + Sync,
) -> Answer {
    if let Some(refusal) = call
        .app
        .admission
        .policy
        .tenant_refusal(&key.namespace)
        .filter(|_| key.kind.is_namespaced())
    {
        return Err(Faults::one("/metadata/namespace", refusal).into());
    }
    let dry = call
        .parsed(Parameter::ValidateOnly, "must be true or false", |text| {
            text.to_lowercase().parse().ok()
        })?
        .unwrap_or(false);
    let idempotency = idempotency(call)?.filter(|_| !dry);
    for _ in 0..MOST_ATTEMPTS {
        // The row is read before the key: a twin request's row is then never seen without its answer.
        let old = call.app.store.get(key).await?;
        if let Some(answer) = replay(call, idempotency.as_ref()).await? {
            return Ok(accepted(&answer));
        }
        check_preconditions(call, old.as_ref())?;
        let mut edit = decide(old.as_ref())?;
        references::check(&call.app.store, &edit, old.as_ref()).await?;
        edit.row.generation += 1;
        if dry {
            return Ok(Json(Resource::of(&edit.row)).into_response());
        }
        if let Some(operation) = commit(call, edit, old.as_ref(), idempotency.as_ref()).await? {
            return Ok(accepted(&operation));
        }
    }
    Err(Problem::new(
        StatusCode::TOO_MANY_REQUESTS,
        "contended",
        format!("too many requests are changing {key} at once; try again"),
    ))
}

async fn commit(
    call: &Call,
    mut edit: Edit,
    old: Option<&Row>,
    idempotency: Option<&Idempotency>,
) -> Result<Option<Operation>, Problem> {
    let now = Timestamp::now()
        .round(jiff::Unit::Microsecond)
        .map_err(Problem::internal)?;
    let operation = Operation {
        id: Uuid::now_v7(),
        verb: edit.verb.into(),
        target: (&edit.row.key).into(),
        actor: call.caller.subject.clone(),
        state: OperationState::Pending,
        message: "recorded, and waiting to be applied to Kubernetes".into(),
        progress: None,
        created_at: now,
        updated_at: now,
        finished_at: None,
    };
    let request = edit
        .request
        .as_ref()
        .map(|(action, token)| (action.name(), token.as_str()));
    edit.row
        .requests
        .extend(request.map(|(action, token)| (action.into(), token.into())));
    let mut superseded: Vec<_> = request.iter().map(|(action, _)| *action).collect();
    if old.is_some_and(|old| (&old.spec, &old.credential) != (&edit.row.spec, &edit.row.credential))
    {
        superseded.extend([verb::CREATE, verb::UPDATE]);
    }
    let supersedes = (edit.verb != verb::DELETE).then_some(superseded.as_slice());
    let written = call
        .app
        .store
        .submit(Submission {
            row: &edit.row,
            operation: &operation,
            request,
            supersedes,
            idempotency,
        })
        .await?;
    Ok(written.then_some(operation))
}

fn check_preconditions(call: &Call, old: Option<&Row>) -> Result<(), Problem> {
    if let Some(wanted) = call.header(Parameter::IfMatch)? {
        let current = old.map(etag);
        let matches = |tag: &str| {
            current.as_ref().is_some_and(|current| {
                tag == "*"
                    || tag.trim_start_matches("W/").trim_matches('"') == current.trim_matches('"')
            })
        };
        if !wanted.split(',').map(str::trim).any(matches) {
            return Err(Problem::new(
                StatusCode::PRECONDITION_FAILED,
                "precondition_failed",
                "the resource has changed since that ETag; read it again",
            ));
        }
    }
    match old {
        Some(Row {
            key,
            origin: Origin::Kubernetes,
            ..
        }) => Err(Problem::conflict(
            "owned_by_kubernetes",
            format!("{key} was made with kubectl, so it can be changed only with kubectl"),
        )),
        Some(Row {
            key,
            deleted_at: Some(_),
            ..
        }) => Err(Problem::conflict(
            "deleting",
            format!("{key} is being deleted; its name is free when that has finished"),
        )),
        _ => Ok(()),
    }
}

fn idempotency(call: &Call) -> Result<Option<Idempotency>, Problem> {
    let Some(key) = call.header(Parameter::IdempotencyKey)? else {
        return Ok(None);
    };
    if !(1..=255).contains(&key.len()) {
        return Err(Problem::bad_parameter(
            "Idempotency-Key",
            "must have 1 to 255 characters",
        ));
    }
    // The parsed body, so that a retry may order its fields differently.
    let request = format!(
        "{} {} {}",
        call.parts.method,
        call.parts.uri.path(),
        call.document().unwrap_or_default()
    );
    // Tenants' tokens may share a subject.
    let key = format!("{}/{key}", call.key.namespace);
    Ok(Some(Idempotency {
        key,
        digests: call.app.store.cipher.digests(request.as_bytes()),
    }))
}

async fn replay(
    call: &Call,
    idempotency: Option<&Idempotency>,
) -> Result<Option<Operation>, Problem> {
    let Some(Idempotency { key, digests }) = idempotency else {
        return Ok(None);
    };
    match call
        .app
        .store
        .first_answer(&call.caller.subject, key)
        .await?
    {
        Some((digest, _)) if !digests.contains(&digest) => Err(Problem::new(
            StatusCode::UNPROCESSABLE_ENTITY,
            "idempotency_key_reused",
            "this Idempotency-Key was used for a different request",
        )),
        first => Ok(first.map(|(_, answer)| answer)),
    }
}

fn accepted(operation: &Operation) -> axum::response::Response {
    (
        StatusCode::ACCEPTED,
        [(
            header::LOCATION,
            format!("{PREFIX}/operations/{}", operation.id),
        )],
        replies::json(operation),
    )
        .into_response()
}
