//! The routes for Secrets. A row's spec is the list of keys. The values are its credential, and
//! appear in no reply.

use std::sync::Arc;

use axum::{
    extract::{Path, State},
    response::{IntoResponse, Response},
};
use http::{HeaderMap, header};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use utoipa_axum::{router::UtoipaMethodRouter, routes};

use crate::{
    api::{
        access::AccessRule,
        app::App,
        auth::Caller,
        extract::{
            checked::ListQuery,
            path::ResourcePath,
            query::{CheckQuery, OnlyIfChangedQuery, PageSizeQuery, PageTokenQuery},
            write::{WriteHeaders, WriteRequest},
        },
        problem::{Problem, ProblemCode},
        reply::{
            page::Page,
            resource::{Secret, etag},
            success::{Accepted, NothingRecorded, Reply, WithEtag, verbatim},
        },
        resources::{edit::Edit, read, submit::submit, write},
        schema_name::SchemaRef,
    },
    model::{
        admission::check_name,
        fault::{Faults, child},
        kind::Kind,
        labels::Labels,
        text,
    },
    store::Row,
};

const ONLY_OWN_SECRETS: &str =
    "These routes never list, change or delete a Secret that they did not make.";

/// The whole content of a Secret.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SecretValues {
    /// The values, by key.
    #[schemars(extend("example" = {
        "AWS_ACCESS_KEY_ID": "backup-writer",
        "AWS_SECRET_ACCESS_KEY": "its-secret-key"
    }))]
    string_data: Labels,
}

type SecretValuesBody = SchemaRef<SecretValues>;

pub fn all() -> Vec<UtoipaMethodRouter<Arc<App>>> {
    vec![
        routes!(list_secrets),
        routes!(get_secret),
        routes!(put_secret),
        routes!(delete_secret),
    ]
}

/// List the names and keys of Secrets
#[utoipa::path(
    get,
    path = "/api/v1/namespaces/{namespace}/secrets",
    operation_id = "listSecrets",
    description = ONLY_OWN_SECRETS,
    tag = "secrets",
    extensions(("x-role" = json!(AccessRule::Viewer))),
    params(PageSizeQuery, PageTokenQuery),
    responses(Reply<Page<Secret<'static>>>),
)]
async fn list_secrets(
    State(app): State<Arc<App>>,
    caller: Caller,
    Path(path): Path<ResourcePath>,
    query: ListQuery,
) -> Result<Response, Problem> {
    read::list(&app.store, &caller, path.into_key(Kind::Secret), query).await
}

/// Read a Secret's keys
///
/// Values are never given back.
#[utoipa::path(
    get,
    path = "/api/v1/namespaces/{namespace}/secrets/{name}",
    operation_id = "getSecret",
    tag = "secrets",
    extensions(("x-role" = json!(AccessRule::Viewer))),
    responses(WithEtag<Secret<'static>>),
)]
async fn get_secret(
    State(app): State<Arc<App>>,
    Path(path): Path<ResourcePath>,
) -> Result<Response, Problem> {
    let key = path.into_key(Kind::Secret);
    let row: Row = read::existing_row(&app.store, &key).await?;
    let body = verbatim(&Secret::of(&row))?;
    Ok(([(header::ETAG, etag(&row))], body).into_response())
}

/// Create or replace a Secret
#[utoipa::path(
    put,
    path = "/api/v1/namespaces/{namespace}/secrets/{name}",
    operation_id = "putSecret",
    description = ONLY_OWN_SECRETS,
    tag = "secrets",
    extensions(("x-role" = json!(AccessRule::Editor))),
    params(
        WriteHeaders,
        CheckQuery,
        OnlyIfChangedQuery,
        ("If-None-Match" = Option<String>, Header, nullable = false, description = "With `*`: write only if there is no such Secret yet."),
    ),
    request_body = SecretValuesBody,
    responses(Accepted, NothingRecorded),
)]
async fn put_secret(
    Path(path): Path<ResourcePath>,
    headers: HeaderMap,
    request: WriteRequest,
) -> Result<Response, Problem> {
    let key = path.into_key(Kind::Secret);
    let values = admit(&key.name, request.document()?)?.string_data;
    let plaintext = serde_json::to_vec(&values).map_err(Problem::internal)?;

    let must_be_new = headers
        .get(header::IF_NONE_MATCH)
        .is_some_and(|tags| tags == "*");

    submit(&request, &key, |old| {
        if must_be_new && old.is_some() {
            let detail = format!("{key} already exists");
            return Err(Problem::new(ProblemCode::PreconditionFailed, detail));
        }
        let sealed = request.app.store.cipher.seal(&key, &plaintext);
        let mut edit = Edit::upsert(&key, old);
        edit.row.spec = values.keys().cloned().collect();
        edit.row.credential = Some(sealed.map_err(Problem::internal)?);
        Ok(edit)
    })
    .await
}

/// Delete a Secret
#[utoipa::path(
    delete,
    path = "/api/v1/namespaces/{namespace}/secrets/{name}",
    operation_id = "deleteSecret",
    description = ONLY_OWN_SECRETS,
    tag = "secrets",
    extensions(("x-role" = json!(AccessRule::Editor))),
    params(WriteHeaders, CheckQuery),
    responses(Accepted, NothingRecorded),
)]
async fn delete_secret(
    Path(path): Path<ResourcePath>,
    request: WriteRequest,
) -> Result<Response, Problem> {
    write::delete(&request, &path.into_key(Kind::Secret)).await
}

/// Checks the body by hand, because serde's own errors would quote the values.
fn admit(name: &str, body: Value) -> Result<SecretValues, Faults> {
    let mut faults = Faults::default();
    check_name(Kind::Secret, name, &mut faults);
    if let Some(fields) = body.as_object() {
        check_fields(fields, &mut faults);
    }
    faults.into_result()?;

    // Serde would also read a struct from an array.
    if body.is_object()
        && let Ok(values) = SecretValues::deserialize(body)
    {
        return Ok(values);
    }
    Err(Faults::one("/stringData", "must be an object of strings"))
}

fn check_fields(fields: &Map<String, Value>, faults: &mut Faults) {
    for field in fields.keys() {
        faults.require(
            field == "stringData",
            &child("", field),
            "is not a known field; the only one is stringData",
        );
    }

    let Some(Value::Object(values)) = fields.get("stringData") else {
        return;
    };
    for (key, value) in values {
        let pointer = child("/stringData", key);
        faults.require(
            text::SECRET_KEY.fits(key),
            &pointer,
            "is not a valid key; use letters, digits, '-', '_' and '.'",
        );
        faults.require(
            value.is_string(),
            &pointer,
            "must be a string, so put it in quotes",
        );
    }
}
