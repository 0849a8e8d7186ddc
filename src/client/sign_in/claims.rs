//! Reads a token's claims without verifying it. It comes straight from the issuer, and the API verifies it.

use jiff::Timestamp;
use serde_json::Value;

/// Null if the token is not a JWT.
pub fn claims_of(token: &str) -> Value {
    jsonwebtoken::dangerous::insecure_decode_claims(token).unwrap_or_default()
}

pub fn has_audience(token: &str, audience: &str) -> bool {
    match &claims_of(token)["aud"] {
        Value::Array(all) => all.iter().any(|one| one == audience),
        only => only == audience,
    }
}

pub fn end_of(token: &str) -> Option<Timestamp> {
    Timestamp::from_second(claims_of(token)["exp"].as_i64()?).ok()
}
