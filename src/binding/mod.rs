//! The ClusterBinding controller, and the clients of bound clusters that it keeps.
//!
//! A client is handed out only while its cluster answers, and only for the cluster that the binding
//! was first pinned to. One cluster has one binding. Neither a missing Secret nor a cluster that
//! does not answer removes anything from the host.

mod attempt;
mod connection;
mod controller;
mod error;
mod gauges;
mod identity;
mod lent;
mod probe;
mod registry;
mod session;
mod synced;
mod trial;

pub use controller::Bindings;
pub use registry::BoundClient;
pub use trial::try_kubeconfig;
