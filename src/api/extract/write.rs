//! A request that writes: its caller, its conditions and its body.

use std::{mem, sync::Arc};

use axum::extract::FromRequestParts;
use bytes::Bytes;
use http::{HeaderValue, Method, Uri, header, request::Parts};
use serde_json::Value;
use tokio::sync::OnceCell;
use utoipa::IntoParams;

use super::{
    checked::CheckedRequest,
    query::{OnlyIfChangedQuery, ValidateQuery},
};
use crate::{
    api::{
        app::App,
        auth::Caller,
        limits::{Share, Turn, Work},
        problem::{Problem, ProblemCode},
    },
    model::{document, tenancy::TenantRules},
};

const IDEMPOTENCY_KEY: &str = "Idempotency-Key";
const LONGEST_IDEMPOTENCY_KEY: usize = 255;

/// The headers that every write takes. The comment on a field is its text in the OpenAPI document.
#[derive(IntoParams)]
#[into_params(parameter_in = Header)]
pub struct WriteHeaders {
    /// For 24 hours, the same request under the same key gets the first answer again, and does
    /// nothing.
    #[param(rename = "Idempotency-Key", value_type = String, required = false)]
    #[param(min_length = 1, max_length = 255)]
    idempotency_key: Option<HeaderValue>,
    /// Write only if the resource still has this `ETag`.
    #[param(rename = "If-Match", value_type = String, required = false)]
    if_match: Option<HeaderValue>,
}

impl WriteHeaders {
    pub fn idempotency_key(&self) -> Result<Option<&str>, Problem> {
        let Some(key) = ascii(IDEMPOTENCY_KEY, self.idempotency_key.as_ref())? else {
            return Ok(None);
        };
        if !(1..=LONGEST_IDEMPOTENCY_KEY).contains(&key.len()) {
            let requirement = "must have 1 to 255 characters";
            return Err(Problem::bad_parameter(IDEMPOTENCY_KEY, requirement));
        }
        Ok(Some(key))
    }

    pub fn if_match(&self) -> Result<Option<&str>, Problem> {
        ascii("If-Match", self.if_match.as_ref())
    }
}

fn ascii<'a>(name: &str, value: Option<&'a HeaderValue>) -> Result<Option<&'a str>, Problem> {
    let text = value.map(HeaderValue::to_str).transpose();
    text.map_err(|_| Problem::bad_parameter(name, "must be ASCII"))
}

pub struct WriteRequest {
    pub app: Arc<App>,
    pub caller: Caller,
    pub method: Method,
    pub uri: Uri,
    pub headers: WriteHeaders,
    pub validate_only: ValidateQuery,
    pub only_if_changed: OnlyIfChangedQuery,
    content_type: Option<HeaderValue>,
    body: Bytes,
    rules: OnceCell<TenantRules>,
    share: Share,
    lacks_connection: bool,
}

impl WriteRequest {
    /// The policies of the namespace that is written to. They are read once.
    pub async fn tenant_rules(&self, namespace: &str) -> Result<&TenantRules, Problem> {
        let read = || {
            self.app
                .store
                .tenant_rules(namespace, &self.app.admission.policy)
        };
        Ok(self.rules.get_or_try_init(read).await?)
    }

    /// Waits until the caller may run a statement of its own, unless the request's turn covers that.
    pub async fn turn_for_a_connection(&self) -> Result<Option<Turn>, Problem> {
        if !self.lacks_connection {
            return Ok(None);
        }
        Ok(Some(self.app.limits.turn(&self.share, Work::Other).await?))
    }

    /// Parses the body, which is JSON or YAML.
    pub fn document(&self) -> Result<Value, Problem> {
        let parsed = document::decode(&self.body).and_then(|text| {
            // YAML includes JSON, so it also reads a body whose type is not stated.
            if self.is_json() {
                document::json(&text)
            } else {
                document::yaml(&text)
            }
        });
        parsed.map_err(|cause| {
            let detail = format!("the body cannot be read: {cause}");
            Problem::new(ProblemCode::Malformed, detail)
        })
    }

    fn is_json(&self) -> bool {
        let content_type = self.content_type.as_ref();
        let content_type = content_type.and_then(|value| value.to_str().ok());
        content_type.is_some_and(|text| text.to_ascii_lowercase().contains("json"))
    }
}

impl FromRequestParts<Arc<App>> for WriteRequest {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Problem> {
        let checked = CheckedRequest::of(parts)?;
        let caller = checked.take_caller()?;
        let validate_only = checked.query.read()?;
        let only_if_changed = checked.query.read()?;
        let body = mem::take(&mut checked.body);
        let share = checked.share.clone();
        let lacks_connection = checked.lacks_connection;

        Ok(Self {
            app: app.clone(),
            caller,
            method: parts.method.clone(),
            uri: parts.uri.clone(),
            headers: WriteHeaders {
                idempotency_key: parts.headers.get(IDEMPOTENCY_KEY).cloned(),
                if_match: parts.headers.get(header::IF_MATCH).cloned(),
            },
            validate_only,
            only_if_changed,
            content_type: parts.headers.get(header::CONTENT_TYPE).cloned(),
            body,
            rules: OnceCell::new(),
            share,
            lacks_connection,
        })
    }
}
