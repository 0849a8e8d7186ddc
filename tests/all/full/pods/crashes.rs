//! Tapestry is killed before each of its writes. An admission policy in each cluster holds one pod up at
//! each write, so no step depends on timing.

use futures::future::join_all;

use super::steps::*;
use crate::harness::*;

const POLICIES: &str = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies";
const POLICY_BINDINGS: &str =
    "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings";

/// Each is `NAME:OPERATION:SUBRESOURCE`. A pod is named for the write that it does not get past.
const HELD_ON_THE_HOST: [&str; 6] = [
    "hand-over:UPDATE:",
    "report:UPDATE:status",
    "last-status:UPDATE:status",
    "release:UPDATE:",
    "confirm:DELETE:",
    "data-hold-claim-0:UPDATE:",
];
const HELD_IN_THE_LENDER: [&str; 3] = ["create:CREATE:", "lift-gate:UPDATE:", "stop:DELETE:"];
const STARTING: [&str; 4] = ["create", "hand-over", "lift-gate", "report"];
const ENDING: [&str; 4] = ["stop", "last-status", "release", "confirm"];

/// Refuses Tapestry the writes that `condition` matches in the tenant's namespace, and all `held` ones.
async fn hold_up(lending: &Lending, cluster: &Kube, held: &[&str], condition: &str) {
    let name = &lending.name;
    let write = "request.name + ':' + request.operation + ':' + request.?subResource.orValue('')";
    let is_held = format!(
        "request.userInfo.username.contains(':tapestry') && (({write}) in {held:?} || {condition})"
    );
    let resources = [
        "configmaps",
        "pods",
        "pods/status",
        "persistentvolumeclaims",
        "persistentvolumes",
    ];
    let spec = json!({
        "matchConstraints": {
            "resourceRules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["*"], "resources": resources}],
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": lending.tapestry.namespace}},
        },
        "validations": [{"expression": format!("!(request.name == 'probe' || {is_held})"), "message": "held up"}],
    });
    cluster
        .create(POLICIES, json!({"metadata": {"name": name}, "spec": spec}))
        .await;
    let spec = json!({"policyName": name, "validationActions": ["Deny"]});
    cluster
        .create(
            POLICY_BINDINGS,
            json!({"metadata": {"name": name}, "spec": spec}),
        )
        .await;

    let (path, probe) = (
        lending.tapestry.core("configmaps?dryRun=All"),
        json!({"metadata": {"name": "probe"}}),
    );
    let try_probe = async || cluster.call("POST", &path, &probe).await.is_err();
    until("the policy is in force", try_probe, |is_refused| {
        *is_refused
    })
    .await;
}

async fn crash_and_let_through(lending: &Lending) {
    lending.workers.stop().await;
    for cluster in [&lending.tapestry.kube, &lending.lender] {
        for collection in [POLICY_BINDINGS, POLICIES] {
            cluster
                .delete(&format!("{collection}/{}", lending.name))
                .await;
        }
    }
    lending.workers.resume().await;
}

#[tokio::test]
async fn a_kill_before_any_write_runs_no_pod_twice_and_leaves_none_behind() {
    let lending = Lending::start(with_classes(&["disk"])).await;
    let (host, lender) = (&lending.tapestry.kube, &lending.lender);
    let runs = Runs::watch(&lending).await;
    join_all(ENDING.map(|name| lending.run_pod(name, "", json!({})))).await;
    hold_up(&lending, host, &HELD_ON_THE_HOST, "false").await;
    hold_up(&lending, lender, &HELD_IN_THE_LENDER, "false").await;

    for name in STARTING {
        let spec = lending.pod_spec(
            script_container("exit 0", json!({})),
            json!({"restartPolicy": "Never"}),
        );
        lending.create_pod(name, spec).await;
    }
    lending
        .create_stateful_set("hold-claim", "disk", 1, json!({}))
        .await;
    for name in ENDING {
        host.delete(&lending.pod_path(name)).await;
    }
    until_refused(&lending, "create", "LenderRefused").await;
    until_refused(&lending, "lift-gate", "LenderRefused").await;
    lender.until_exists(&lending.pod_path("hand-over")).await;
    lender
        .until(&lending.pod_path("report"), "it has finished", |pod| {
            phase(pod) == "Succeeded"
        })
        .await;
    for name in &ENDING[1..] {
        lender.gone(&lending.pod_path(name)).await;
    }
    lending
        .until_pod("confirm", "is released", |pod| {
            pod.is_object() && pod["metadata"]["finalizers"].is_null()
        })
        .await;
    assert_eq!(runs.of("hand-over") + runs.of("lift-gate"), 0);
    assert!(host.get(&lending.pod_path("stop")).await.is_object());

    crash_and_let_through(&lending).await;
    for name in STARTING {
        lending
            .until_pod(name, "has finished", |pod| phase(pod) == "Succeeded")
            .await;
    }
    for name in ENDING {
        host.gone(&lending.pod_path(name)).await;
    }
    lending
        .until_pod("hold-claim-0", "is Ready", is_ready)
        .await;
    for name in STARTING.iter().chain(&ENDING) {
        assert_eq!(runs.of(name), 1, "{name}");
    }
    lending.unbind().await;
}

#[tokio::test]
async fn a_kill_while_a_volume_is_made_or_deleted_loses_and_leaves_nothing() {
    let lending = Lending::start(with_classes(&["disk"])).await;
    let (tapestry, lender) = (&lending.tapestry, &lending.lender);
    let bound_claims = tapestry.core("persistentvolumeclaims");
    let of_this_binding = |operation: &str, object: &str| {
        let label = format!("{object}.metadata.?labels['tapestry.io/cluster-binding'].orValue('')");
        let kind = "request.kind.kind == 'PersistentVolume'";
        format!(
            "{kind} && request.operation == '{operation}' && {label} == '{}'",
            lending.name
        )
    };

    hold_up(
        &lending,
        &tapestry.kube,
        &[""],
        &of_this_binding("CREATE", "object"),
    )
    .await;
    lending
        .create_stateful_set("db", "disk", 1, json!({}))
        .await;
    lending.until_pods_ready_is("ReconcileError").await;
    let made = lender.each(&bound_claims, "/metadata/uid").await;
    assert_eq!(made.len(), 1);
    crash_and_let_through(&lending).await;
    lending.until_pod("db-0", "is Ready", is_ready).await;
    assert_eq!(lender.each(&bound_claims, "/metadata/uid").await, made);

    hold_up(
        &lending,
        &tapestry.kube,
        &[""],
        &of_this_binding("DELETE", "oldObject"),
    )
    .await;
    tapestry
        .kubectl("delete statefulsets,pvc --all", "")
        .await
        .unwrap();
    lender.gone(&bound_claims).await;
    crash_and_let_through(&lending).await;
    lending.unbind().await;
}
