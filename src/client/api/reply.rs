//! Reads the server's answer. No I/O.

use std::time::Duration;

use http::{HeaderMap, StatusCode, header};
use serde::Deserialize;
use serde_json::Value;

use crate::client::error::{Error, Exit, Refusal};

/// Shorter text is no real token, and could be part of any word.
const SHORTEST_TOKEN: usize = 16;

pub struct Reply {
    pub etag: Option<String>,
    /// Null if the status is 204.
    pub body: Value,
}

/// Why one try did not work. It is worth another if its exit status is `NoAnswer`.
pub struct Setback {
    pub error: Error,
    pub retry_after: Option<Duration>,
    /// Whether it counts as an outage where Tapestry has answered before. A proxy may give a 404
    /// while the server restarts.
    pub may_be_outage: bool,
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self {
            error,
            retry_after: None,
            may_be_outage: false,
        }
    }
}

pub fn read(
    status: StatusCode,
    headers: &HeaderMap,
    body: &[u8],
    token: &str,
) -> Result<Reply, Setback> {
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
    if status.is_success() {
        let body = match serde_json::from_slice(body) {
            Ok(body) => body,
            Err(_) if status == StatusCode::NO_CONTENT => Value::Null,
            Err(_) => return Err(not_from_tapestry(status).into()),
        };
        let etag = header(header::ETAG).map(String::from);
        return Ok(Reply { etag, body });
    }

    let refusal = refusal_in(body, token);
    let is_from_tapestry = refusal.is_some();
    let mut error = match refusal {
        Some(refusal) if status == StatusCode::INTERNAL_SERVER_ERROR => Error::failed(format!(
            "{} (request {})",
            refusal.detail, refusal.request_id
        )),
        Some(refusal) => refusal.into(),
        None => not_from_tapestry(status),
    };
    let is_proxy_failing = !is_from_tapestry && status.is_server_error();
    if is_proxy_failing || matches!(status.as_u16(), 408 | 429 | 502..=504) {
        error.exit = Exit::NoAnswer;
    }
    let seconds = header(header::RETRY_AFTER).and_then(|text| text.parse().ok());
    Err(Setback {
        error,
        retry_after: seconds.map(Duration::from_secs),
        may_be_outage: status.is_server_error()
            || (status == StatusCode::NOT_FOUND && !is_from_tapestry),
    })
}

/// Something between here and the server may repeat the token in its error.
fn refusal_in(body: &[u8], token: &str) -> Option<Refusal> {
    let mut text = String::from_utf8_lossy(body).into_owned();
    if token.len() >= SHORTEST_TOKEN {
        text = text.replace(token, "REDACTED");
    }
    Refusal::deserialize(serde_json::from_str::<Value>(&text).ok()?).ok()
}

fn not_from_tapestry(status: StatusCode) -> Error {
    Error::refused(format!(
        "the answer, {status}, is not Tapestry's; check the URL, and any proxy in front of it"
    ))
    .of_connection()
}
