//! Turns a request's `Authorization` header into its caller. A token's algorithm decides which
//! keys it is checked against, so an issuer's public key is never used as an HS256 secret.

use jiff::Timestamp;
use jsonwebtoken::{Algorithm, DecodingKey, Validation};

use super::{
    claims::{Claims, validation},
    error::Error,
    oidc::Oidc,
    roles::{Caller, Role},
    signer::Signer,
    token_cache::TokenCache,
};
use crate::api::problem::Problem;

pub struct Authenticator {
    own_tokens: Option<OwnTokens>,
    oidc: Option<Oidc>,
    cache: TokenCache,
}

impl Authenticator {
    pub fn new(signer: Option<&Signer>, oidc: Option<Oidc>) -> Result<Self, Error> {
        Ok(Self {
            own_tokens: signer.map(OwnTokens::new).transpose()?,
            oidc,
            cache: TokenCache::default(),
        })
    }

    pub(in crate::api) fn oidc(&self) -> Option<&Oidc> {
        self.oidc.as_ref()
    }

    pub(in crate::api) async fn caller(
        &self,
        authorization: Option<&str>,
    ) -> Result<Caller, Problem> {
        let Some(token) = authorization.and_then(bearer_token) else {
            return Err(Problem::unauthenticated(
                "a token is needed: send the header Authorization: Bearer TOKEN",
            ));
        };

        let second = Timestamp::now().as_second();
        if let Some(caller) = self.cache.get(second, token) {
            return Ok(caller);
        }
        let caller = self.verify(token).await?;
        self.cache.insert(second, token, &caller);
        Ok(caller)
    }

    async fn verify(&self, token: &str) -> Result<Caller, Problem> {
        let Ok(header) = jsonwebtoken::decode_header(token) else {
            return Err(Problem::unauthenticated("the token is not a signed JWT"));
        };

        if header.alg == Algorithm::HS256
            && let Some(own_tokens) = &self.own_tokens
        {
            return own_tokens.caller(token);
        }
        if matches!(header.alg, Algorithm::RS256 | Algorithm::ES256)
            && let Some(oidc) = &self.oidc
        {
            return oidc.caller(token, &header).await;
        }
        Err(Problem::unauthenticated(
            "the token's signing algorithm is not accepted here",
        ))
    }
}

fn bearer_token(authorization: &str) -> Option<&str> {
    let (scheme, token) = authorization.split_once(' ')?;
    if !scheme.eq_ignore_ascii_case("bearer") {
        return None;
    }
    Some(token.trim())
}

/// Verifies the tokens that a [`Signer`] made.
struct OwnTokens {
    key: DecodingKey,
    validation: Validation,
}

impl OwnTokens {
    fn new(signer: &Signer) -> Result<Self, Error> {
        Ok(Self {
            key: DecodingKey::from_secret(signer.secret.as_bytes())?,
            validation: validation(Algorithm::HS256, &signer.issuer, &signer.audience),
        })
    }

    /// A role that cannot be read is left out.
    fn caller(&self, token: &str) -> Result<Caller, Problem> {
        let claims = Claims::verify(token, &self.key, &self.validation)?;
        let names = claims.strings("roles");
        let roles = names.iter().filter_map(|name| name.parse::<Role>().ok());
        claims.caller_with(roles.collect())
    }
}
