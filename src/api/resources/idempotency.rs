//! Idempotency keys: a write that is repeated under the same key gets its first answer again.

use crate::{
    api::{
        extract::write::WriteRequest,
        problem::{Problem, ProblemCode},
    },
    model::operation::Operation,
    store::Idempotency,
};

/// The request's key and digests, if it has a key. Both are stored, so their form must not change.
pub fn identify(request: &WriteRequest, namespace: &str) -> Result<Option<Idempotency>, Problem> {
    let Some(key) = request.headers.idempotency_key()? else {
        return Ok(None);
    };

    // The digest covers the parsed body, so that a retry may order its fields differently.
    let body = request.document().unwrap_or_default();
    let digested = format!("{} {} {body}", request.method, request.uri.path());
    Ok(Some(Idempotency {
        // The namespace is part of the key, because tenants' tokens may share a subject.
        key: format!("{namespace}/{key}"),
        digests: request.app.store.cipher.digests(digested.as_bytes()),
    }))
}

/// The operation that answered this request before, if it is a repeat.
pub async fn replay(
    request: &WriteRequest,
    idempotency: &Idempotency,
) -> Result<Option<Operation>, Problem> {
    let store = &request.app.store;
    let actor = &request.caller.subject;
    let Some(first) = store.first_answer(actor, &idempotency.key).await? else {
        return Ok(None);
    };

    if !idempotency.digests.contains(&first.request_digest) {
        return Err(Problem::new(
            ProblemCode::IdempotencyKeyReused,
            "this Idempotency-Key was used for a different request",
        ));
    }
    Ok(Some(first.operation))
}
