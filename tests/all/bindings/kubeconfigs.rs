//! Which kubeconfigs are accepted, and what a binding reports when its kubeconfig does not work.

use std::path::Path;

use base64::{Engine, prelude::BASE64_STANDARD};

use super::{
    certificates::{
        SELF_SIGNED, UNDER_CONSTRAINED_SUBJECTS, UNDER_NO_CA, client_certificate,
        endless_client_certificate, served_with,
    },
    proxies,
    steps::binding_resource,
};
use crate::harness::*;

/// The text of `kubeconfig`, with `change` merged into its cluster.
fn with_cluster(kubeconfig: &Value, change: Value) -> String {
    let mut kubeconfig = kubeconfig.clone();
    json_patch::merge(&mut kubeconfig["clusters"][0]["cluster"], &change);
    kubeconfig.to_string()
}

/// The text of `kubeconfig`, with `change` merged into its user.
fn with_user(kubeconfig: &Value, change: Value) -> String {
    let mut kubeconfig = kubeconfig.clone();
    json_patch::merge(&mut kubeconfig["users"][0]["user"], &change);
    kubeconfig.to_string()
}

/// A kubeconfig that works, and what its variants are made from.
struct Variants<'a> {
    edge: &'a ExtraCluster,
    good: Value,
    /// The file that a kubeconfig's command would make, if Tapestry ran it.
    marker: String,
    /// A named pipe, on which Tapestry would hang if it opened a kubeconfig's files.
    pipe: String,
}

impl Variants<'_> {
    fn token(&self) -> &str {
        self.good["users"][0]["user"]["token"].text()
    }

    fn server(&self) -> &str {
        self.good["clusters"][0]["cluster"]["server"].text()
    }

    fn exec_user(&self) -> Value {
        json!({
            "exec": {
                "apiVersion": "client.authentication.k8s.io/v1",
                "command": "touch",
                "args": [self.marker],
            },
        })
    }

    /// Its first context would be refused, but is not the current one.
    fn several_contexts(&self) -> Value {
        let extras = json!({
            "preferences": {},
            "extensions": [{"name": "e", "extension": {"a": 1}}],
        });
        let mut kubeconfig = merged(self.good.clone(), extras);

        let credential = merged(self.exec_user(), json!({"tokenFile": self.pipe}));
        let users = kubeconfig["users"].as_array_mut().unwrap();
        users.insert(0, json!({"name": "cloud", "user": credential}));

        let context = json!({"cluster": self.edge.name, "user": "cloud"});
        let contexts = kubeconfig["contexts"].as_array_mut().unwrap();
        contexts.insert(0, json!({"name": "cloud", "context": context}));
        kubeconfig
    }

    /// Those that REST refuses, each with words of its message.
    fn refused(&self) -> Vec<(String, &'static str)> {
        let Self {
            good, marker, pipe, ..
        } = self;
        let user = |change| with_user(good, change);
        let cluster = |change| with_cluster(good, change);

        let provider = json!({"name": "gcp", "config": {"cmd-path": "touch", "cmd-args": marker}});
        let certificate_files = json!({"client-certificate": pipe, "client-key": pipe});
        let plain_http = self.server().replace("https", "http");
        let no_users = merged(good.clone(), json!({"users": []}));
        let none_current = merged(self.several_contexts(), json!({"current-context": ""}));
        let broken_yaml = format!("users:\n- token: {}\n  : : [", self.token());

        vec![
            (user(self.exec_user()), "service-account token"),
            (user(json!({"auth-provider": provider})), "auth-provider"),
            (user(json!({"tokenFile": pipe})), "--flatten --minify"),
            (user(certificate_files), "names a file"),
            (
                cluster(json!({"certificate-authority": pipe})),
                "names a file",
            ),
            (
                cluster(json!({"insecure-skip-tls-verify": true})),
                "insecure-skip-tls-verify",
            ),
            (cluster(json!({"server": plain_http})), "plain http"),
            (
                cluster(json!({"certificate-authority-data": "DATA+OMITTED"})),
                "DATA+OMITTED",
            ),
            (user(json!({"token": "REDACTED"})), "REDACTED"),
            (no_users.to_string(), "no user named"),
            (BASE64_STANDARD.encode(good.to_string()), "base64"),
            (none_current.to_string(), "none is current"),
            (broken_yaml, "not valid YAML"),
        ]
    }

    async fn working(&self) -> Vec<String> {
        let good = &self.good;
        let server = self.server();

        let leaf = Some("basicConstraints=CA:FALSE");
        let version_1 = client_certificate("genrsa 2048", None).await;
        let pkcs1 = client_certificate("genrsa -traditional 2048", leaf).await;
        let pkcs8 = client_certificate("genpkey -algorithm RSA", leaf).await;
        let elliptic = client_certificate("ecparam -name prime256v1 -genkey", leaf).await;
        let short = client_certificate("genrsa 1024", None).await;
        let three_primes = client_certificate("genrsa -primes 3 2048", leaf).await;
        let endless = endless_client_certificate();
        let self_signed = served_with(&self.edge.kube, SELF_SIGNED).await;
        let constrained = served_with(&self.edge.kube, UNDER_CONSTRAINED_SUBJECTS).await;
        let yaml = serde_saphyr::to_string(&self.several_contexts()).unwrap();
        let saved_on_windows = format!("\u{feff}# saved\n---\n{yaml}").replace('\n', "\r\n");
        let prefixed =
            proxies::under_a_prefix(self.edge.kube.clone(), proxies::sandbox_tls().await);
        let by_another_name = json!({
            "server": server.replace("10.77.0.1", "localhost"),
            "tls-server-name": "kubernetes.default.svc",
        });
        let target = server.replace("https://", "").parse().unwrap();
        let by_proxy = |proxy| json!({"server": "https://127.0.0.1:1", "proxy-url": proxy});

        vec![
            good.to_string(),
            with_user(good, version_1),
            with_user(good, pkcs1),
            with_user(good, pkcs8),
            with_user(good, elliptic),
            with_user(good, short),
            with_user(good, three_primes),
            with_user(good, endless),
            saved_on_windows,
            merged(good.clone(), json!({"current-context": null})).to_string(),
            with_cluster(good, json!({"server": format!("{server}/")})),
            with_cluster(good, json!({"server": prefixed})),
            with_cluster(good, by_another_name),
            with_cluster(good, by_proxy(proxies::tunnel(target).await)),
            with_cluster(good, by_proxy(proxies::tls_tunnel(target).await)),
            with_cluster(good, by_proxy(proxies::socks(target).await)),
            with_cluster(good, self_signed),
            with_cluster(good, constrained),
        ]
    }

    /// Those that are accepted and fail their probe, each with the reason.
    fn failing(&self) -> Vec<(String, &'static str)> {
        let good = &self.good;
        let closed_port = json!({"server": "https://127.0.0.1:1"});
        let wrong_name = json!({"tls-server-name": "other.example.com"});
        vec![
            (with_cluster(good, closed_port), "NetworkError"),
            (with_cluster(good, wrong_name), "TLSError"),
            (with_user(good, json!({"token": "wrong"})), "Unauthorized"),
        ]
    }
}

#[tokio::test]
async fn each_form_of_kubeconfig_works_or_is_refused_with_its_cause() {
    let (tapestry, edge) = tokio::join!(Tapestry::unshared(&[]), ExtraCluster::start());
    let folder = tempfile::tempdir().unwrap();
    let variants = Variants {
        edge: &edge,
        good: edge.kubeconfig().await,
        marker: folder.path().join("mark").display().to_string(),
        pipe: folder.path().join("pipe").display().to_string(),
    };
    run("mkfifo", &[&variants.pipe]).await;
    let token = variants.token();
    let path = format!("/clusterbindings/{}", tapestry.prefix);
    let put = async |kubeconfig: String| {
        let body = json!({"spec": {"mountNamespace": "tapestry"}, "kubeconfig": kubeconfig});
        tapestry.call("PUT", &path, body).await
    };

    for (kubeconfig, cause) in variants.refused() {
        let problem = put(kubeconfig).await.expect(422);
        let detail = problem["errors"][0]["detail"].text();
        assert!(detail.starts_with("invalid kubeconfig format"), "{problem}");
        assert!(problem.mentions(cause), "{problem}");
        assert!(!problem.mentions(token), "{problem}");
    }
    assert_eq!(tapestry.sql("SELECT count(*) FROM resources").await, "0");

    for kubeconfig in variants.working().await {
        let operation = put(kubeconfig).await.expect(202);
        tapestry.succeeded(&operation_path(&operation)).await;
        let binding = tapestry.get(&path).await;
        assert!(binding["status"]["credentialExpiresAt"].is_string());
    }

    for (kubeconfig, reason) in variants.failing() {
        put(kubeconfig).await.expect(202);
        let binding = tapestry
            .until(&path, reason, |binding| {
                binding.condition("Connected")["reason"] == reason
            })
            .await;
        let message = binding.condition("Ready")["message"].text();
        assert!(message.starts_with("cluster connectivity test failed"));
        assert_eq!(binding["status"]["phase"], "Failed");
    }

    let under_no_ca = served_with(&edge.kube, UNDER_NO_CA).await;
    let kubeconfig = with_cluster(&variants.good, under_no_ca);
    put(kubeconfig).await.expect(202);
    let binding = tapestry.until_mentions(&path, "may not sign").await;
    assert_eq!(binding.condition("Connected")["reason"], "TLSError");

    let p224 = client_certificate("ecparam -name secp224r1 -genkey", None).await;
    put(with_user(&variants.good, p224)).await.expect(202);
    tapestry.until_mentions(&path, "ECDSA on P-256").await;

    assert!(!Path::new(&variants.marker).exists());
    assert!(!tapestry.get("/events").await.mentions(token));
    let log = std::fs::read_to_string(tapestry.log_path()).unwrap();
    assert!(!log.contains(token));
}

#[tokio::test]
async fn a_failing_binding_counts_retries_and_acts_at_once_on_a_change() {
    let (tapestry, edge) = tokio::join!(Tapestry::unshared(&[]), ExtraCluster::start());
    let name = &tapestry.prefix;
    let namespace = &tapestry.namespace;
    let good = edge.kubeconfig().await;
    let path = format!("/clusterbindings/{name}");
    let until_ready_mentions = async |words: &str| {
        let mentions = |binding: &Value| binding.condition("Ready").mentions(words);
        tapestry.until(&path, words, mentions).await
    };
    let retries = async || {
        let resource = tapestry.kube.get(&binding_resource(name)).await;
        resource["metadata"]["annotations"]["tapestry.io/retry-count"].clone()
    };

    // The Secret is missing.
    let spec = json!({
        "secretRef": {"name": "k", "namespace": namespace},
        "mountNamespace": "tapestry",
    });
    tapestry.order(&path, spec).await;
    until_ready_mentions(&format!("kubeconfig secret {namespace}/k not found")).await;
    until("a retry is counted", retries, |count| count == "1").await;
    throughout(3, "the count sets off no retry", async || {
        retries().await == "1"
    })
    .await;
    let one_failed = "tapestry_bindings{phase=\"Failed\"} 1";
    tapestry.wait_for_metric("it is counted", one_failed).await;

    // The Secret has the wrong key.
    tapestry.secret("k", json!({"config": "x"})).await;
    until_ready_mentions("has no key kubeconfig").await;

    // The credential has no rights.
    let token = token_without_rights(&edge).await;
    let secret = json!({"kubeconfig": with_user(&good, json!({"token": token}))});
    tapestry.secret("k", secret).await;
    let binding = until_ready_mentions("set spec.clusterID").await;
    assert_eq!(binding.condition("Ready")["reason"], "Forbidden");

    // With its ID given, it is Ready without the mirror.
    tapestry.change(&path, json!({"clusterID": name})).await;
    tapestry
        .until(&path, "the rights are named", |binding| {
            binding["status"]["phase"] == "Ready"
                && binding.condition("Synced").mentions("may not list nodes")
        })
        .await;
    until("success resets the count", retries, Value::is_null).await;
    tapestry.act(&path, "retry").await;

    let reasons = ["SecretNotFound", "Forbidden", "ValidationPassed"];
    let has_all = |events: &Value| reasons.iter().all(|reason| events.mentions(reason));
    let events = "/events?kind=ClusterBinding";
    tapestry
        .until(events, "each state has an event", has_all)
        .await;
}

async fn token_without_rights(cluster: &ExtraCluster) -> Value {
    let accounts = "/api/v1/namespaces/tapestry/serviceaccounts";
    let account = json!({"metadata": {"name": "bare"}});
    cluster.kube.create(accounts, account).await;

    let path = format!("{accounts}/bare/token");
    let issued = cluster.kube.create(&path, json!({"spec": {}})).await;
    issued["status"]["token"].clone()
}
