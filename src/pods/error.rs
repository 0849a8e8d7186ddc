//! Why a piece of a runner's work failed.

use crate::{
    k8s::{
        self,
        error::{ReconcileError, explain, is_refusal},
    },
    model::reason::{Cause, Reason},
};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Kubernetes(#[from] k8s::error::Error),
    /// Tapestry or the lender says no. The tenant is told, on the pod, the claim or the Service.
    #[error(transparent)]
    Refused(#[from] Cause),
    /// The work is woken when they have been.
    #[error("the lent namespace's objects have not been listed yet")]
    NotListed,
}

impl Error {
    /// For the error of a write to the bound cluster.
    pub fn of_lender(error: kube::Error) -> Self {
        if !is_refusal(&error) {
            return error.into();
        }
        let message = format!("the bound cluster refuses: {}", explain(&error));
        Cause::new(Reason::LenderRefused, message).into()
    }

    pub fn name_taken(kind: &str, name: &str) -> Self {
        let message = format!("the lent namespace has a {kind} {name} that is not Tapestry's");
        Cause::new(Reason::NameTaken, message).into()
    }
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
