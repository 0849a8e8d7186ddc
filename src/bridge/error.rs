//! Why a sync failed. If a write to Kubernetes failed, the message is shown in the operation that
//! waits for it, so no message holds a credential.

use crate::{
    k8s::{
        self,
        client::Deposed,
        error::{ReconcileError, explain},
    },
    store::{self, cipher::CipherError},
};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Kubernetes(#[from] k8s::error::Error),
    #[error("{}", explain(.0))]
    Store(store::Error),
    #[error(transparent)]
    Cipher(#[from] CipherError),
    /// A Secret's row was decrypted, but does not hold a map of strings.
    #[error("the stored values are damaged; send them again")]
    DamagedSecretValues,
}

impl From<kube::Error> for Error {
    fn from(error: kube::Error) -> Self {
        Self::Kubernetes(error.into())
    }
}

impl From<Deposed> for Error {
    fn from(error: Deposed) -> Self {
        Self::Kubernetes(error.into())
    }
}

impl From<store::Error> for Error {
    fn from(error: store::Error) -> Self {
        Self::Store(error)
    }
}

impl ReconcileError for Error {
    fn is_conflict(&self) -> bool {
        matches!(self, Self::Kubernetes(error) if error.is_conflict())
    }
}
