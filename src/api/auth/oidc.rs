//! Tokens of an OIDC issuer. Its keys are cached, so an outage of the issuer signs nobody out.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use http::{StatusCode, header::CONTENT_TYPE};
use jsonwebtoken::{DecodingKey, Header, jwk::Jwk};
use parking_lot::RwLock;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use tokio::sync::Mutex;
use url::{Url, form_urlencoded};

use super::{
    claims::{Claims, validation},
    error::{Error, IssuerError},
    roles::{Caller, Role},
};
use crate::api::problem::Problem;

/// How soon a key that the issuer has withdrawn stops working.
const REFRESH_INTERVAL: Duration = Duration::from_secs(300);
/// Tokens with made-up key IDs must not flood the issuer.
const LEAST_PAUSE: Duration = Duration::from_secs(2);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub struct OidcSettings {
    pub issuer: String,
    pub audience: String,
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    /// Empty for the clients' own defaults.
    pub scopes: Vec<String>,
    /// A dotted path into the claims.
    pub groups_claim: String,
    /// Groups, each with a role that its members get.
    pub role_map: Vec<(String, Role)>,
}

#[derive(Clone)]
pub struct Oidc(Arc<OidcState>);

struct OidcState {
    settings: OidcSettings,
    http: reqwest::Client,
    /// `None` until the issuer has answered once.
    cached: RwLock<Option<Arc<IssuerKeys>>>,
    /// Locked during a fetch, so that there is one at a time.
    last_fetch: Mutex<Option<KeyFetch>>,
}

#[derive(Clone, Copy)]
struct KeyFetch {
    ended: Instant,
    succeeded: bool,
}

/// The issuer's OpenID configuration.
#[derive(Clone, Deserialize)]
pub struct Discovery {
    issuer: String,
    jwks_uri: String,
    pub authorization_endpoint: Option<Url>,
    pub token_endpoint: Option<Url>,
    pub revocation_endpoint: Option<String>,
    pub end_session_endpoint: Option<String>,
    pub scopes_supported: Option<Vec<String>>,
}

struct IssuerKeys {
    discovery: Discovery,
    by_id: HashMap<Option<String>, DecodingKey>,
}

impl IssuerKeys {
    fn key_for(&self, header: &Header) -> Option<&DecodingKey> {
        // A token need not name its key when the issuer has only one.
        if header.kid.is_none() && self.by_id.len() == 1 {
            return self.by_id.values().next();
        }
        self.by_id.get(&header.kid)
    }
}

impl Oidc {
    pub fn new(settings: OidcSettings) -> Result<Self, Error> {
        let http = reqwest::Client::builder()
            .timeout(REQUEST_TIMEOUT)
            .build()?;
        Ok(Self(Arc::new(OidcState {
            settings,
            http,
            cached: RwLock::default(),
            last_fetch: Mutex::default(),
        })))
    }

    pub fn settings(&self) -> &OidcSettings {
        &self.0.settings
    }

    pub async fn discovery(&self) -> Option<Discovery> {
        if self.cached().is_none() {
            self.refresh().await;
        }
        self.cached().map(|keys| keys.discovery.clone())
    }

    /// Where the console exchanges its code for a token.
    pub fn token_origin(&self) -> Option<String> {
        let cached = self.cached();
        let discovered = cached.and_then(|keys| keys.discovery.token_endpoint.clone());
        let url = discovered.or_else(|| Url::parse(&self.settings().issuer).ok())?;
        Some(url.origin().ascii_serialization())
    }

    /// Sends a grant to the token endpoint, with the client's ID and secret. `None` if no answer comes.
    pub async fn trade(&self, grant: Vec<(&str, String)>) -> Option<(StatusCode, Value)> {
        let endpoint = self.discovery().await?.token_endpoint?;
        let settings = self.settings();
        let form = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(grant)
            .append_pair("client_id", settings.client_id.as_ref()?)
            .append_pair("client_secret", settings.client_secret.as_ref()?)
            .finish();
        let request = self.0.http.post(endpoint).body(form);
        let request = request.header(CONTENT_TYPE, "application/x-www-form-urlencoded");
        let response = request.send().await.ok()?;
        Some((response.status(), response.json().await.ok()?))
    }

    /// Fetches the keys now, and again at every interval. It never returns.
    pub async fn keep_fresh(self) {
        let mut ticks = tokio::time::interval(REFRESH_INTERVAL);
        loop {
            ticks.tick().await;
            self.refresh().await;
        }
    }

    pub(super) async fn caller(&self, token: &str, header: &Header) -> Result<Caller, Problem> {
        if !self.has_key_for(header) {
            let is_refreshed = self.refresh().await;
            if !is_refreshed {
                return Err(Problem::unavailable(
                    "the token's key is new, and the identity provider",
                ));
            }
        }

        let cached = self.cached();
        let Some(key) = cached.as_ref().and_then(|keys| keys.key_for(header)) else {
            return Err(Problem::unauthenticated(
                "the token is signed with a key that the issuer does not list",
            ));
        };
        let settings = self.settings();
        let rules = validation(header.alg, &settings.issuer, &settings.audience);
        let claims = Claims::verify(token, key, &rules)?;
        claims.caller_with(self.roles_of(&claims))
    }

    fn roles_of(&self, claims: &Claims) -> Vec<Role> {
        let settings = self.settings();
        let groups = claims.strings(&settings.groups_claim);
        let mut roles = Vec::new();
        for (group, role) in &settings.role_map {
            if groups.contains(&group.as_str()) {
                roles.push(role.clone());
            }
        }
        roles
    }

    fn cached(&self) -> Option<Arc<IssuerKeys>> {
        self.0.cached.read().clone()
    }

    fn has_key_for(&self, header: &Header) -> bool {
        let cached = self.cached();
        cached.is_some_and(|keys| keys.key_for(header).is_some())
    }

    /// Whether the issuer answered, now or a moment ago.
    async fn refresh(&self) -> bool {
        let mut last_fetch = self.0.last_fetch.lock().await;
        if let Some(fetch) = *last_fetch
            && fetch.ended.elapsed() < LEAST_PAUSE
        {
            return fetch.succeeded;
        }

        let fetched = self.fetch_keys().await;
        let succeeded = fetched.is_ok();
        match fetched {
            Ok(keys) => *self.0.cached.write() = Some(Arc::new(keys)),
            Err(error) => tracing::warn!("cannot read the OIDC issuer's keys: {error}"),
        }
        *last_fetch = Some(KeyFetch {
            ended: Instant::now(),
            succeeded,
        });
        succeeded
    }

    async fn fetch_keys(&self) -> Result<IssuerKeys, IssuerError> {
        let issuer = &self.settings().issuer;
        let base = issuer.trim_end_matches('/');
        let discovery_url = format!("{base}/.well-known/openid-configuration");
        let discovery: Discovery = self.get_json(&discovery_url).await?;
        if discovery.issuer != *issuer {
            return Err(IssuerError::OtherIssuer {
                stated: discovery.issuer,
                configured: issuer.clone(),
            });
        }

        let key_set: Value = self.get_json(&discovery.jwks_uri).await?;
        let listed = key_set["keys"].as_array().ok_or(IssuerError::NoKeys)?;
        let mut by_id = HashMap::new();
        for entry in listed {
            // A key of a kind that is not used here must not hide the others.
            if let Ok(jwk) = Jwk::deserialize(entry)
                && let Ok(key) = DecodingKey::from_jwk(&jwk)
            {
                by_id.insert(jwk.common.key_id.clone(), key);
            }
        }
        Ok(IssuerKeys { discovery, by_id })
    }

    async fn get_json<T: DeserializeOwned>(&self, url: &str) -> reqwest::Result<T> {
        let response = self.0.http.get(url).send().await?;
        response.error_for_status()?.json().await
    }
}
