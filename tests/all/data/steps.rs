//! Steps that several of these tests share.

use crate::harness::*;

/// Creates a resource as kubectl would, so that Postgres does not own it.
pub async fn create(tapestry: &Tapestry, namespace: &str, manifest: Value) -> String {
    tapestry.kube.namespace(namespace).await;
    let plural = format!("{}s", manifest["kind"].text().to_lowercase());
    let collection = format!("/apis/etcd.etcd.io/v1alpha1/namespaces/{namespace}/{plural}");
    let attempt = async || tapestry.kube.call("POST", &collection, &manifest).await;
    until("the resource is made", attempt, Result::is_ok)
        .await
        .unwrap();
    format!("{collection}/{}", manifest["metadata"]["name"].text())
}

/// A cluster `a` that kubectl owns.
pub async fn create_cluster(tapestry: &Tapestry, spec: Value) -> Etcd<'_> {
    create(
        tapestry,
        &tapestry.namespace,
        etcd_manifest("EtcdCluster", "a", spec),
    )
    .await;
    let etcd = Etcd::named(tapestry, "a");
    etcd.wait_until_settled(&[]).await;
    etcd
}

/// Waits until the condition Ready of the resource at a Kubernetes path has `reason`.
pub async fn until_reason(tapestry: &Tapestry, path: &str, reason: &str) -> Value {
    let what = format!("{path} is {reason}");
    tapestry
        .kube
        .until(path, &what, |seen| {
            seen.condition("Ready")["reason"] == reason
        })
        .await
}

pub async fn put(etcd: &Etcd<'_>, key: &str) {
    let write = async || etcd.client().await.put(key, "written", None).await;
    until("a key is written", write, Result::is_ok)
        .await
        .unwrap();
}

/// Has status take the present revision, which it otherwise does every five minutes.
pub async fn refresh_status(etcd: &Etcd<'_>) {
    let cluster = etcd.tapestry.get(&etcd.path).await;
    let minutes = 10 + cluster["metadata"]["generation"].as_u64().unwrap();
    etcd.change(json!({"healing": {"replaceAfter": format!("{minutes}m")}}))
        .await;
}
