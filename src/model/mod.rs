//! The resources that users write: their fields, defaults and rules.
//!
//! Each kind is defined once, and that definition gives its CRD, its OpenAPI schema and the checks
//! of the REST API. Nothing here does I/O or imports another part of the crate.

pub mod action;
pub mod admission;
pub mod audit;
pub mod backup;
mod backup_status;
pub mod backup_store;
pub mod binding;
pub mod bucket_address;
mod cel;
pub mod change;
pub mod cluster;
pub mod cluster_status;
pub mod condition;
pub mod crd;
pub mod defaults;
pub mod document;
pub mod extensible;
pub mod fault;
pub mod footprint;
pub mod hashes;
pub mod high_water;
pub mod inventory;
pub mod jobs;
pub mod kind;
pub mod kubeconfig;
pub mod labels;
pub mod lending;
pub mod metadata;
pub mod mirror;
pub mod object;
pub mod operation;
pub mod outline;
pub mod patience;
pub mod phase;
pub mod pod;
mod pod_rules;
pub mod policy;
pub mod problem_code;
mod progress;
pub mod readiness;
pub mod reason;
pub mod recovery;
#[cfg(test)]
mod release_tests;
pub mod replies;
pub mod restore;
pub mod saved_status;
pub mod schedule;
pub mod schema;
pub mod selector;
mod shape;
pub mod shared_by_key;
pub mod sources;
pub mod status;
pub mod storage;
pub mod tenancy;
pub mod text;
pub mod units;
pub mod user;
pub mod version;
