//! Tells the console and the command line how to sign in, and trades the console's codes for
//! tokens at an issuer that demands a client secret.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use axum::{
    Json,
    body::{Body, to_bytes},
    extract::State,
    response::{IntoResponse, Response},
};
use http::header;
use serde_json::{Value, json};
use tokio::{sync::Semaphore, time::timeout};

use super::{
    app::App,
    problem::{Problem, ProblemCode},
    reply::success::Reply,
};

pub const TOKEN_PATH: &str = "/oidc/token";
const LARGEST_GRANT: usize = 16 << 10;
const GRANT_DEADLINE: Duration = Duration::from_secs(5);
/// The route needs no token, so it must not let strangers flood the issuer.
static TRADES: Semaphore = Semaphore::const_new(16);

pub async fn settings(State(app): State<Arc<App>>) -> Reply<Value> {
    let Some(oidc) = app.authenticator.oidc() else {
        return Reply(json!({}));
    };
    let settings = oidc.settings();
    if settings.client_id.is_none() {
        return Reply(json!({}));
    }

    let discovery = oidc.discovery().await;
    let discovery = discovery.as_ref();
    let has_secret = settings.client_secret.is_some();
    Reply(json!({"oidc": {
        "issuer": settings.issuer,
        "clientId": settings.client_id,
        "audience": settings.audience,
        "scopes": settings.scopes,
        "supportedScopes": discovery.map(|found| &found.scopes_supported),
        "authorizationEndpoint": discovery.map(|found| &found.authorization_endpoint),
        "tokenEndpoint": discovery.map(|found| &found.token_endpoint),
        "tokenRelay": has_secret.then_some(TOKEN_PATH),
        "revocationEndpoint": discovery.map(|found| &found.revocation_endpoint),
        "endSessionEndpoint": discovery.map(|found| &found.end_session_endpoint),
    }}))
}

/// Passes a grant to the issuer with the client secret, and the issuer's answer back.
pub async fn relay_grant(State(app): State<Arc<App>>, body: Body) -> Result<Response, Problem> {
    let oidc = app.authenticator.oidc();
    let Some(oidc) = oidc.filter(|oidc| oidc.settings().client_secret.is_some()) else {
        return Err(Problem::not_found("the path"));
    };
    let Ok(Ok(body)) = timeout(GRANT_DEADLINE, to_bytes(body, LARGEST_GRANT)).await else {
        let detail = "a grant has at most 16 KiB, and is sent within 5 seconds";
        return Err(Problem::new(ProblemCode::Malformed, detail));
    };
    let Some(grant) = persons_grant(&body) else {
        let detail = "only a code with its verifier, or a refresh token, can be traded here";
        return Err(Problem::new(ProblemCode::Malformed, detail));
    };

    let Ok(_turn) = TRADES.try_acquire() else {
        let detail = "too many people are signing in at once; try again";
        return Err(Problem::new(ProblemCode::Overloaded, detail));
    };
    let Some((status, answer)) = oidc.trade(grant).await else {
        return Err(Problem::unavailable("the identity provider"));
    };
    Ok((status, [(header::CACHE_CONTROL, "no-store")], Json(answer)).into_response())
}

/// The fields of a grant that a person's sign-in has given. With any other grant, such as
/// `client_credentials`, a stranger could get a token by the secret alone.
fn persons_grant(form: &[u8]) -> Option<Vec<(&'static str, String)>> {
    let fields: BTreeMap<_, _> = url::form_urlencoded::parse(form).collect();
    let names: &[&str] = match fields.get("grant_type")?.as_ref() {
        "authorization_code" => &["grant_type", "code", "code_verifier", "redirect_uri"],
        "refresh_token" => &["grant_type", "refresh_token"],
        _ => return None,
    };
    names
        .iter()
        .map(|name| Some((*name, fields.get(*name)?.to_string())))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_persons_sign_in_gave_is_passed_on() {
        let grant = |form: &str| persons_grant(form.as_bytes());
        assert_eq!(grant("grant_type=client_credentials"), None);
        assert_eq!(
            grant("grant_type=authorization_code&code=c&redirect_uri=r"),
            None
        );

        let passed = grant("grant_type=refresh_token&refresh_token=t&client_id=other&scope=all");
        let expected = [("grant_type", "refresh_token"), ("refresh_token", "t")];
        let expected = expected.map(|(name, value)| (name, value.to_owned()));
        assert_eq!(passed, Some(expected.to_vec()));
    }
}
