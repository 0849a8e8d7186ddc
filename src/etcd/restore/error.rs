//! Why a reconcile of a restore failed. Each of these is shown as the condition `Blocked`.

use crate::{
    etcd::cluster::{accepted, objects::RecordError},
    k8s::{self, error::ReconcileError},
    model::reason::Reason,
};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Kubernetes(#[from] k8s::error::Error),
    #[error(transparent)]
    Record(#[from] RecordError),
    #[error(transparent)]
    Cluster(#[from] accepted::Error),
    #[error(transparent)]
    MalformedCluster(serde_json::Error),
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
            Self::Cluster(accepted::Error::Site(error)) => error.reason(),
            Self::Cluster(_) | Self::Record(_) | Self::MalformedCluster(_) => {
                Reason::ReconcileError
            }
        }
    }
}
