//! Who is calling. Tapestry's own tokens are signed with HS256; an OIDC issuer's with RS256 or ES256.

mod oidc;
mod recent;
mod roles;

use http::StatusCode;
use jiff::{SignedDuration, Timestamp};
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation, errors::ErrorKind};
pub use oidc::{Oidc, OidcSettings};
pub use roles::{Caller, Level, Role};
use serde_json::{Value, json};

use super::problem::Problem;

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
    ) -> anyhow::Result<String> {
        let now = Timestamp::now().as_second();
        let roles: Vec<_> = roles.iter().map(Role::to_string).collect();
        let claims = json!({"iss": self.issuer, "aud": self.audience, "sub": subject, "roles": roles, "iat": now, "exp": now + lifetime.as_secs()});
        Ok(jsonwebtoken::encode(
            &Header::new(Algorithm::HS256),
            &claims,
            &EncodingKey::from_secret(self.secret.as_bytes())?,
        )?)
    }
}

pub struct Authenticator {
    own: Option<(DecodingKey, Validation)>,
    pub(super) oidc: Option<Oidc>,
    recent: recent::Recent,
}

impl Authenticator {
    pub fn new(signer: Option<&Signer>, oidc: Option<Oidc>) -> anyhow::Result<Self> {
        let own = |signer: &Signer| {
            anyhow::Ok((
                DecodingKey::from_secret(signer.secret.as_bytes())?,
                validation(Algorithm::HS256, &signer.issuer, &signer.audience),
            ))
        };
        Ok(Self {
            own: signer.map(own).transpose()?,
            oidc,
            recent: Default::default(),
        })
    }

    pub(super) async fn caller(&self, authorization: Option<&str>) -> Result<Caller, Problem> {
        let bearer = authorization
            .and_then(|value| value.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let token = bearer
            .ok_or_else(|| {
                refused("a token is needed: send the header Authorization: Bearer TOKEN")
            })?
            .1
            .trim();
        let second = Timestamp::now().as_second();
        match self.recent.get(second, token) {
            Some(caller) => Ok(caller),
            None => self
                .check(token)
                .await
                .inspect(|caller| self.recent.keep(second, token, caller)),
        }
    }

    async fn check(&self, token: &str) -> Result<Caller, Problem> {
        let header = jsonwebtoken::decode_header(token)
            .map_err(|_| refused("the token is not a signed JWT"))?;
        match (header.alg, &self.own, &self.oidc) {
            (Algorithm::HS256, Some((key, validation)), _) => {
                let claims = verify(token, key, validation)?;
                caller(
                    &claims,
                    strings(claims.get("roles"))
                        .filter_map(|role| role.parse().ok())
                        .collect(),
                )
            }
            (Algorithm::RS256 | Algorithm::ES256, _, Some(oidc)) => {
                oidc.caller(token, &header).await
            }
            _ => Err(refused(
                "the token's signing algorithm is not accepted here",
            )),
        }
    }
}

fn validation(algorithm: Algorithm, issuer: &str, audience: &str) -> Validation {
    let mut validation = Validation::new(algorithm);
    validation.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
    validation.set_issuer(&[issuer]);
    validation.set_audience(&[audience]);
    validation.validate_nbf = true;
    validation.leeway = 5;
    validation
}

fn verify(token: &str, key: &DecodingKey, validation: &Validation) -> Result<Value, Problem> {
    jsonwebtoken::decode(token, key, validation)
        .map(|data| data.claims)
        .map_err(|error| match error.kind() {
            ErrorKind::ExpiredSignature => refused("the token has expired"),
            ErrorKind::ImmatureSignature => refused("the token is not valid yet"),
            ErrorKind::InvalidIssuer => refused("the token is from another issuer"),
            ErrorKind::InvalidAudience => refused("the token is for another audience"),
            ErrorKind::MissingRequiredClaim(claim) => {
                refused(&format!("the token lacks the claim {claim}"))
            }
            _ => refused("the token's signature is wrong"),
        })
}

fn caller(claims: &Value, roles: Vec<Role>) -> Result<Caller, Problem> {
    let subject = claims
        .get("sub")
        .and_then(Value::as_str)
        .filter(|subject| (1..=255).contains(&subject.len()) && !subject.contains('\0'));
    Ok(Caller {
        subject: subject
            .ok_or_else(|| refused("the token's subject must be 1 to 255 bytes of text"))?
            .into(),
        roles,
    })
}

/// A claim that is a list of strings, or one string.
fn strings(claim: Option<&Value>) -> impl Iterator<Item = &str> {
    claim
        .into_iter()
        .flat_map(|claim| {
            claim
                .as_array()
                .map_or(std::slice::from_ref(claim), Vec::as_slice)
        })
        .filter_map(Value::as_str)
}

fn refused(detail: &str) -> Problem {
    Problem::new(StatusCode::UNAUTHORIZED, "unauthenticated", detail)
}
