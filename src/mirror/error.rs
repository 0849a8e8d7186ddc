//! Why a node could not be mirrored. The message appears in the binding's `Synced` condition.

use super::render::lease::LEASE_NAMESPACE;
use crate::k8s::{self, error::ReconcileError};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Kubernetes(#[from] k8s::error::Error),
    #[error("the names {} are held by other Nodes", .names.join(" and "))]
    NodeNamesTaken { names: Vec<String> },
    #[error("mirror.maxNodes allows no more than {limit} virtual Nodes")]
    TooManyNodes { limit: usize },
    #[error(
        "the host keeps deleting its virtual Node while it is not Ready, so that is made again only \
         every five minutes, or when it is Ready"
    )]
    DeletedByHost,
    #[error("the CSINode {name} exists and is not this binding's; remove it")]
    CsiNodeNameTaken { name: String },
    #[error(
        "the Lease {namespace}/{name} exists and is not this binding's; remove it",
        namespace = LEASE_NAMESPACE
    )]
    LeaseNameTaken { name: String },
    #[error("the host took too long to answer")]
    TookTooLong,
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
}
