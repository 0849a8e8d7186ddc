//! The host's own controllers and kubectl, at work on virtual Nodes.

use super::steps::*;
use crate::harness::*;

#[tokio::test]
async fn a_cron_job_runs_and_a_drain_finishes() {
    let lending = Lending::start(json!({})).await;
    let (tapestry, host) = (&lending.tapestry, &lending.tapestry.kube);
    let once = lending.pod_spec(
        script_container("exit 0", json!({})),
        json!({"restartPolicy": "Never"}),
    );
    let spec =
        json!({"schedule": "* * * * *", "jobTemplate": {"spec": {"template": {"spec": once}}}});
    let cron_jobs = format!("/apis/batch/v1/namespaces/{}/cronjobs", tapestry.namespace);
    host.create(
        &cron_jobs,
        json!({"metadata": {"name": "tick"}, "spec": spec}),
    )
    .await;

    let spec = lending.pod_spec(script_container("", json!({})), json!({}));
    lending
        .create_app("deployments", "web", spec, json!({"replicas": 4}))
        .await;
    tapestry
        .kubectl("rollout status deployment/web", "")
        .await
        .unwrap();
    let drained = host
        .each(&lending.pods_of("web"), "/spec/nodeName")
        .await
        .remove(0);
    tapestry
        .kubectl(&format!("drain {drained}"), "")
        .await
        .unwrap();
    tapestry
        .kubectl("rollout status deployment/web", "")
        .await
        .unwrap();
    let list = async || {
        lending
            .lender
            .each(&lending.pods_of("web"), "/spec/nodeName")
            .await
    };
    let nodes = until("the drained pods are gone", list, |nodes| nodes.len() == 4).await;
    for node in nodes {
        assert_ne!(lending.virtual_node(&node).await, drained);
    }

    let has_succeeded = |job: &Value| job["status"]["lastSuccessfulTime"].is_string();
    host.until(
        &format!("{cron_jobs}/tick"),
        "the CronJob has run",
        has_succeeded,
    )
    .await;
    lending.unbind().await;
}

#[tokio::test]
async fn a_daemon_set_that_tolerates_everything_is_told_how_to_finish_its_rollout() {
    let lending = Lending::start(json!({})).await;
    let tapestry = &lending.tapestry;
    let affinity = |more: &[Value]| {
        let term = |key: &str, value: &str| {
            let own = json!({"key": key, "operator": "In", "values": [value]});
            json!({"matchExpressions": ([&[own], more].concat())})
        };
        let terms = [
            term("kubernetes.io/hostname", "node-1"),
            term("tapestry.io/cluster-binding", &lending.name),
        ];
        json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}})
    };
    let everywhere = json!({"nodeSelector": null, "tolerations": [{"operator": "Exists"}], "affinity": affinity(&[])});
    let spec = lending.pod_spec(script_container("", json!({})), everywhere);
    lending
        .create_app("daemonsets", "agent", spec, json!({}))
        .await;

    let reasons = async || {
        tapestry
            .kube
            .each(&lending.pods_of("agent"), "/status/reason")
            .await
    };
    let are_refused = |reasons: &Vec<String>| {
        reasons
            .iter()
            .filter(|reason| *reason == "DaemonSetPod")
            .count()
            == 2
    };
    until(
        "the pods on virtual Nodes are refused",
        reasons,
        are_refused,
    )
    .await;
    assert!(
        tapestry
            .kube
            .get(&lending.pods_of("agent"))
            .await
            .mentions("type NotIn [virtual-kubelet]")
    );

    let remedy = json!({"key": "type", "operator": "NotIn", "values": ["virtual-kubelet"]});
    let patch = json!({"spec": {"template": {"spec": {"affinity": affinity(&[remedy])}}}});
    tapestry
        .kube
        .patch(&lending.apps("daemonsets/agent"), patch)
        .await;
    tapestry
        .kubectl("rollout status daemonset/agent", "")
        .await
        .unwrap();
    until("only the real node has one", reasons, |reasons| {
        reasons.len() == 1
    })
    .await;
    lending.unbind().await;
}

#[tokio::test]
async fn a_pod_of_a_tenant_that_is_not_listed_is_refused() {
    let lending = Lending::start(json!({})).await;
    let other = format!("{}-b", lending.tapestry.prefix);
    lending.lend(&other).await;
    lending
        .tapestry
        .change(&lending.path, json!({"pods": {"namespaces": [other]}}))
        .await;

    lending
        .create_pod(
            "p",
            lending.pod_spec(script_container("", json!({})), json!({})),
        )
        .await;
    until_refused(&lending, "p", "NamespaceNotLent").await;
    lending.unbind().await;
}
