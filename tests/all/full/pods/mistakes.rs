//! What an admin gets wrong, or one tenant forges, does not stop the other pods.

use super::steps::*;
use crate::{bindings::steps::binding_resource, harness::*};

#[tokio::test]
async fn an_invalid_spec_leaves_the_last_valid_one_in_force() {
    let lending = Lending::through_kubectl().await;
    let (tapestry, host) = (&lending.tapestry, &lending.tapestry.kube);
    let resource = binding_resource(&lending.name);
    let slip = json!({"spec": {"pods": {"namespaces": ["kube-public"]}}});
    host.patch(&resource, slip).await;
    let is_invalid = |binding: &Value| binding.condition("Ready")["reason"] == "InvalidSpec";
    host.until(&resource, "the spec is refused", is_invalid)
        .await;

    lending.run_pod("p", "", json!({})).await;
    let binding = host.get(&resource).await;
    assert!(is_invalid(&binding));
    assert_eq!(
        binding["status"]["pods"]["namespaces"],
        json!([tapestry.namespace])
    );
    host.delete(&lending.pod_path("p")).await;
    host.delete(&resource).await;
    host.gone(&resource).await;
}

#[tokio::test]
async fn a_forged_status_or_finalizer_holds_nothing_up() {
    let lending = Lending::start(json!({})).await;
    let (tapestry, host) = (&lending.tapestry, &lending.tapestry.kube);
    let plain = json!({"placement": {"clusterBinding": lending.name}, "security": {"tls": {"enabled": false}}});
    host.create(
        &tapestry.resource("etcdclusters"),
        etcd_manifest("EtcdCluster", "e", plain),
    )
    .await;
    let member = json!({
        "name": "e-0",
        "role": "Leader",
        "ready": true,
        "podName": "e-0",
        "claimName": "e-0",
        "clientURL": "http://e-0:2379",
        "peerURL": "http://e-0:2380",
    });
    let members = json!({"status": {"members": [member]}});
    host.patch(&tapestry.resource("etcdclusters/e/status"), members)
        .await;
    lending.run_pod("p", "", json!({})).await;
    tapestry.kubectl("delete etcdcluster e", "").await.unwrap();

    let metadata = json!({
        "name": "forged",
        "labels": {"tapestry.io/cluster-binding": lending.name},
        "finalizers": [format!("lent.tapestry.io/{}", lending.name)],
    });
    let nowhere = lending.pod_spec(
        script_container("", json!({})),
        json!({"schedulerName": "none"}),
    );
    host.create(
        &tapestry.core("pods"),
        json!({"metadata": metadata, "spec": nowhere}),
    )
    .await;
    let spec = json!({"storageClassName": "none", "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    let claim = json!({"metadata": metadata, "spec": spec});
    host.create(&tapestry.core("persistentvolumeclaims"), claim)
        .await;
    lending.unbind().await;
}

#[tokio::test]
async fn a_refusal_for_one_pod_is_said_once_and_on_that_pod() {
    let server = format!("https://{}:6443", variable("SANDBOX_HUB"));
    let lending = Lending::start(json!({"pods": {"hostAPIServer": server}})).await;
    let (tapestry, host) = (&lending.tapestry, &lending.tapestry.kube);
    // No node has room for what the lender adds, so the pod is handed over and does not start.
    let defaults = json!({"spec": {"limits": [{"type": "Container", "defaultRequest": {"cpu": "30", "memory": "1Mi"}}]}});
    lending
        .lender
        .patch(&tapestry.core("limitranges/lent"), defaults)
        .await;
    let spec = lending.pod_spec(
        script_container("", json!({})),
        json!({"serviceAccountName": "own"}),
    );
    let probe = json!({"metadata": {"name": "probe"}, "spec": {"containers": spec["containers"]}});
    let try_probe = async || {
        lending
            .lender
            .create(&tapestry.core("pods?dryRun=All"), probe.clone())
            .await
    };
    until("the defaults are in force", try_probe, |pod| {
        pod["spec"].mentions("\"30\"")
    })
    .await;
    tapestry
        .kubectl("create serviceaccount own", "")
        .await
        .unwrap();
    lending.create_pod("p", spec).await;
    let pod = until_refused(&lending, "p", "Unschedulable").await;

    tapestry
        .kubectl("delete serviceaccount own", "")
        .await
        .unwrap();
    let tokens = format!("secrets/for-pod-{}", pod["metadata"]["uid"].text());
    lending.lender.delete(&tapestry.core(&tokens)).await;
    lending.until_warned("p", "TokenRefused").await;
    throughout(
        5,
        "the pod is not written, and the binding is well",
        async || {
            let binding = tapestry.read(&lending.path).await;
            host.get(&lending.pod_path("p")).await == pod
                && binding.condition("PodsReady")["status"] == "True"
        },
    )
    .await;
    lending.unbind().await;
}

#[tokio::test]
async fn a_right_that_is_taken_away_later_shows_on_the_binding() {
    let (lending, line) = Lending::over_a_line(json!({})).await;
    let namespace = &lending.tapestry.namespace;
    let grant =
        format!("/apis/rbac.authorization.k8s.io/v1/namespaces/{namespace}/rolebindings/tapestry");
    lending.lender.delete(&grant).await;

    // A watch is authorized only when it begins.
    cut_for_one_probe(&lending, &line).await;
    lending.until_pods_ready_is("MissingRights").await;

    lending.lend(namespace).await;
    lending.until_pods_ready_is("Lending").await;
    lending.unbind().await;
}
