//! Serves the web console from inside the binary.

use std::sync::Arc;

use axum::{
    extract::State,
    response::{IntoResponse, Response},
};
use http::{HeaderMap, HeaderValue, Method, Uri, header};
use rust_embed::Embed;

use super::{app::App, auth::Oidc, problem::Problem};

#[derive(Embed)]
#[folder = "web/dist"]
#[allow_missing = true]
struct Files;

const NOT_BUILT: &str = "This binary was built without the web console. \
    To get it, run `make web` and build again.\nThe API is described at /docs.\n";

/// Answers every request that no route matches.
pub async fn serve(
    State(app): State<Arc<App>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    if !method.is_safe() {
        return Err(Problem::not_found("the path"));
    }

    let path = uri.path().trim_start_matches('/');
    let wants_page = wants_page(path, &headers);
    let mut file = Files::get(path);
    if file.is_none() && wants_page {
        file = Files::get("index.html");
    }
    let Some(file) = file else {
        if wants_page {
            return Ok(NOT_BUILT.into_response());
        }
        return Err(Problem::not_found("the path"));
    };

    let cache_control = if path.starts_with("assets/") && !wants_page {
        "public, max-age=31536000, immutable"
    } else {
        "no-cache"
    };
    let policy = content_security_policy(app.authenticator.oidc());
    let reply_headers = [
        (header::CONTENT_TYPE, file.metadata.mimetype()),
        (header::CACHE_CONTROL, cache_control),
        (header::CONTENT_SECURITY_POLICY, policy.as_str()),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::VARY, "Accept-Encoding"),
    ];

    // The console's build puts a compressed copy beside each script and style sheet.
    if accepts_gzip(&headers)
        && let Some(compressed) = Files::get(&format!("{path}.gz"))
    {
        let encoding = [(header::CONTENT_ENCODING, "gzip")];
        return Ok((reply_headers, encoding, compressed.data).into_response());
    }
    Ok((reply_headers, file.data).into_response())
}

fn accepts_gzip(headers: &HeaderMap) -> bool {
    let accepted = headers.get(header::ACCEPT_ENCODING);
    let accepted = accepted.map(HeaderValue::to_str).and_then(Result::ok);
    let mut codings = accepted.unwrap_or_default().split(',');
    codings.any(|coding| coding.trim() == "gzip")
}

/// Each view of the console has its own URL, and all are the one page.
/// Only a browser asks for HTML.
fn wants_page(path: &str, headers: &HeaderMap) -> bool {
    if path.is_empty() {
        return true;
    }
    let accept = headers.get(header::ACCEPT);
    let accept = accept.and_then(|value| value.to_str().ok());
    !path.starts_with("api/") && accept.is_some_and(|accept| accept.contains("text/html"))
}

fn content_security_policy(oidc: Option<&Oidc>) -> String {
    let issuer = oidc.and_then(Oidc::token_origin).unwrap_or_default();
    format!(
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
         font-src 'self'; connect-src 'self' {issuer}; base-uri 'none'; form-action 'none'; \
         frame-ancestors 'none'"
    )
}
