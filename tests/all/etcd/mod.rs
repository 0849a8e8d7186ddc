//! The life of an etcd cluster, with real members.

mod changes;
mod drift;
mod endpoints;
mod healing;
mod lifecycle;
pub mod maintenance;
pub mod node_faults;
mod rotation;
pub mod slow_links;
mod tls;
