//! Tokens, the certificate for logs and exec, and the keys of an etcd cluster on the same binding.

use jiff::Timestamp;

use super::steps::*;
use crate::harness::*;

/// Kubernetes issues no token for less than ten minutes, so this takes eight. The sandbox's
/// certificates last one, so each exec also shows that they are renewed in time.
#[tokio::test]
async fn a_token_and_the_kubelets_certificate_are_renewed_before_they_end() {
    let server = format!("https://{}:6443", variable("SANDBOX_HUB"));
    let lending = Lending::unshared(json!({"pods": {"hostAPIServer": server}})).await;
    let token = json!({"serviceAccountToken": {"path": "token", "audience": "vault", "expirationSeconds": 600}});
    let more = merged(
        on_node("lender-1"),
        json!({"volumes": [{"name": "t", "projected": {"sources": [token]}}]}),
    );
    let container = script_container(
        "",
        json!({"volumeMounts": [{"name": "t", "mountPath": "/t"}]}),
    );
    lending
        .create_pod("p", lending.pod_spec(container, more))
        .await;
    lending.until_pod("p", "is Ready", is_ready).await;
    let began = Timestamp::now();

    let read_token = async || lending.exec("p", "sleep 5; cat /t/token").await.unwrap();
    let first = read_token().await;
    throughout(420, "the first token is kept", async || {
        read_token().await == first
    })
    .await;
    let second = until("the token is renewed", read_token, |token| *token != first).await;
    assert!(began.duration_until(Timestamp::now()).as_secs() < 600);

    let review = json!({"spec": {"token": second, "audiences": ["vault"]}});
    let answer = lending
        .tapestry
        .kube
        .create("/apis/authentication.k8s.io/v1/tokenreviews", review)
        .await;
    assert_eq!(answer["status"]["authenticated"], true);
    lending.unbind().await;
}

#[tokio::test]
async fn a_certificate_that_the_host_refuses_or_does_not_issue_is_explained() {
    let mut lending = Lending::start(json!({})).await;
    lending.run_pod("p", "", json!({})).await;

    let restart_with = async |lending: &mut Lending, signer: &str| {
        lending
            .workers
            .variables
            .insert("TAPESTRY_KUBELET_CERTIFICATE".into(), signer.into());
        lending.workers.crash().await;
    };
    restart_with(&mut lending, "self-signed").await;
    let is_refused = |result: &Result<String, String>| {
        result.as_ref().is_err_and(|error| error.contains("x509"))
    };
    until(
        "the API server refuses it",
        async || lending.exec("p", "true").await,
        is_refused,
    )
    .await
    .unwrap_err();

    let role = format!(
        "/apis/rbac.authorization.k8s.io/v1/clusterroles/tapestry-{}-pods",
        lending.tapestry.own_namespace()
    );
    let rules = lending.tapestry.kube.get(&role).await["rules"].clone();
    let fewer: Vec<_> = rules
        .list()
        .iter()
        .filter(|rule| !rule.mentions("signers"))
        .collect();
    lending
        .tapestry
        .kube
        .patch(&role, json!({"rules": fewer}))
        .await;
    restart_with(&mut lending, "host").await;
    let binding = lending.until_pods_ready_is("KubeletUnavailable").await;
    assert!(binding.condition("PodsReady").mentions("kubelet-serving"));

    lending
        .tapestry
        .kube
        .patch(&role, json!({"rules": rules}))
        .await;
    lending.until_pods_ready_is("Lending").await;
    lending.until_prints("p", "echo here", "here").await;
    lending.unbind().await;
}

#[tokio::test]
async fn a_pod_uses_an_etcd_cluster_on_its_own_binding_and_gets_only_a_clients_keys() {
    let lending = Lending::start(json!({})).await;
    let tapestry = &lending.tapestry;
    tapestry
        .change(
            &lending.path,
            json!({"allowedNamespaces": [tapestry.namespace]}),
        )
        .await;
    let placed = json!({"size": 1, "placement": {"clusterBinding": lending.name}});
    check_etcd_needs_tls(&lending, &placed).await;

    let etcd = Etcd::create(tapestry, "a", placed).await;
    let endpoint = tapestry.read("etcdclusters/a/credentials").await["endpoints"][0].clone();
    let client = |secret: &str| {
        let container = json!({
            "name": "main",
            "image": format!("quay.io/coreos/etcd:v{}", newest("3.5")),
            "command": ["etcdctl", "--endpoints", endpoint, "--cacert=/tls/ca.crt", "--cert=/tls/tls.crt", "--key=/tls/tls.key", "put", "k", "v"],
            "volumeMounts": [{"name": "tls", "mountPath": "/tls"}],
        });
        let volumes = json!([{"name": "tls", "secret": {"secretName": secret}}]);
        lending.pod_spec(
            container,
            json!({"restartPolicy": "OnFailure", "volumes": volumes}),
        )
    };
    lending.create_pod("client", client("a-client-tls")).await;
    lending
        .until_pod("client", "has finished", |pod| phase(pod) == "Succeeded")
        .await;
    assert_eq!(tapestry.kubectl("logs client", "").await.unwrap(), "OK");

    let mut others = tapestry.kube.names(&tapestry.core("secrets")).await;
    others.retain(|name| name != "a-client-tls");
    assert!(!others.is_empty());
    for secret in others {
        lending.create_pod(&secret, client(&secret)).await;
        until_refused(&lending, &secret, "SecretNotAllowed").await;
    }
    tapestry.delete(&etcd.path).await;
    lending.unbind().await;
}

#[tokio::test]
async fn no_pod_is_taken_while_the_binding_hosts_etcd_without_tls() {
    let lending = Lending::start(json!({})).await;
    let tapestry = &lending.tapestry;
    let pods = tapestry.read(&lending.path).await["spec"]["pods"].clone();
    tapestry
        .change(
            &lending.path,
            json!({"pods": null, "allowedNamespaces": [tapestry.namespace]}),
        )
        .await;
    tapestry
        .until(&lending.path, "it lends no more", |binding| {
            binding.condition("PodsReady").is_null()
        })
        .await;
    let plain = json!({"size": 1, "placement": {"clusterBinding": lending.name}, "security": {"tls": {"enabled": false}}});
    let etcd = Etcd::create(tapestry, "a", plain).await;

    tapestry.change(&lending.path, json!({"pods": pods})).await;
    lending.until_pods_ready_is("EtcdWithoutTLS").await;
    lending
        .create_pod(
            "p",
            lending.pod_spec(script_container("", json!({})), json!({})),
        )
        .await;
    until_refused(&lending, "p", "EtcdWithoutTLS").await;
    tapestry.delete(&etcd.path).await;
    lending.until_pod("p", "is Ready", is_ready).await;
    lending.unbind().await;
}

async fn check_etcd_needs_tls(lending: &Lending, placed: &Value) {
    let tapestry = &lending.tapestry;
    let plain = merged(
        placed.clone(),
        json!({"security": {"tls": {"enabled": false}}}),
    );
    let refusal = tapestry
        .call("PUT", "etcdclusters/plain", json!({"spec": plain}))
        .await;
    assert!(refusal.expect(422).mentions("runs pods"));

    let manifest = etcd_manifest("EtcdCluster", "plain", plain);
    tapestry
        .kube
        .create(&tapestry.resource("etcdclusters"), manifest)
        .await;
    tapestry
        .until_mentions("etcdclusters/plain", "EtcdWithoutTLS")
        .await;
    tapestry
        .kubectl("delete etcdcluster plain", "")
        .await
        .unwrap();
}
