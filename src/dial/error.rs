//! Why etcd could not be called. This is the only place that reads the text of etcd's errors; callers get
//! a [`CallErrorKind`].

use rustls::pki_types::{InvalidDnsNameError, pem};

/// Why no client could be built.
#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error(transparent)]
    Pem(#[from] pem::Error),
    #[error(transparent)]
    Tls(#[from] rustls::Error),
    #[error(transparent)]
    HostName(#[from] InvalidDnsNameError),
    #[error(transparent)]
    Endpoint(#[from] tonic::transport::Error),
    #[error(transparent)]
    Client(#[from] CallError),
}

/// A call that etcd refused or never got, in etcd's own words.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct CallError {
    pub kind: CallErrorKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CallErrorKind {
    /// What etcd says for a few seconds after any join, restart or election.
    NotReady,
    AlreadyCompacted,
    /// Authentication is on, and the caller is no user of etcd's.
    Unauthenticated,
    PermissionDenied,
    WrongPassword,
    AuthenticationOff,
    LeaseExists,
    Other,
}

/// etcd gives one gRPC code to many errors, so its own clients tell them apart by text too.
const KNOWN_ERRORS: [(&str, CallErrorKind); 10] = [
    ("lease already exists", CallErrorKind::LeaseExists),
    (
        "authentication is not enabled",
        CallErrorKind::AuthenticationOff,
    ),
    ("authentication failed", CallErrorKind::WrongPassword),
    ("has been compacted", CallErrorKind::AlreadyCompacted),
    ("unhealthy cluster", CallErrorKind::NotReady),
    ("in sync with leader", CallErrorKind::NotReady),
    ("not leader", CallErrorKind::NotReady),
    ("leader changed", CallErrorKind::NotReady),
    ("user name", CallErrorKind::Unauthenticated),
    ("permission denied", CallErrorKind::PermissionDenied),
];

impl CallError {
    pub fn no_header() -> Self {
        Self {
            kind: CallErrorKind::Other,
            message: "its answer has no header".into(),
        }
    }
}

impl From<etcd_client::Error> for CallError {
    fn from(error: etcd_client::Error) -> Self {
        let message = match &error {
            etcd_client::Error::GRpcStatus(status) => {
                let first = std::error::Error::source(status);
                match std::iter::successors(first, |cause| cause.source()).last() {
                    Some(root) => root.to_string(),
                    None => status.message().into(),
                }
            }
            other => other.to_string(),
        };
        let known = KNOWN_ERRORS.iter().find(|(text, _)| message.contains(text));
        let kind = known.map_or(CallErrorKind::Other, |(_, kind)| *kind);
        Self { kind, message }
    }
}

impl From<tonic::Status> for CallError {
    fn from(status: tonic::Status) -> Self {
        etcd_client::Error::GRpcStatus(status).into()
    }
}
