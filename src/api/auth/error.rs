//! What can go wrong in setting up authentication, or in signing a token. A token that is refused
//! is a `Problem` instead.

use crate::model::sources::with_sources;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Signing(#[from] jsonwebtoken::errors::Error),
    #[error(transparent)]
    HttpClient(#[from] reqwest::Error),
}

/// Why the OIDC issuer's keys could not be read.
#[derive(Debug, thiserror::Error)]
pub enum IssuerError {
    #[error("{}", with_sources(.0))]
    Http(reqwest::Error),
    #[error("it calls itself {stated}, but TAPESTRY_OIDC_ISSUER is {configured}")]
    OtherIssuer { stated: String, configured: String },
    #[error("its JWKS has no keys")]
    NoKeys,
}

impl From<reqwest::Error> for IssuerError {
    fn from(error: reqwest::Error) -> Self {
        Self::Http(error)
    }
}
