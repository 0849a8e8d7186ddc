//! The objects that the mirror copies, and their collections' paths.

use serde_json::{Value, json};

pub const NODES: &str = "/api/v1/nodes";
pub const CSI_NODES: &str = "/apis/storage.k8s.io/v1/csinodes";
pub const LEASES: &str = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases";

/// A Ready worker.
pub fn node(name: &str) -> Value {
    json!({
        "metadata": {"name": name, "labels": {"node-type": "worker"}},
        "status": {
            "capacity": {"cpu": "4"},
            "allocatable": {"cpu": "3"},
            "conditions": [{"type": "Ready", "status": "True", "reason": "KubeletReady"}],
        },
    })
}

pub fn csi_node(name: &str, drivers: Value) -> Value {
    json!({"metadata": {"name": name}, "spec": {"drivers": drivers}})
}
