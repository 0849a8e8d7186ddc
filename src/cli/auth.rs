//! Builds the API's authentication from the settings. There is no mode without it, and no error
//! quotes the signing secret.

use anyhow::{Context, ensure};
use url::Url;

use super::settings::{Settings, Signing};
use crate::api::auth::{Authenticator, Oidc, OidcSettings, Signer};

const MIN_SECRET_BYTES: usize = 32;

/// `None` if no signing secret is set.
pub fn signer(signing: &Signing) -> anyhow::Result<Option<Signer>> {
    let Some(secret) = signing.jwt_secret.as_deref().map(str::trim) else {
        return Ok(None);
    };
    ensure!(
        secret.len() >= MIN_SECRET_BYTES,
        "TAPESTRY_JWT_SECRET must have 32 bytes or more; make one with `openssl rand -hex 32`"
    );
    Ok(Some(Signer {
        secret: secret.into(),
        issuer: signing.jwt_issuer.clone(),
        audience: signing.jwt_audience.clone(),
    }))
}

/// Also starts the task that keeps the OIDC issuer's keys fresh.
pub fn authenticator(settings: &Settings) -> anyhow::Result<Authenticator> {
    let signer = signer(&settings.signing)?;
    let oidc = oidc(settings)?;
    ensure!(
        signer.is_some() || oidc.is_some(),
        "set TAPESTRY_JWT_SECRET or TAPESTRY_OIDC_ISSUER: there is no mode without authentication"
    );

    if let Some(oidc) = &oidc {
        tokio::spawn(oidc.clone().keep_fresh());
    }
    let authenticator = Authenticator::new(signer.as_ref(), oidc)?;
    Ok(authenticator)
}

/// `None` if no issuer is set.
fn oidc(settings: &Settings) -> anyhow::Result<Option<Oidc>> {
    let Some(issuer) = &settings.oidc_issuer else {
        return Ok(None);
    };
    ensure!(
        is_https_or_local(issuer),
        "TAPESTRY_OIDC_ISSUER must be an https URL"
    );

    let client_id = settings.oidc_client_id.as_ref();
    let audience = settings.oidc_audience.as_ref().or(client_id);
    let audience = audience
        .context("TAPESTRY_OIDC_ISSUER needs TAPESTRY_OIDC_AUDIENCE or TAPESTRY_OIDC_CLIENT_ID")?;

    let role_maps = settings.role_map.iter();
    let oidc = Oidc::new(OidcSettings {
        issuer: issuer.clone(),
        audience: audience.clone(),
        client_id: client_id.cloned(),
        client_secret: settings.oidc_client_secret.clone(),
        scopes: scopes_in(settings.oidc_scopes.as_deref().unwrap_or_default()),
        groups_claim: settings.oidc_groups_claim.clone(),
        role_map: role_maps.flat_map(|map| map.0.clone()).collect(),
    })?;
    Ok(Some(oidc))
}

/// Without `openid` an issuer gives no ID token, so it is added to any that are named.
fn scopes_in(setting: &str) -> Vec<String> {
    let mut scopes: Vec<_> = setting.split([' ', ',']).collect();
    scopes.retain(|scope| !scope.is_empty());
    if !scopes.is_empty() && !scopes.contains(&"openid") {
        scopes.insert(0, "openid");
    }
    scopes.into_iter().map(String::from).collect()
}

fn is_https_or_local(url: &str) -> bool {
    let Ok(url) = Url::parse(url) else {
        return false;
    };
    url.scheme() == "https" || matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
}
