//! The Kubernetes objects of a cluster, as functions of its record. No I/O.

pub mod flags;
pub mod member;
pub mod shared;

/// On a voting member's pod, once the cluster has formed: etcd's ID of the cluster. The client Service
/// and the disruption budget select on it, because a learner passes the probes too.
pub const VOTER: &str = "tapestry.io/voter";
/// On a member's pod: the revision of its config.
pub const REVISION: &str = "tapestry.io/revision";
/// Tells members' pods from those of Jobs.
pub const APP: (&str, &str) = ("app.kubernetes.io/name", "etcd");
pub const TLS_FOLDER: &str = "/etc/etcd/tls";
const PORTS: [(&str, u16); 3] = [
    ("client", crate::etcd::dial::CLIENT_PORT),
    ("peer", super::names::PEER_PORT),
    ("metrics", flags::METRICS_PORT),
];
