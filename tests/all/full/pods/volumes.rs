//! The host's scheduler keeps to the lender's drivers, zones and attach limits.

use super::steps::*;
use crate::harness::*;

/// It takes the lender's only two attachments of `scarce`, so no other test uses that class.
#[tokio::test]
async fn a_pod_goes_only_where_its_driver_is_and_has_an_attachment_left() {
    let lending = Lending::start(with_classes(&["scarce"])).await;
    let tapestry = &lending.tapestry;
    lending
        .create_stateful_set("astray", "scarce", 1, on_node("lender-2"))
        .await;
    until_unschedulable(&lending, "astray-0", "available persistent volumes").await;

    lending
        .create_stateful_set("db", "scarce", 2, json!({}))
        .await;
    let with_the_driver = lending.virtual_node("lender-1").await;
    for name in ["db-0", "db-1"] {
        let pod = lending.until_pod(name, "is Ready", is_ready).await;
        assert_eq!(pod["spec"]["nodeName"], with_the_driver);
    }
    tapestry
        .kubectl("scale statefulset db --replicas=3", "")
        .await
        .unwrap();
    until_unschedulable(&lending, "db-2", "exceed max volume count").await;
    assert_eq!(
        lending
            .lender
            .names(&tapestry.core("persistentvolumeclaims"))
            .await
            .len(),
        2
    );
    lending.unbind().await;
}

#[tokio::test]
async fn a_pod_keeps_to_its_volumes_zone_and_only_the_policy_delete_removes_data() {
    let lending = Lending::start(with_classes(&["disk"])).await;
    let (tapestry, host) = (&lending.tapestry, &lending.tapestry.kube);
    lending
        .create_stateful_set("db", "disk", 1, json!({}))
        .await;
    let first = lending.until_pod("db-0", "is Ready", is_ready).await;
    let node = first["spec"]["nodeName"].text();

    tapestry
        .kubectl(&format!("cordon {node}"), "")
        .await
        .unwrap();
    tapestry.kubectl("delete pod db-0", "").await.unwrap();
    until_unschedulable(&lending, "db-0", "PersistentVolume's node affinity").await;
    tapestry
        .kubectl(&format!("uncordon {node}"), "")
        .await
        .unwrap();
    lending.until_replaced(&first).await;

    let volume = host
        .names(&lending.labelled("/api/v1/persistentvolumes"))
        .await
        .remove(0);
    let volume = format!("/api/v1/persistentvolumes/{volume}");
    host.patch(
        &volume,
        json!({"spec": {"persistentVolumeReclaimPolicy": "Retain"}}),
    )
    .await;
    tapestry
        .kubectl("delete statefulsets,pvc --all", "")
        .await
        .unwrap();
    host.until(&volume, "it is Released", |volume| {
        phase(volume) == "Released"
    })
    .await;
    host.delete(&volume).await;

    let has_orphan = |binding: &Value| binding["status"]["orphanedClaims"].list().len() == 1;
    tapestry
        .until(&lending.path, "the claim is reported", has_orphan)
        .await;
    tapestry.delete(&lending.path).await;
    assert_eq!(
        lending
            .lender
            .names(&tapestry.core("persistentvolumeclaims"))
            .await
            .len(),
        1
    );
}

#[tokio::test]
async fn a_claim_that_is_not_the_bindings_is_refused() {
    let lending = Lending::start(with_classes(&["disk"])).await;
    let tapestry = &lending.tapestry;
    lending
        .create_stateful_set("db", "disk", 1, json!({}))
        .await;
    lending.until_pod("db-0", "is Ready", is_ready).await;
    let volume = tapestry
        .kube
        .names(&lending.labelled("/api/v1/persistentvolumes"))
        .await
        .remove(0);

    // The claim names another claim's volume, and the pod passes the scheduler by.
    let spec = json!({"volumeName": volume, "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    let claim = json!({"metadata": {"name": "borrowed"}, "spec": spec});
    tapestry
        .kube
        .create(&tapestry.core("persistentvolumeclaims"), claim)
        .await;
    let more = json!({
        "nodeName": lending.virtual_node("lender-1").await,
        "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "borrowed"}}],
    });
    lending
        .create_pod("p", lending.pod_spec(script_container("", json!({})), more))
        .await;
    until_refused(&lending, "p", "VolumeNotLent").await;
    lending.unbind().await;
}
