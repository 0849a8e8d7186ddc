//! The EtcdCluster controller. Only it touches members.
//!
//! One reconcile is `observe`, `plan`, `apply` and `status`, in that order; `controller` joins them.
//! Only `plan` changes the record, and while the cluster exists, nothing is deleted that a plan does
//! not name. Once it has been deleted, `clean_up` removes all that it owns.

mod apply;
mod apply_objects;
mod cache;
mod clean_up;
mod connections;
mod controller;
mod error;
mod etcd_calls;
pub mod locations;
pub mod names;
pub mod objects;
mod observe;
mod observed;
mod pass;
mod plan;
pub mod record;
#[cfg(test)]
mod release_tests;
mod render;
mod status;
mod view;

pub use cache::ObservationCache;
pub use controller::ClusterController;
