//! A Kubernetes API server of a test's own, with no controllers. Dropping it kills the server.

use std::process::Command;

use serde_json::{Value, json};

use super::{
    commands::sandbox,
    environment::{unique, variable},
    kubernetes::Kube,
    values::Json,
};

pub struct ExtraCluster {
    pub name: String,
    /// The path of its administrator's kubeconfig.
    pub path: String,
    pub kube: Kube,
}

impl ExtraCluster {
    pub async fn start() -> Self {
        let name = unique("c");
        let path = sandbox(&["cluster", &name]).await;
        let kube = Kube::at(&path).await;
        Self { name, path, kube }
    }

    /// A kubeconfig with only the rights that a binding is documented to need.
    pub async fn kubeconfig(&self) -> Value {
        self.kube.least_privilege(&self.path).await
    }

    /// The same, without the right to read kube-system. A binding is then known by its `clusterID`
    /// alone, so that one cluster can stand for many.
    pub async fn kubeconfig_without_identity(&self) -> Value {
        let kubeconfig = self.kubeconfig().await;
        let role = "/apis/rbac.authorization.k8s.io/v1/clusterroles/tapestry-binding";
        let mut rules = self.kube.get(role).await["rules"].list().to_vec();
        rules.retain(|rule| !rule.mentions("kube-system"));
        self.kube.patch(role, json!({"rules": rules})).await;
        kubeconfig
    }

    pub async fn signal(&self, signal: &str) {
        sandbox(&["signal", &self.name, signal]).await;
    }

    /// Restarts a killed server, or wakes a stopped one.
    pub async fn resume(&self) {
        sandbox(&["cluster", &self.name]).await;
    }
}

impl Drop for ExtraCluster {
    fn drop(&mut self) {
        Command::new(variable("SANDBOX"))
            .args(["signal", &self.name, "KILL"])
            .output()
            .ok();
    }
}
