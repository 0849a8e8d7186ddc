//! What can go wrong with a binding. Each `Display` is the whole message that a user reads in
//! status, and none quotes the credential.

use crate::{
    k8s::{
        self,
        error::{FORBIDDEN, ReconcileError, explain},
    },
    model::{
        binding::KUBECONFIG_KEY,
        kubeconfig::KubeconfigError,
        reason::{Cause, Reason},
    },
};

const UNAUTHORIZED: u16 = 401;
/// A failed handshake reaches us as an I/O error inside the HTTP client's own, so only its text
/// tells it from a network error.
const TLS_WORDS: [&str; 4] = ["certificate", "tls", "alert", "corrupt message"];

/// Why a reconcile failed. The queue tries it again.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Kubernetes(#[from] k8s::error::Error),
    #[error("the binding still hosts etcd; first delete {}", .clusters.join(", "))]
    InUse { clusters: Vec<String> },
    #[error(
        "the binding still has {count} of the host's pods, claims and volumes; first delete {examples}"
    )]
    StillLends { count: usize, examples: String },
}

impl From<kube::Error> for Error {
    fn from(error: kube::Error) -> Self {
        Self::Kubernetes(error.into())
    }
}

impl ReconcileError for Error {
    fn is_conflict(&self) -> bool {
        matches!(self, Self::Kubernetes(error) if error.is_conflict())
    }

    fn reason(&self) -> Reason {
        match self {
            Self::Kubernetes(error) => error.reason(),
            Self::InUse { .. } | Self::StillLends { .. } => Reason::InUse,
        }
    }
}

/// Why a cluster cannot be used. This is the result of a probe, and does not fail the reconcile:
/// probes have a schedule of their own.
#[derive(Debug, thiserror::Error)]
pub enum ProbeError {
    #[error("{0}")]
    InvalidSpec(String),

    // `secret` is `NAMESPACE/NAME`.
    #[error("kubeconfig secret {secret} not found")]
    SecretNotFound { secret: String },
    #[error("kubeconfig secret {secret} has no key {key}", key = KUBECONFIG_KEY)]
    SecretKeyMissing { secret: String },
    #[error("kubeconfig secret {secret} has an empty key {key}", key = KUBECONFIG_KEY)]
    SecretKeyEmpty { secret: String },

    #[error(transparent)]
    InvalidKubeconfig(#[from] KubeconfigError),
    #[error(
        "invalid kubeconfig format: its certificates, key or server name cannot be used; \
         is the key the certificate's?"
    )]
    UnusableKubeconfig,
    #[error(
        "invalid kubeconfig format: client-key-data is not RSA of 1024 to 8192 bits (to 4096 with \
         more than two primes), ECDSA on P-256, P-384 or P-521, or Ed25519"
    )]
    UnsupportedClientKey,

    #[error("cluster connectivity test failed: {0}")]
    Connectivity(ConnectivityError),

    #[error(
        "the kubeconfig leads to another cluster than the one that was bound; \
         put the right one back, or make another binding"
    )]
    ClusterUidChanged,
    #[error(
        "the credential may not read the namespace kube-system, \
         so it cannot be shown to lead to the cluster that was bound; allow that"
    )]
    ClusterUidUnreadable,
    #[error("the cluster was bound with the ID {pinned}; set spec.clusterID to that")]
    ClusterIdChanged { pinned: String },
    #[error("this cluster, or its clusterID, is already bound by the ClusterBinding {holder}")]
    AlreadyBound { holder: String },
}

impl ProbeError {
    /// Whether Tapestry itself refuses the binding. Waiting does not help, so the binding fails at
    /// the first probe and is Stalled.
    pub fn is_refusal(&self) -> bool {
        matches!(
            self,
            Self::InvalidSpec(_)
                | Self::ClusterUidChanged
                | Self::ClusterIdChanged { .. }
                | Self::AlreadyBound { .. }
        )
    }

    pub fn reason(&self) -> Reason {
        match self {
            Self::InvalidSpec(_) => Reason::InvalidSpec,
            Self::SecretNotFound { .. } => Reason::SecretNotFound,
            Self::SecretKeyMissing { .. } | Self::SecretKeyEmpty { .. } => Reason::SecretKeyMissing,
            Self::InvalidKubeconfig(_) | Self::UnusableKubeconfig | Self::UnsupportedClientKey => {
                Reason::InvalidKubeconfig
            }
            Self::Connectivity(error) => error.reason(),
            Self::ClusterUidChanged | Self::ClusterIdChanged { .. } => Reason::ClusterChanged,
            Self::ClusterUidUnreadable => Reason::Forbidden,
            Self::AlreadyBound { .. } => Reason::AlreadyBound,
        }
    }

    pub fn to_cause(&self) -> Cause {
        Cause::new(self.reason(), self.to_string())
    }
}

/// Why a cluster did not answer a probe's questions.
#[derive(Debug, thiserror::Error)]
pub enum ConnectivityError {
    #[error("no answer within {seconds} seconds")]
    Timeout { seconds: u64 },
    #[error("{0}")]
    Network(String),
    #[error("TLS: {0}")]
    Tls(String),

    #[error("the cluster refuses the credential (401); it may have expired or been revoked")]
    Unauthorized,
    #[error("the cluster does not recognize the credential, and treats it as anonymous")]
    Anonymous,
    #[error("the cluster forbids the credential to ask who it is (403)")]
    Forbidden,
    #[error(
        "{user} may not read the namespace kube-system, which identifies the cluster; \
         allow that, or set spec.clusterID"
    )]
    Unidentified { user: String },

    #[error(
        "the server answers with the status {code}; is it a Kubernetes API server, at that path?"
    )]
    UnexpectedStatus { code: u16 },
    #[error("the server's answer is not that of a Kubernetes API server")]
    UnexpectedBody,
}

impl ConnectivityError {
    fn reason(&self) -> Reason {
        match self {
            Self::Timeout { .. } | Self::Network(_) => Reason::NetworkError,
            Self::Tls(_) => Reason::TlsError,
            Self::Unauthorized | Self::Anonymous => Reason::Unauthorized,
            Self::Forbidden | Self::Unidentified { .. } => Reason::Forbidden,
            Self::UnexpectedStatus { .. } | Self::UnexpectedBody => Reason::ServerError,
        }
    }

    fn from_transport(message: String) -> Self {
        let lowercase = message.to_lowercase();
        if TLS_WORDS.iter().any(|word| lowercase.contains(word)) {
            Self::Tls(message)
        } else {
            Self::Network(message)
        }
    }
}

/// The body of a server's answer is never kept, because it may echo the credential.
impl From<kube::Error> for ConnectivityError {
    fn from(error: kube::Error) -> Self {
        match &error {
            kube::Error::Api(status) => match status.code {
                UNAUTHORIZED => Self::Unauthorized,
                FORBIDDEN => Self::Forbidden,
                code => Self::UnexpectedStatus { code },
            },
            kube::Error::SerdeError(_) => Self::UnexpectedBody,
            _ => Self::from_transport(explain(&error)),
        }
    }
}
