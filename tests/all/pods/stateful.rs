//! A StatefulSet on virtual Nodes, with its volume, its Services and the host's tokens.

use crate::harness::*;

#[tokio::test]
async fn a_stateful_set_keeps_its_data_and_meets_the_hosts_pods() {
    let pods = json!({
        "storageClasses": ["disk"],
        "routedCIDRs": ["10.88.0.0/16"],
        "hostAPIServer": format!("https://{}:6443", variable("SANDBOX_HUB")),
    });
    let lending = Lending::start(json!({"pods": pods})).await;
    let tapestry = &lending.tapestry;
    tapestry
        .change(
            &lending.path,
            json!({"serviceNamespaces": [tapestry.namespace]}),
        )
        .await;

    lending
        .create_stateful_set("db", "disk", 1, json!({}))
        .await;
    let on_the_host = json!({"nodeSelector": null, "tolerations": null});
    let first = tokio::join!(
        lending.until_pod("db-0", "is Ready", is_ready),
        lending.run_pod(
            "home",
            "echo from the host >/tmp/index.html; httpd -p 8080 -h /tmp",
            on_the_host
        ),
    );
    lending
        .until_prints("db-0", "wc -l </data/starts", "1")
        .await;
    tapestry.kubectl("delete pod db-0", "").await.unwrap();
    let pod = lending.until_replaced(&first.0).await;
    lending
        .until_prints("db-0", "wc -l </data/starts", "2")
        .await;

    check_services_lead_both_ways(&lending).await;
    check_the_token_is_the_hosts(&lending, &pod).await;
    lending.unbind().await;
}

async fn check_services_lead_both_ways(lending: &Lending) {
    let tapestry = &lending.tapestry;
    tapestry
        .kubectl(
            "create service clusterip db --clusterip=None --tcp=8080",
            "",
        )
        .await
        .unwrap();
    tapestry
        .kubectl("create service nodeport home --tcp=80:8080", "")
        .await
        .unwrap();
    let serve = "echo from the lender >/data/index.html; httpd -p 8080 -h /data >/dev/null 2>&1";
    lending.exec("db-0", serve).await.unwrap();

    let fetch = |address: &str| format!("timeout 2 wget -q -O - http://{address}/");
    lending
        .until_prints("db-0", &fetch("db-0.db:8080"), "from the lender")
        .await;
    lending
        .until_prints("db-0", &fetch("home"), "from the host")
        .await;
    lending
        .until_prints("home", &fetch("db-0.db:8080"), "from the lender")
        .await;

    let copy = tapestry.core("services/home");
    assert_eq!(lending.lender.get(&copy).await["spec"]["type"], "ClusterIP");
    tapestry.kubectl("delete service home", "").await.unwrap();
    lending.lender.gone(&copy).await;
}

async fn check_the_token_is_the_hosts(lending: &Lending, pod: &Value) {
    let (host, namespace) = (&lending.tapestry.kube, &lending.tapestry.namespace);
    let read = async |file: &str| {
        let script = format!("cat /var/run/secrets/kubernetes.io/serviceaccount/{file}");
        lending.exec("db-0", &script).await.unwrap()
    };
    let review = json!({"spec": {"token": read("token").await}});
    let answer = host
        .create("/apis/authentication.k8s.io/v1/tokenreviews", review)
        .await;
    let user = &answer["status"]["user"];
    assert_eq!(
        user["username"],
        format!("system:serviceaccount:{namespace}:default")
    );
    assert_eq!(
        user["extra"]["authentication.kubernetes.io/pod-uid"][0],
        pod["metadata"]["uid"]
    );

    let ca = std::fs::read_to_string(format!("{}/ca.crt", pki_folder())).unwrap();
    assert_eq!(read("ca.crt").await, ca.trim());
    let server = lending.exec("db-0", "echo $KUBERNETES_SERVICE_HOST").await;
    assert_eq!(server.unwrap(), variable("SANDBOX_HUB"));
}
