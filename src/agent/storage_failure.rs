//! Classifies a failed request to object storage.
//!
//! A store's refusal can echo the request and its token, so only its error code is repeated. The
//! client offers that code, and the HTTP status, only as text. This is the one place that reads it.

use object_store::Error as ClientError;

use crate::model::{sources::root_cause, text::IDENTIFIER};

const CREDENTIAL_CODES: [&str; 4] = [
    "InvalidAccessKeyId",
    "SignatureDoesNotMatch",
    "AccessDenied",
    "ExpiredToken",
];

#[derive(Debug, thiserror::Error)]
pub enum StorageFailure {
    #[error("the bucket does not exist")]
    NoBucket,
    #[error("the object does not exist")]
    NoObject,
    #[error("the store refuses the credentials ({code})")]
    CredentialsRefused { code: String },
    /// The credentials were refused with no error code.
    #[error("the store refuses the credentials")]
    Unauthorized,
    #[error("the bucket is in another region{}; set s3.region", .region.as_ref().map_or(String::new(), |region| format!(", {region}")))]
    WrongRegion { region: Option<String> },
    #[error(
        "the store demands checksums, as a bucket with Object Lock does; set s3.checksums to true"
    )]
    NeedsChecksums,
    #[error("the store demands the bucket in the host name; set s3.addressing to VirtualHost")]
    NeedsVirtualHost,
    #[error("the store refuses the request ({code})")]
    RequestRefused { code: String },
    #[error("the store answers with an error: {status}")]
    ErrorStatus { status: String },
    #[error("the store cannot be reached: {cause}")]
    Unreachable { cause: String },
}

impl StorageFailure {
    pub fn classify(error: &ClientError) -> Self {
        let text = error.to_string();

        if let Some(failure) = Self::wrong_setting(&text) {
            return failure;
        }
        match (element(&text, "Code"), error) {
            (Some("NoSuchBucket"), _) => Self::NoBucket,
            (Some(code), _) if CREDENTIAL_CODES.contains(&code) => {
                Self::CredentialsRefused { code: code.into() }
            }
            (_, ClientError::NotFound { .. }) => Self::NoObject,
            (Some(code), _) => Self::RequestRefused { code: code.into() },
            (None, ClientError::PermissionDenied { .. } | ClientError::Unauthenticated { .. }) => {
                Self::Unauthorized
            }
            (None, _) => {
                let cause = root_cause(error);
                if text.contains("status code") {
                    let status = without_response_body(&cause);
                    Self::ErrorStatus { status }
                } else {
                    Self::Unreachable { cause }
                }
            }
        }
    }

    /// A refusal that a field of the spec can put right.
    fn wrong_setting(text: &str) -> Option<Self> {
        let region = element(text, "Region").filter(|region| IDENTIFIER.fits(region));
        let wrong_region = Self::WrongRegion {
            region: region.map(String::from),
        };
        match element(text, "Code") {
            // The client keeps only its own words of a redirect.
            None if text.contains("redirect without LOCATION") => Some(wrong_region),
            Some("PermanentRedirect" | "IllegalLocationConstraintException" | "InvalidRegion") => {
                Some(wrong_region)
            }
            Some("AuthorizationHeaderMalformed") if text.contains("region") => Some(wrong_region),
            Some("MissingContentMD5") => Some(Self::NeedsChecksums),
            Some("InvalidRequest") if text.contains("Content-MD5") => Some(Self::NeedsChecksums),
            Some("PathStyleDomainForbidden" | "SecondLevelDomainForbidden") => {
                Some(Self::NeedsVirtualHost)
            }
            _ => None,
        }
    }
}

pub fn is_bad_request(error: &ClientError) -> bool {
    error.to_string().contains("status code: 400")
}

/// An element of the XML that S3 and GCS answer with.
fn element<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{name}>"))?;
    let (value, _) = rest.split_once('<')?;
    Some(value)
}

/// The client's message has the form `SENTENCE: STATUS: BODY`.
fn without_response_body(message: &str) -> String {
    let parts: Vec<&str> = message.split(": ").take(2).collect();
    parts.join(": ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_that_a_setting_cures_names_that_setting() {
        let table = [
            (
                "Received redirect without LOCATION, this normally indicates",
                "set s3.region",
            ),
            (
                "<Code>AuthorizationHeaderMalformed</Code><Message>the region is wrong</Message>\
                 <Region>eu-west-1</Region>",
                "another region, eu-west-1",
            ),
            (
                "<Code>InvalidRequest</Code><Message>Content-MD5 OR x-amz-checksum- HTTP header",
                "s3.checksums",
            ),
            ("<Code>PathStyleDomainForbidden</Code>", "s3.addressing"),
            ("<Code>SecondLevelDomainForbidden</Code>", "s3.addressing"),
            (
                "<Code>InvalidRequest</Code>",
                "refuses the request (InvalidRequest)",
            ),
        ];
        for (answer, words) in table {
            let error = ClientError::Generic {
                store: "S3",
                source: answer.into(),
            };
            let message = StorageFailure::classify(&error).to_string();
            assert!(message.contains(words), "{message}");
        }
    }
}
