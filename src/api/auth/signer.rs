//! Signs Tapestry's own tokens.

use jiff::{SignedDuration, Timestamp};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde_json::json;

use super::{error::Error, roles::Role};

/// How Tapestry's own tokens are signed.
#[derive(Clone)]
pub struct Signer {
    pub secret: String,
    pub issuer: String,
    pub audience: String,
}

impl Signer {
    pub fn token(
        &self,
        subject: &str,
        roles: &[Role],
        lifetime: SignedDuration,
    ) -> Result<String, Error> {
        let now = Timestamp::now().as_second();
        let roles: Vec<_> = roles.iter().map(Role::to_string).collect();
        let claims = json!({
            "iss": self.issuer,
            "aud": self.audience,
            "sub": subject,
            "roles": roles,
            "iat": now,
            "exp": now + lifetime.as_secs(),
        });

        let header = Header::new(Algorithm::HS256);
        let key = EncodingKey::from_secret(self.secret.as_bytes())?;
        Ok(jsonwebtoken::encode(&header, &claims, &key)?)
    }
}
