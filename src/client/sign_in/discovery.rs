//! What an OIDC issuer says of itself.

use serde::Deserialize;
use url::Url;

use super::issuer_http::send;
use crate::client::error::{Error, Result};

/// Some issuers refuse a scope that they do not list.
const OPTIONAL_SCOPES: [&str; 2] = ["groups", OFFLINE_ACCESS];
pub const OFFLINE_ACCESS: &str = "offline_access";

/// The issuer's OpenID configuration.
#[derive(Deserialize)]
pub struct Discovery {
    issuer: String,
    pub authorization_endpoint: Url,
    pub token_endpoint: Url,
    pub device_authorization_endpoint: Option<Url>,
    pub revocation_endpoint: Option<Url>,
    #[serde(default)]
    scopes_supported: Vec<String>,
}

impl Discovery {
    pub async fn fetch(issuer: &str, ca: Option<&str>) -> Result<Self> {
        let base = issuer.trim_end_matches('/');
        let request = http::Request::get(format!("{base}/.well-known/openid-configuration"));
        let reply = send(request.body(Vec::new()).map_err(Error::refused)?, ca).await?;
        match serde_json::from_slice::<Self>(reply.body()) {
            Ok(found) if found.issuer == issuer => Ok(found),
            _ => Err(Error::refused(format!(
                "{issuer} has no OpenID configuration of its own (it answered {})",
                reply.status()
            ))),
        }
    }

    pub fn default_scopes(&self) -> Vec<String> {
        let mut scopes = ["openid", "profile", "email"].map(String::from).to_vec();
        let listed = self.scopes_supported.iter();
        scopes.extend(
            listed
                .filter(|scope| OPTIONAL_SCOPES.contains(&scope.as_str()))
                .cloned(),
        );
        scopes
    }
}
