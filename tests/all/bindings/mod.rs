mod kubeconfigs;
mod mirror;
mod outages;

use crate::harness::*;

/// Binds a cluster through a Secret that the test can change, and gives the binding's path.
async fn bind(tapestry: &Tapestry, name: &str, kubeconfig: &Value, more: Value) -> String {
    tapestry.kube.namespace(&tapestry.namespace).await;
    tapestry
        .kube
        .create(&tapestry.core("secrets"), json!({"metadata": {"name": name}, "stringData": {"kubeconfig": kubeconfig.to_string()}}))
        .await;
    let path = format!("/clusterbindings/{name}");
    tapestry
        .make(&path, merged(json!({"secretRef": {"name": name, "namespace": tapestry.namespace}, "mountNamespace": "tapestry"}), more))
        .await;
    path
}

async fn set_kubeconfig(tapestry: &Tapestry, secret: &str, kubeconfig: &Value) {
    tapestry
        .kube
        .patch(
            &tapestry.core(&format!("secrets/{secret}")),
            json!({"stringData": {"kubeconfig": kubeconfig.to_string()}}),
        )
        .await;
}

fn mirrors_of(binding: &str) -> String {
    format!("{NODES}?labelSelector=tapestry.io/cluster-binding%3D{binding}")
}
