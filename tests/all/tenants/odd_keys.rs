//! A key that one tenant writes stalls only its own resource.

use super::steps::*;
use crate::harness::*;

/// serde_json gives this key a meaning of its own, and Kubernetes stores it like any other.
/// The harness cannot read it either, so these resources go through kubectl.
const RESERVED_KEY: &str = "$serde_json::private::RawValue";

async fn create_schedule(tapestry: &Tapestry, name: &str, annotations: Value) {
    let spec = json!({
        "clusterName": "a",
        "schedule": "0 3 * * *",
        "suspend": true,
        "storageType": "Local",
        "local": {"claimName": "own"},
        "jobs": {"annotations": annotations},
    });
    let manifest = etcd_manifest("EtcdBackup", name, spec).to_string();
    tapestry.kubectl("create -f -", &manifest).await.unwrap();
}

#[tokio::test]
async fn the_reserved_key_hides_no_resource_from_a_watch_or_a_list() {
    let tapestry = Tapestry::start().await;
    tapestry.kube.namespace(&tapestry.namespace).await;
    let refusal = "serde_json::private::RawValue: is not a valid key";

    let nested = format!(r#"{{"a": "b", "{RESERVED_KEY}": "no JSON"}}"#);
    create_schedule(&tapestry, "watched", json!({RESERVED_KEY: nested})).await;
    until_stalled(
        &tapestry,
        &tapestry.resource("etcdbackups/watched"),
        refusal,
    )
    .await;

    tapestry.stop().await;
    create_schedule(&tapestry, "listed", json!({RESERVED_KEY: "no JSON"})).await;
    create_schedule(&tapestry, "plain", json!({})).await;
    tapestry.resume().await;

    let plain = tapestry.resource("etcdbackups/plain");
    let has_phase = |seen: &Value| seen["status"]["phase"].is_string();
    tapestry.kube.until(&plain, "it is seen", has_phase).await;
    tapestry.until_mentions("etcdbackups/listed", refusal).await;

    // This waits until their finalizers have been removed.
    let delete = "delete etcdbackups watched listed --timeout=60s";
    tapestry.kubectl(delete, "").await.unwrap();
}
