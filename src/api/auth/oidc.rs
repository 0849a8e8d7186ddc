//! Tokens of an OIDC issuer. Its keys are cached, so an outage of the issuer signs nobody out.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, ensure};
use jsonwebtoken::{DecodingKey, Header, jwk::Jwk};
use parking_lot::RwLock;
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::Mutex;

use super::{Caller, Role, caller, refused, strings, validation, verify};
use crate::api::problem::Problem;

/// How soon a key that the issuer has withdrawn stops working.
const REFRESH: Duration = Duration::from_secs(300);
/// Tokens with made-up key IDs must not flood the issuer.
const LEAST_PAUSE: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct OidcSettings {
    pub issuer: String,
    pub audience: String,
    pub client_id: Option<String>,
    /// A dotted path into the claims.
    pub groups_claim: String,
    pub role_map: Vec<(String, Role)>,
}

#[derive(Clone)]
pub struct Oidc(Arc<Inner>);

struct Inner {
    settings: OidcSettings,
    http: reqwest::Client,
    known: RwLock<Option<Arc<Known>>>,
    /// When the issuer was last asked, and whether it answered.
    last_fetch: Mutex<Option<(Instant, bool)>>,
}

struct Known {
    discovery: Discovery,
    keys: HashMap<Option<String>, DecodingKey>,
}

#[derive(Clone, Deserialize)]
pub struct Discovery {
    issuer: String,
    jwks_uri: String,
    pub authorization_endpoint: Option<url::Url>,
    pub token_endpoint: Option<url::Url>,
}

impl Oidc {
    pub fn new(settings: OidcSettings) -> anyhow::Result<Self> {
        let http = reqwest::Client::builder()
            .timeout(Duration::from_secs(3))
            .build()?;
        Ok(Self(Arc::new(Inner {
            settings,
            http,
            known: RwLock::default(),
            last_fetch: Mutex::default(),
        })))
    }

    pub fn settings(&self) -> &OidcSettings {
        &self.0.settings
    }

    pub async fn discovery(&self) -> Option<Discovery> {
        if self.known().is_none() {
            self.refresh().await;
        }
        self.known().map(|known| known.discovery.clone())
    }

    /// Where the console exchanges its code for a token.
    pub fn token_origin(&self) -> Option<String> {
        let discovered = self
            .known()
            .and_then(|known| known.discovery.token_endpoint.clone());
        Some(
            discovered
                .or_else(|| self.settings().issuer.parse().ok())?
                .origin()
                .ascii_serialization(),
        )
    }

    pub async fn keep_fresh(self) {
        let mut ticks = tokio::time::interval(REFRESH);
        loop {
            ticks.tick().await;
            self.refresh().await;
        }
    }

    pub(super) async fn caller(&self, token: &str, header: &Header) -> Result<Caller, Problem> {
        let has_key = |known: &Arc<Known>| known.key(header).is_some();
        if !self.known().as_ref().is_some_and(has_key) && !self.refresh().await {
            return Err(Problem::unavailable(
                "the token's key is new, and the identity provider",
            ));
        }
        let known = self.known();
        let key = known
            .as_ref()
            .and_then(|known| known.key(header))
            .ok_or_else(|| {
                refused("the token is signed with a key that the issuer does not list")
            })?;
        let settings = self.settings();
        let claims = verify(
            token,
            key,
            &validation(header.alg, &settings.issuer, &settings.audience),
        )?;
        // A claim's own name may have dots, as a URL has.
        let groups = claims.get(&settings.groups_claim).or_else(|| {
            settings
                .groups_claim
                .split('.')
                .try_fold(&claims, Value::get)
        });
        let mapped = settings
            .role_map
            .iter()
            .filter(|(group, _)| strings(groups).any(|held| held == group));
        caller(&claims, mapped.map(|(_, role)| role.clone()).collect())
    }

    fn known(&self) -> Option<Arc<Known>> {
        self.0.known.read().clone()
    }

    /// Whether the issuer answered, now or a moment ago.
    async fn refresh(&self) -> bool {
        let mut last_fetch = self.0.last_fetch.lock().await;
        if let Some((_, answered)) = last_fetch.filter(|(at, _)| at.elapsed() < LEAST_PAUSE) {
            return answered;
        }
        let fetched = self
            .fetch()
            .await
            .inspect_err(|error| tracing::warn!("cannot read the OIDC issuer's keys: {error:#}"));
        *last_fetch = Some((Instant::now(), fetched.is_ok()));
        fetched
            .map(|known| *self.0.known.write() = Some(Arc::new(known)))
            .is_ok()
    }

    async fn fetch(&self) -> anyhow::Result<Known> {
        let issuer = &self.settings().issuer;
        let get = async |url: &str| self.0.http.get(url).send().await?.error_for_status();
        let discovery: Discovery = get(&format!(
            "{}/.well-known/openid-configuration",
            issuer.trim_end_matches('/')
        ))
        .await?
        .json()
        .await?;
        ensure!(
            discovery.issuer == *issuer,
            "it calls itself {}, but TAPESTRY_OIDC_ISSUER is {issuer}",
            discovery.issuer
        );
        let set: Value = get(&discovery.jwks_uri).await?.json().await?;
        // A key of a kind that is not used here must not hide the others.
        let usable = |key| {
            Jwk::deserialize(key).ok().and_then(|jwk| {
                Some((jwk.common.key_id.clone(), DecodingKey::from_jwk(&jwk).ok()?))
            })
        };
        let keys = set
            .get("keys")
            .and_then(Value::as_array)
            .context("its JWKS has no keys")?
            .iter()
            .filter_map(usable)
            .collect();
        Ok(Known { discovery, keys })
    }
}

impl Known {
    fn key(&self, header: &Header) -> Option<&DecodingKey> {
        let only = || {
            self.keys
                .values()
                .next()
                .filter(|_| header.kid.is_none() && self.keys.len() == 1)
        };
        self.keys.get(&header.kid).or_else(only)
    }
}
