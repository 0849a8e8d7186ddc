//! The life of an etcd cluster, with real members.

mod changes;
mod endpoints;
mod healing;
mod lifecycle;
mod maintenance;
mod node_faults;
mod rotation;
mod tls;
