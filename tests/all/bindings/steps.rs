//! Steps that several binding tests share.

use crate::harness::*;

/// Binds a cluster through a Secret that the test can change, and returns the binding's path. The
/// Secret has the binding's name.
pub async fn bind(tapestry: &Tapestry, name: &str, kubeconfig: &Value, more: Value) -> String {
    tapestry.kube.namespace(&tapestry.namespace).await;
    create_kubeconfig_secret(tapestry, name, kubeconfig).await;

    let path = format!("/clusterbindings/{name}");
    let spec = json!({
        "secretRef": {"name": name, "namespace": tapestry.namespace},
        "mountNamespace": "tapestry",
    });
    tapestry.make(&path, merged(spec, more)).await;
    path
}

pub async fn create_kubeconfig_secret(tapestry: &Tapestry, name: &str, kubeconfig: &Value) {
    let secret = json!({
        "metadata": {"name": name},
        "stringData": {"kubeconfig": kubeconfig.to_string()},
    });
    let secrets = tapestry.core("secrets");
    tapestry.kube.create(&secrets, secret).await;
}

pub async fn set_kubeconfig(tapestry: &Tapestry, secret: &str, kubeconfig: &Value) {
    let path = tapestry.core(&format!("secrets/{secret}"));
    let patch = json!({"stringData": {"kubeconfig": kubeconfig.to_string()}});
    tapestry.kube.patch(&path, patch).await;
}

/// The Kubernetes path that lists a binding's virtual Nodes.
pub fn mirrors_of(binding: &str) -> String {
    format!("{NODES}?labelSelector=tapestry.io/cluster-binding%3D{binding}")
}

/// The Kubernetes path of a ClusterBinding.
pub fn binding_resource(name: &str) -> String {
    format!("/apis/cloud.tencent.com/v1beta1/clusterbindings/{name}")
}
