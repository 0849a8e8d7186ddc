//! Deployments and Jobs on virtual Nodes, with their configuration, status and refusals.

use crate::harness::*;

#[tokio::test]
async fn a_deployment_and_a_job_run_in_the_lender_and_report_to_the_host() {
    let lending = Lending::start(json!({"pods": {"limits": {"cpu": "500m"}}})).await;
    tokio::join!(
        check_a_deployment_follows_its_configuration(&lending),
        check_exit_codes_come_back(&lending),
        check_a_missing_secret_is_explained(&lending),
        check_what_is_refused_says_why(&lending),
    );
    check_rest_shows_capacity_and_pods(&lending).await;
    check_a_restart_of_tapestry_disturbs_nothing(&lending).await;
    check_a_rollout_finishes(&lending).await;
    lending.unbind().await;
}

async fn check_a_deployment_follows_its_configuration(lending: &Lending) {
    let (tapestry, host) = (&lending.tapestry, &lending.tapestry.kube);
    tapestry
        .kubectl("create configmap settings --from-literal=color=red", "")
        .await
        .unwrap();
    tapestry
        .kubectl("create secret generic keys --from-literal=KEY=first", "")
        .await
        .unwrap();
    let field = |name: &str, path: &str| json!({"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}});
    let container = script_container(
        "",
        json!({
            "resources": {"requests": {"cpu": "100m"}},
            "env": [field("UID", "metadata.uid"), field("NODE", "spec.nodeName"), field("ACCOUNT", "spec.serviceAccountName")],
            "envFrom": [{"secretRef": {"name": "keys"}}],
            "volumeMounts": [{"name": "settings", "mountPath": "/settings"}, {"name": "keys", "mountPath": "/keys"}],
        }),
    );
    let volumes = json!({"volumes": [
        {"name": "settings", "configMap": {"name": "settings"}},
        {"name": "keys", "secret": {"secretName": "keys"}},
    ]});
    lending
        .create_app(
            "deployments",
            "web",
            lending.pod_spec(container, volumes),
            json!({}),
        )
        .await;
    tapestry
        .kubectl("rollout status deployment/web", "")
        .await
        .unwrap();

    let pod = host.get(&lending.pods_of("web")).await["items"][0].clone();
    let (name, node) = (
        pod["metadata"]["name"].text(),
        pod["spec"]["nodeName"].text(),
    );
    let bound = lending.lender.get(&lending.pod_path(name)).await;
    assert_eq!(
        lending.virtual_node(bound["spec"]["nodeName"].text()).await,
        node
    );
    assert!(
        pod["status"]["podIP"].is_null(),
        "the lender's pods are not routed"
    );
    let seen = lending
        .exec(name, "echo $UID $NODE $ACCOUNT $KEY $(cat /settings/color)")
        .await;
    assert_eq!(
        seen.unwrap(),
        format!("{} {node} default first red", pod["metadata"]["uid"].text())
    );
    assert!(
        lending
            .exec(name, "ls /var/run/secrets/kubernetes.io")
            .await
            .is_err()
    );

    host.patch(
        &tapestry.core("configmaps/settings"),
        json!({"data": {"color": "blue"}}),
    )
    .await;
    host.patch(
        &tapestry.core("secrets/keys"),
        json!({"stringData": {"KEY": "second"}}),
    )
    .await;
    // A kubelet refreshes a pod's files once a minute, or when the pod changes.
    let read_after_a_change = async || {
        let label = json!({"metadata": {"labels": {"touched": unique("t")}}});
        host.patch(&lending.pod_path(name), label).await;
        lending
            .exec(name, "echo $(cat /settings/color) $(cat /keys/KEY)")
            .await
            .unwrap()
    };
    until("the files change", read_after_a_change, |seen| {
        seen == "blue second"
    })
    .await;
}

async fn check_exit_codes_come_back(lending: &Lending) {
    let tapestry = &lending.tapestry;
    let jobs = format!("/apis/batch/v1/namespaces/{}/jobs", tapestry.namespace);
    for (name, code, outcome) in [("good", 0, "Complete"), ("bad", 3, "Failed")] {
        let container = script_container(&format!("exit {code}"), json!({}));
        let spec = lending.pod_spec(container, json!({"restartPolicy": "Never"}));
        let template = json!({"metadata": {"labels": {"app": name}}, "spec": spec});
        let job =
            json!({"metadata": {"name": name}, "spec": {"backoffLimit": 0, "template": template}});
        tapestry.kube.create(&jobs, job).await;

        let has_ended = |job: &Value| job.condition(outcome)["status"] == "True";
        tapestry
            .kube
            .until(&format!("{jobs}/{name}"), "the Job ends", has_ended)
            .await;
        let pods = tapestry.kube.get(&lending.pods_of(name)).await;
        let state = &pods["items"][0]["status"]["containerStatuses"][0]["state"];
        assert_eq!(state["terminated"]["exitCode"], code);
    }
}

/// The pod never starts, and its deletion finishes all the same.
async fn check_a_missing_secret_is_explained(lending: &Lending) {
    let container = script_container("", json!({"envFrom": [{"secretRef": {"name": "absent"}}]}));
    lending
        .create_pod("waiting", lending.pod_spec(container, json!({})))
        .await;
    lending
        .until_warned("waiting", r#"secret \"absent\" not found"#)
        .await;

    lending
        .tapestry
        .kubectl("delete pod waiting", "")
        .await
        .unwrap();
    lending.lender.gone(&lending.pod_path("waiting")).await;
}

async fn check_what_is_refused_says_why(lending: &Lending) {
    let host_path = json!({"volumes": [{"name": "root", "hostPath": {"path": "/"}}]});
    lending
        .create_pod(
            "prying",
            lending.pod_spec(script_container("", json!({})), host_path),
        )
        .await;
    let is_refused = |pod: &Value| pod["status"]["reason"] == "FieldNotAllowed";
    let pod = lending.until_pod("prying", "is refused", is_refused).await;

    assert_eq!(phase(&pod), "Pending");
    assert!(pod["status"]["message"].mentions("spec.volumes[0].hostPath"));
    lending.until_warned("prying", "hostPath").await;
    assert!(
        lending
            .lender
            .get(&lending.pod_path("prying"))
            .await
            .is_null()
    );
}

async fn check_rest_shows_capacity_and_pods(lending: &Lending) {
    let api = lending.restricted_api().await;
    api.until(&lending.path, "the status counts one pod", |binding| {
        let status = &binding["status"];
        let capacity = &status["capacity"];
        status["podCount"] == 1
            && capacity["lent"]["cpu"] == "1"
            && capacity["used"]["cpu"] == "100m"
    })
    .await;

    let page = api.read(&format!("{}/pods", lending.path)).await;
    let pods = page["items"].list();
    let phases: Vec<_> = pods.iter().map(|pod| pod["phase"].text()).collect();
    assert_eq!(phases, ["Failed", "Succeeded", "Pending", "Running"]);
    assert_eq!(pods[2]["reason"], "FieldNotAllowed");
    assert_eq!(pods[3]["requests"]["cpu"], "100m");
}

/// No pod is killed, no finished pod runs again, and nothing is written.
async fn check_a_restart_of_tapestry_disturbs_nothing(lending: &Lending) {
    let (host, pods) = (&lending.tapestry.kube, lending.tapestry.core("pods"));
    let finished = lending
        .lender
        .names(&lending.pods_of("good"))
        .await
        .remove(0);
    let snapshot = async || {
        let versions = host.each(&pods, "/metadata/resourceVersion").await;
        (versions, lending.lender.each(&pods, "/metadata/uid").await)
    };
    lending.workers.stop().await;
    lending.lender.delete(&lending.pod_path(&finished)).await;
    lending.lender.gone(&lending.pod_path(&finished)).await;
    let before = snapshot().await;

    lending.workers.resume().await;
    lending.run_pod("later", "", json!({})).await;
    lending
        .tapestry
        .kubectl("delete pod later", "")
        .await
        .unwrap();
    lending.lender.gone(&lending.pod_path("later")).await;
    assert_eq!(snapshot().await, before);
}

async fn check_a_rollout_finishes(lending: &Lending) {
    let tapestry = &lending.tapestry;
    let old = tapestry.kube.names(&lending.pods_of("web")).await.remove(0);
    tapestry
        .kubectl("rollout restart deployment/web", "")
        .await
        .unwrap();
    tapestry
        .kubectl("rollout status deployment/web", "")
        .await
        .unwrap();
    tapestry.kube.gone(&lending.pod_path(&old)).await;
    lending.lender.gone(&lending.pod_path(&old)).await;

    let new = lending.lender.names(&lending.pods_of("web")).await;
    assert_eq!(new.len(), 1);
    assert_eq!(lending.exec(&new[0], "echo $KEY").await.unwrap(), "second");
}
