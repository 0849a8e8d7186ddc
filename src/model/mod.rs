//! The resources that users write: their fields, defaults and rules. No I/O.

pub mod admission;
pub mod backup;
pub mod binding;
pub mod cluster;
mod cluster_rules;
pub mod cluster_status;
pub mod crd;
pub mod document;
pub mod fault;
pub mod kind;
pub mod kubeconfig;
pub mod marks;
pub mod object;
pub mod operation;
pub mod pod;
pub mod policy;
pub mod restore;
pub mod schedule;
pub mod schema;
pub mod selector;
mod shape;
pub mod status;
pub mod storage;
pub mod text;
pub mod units;
pub mod version;
