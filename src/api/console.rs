//! Serves the web console from inside the binary, and tells it how to sign in.

use std::sync::Arc;

use axum::{
    extract::State,
    response::{IntoResponse, Response},
};
use http::{Method, Uri, header};
use rust_embed::Embed;
use serde_json::json;

use super::{App, auth::Oidc, problem::Problem, replies, route::Answer};

#[derive(Embed)]
#[folder = "web/dist"]
#[allow_missing = true]
struct Files;

const NOT_BUILT: &str = "This binary was built without the web console. To get it, run `make web` and build again.\nThe API is described at /docs.\n";

pub async fn serve(
    State(app): State<Arc<App>>,
    method: Method,
    uri: Uri,
    headers: http::HeaderMap,
) -> Answer {
    let path = uri.path().trim_start_matches('/');
    // Each view has its own URL, and all are the one page. Only a browser asks for HTML.
    let wants_page = path.is_empty()
        || (!path.starts_with("api/")
            && headers
                .get(header::ACCEPT)
                .and_then(|accept| accept.to_str().ok())
                .is_some_and(|accept| accept.contains("text/html")));
    let file = Files::get(path).or_else(|| Files::get("index.html").filter(|_| wants_page));
    let Some(file) = file.filter(|_| method.is_safe()) else {
        return if wants_page && method.is_safe() {
            Ok(NOT_BUILT.into_response())
        } else {
            Err(Problem::not_found("the path"))
        };
    };
    let cache = if path.starts_with("assets/") && !wants_page {
        "public, max-age=31536000, immutable"
    } else {
        "no-cache"
    };
    let issuer = app
        .authenticator
        .oidc
        .as_ref()
        .and_then(Oidc::token_origin)
        .unwrap_or_default();
    let policy = format!(
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; connect-src 'self' {issuer}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    );
    let headers = [
        (header::CONTENT_TYPE, file.metadata.mimetype()),
        (header::CACHE_CONTROL, cache),
        (header::CONTENT_SECURITY_POLICY, &policy),
        (header::REFERRER_POLICY, "no-referrer"),
    ];
    Ok((headers, file.data).into_response())
}

pub async fn sign_in_settings(State(app): State<Arc<App>>) -> Response {
    let Some(oidc) = app
        .authenticator
        .oidc
        .as_ref()
        .filter(|oidc| oidc.settings().client_id.is_some())
    else {
        return replies::json(&json!({}));
    };
    let (settings, discovery) = (oidc.settings(), oidc.discovery().await);
    replies::json(&json!({"oidc": {
        "issuer": settings.issuer,
        "clientId": settings.client_id,
        "audience": settings.audience,
        "authorizationEndpoint": discovery.as_ref().map(|found| &found.authorization_endpoint),
        "tokenEndpoint": discovery.as_ref().map(|found| &found.token_endpoint),
    }}))
}
