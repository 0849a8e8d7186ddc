//! The one path by which every write is accepted: read the row, decide, and commit if the row is
//! still the same. A 202 is sent only after the commit.

use axum::{
    Json,
    response::{IntoResponse, Response},
};
use jiff::{Timestamp, Unit};
use uuid::Uuid;

use super::{
    changed_fields::{changed_fields, changes, is_unchanged},
    edit::Edit,
    idempotency::{identify, replay},
    limits::Tenant,
    references,
};
use crate::{
    api::{
        auth::Caller,
        extract::write::WriteRequest,
        problem::{Problem, ProblemCode},
        reply::{
            resource::{ResourceView, etag},
            success::{Accepted, NothingRecorded},
        },
    },
    model::{
        fault::Faults,
        kind::{Key, Kind},
        labels,
        labels::Origin,
        operation::{Operation, OperationState, Target, Verb},
    },
    store::{Holding, Idempotency, Row, Submission, Supersedes},
};

/// Each lost race is another's success, so this bounds the writers of one resource at one moment.
const MAX_ATTEMPTS: usize = 64;

/// `decide` is given the present row, if there is one. It is called again after each lost race.
pub async fn submit(
    request: &WriteRequest,
    key: &Key,
    decide: impl Fn(Option<&Row>) -> Result<Edit, Problem> + Sync,
) -> Result<Response, Problem> {
    let app = &request.app;
    if key.kind.is_namespaced()
        && let Some(refusal) = app.admission.policy.tenant_refusal(&key.namespace)
    {
        return Err(Faults::one("/metadata/namespace", refusal).into());
    }

    let validate_only = request.validate_only.is_set()?;
    // Only a real write is compared, so a wrong guess at a credential replaces it and is on record.
    let skips_unchanged = request.only_if_changed.is_set()? && !validate_only;
    let mut idempotency = identify(request, &key.namespace)?;
    if validate_only {
        idempotency = None;
    }

    for _ in 0..MAX_ATTEMPTS {
        // The row is read before the idempotency key. The row that a concurrent repeat wrote is
        // then never seen without its answer.
        let old: Option<Row> = app.store.get(key).await?;
        let old = old.as_ref();
        if let Some(idempotency) = &idempotency
            && let Some(operation) = replay(request, idempotency).await?
        {
            return Ok(Accepted(operation).into_response());
        }

        check_if_match(request, old)?;
        if let Some(old) = old {
            check_writable(old)?;
        }
        let mut edit = decide(old)?;
        if skips_unchanged && old.is_some_and(|old| is_unchanged(&app.store, &edit.row, old)) {
            return Ok(NothingRecorded.into_response());
        }
        references::check(&app.store, &edit, old).await?;
        let limited = check_policies(request, &edit, old).await?;
        // Counting what a tenant holds takes a transaction of the request's own.
        let _turn = match limited {
            Some(_) => request.turn_for_a_connection().await?,
            None => None,
        };
        edit.row.generation += 1;
        if validate_only {
            if let Some(tenant) = &limited {
                tenant.check_room(&edit.row, &app.store.holdings(&key.namespace).await?)?;
            }
            return Ok(validated(&edit));
        }
        if let Some(operation) = commit(request, edit, old, idempotency.as_ref(), limited).await? {
            return Ok(Accepted(operation).into_response());
        }
    }

    let detail = format!("too many requests are changing {key} at once; try again");
    Err(Problem::new(ProblemCode::Contended, detail))
}

fn validated(edit: &Edit) -> Response {
    if edit.verb == Verb::Delete || edit.row.key.kind == Kind::Secret {
        return NothingRecorded.into_response();
    }
    Json(ResourceView::of(&edit.row)).into_response()
}

/// Refuses what the namespace's policies do not allow. Gives the tenant if a limit must be checked too.
async fn check_policies<'a>(
    request: &'a WriteRequest,
    edit: &Edit,
    old: Option<&Row>,
) -> Result<Option<Tenant<'a>>, Problem> {
    let row = &edit.row;
    if !row.key.kind.is_namespaced() || old.is_some_and(|old| old.spec == row.spec) {
        return Ok(None);
    }
    let tenant = Tenant {
        rules: request.tenant_rules(&row.key.namespace).await?,
        installation: &request.app.admission.policy,
    };
    if tenant.rules.is_empty() {
        return Ok(None);
    }
    tenant.check_allowed(row, old)?;
    Ok(tenant.must_count(row, old).then_some(tenant))
}

fn check_if_match(request: &WriteRequest, old: Option<&Row>) -> Result<(), Problem> {
    let Some(if_match) = request.headers.if_match()? else {
        return Ok(());
    };
    if old.is_some_and(|old| lists_etag(if_match, &etag(old))) {
        return Ok(());
    }
    Err(Problem::new(
        ProblemCode::PreconditionFailed,
        "the resource has changed since that ETag; read it again",
    ))
}

/// A tag also matches when it is marked as weak, or has lost its quotes.
fn lists_etag(if_match: &str, current: &str) -> bool {
    let current = current.trim_matches('"');
    let mut tags = if_match.split(',').map(str::trim);
    tags.any(|tag| tag == "*" || tag.trim_start_matches("W/").trim_matches('"') == current)
}

fn check_writable(row: &Row) -> Result<(), Problem> {
    let key = &row.key;
    if key.kind == Kind::EtcdBackup
        && let Some(policy) = row.labels.get(labels::POLICY)
    {
        let detail = format!(
            "{key} belongs to the TenantPolicy {policy}; it can be read and restored from, but not changed"
        );
        return Err(Problem::new(ProblemCode::Protected, detail));
    }
    if row.origin == Origin::Kubernetes {
        let detail = format!("{key} was made with kubectl, so it can be changed only with kubectl");
        return Err(Problem::new(ProblemCode::OwnedByKubernetes, detail));
    }
    if row.deleted_at.is_some() {
        let detail = format!("{key} is being deleted; its name is free when that has finished");
        return Err(Problem::new(ProblemCode::Deleting, detail));
    }
    Ok(())
}

/// `None`, with nothing written, if another request changed the row first.
async fn commit(
    request: &WriteRequest,
    mut edit: Edit,
    old: Option<&Row>,
    idempotency: Option<&Idempotency>,
    limited: Option<Tenant<'_>>,
) -> Result<Option<Operation>, Problem> {
    let operation = pending_operation(&edit, old, &request.caller)?;
    if let Some(requested) = &edit.action {
        let name = requested.action.name().to_owned();
        edit.row.requests.insert(name, requested.token.clone());
    }

    let action = edit.action.as_ref();
    let submission = Submission {
        row: &edit.row,
        operation: &operation,
        request: action.map(|requested| (requested.action, requested.token.as_str())),
        supersedes: superseded_by(&edit, old),
        fields: changed_fields(&edit, old),
        idempotency,
    };
    let store = &request.app.store;
    let is_written = match limited {
        Some(tenant) => {
            let check = |holdings: &[Holding]| tenant.check_room(&edit.row, holdings);
            store.submit_if_room(submission, check).await??
        }
        None => store.submit(submission).await?,
    };
    Ok(is_written.then(|| operation.with_changes_in_words()))
}

fn pending_operation(
    edit: &Edit,
    old: Option<&Row>,
    caller: &Caller,
) -> Result<Operation, Problem> {
    // Postgres keeps microseconds, and the reply must show the time that a later read will.
    let now = Timestamp::now().round(Unit::Microsecond);
    let now = now.map_err(Problem::internal)?;
    Ok(Operation {
        id: Uuid::now_v7(),
        verb: edit.verb.into(),
        target: Target::from(&edit.row.key),
        actor: caller.subject.clone(),
        actor_name: caller.name.clone(),
        state: OperationState::Pending,
        message: "recorded, and waiting to be applied to Kubernetes".into(),
        changes: changes(edit, old),
        progress: None,
        superseded_by: None,
        created_at: now,
        updated_at: now,
        finished_at: None,
    })
}

/// The open operations that this edit makes pointless.
fn superseded_by(edit: &Edit, old: Option<&Row>) -> Supersedes {
    if edit.verb == Verb::Delete {
        return Supersedes::All;
    }

    let mut verbs = Vec::new();
    if let Some(requested) = &edit.action {
        verbs.push(Verb::from(requested.action));
    }
    if let Some(old) = old
        && (old.spec != edit.row.spec || old.credential != edit.row.credential)
    {
        verbs.extend([Verb::Create, Verb::Update]);
    }
    Supersedes::Verbs(verbs)
}
