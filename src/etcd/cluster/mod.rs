//! The EtcdCluster controller. Only it touches members.
//!
//! One reconcile is `read`, `observe`, `plan`, `apply` and `status`, in that order; `controller` joins
//! them. Only `plan` changes the record, and while the cluster exists, nothing is deleted that a plan
//! does not name. Once it has been deleted, `clean_up` removes all that it owns.

mod absence;
pub mod accepted;
mod account_keeper;
mod apply;
mod apply_call;
mod apply_jobs;
mod apply_objects;
mod background;
mod cache;
mod claim_marks;
mod clean_up;
mod connections;
mod controller;
mod endpoints;
mod error;
mod etcd_call;
mod etcd_calls;
mod grpc_client;
mod hash_check;
mod identity;
pub mod locations;
mod lost_labels;
pub mod member_client;
mod member_problem;
pub mod names;
mod new_cluster;
mod nudge;
pub mod objects;
mod observe;
pub mod observed;
mod outage_cause;
mod pass;
mod plan;
mod pod_version;
mod polling;
mod read;
pub mod record;
mod record_format;
#[cfg(test)]
mod release_tests;
mod render;
mod report;
mod silent_work;
mod status;
mod surveyor;
mod trial;
mod turns;
mod vet;
mod view;

pub use cache::ObservationCache;
pub use controller::ClusterController;
#[cfg(test)]
pub use etcd_call::EtcdCall;
pub use grpc_client::GrpcConnector;
