//! Verifies a token and reads its claims. The checks are the same whoever signed it.

use jsonwebtoken::{Algorithm, DecodingKey, Validation, errors::ErrorKind};
use serde_json::Value;

use super::roles::{Caller, Role};
use crate::api::problem::Problem;

/// How far the signer's clock may differ from ours.
const LEEWAY_SECONDS: u64 = 5;
const LONGEST_SUBJECT: usize = 255;
/// The first of these that a token has names the person.
const NAME_CLAIMS: [&str; 3] = ["name", "preferred_username", "email"];

pub fn validation(algorithm: Algorithm, issuer: &str, audience: &str) -> Validation {
    let mut validation = Validation::new(algorithm);
    validation.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
    validation.set_issuer(&[issuer]);
    validation.set_audience(&[audience]);
    validation.validate_nbf = true;
    validation.leeway = LEEWAY_SECONDS;
    validation
}

/// The claims of a token that has been verified.
pub struct Claims(Value);

impl Claims {
    pub fn verify(token: &str, key: &DecodingKey, rules: &Validation) -> Result<Self, Problem> {
        match jsonwebtoken::decode::<Value>(token, key, rules) {
            Ok(data) => Ok(Self(data.claims)),
            Err(error) => Err(Problem::unauthenticated(refusal(error.kind()))),
        }
    }

    /// The values of a claim that is a list of strings, or one string. `path` is the claim's name,
    /// or a dotted path to it.
    pub fn strings(&self, path: &str) -> Vec<&str> {
        if path == "email" && self.has_unverified_email() {
            return Vec::new();
        }
        // A claim's own name may have dots, as a URL has, so that is tried first.
        let named = self.0.get(path);
        let claim = named.or_else(|| path.split('.').try_fold(&self.0, Value::get));
        match claim {
            Some(Value::Array(items)) => items.iter().filter_map(Value::as_str).collect(),
            Some(Value::String(only)) => vec![only.as_str()],
            _ => Vec::new(),
        }
    }

    /// Anyone may give such an address as theirs. Some issuers write the claim as a string.
    fn has_unverified_email(&self) -> bool {
        let verified = &self.0["email_verified"];
        verified == false || verified == "false"
    }

    pub fn caller_with(&self, roles: Vec<Role>) -> Result<Caller, Problem> {
        let subject = self.0["sub"].as_str().unwrap_or_default();
        if !is_short_text(subject) {
            return Err(Problem::unauthenticated(
                "the token's subject must be 1 to 255 bytes of text",
            ));
        }
        let mut names = NAME_CLAIMS
            .iter()
            .filter_map(|claim| self.0[claim].as_str());
        Ok(Caller {
            subject: subject.into(),
            name: names.find(|name| is_short_text(name)).map(String::from),
            roles,
        })
    }
}

fn is_short_text(text: &str) -> bool {
    !text.is_empty() && text.len() <= LONGEST_SUBJECT && !text.contains('\0')
}

fn refusal(error: &ErrorKind) -> String {
    match error {
        ErrorKind::ExpiredSignature => "the token has expired".into(),
        ErrorKind::ImmatureSignature => "the token is not valid yet".into(),
        ErrorKind::InvalidIssuer => "the token is from another issuer".into(),
        ErrorKind::InvalidAudience => "the token is for another audience".into(),
        ErrorKind::MissingRequiredClaim(claim) => format!("the token lacks the claim {claim}"),
        _ => "the token's signature is wrong".into(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_address_that_the_issuer_has_not_verified_counts_for_nothing() {
        let count = |verified: Value| {
            let claims = Claims(json!({"email": "a@example.com", "email_verified": verified}));
            claims.strings("email").len()
        };
        assert_eq!(count(json!(true)), 1);
        assert_eq!(count(Value::Null), 1);
        assert_eq!(count(json!(false)), 0);
        assert_eq!(count(json!("false")), 0);
    }
}
