//! The API's errors, as RFC 9457 problems. A problem's code decides its HTTP status.

use std::fmt::Display;

use axum::{
    Extension, Json,
    response::{IntoResponse, Response},
};
use http::{HeaderValue, StatusCode, header};
use schemars::JsonSchema;
use serde::Serialize;

pub use crate::model::problem_code::ProblemCode;
use crate::{
    model::fault::{Fault, Faults},
    store,
};

const RETRY_AFTER_SECONDS: &str = "2";

impl ProblemCode {
    fn status(self) -> StatusCode {
        match self {
            Self::Malformed | Self::BadParameter => StatusCode::BAD_REQUEST,
            Self::Unauthenticated => StatusCode::UNAUTHORIZED,
            Self::Forbidden => StatusCode::FORBIDDEN,
            Self::NotFound => StatusCode::NOT_FOUND,
            Self::MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
            Self::AlreadyExists
            | Self::Deleting
            | Self::OwnedByKubernetes
            | Self::Protected
            | Self::InUse
            | Self::Busy
            | Self::NotApplicable
            | Self::NotReady => StatusCode::CONFLICT,
            Self::CursorExpired => StatusCode::GONE,
            Self::PreconditionFailed => StatusCode::PRECONDITION_FAILED,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::HeadersTooLarge => StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE,
            Self::TimedOut => StatusCode::REQUEST_TIMEOUT,
            Self::Invalid | Self::IdempotencyKeyReused => StatusCode::UNPROCESSABLE_ENTITY,
            Self::Overloaded | Self::Contended => StatusCode::TOO_MANY_REQUESTS,
            Self::Internal => StatusCode::INTERNAL_SERVER_ERROR,
            Self::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}

/// Why a request was refused.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Problem {
    /// Always `about:blank`; `code` tells problems apart.
    r#type: &'static str,
    /// The name of the HTTP status.
    title: &'static str,
    /// The HTTP status.
    #[schemars(with = "i32")]
    status: u16,
    /// A stable word for programs, such as `invalid` or `not_found`. More may be added.
    #[schemars(with = "String")]
    code: ProblemCode,
    /// The cause, for people.
    detail: String,
    /// The request's ID in the server's log, and in the header `X-Request-Id`.
    request_id: String,
    /// The fields that are wrong.
    errors: Box<[Fault]>,
}

impl Problem {
    pub fn new(code: ProblemCode, detail: impl Into<String>) -> Self {
        let status = code.status();
        Self {
            r#type: "about:blank",
            title: status.canonical_reason().unwrap_or_default(),
            status: status.as_u16(),
            code,
            detail: detail.into(),
            request_id: String::new(),
            errors: Box::default(),
        }
    }

    pub fn code(&self) -> ProblemCode {
        self.code
    }

    pub fn detail(&self) -> &str {
        &self.detail
    }

    pub fn unauthenticated(detail: impl Into<String>) -> Self {
        Self::new(ProblemCode::Unauthenticated, detail)
    }

    pub fn not_found(what: impl Display) -> Self {
        Self::new(ProblemCode::NotFound, format!("{what} was not found"))
    }

    /// `detail` completes the sentence "the parameter NAME …".
    pub fn bad_parameter(name: &str, detail: impl Display) -> Self {
        let detail = format!("the parameter {name} {detail}");
        Self::new(ProblemCode::BadParameter, detail)
    }

    pub fn unavailable(what: &str) -> Self {
        let detail = format!("{what} cannot be reached; try again shortly");
        Self::new(ProblemCode::Unavailable, detail)
    }

    /// Logs the cause, which the caller is not shown.
    pub fn internal(error: impl Display) -> Self {
        tracing::error!(%error, "a request failed");
        Self::new(
            ProblemCode::Internal,
            "something went wrong; the server's log has the cause",
        )
    }

    /// Logs why a read of the host cluster failed, which the caller is not shown.
    pub fn host_unreachable(error: kube::Error) -> Self {
        tracing::warn!(%error, "cannot read the host cluster");
        Self::unavailable("Kubernetes")
    }

    /// The whole of an HTTP/1.1 response, for a connection that is closed before its first request.
    pub fn render_for_closing(&self) -> String {
        let Self { status, title, .. } = self;
        let body = serde_json::to_string(self).unwrap_or_default();
        format!(
            "HTTP/1.1 {status} {title}\r\n\
             content-type: application/problem+json\r\n\
             content-length: {}\r\n\
             retry-after: {RETRY_AFTER_SECONDS}\r\n\
             connection: close\r\n\
             \r\n\
             {body}",
            body.len()
        )
    }

    /// The response that the client gets.
    pub fn render(mut self, request_id: &str) -> Response {
        self.request_id = request_id.into();
        let status = self.code.status();
        let content_type = [(header::CONTENT_TYPE, "application/problem+json")];
        let mut response = (status, content_type, Json(self)).into_response();

        let headers = response.headers_mut();
        if status == StatusCode::UNAUTHORIZED {
            headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        if is_worth_retrying(status) {
            let seconds = HeaderValue::from_static(RETRY_AFTER_SECONDS);
            headers.insert(header::RETRY_AFTER, seconds);
        }
        response
    }
}

/// Whether a problem with this status carries `Retry-After`.
pub fn is_worth_retrying(status: StatusCode) -> bool {
    status == StatusCode::TOO_MANY_REQUESTS || status == StatusCode::SERVICE_UNAVAILABLE
}

/// The response only carries the problem.
/// The outermost layer knows the request's ID, and renders it.
impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = self.code.status();
        (status, Extension(self)).into_response()
    }
}

impl From<Faults> for Problem {
    fn from(faults: Faults) -> Self {
        let mut problem = Self::new(ProblemCode::Invalid, faults.to_string());
        problem.errors = faults.0.into();
        problem
    }
}

impl From<store::Error> for Problem {
    fn from(error: store::Error) -> Self {
        if error.is_outage() || error.is_being_restored() {
            Self::unavailable("the database")
        } else if error.is_locked_out() {
            let detail = "the resource has been locked in the database for 3 seconds; try again";
            Self::new(ProblemCode::Contended, detail)
        } else {
            Self::internal(error)
        }
    }
}
