//! Classifies a failed request to object storage.
//!
//! A store's refusal can echo the request and its token, so only its error code is repeated. The
//! client offers that code, and the HTTP status, only as text. This is the one place that reads it.

use object_store::Error as ClientError;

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

        match (error_code(&text), error) {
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
}

/// The `<Code>` element of the XML that S3 and GCS answer with.
fn error_code(text: &str) -> Option<&str> {
    let (_, rest) = text.split_once("<Code>")?;
    let (code, _) = rest.split_once('<')?;
    Some(code)
}

fn root_cause(error: &ClientError) -> String {
    let mut cause: &dyn std::error::Error = error;
    while let Some(source) = cause.source() {
        cause = source;
    }
    cause.to_string()
}

/// The client's message has the form `SENTENCE: STATUS: BODY`.
fn without_response_body(message: &str) -> String {
    let parts: Vec<&str> = message.split(": ").take(2).collect();
    parts.join(": ")
}
