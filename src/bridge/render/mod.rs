//! Builds the Kubernetes objects that a row becomes. No I/O: the same row gives the same object.

mod kubeconfig_secret;
mod resource;
#[cfg(test)]
mod snapshot_tests;

pub use kubeconfig_secret::{kubeconfig_owner, kubeconfig_secret};
pub use resource::{resource, with_deletion_settings};
