//! Tapestry attaches Kubernetes clusters to a host cluster, and runs etcd on them.
//! Its interfaces are the command line, the REST API and the CRDs; `docs/architecture.md` is the map of the code.

mod agent;
mod api;
mod backup_store;
mod binding;
mod bridge;
mod capacity;
pub mod cli;
mod client;
mod diagnosis;
mod dial;
mod etcd;
#[cfg(test)]
mod frozen;
mod k8s;
mod kubelet;
mod metrics;
mod mirror;
mod model;
mod pods;
mod signals;
#[cfg(test)]
mod snapshots;
mod store;
mod tls;
