//! Why a reconcile of a backup failed. Each of these is shown as the condition `Blocked`.

use super::plan::RemovalError;
use crate::{
    etcd::{cluster::accepted, job, sites::SiteError},
    k8s::{self, error::ReconcileError},
    model::{reason::Reason, schedule::ScheduleError},
};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Kubernetes(#[from] k8s::error::Error),
    #[error(transparent)]
    Site(#[from] SiteError),
    #[error(transparent)]
    Cluster(accepted::Error),
    #[error(transparent)]
    Schedule(#[from] ScheduleError),
    #[error(transparent)]
    Removal(#[from] RemovalError),
    #[error(transparent)]
    Job(#[from] job::Error),
}

impl From<kube::Error> for Error {
    fn from(error: kube::Error) -> Self {
        Self::Kubernetes(error.into())
    }
}

impl From<accepted::Error> for Error {
    fn from(error: accepted::Error) -> Self {
        match error {
            accepted::Error::Site(error) => Self::Site(error),
            error => Self::Cluster(error),
        }
    }
}

impl ReconcileError for Error {
    fn is_conflict(&self) -> bool {
        match self {
            Self::Kubernetes(error) => error.is_conflict(),
            Self::Job(error) => error.is_conflict(),
            _ => false,
        }
    }

    fn reason(&self) -> Reason {
        match self {
            Self::Kubernetes(error) => error.reason(),
            Self::Site(error) => error.reason(),
            Self::Job(error) => error.reason(),
            Self::Removal(RemovalError::InUse) => Reason::InUse,
            Self::Removal(RemovalError::PruneFailed(_)) => Reason::PruneFailed,
            Self::Cluster(_) | Self::Schedule(_) => Reason::ReconcileError,
        }
    }
}
