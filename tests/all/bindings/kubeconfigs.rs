use axum::{Router, extract::Request};
use base64::{Engine, prelude::BASE64_STANDARD};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use super::*;

fn with(file: &Value, cluster: Value, user: Value) -> Value {
    let mut file = file.clone();
    json_patch::merge(&mut file["clusters"][0]["cluster"], &cluster);
    json_patch::merge(&mut file["users"][0]["user"], &user);
    file
}

async fn client_certificate(make_key: &str) -> Value {
    let (folder, pki) = (
        tempfile::tempdir().unwrap(),
        format!("{}/pki", variable("SANDBOX_STATE")),
    );
    let sign = format!(
        "openssl req -x509 -key key -subj /O=system:masters/CN=u -CA {pki}/ca.crt -CAkey {pki}/ca.key -addext basicConstraints=CA:FALSE -out crt"
    );
    shell(&format!(
        "cd {}; openssl {make_key} > key; {sign}",
        folder.path().display()
    ))
    .await;
    let read = |name| BASE64_STANDARD.encode(std::fs::read(folder.path().join(name)).unwrap());
    json!({"token": null, "client-certificate-data": read("crt"), "client-key-data": read("key")})
}

/// An HTTP proxy that tunnels to `target`, whatever it is asked for.
async fn tunnel(target: String) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let (mut near, mut far, mut head) = (
                BufReader::new(stream),
                tokio::net::TcpStream::connect(&target).await.unwrap(),
                String::new(),
            );
            while near.read_line(&mut head).await.unwrap() > 2 {}
            near.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.unwrap();
            tokio::spawn(async move { tokio::io::copy_bidirectional(&mut near, &mut far).await });
        }
    });
    url
}

/// Serves a cluster over TLS under a path, as Rancher does.
async fn under_a_prefix(kube: Kube) -> String {
    let relay = async move |request: Request| {
        let (method, path) = (request.method().to_string(), request.uri().to_string());
        let path = path
            .strip_prefix("/k8s/clusters/c-1")
            .filter(|path| !path.contains("watch=true"))
            .ok_or(http::StatusCode::NOT_FOUND)?
            .to_owned();
        let body = serde_json::from_slice(
            &axum::body::to_bytes(request.into_body(), 1 << 20)
                .await
                .unwrap(),
        )
        .unwrap_or_default();
        kube.call(&method, &path, &body)
            .await
            .map(axum::Json)
            .map_err(|_| http::StatusCode::BAD_GATEWAY)
    };
    let (address, pki) = (
        ([127, 0, 0, 1], free_port()).into(),
        format!("{}/pki", variable("SANDBOX_STATE")),
    );
    let tls = axum_server::tls_rustls::RustlsConfig::from_pem_file(
        format!("{pki}/server.crt"),
        format!("{pki}/server.key"),
    )
    .await
    .unwrap();
    tokio::spawn(
        axum_server::bind_rustls::<std::net::SocketAddr>(address, tls)
            .serve(Router::new().fallback(relay).into_make_service()),
    );
    format!("https://{address}/k8s/clusters/c-1")
}

#[tokio::test]
async fn each_form_of_kubeconfig_works_or_is_refused_with_its_cause() {
    let (tapestry, edge) = tokio::join!(Tapestry::unshared(&[]), ExtraCluster::start());
    let (good, path, folder) = (
        edge.kubeconfig().await,
        format!("/clusterbindings/{}", tapestry.prefix),
        tempfile::tempdir().unwrap(),
    );
    let (token, server) = (
        good["users"][0]["user"]["token"].text(),
        good["clusters"][0]["cluster"]["server"].text(),
    );
    // Running the command would make the mark, and opening the pipe would hang.
    let [mark, pipe] = ["mark", "pipe"].map(|name| folder.path().join(name).display().to_string());
    run("mkfifo", &[&pipe]).await;
    let exec = json!({"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "touch", "args": [mark]}});
    let put = async |text: String| {
        tapestry
            .call(
                "PUT",
                &path,
                json!({"spec": {"mountNamespace": "tapestry"}, "kubeconfig": text}),
            )
            .await
    };
    let mut several = merged(
        good.clone(),
        json!({"preferences": {}, "extensions": [{"name": "e", "extension": {"a": 1}}]}),
    );
    several["users"].as_array_mut().unwrap().insert(
        0,
        json!({"name": "cloud", "user": merged(exec.clone(), json!({"tokenFile": pipe}))}),
    );
    several["contexts"].as_array_mut().unwrap().insert(
        0,
        json!({"name": "cloud", "context": {"cluster": edge.name, "user": "cloud"}}),
    );
    let (cluster, user) = (
        |change| with(&good, change, json!({})).to_string(),
        |change| with(&good, json!({}), change).to_string(),
    );

    let refused = [
        (user(exec), "service-account token"),
        (
            user(
                json!({"auth-provider": {"name": "gcp", "config": {"cmd-path": "touch", "cmd-args": mark}}}),
            ),
            "auth-provider",
        ),
        (user(json!({"tokenFile": pipe})), "--flatten --minify"),
        (
            user(json!({"client-certificate": pipe, "client-key": pipe})),
            "names a file",
        ),
        (
            cluster(json!({"certificate-authority": pipe})),
            "names a file",
        ),
        (
            cluster(json!({"insecure-skip-tls-verify": true})),
            "insecure-skip-tls-verify",
        ),
        (
            cluster(json!({"server": server.replace("https", "http")})),
            "plain http",
        ),
        (
            cluster(json!({"certificate-authority-data": "DATA+OMITTED"})),
            "DATA+OMITTED",
        ),
        (user(json!({"token": "REDACTED"})), "REDACTED"),
        (
            merged(good.clone(), json!({"users": []})).to_string(),
            "no user named",
        ),
        (BASE64_STANDARD.encode(good.to_string()), "base64"),
        (
            merged(several.clone(), json!({"current-context": ""})).to_string(),
            "none is current",
        ),
        (
            format!("users:\n- token: {token}\n  : : ["),
            "not valid YAML",
        ),
    ];
    for (text, cause) in refused {
        let problem = put(text).await.expect(422);
        assert!(
            problem["errors"][0]["detail"]
                .text()
                .starts_with("invalid kubeconfig format")
                && problem.says(cause)
                && !problem.says(token),
            "{problem}"
        );
    }
    assert_eq!(tapestry.sql("SELECT count(*) FROM resources").await, "0");

    let yaml = serde_saphyr::to_string(&several).unwrap();
    let working = [
        good.to_string(),
        user(client_certificate("genrsa -traditional 2048").await),
        user(client_certificate("genpkey -algorithm RSA").await),
        user(client_certificate("ecparam -name prime256v1 -genkey").await),
        format!("\u{feff}# saved\n---\n{yaml}").replace('\n', "\r\n"),
        merged(good.clone(), json!({"current-context": null})).to_string(),
        cluster(json!({"server": format!("{server}/")})),
        cluster(json!({"server": under_a_prefix(edge.kube.clone()).await})),
        cluster(
            json!({"server": server.replace("10.77.0.1", "localhost"), "tls-server-name": "kubernetes.default.svc"}),
        ),
        cluster(
            json!({"server": "https://127.0.0.1:1", "proxy-url": tunnel(server.replace("https://", "")).await}),
        ),
    ];
    for text in working {
        tapestry
            .succeeded(&format!(
                "/operations/{}",
                put(text).await.expect(202)["id"].text()
            ))
            .await;
        assert!(tapestry.get(&path).await["status"]["credentialExpiresAt"].is_string());
    }

    let failing = [
        (
            cluster(json!({"server": "https://127.0.0.1:1"})),
            "NetworkError",
        ),
        (
            cluster(json!({"tls-server-name": "other.example.com"})),
            "TLSError",
        ),
        (user(json!({"token": "wrong"})), "Unauthorized"),
    ];
    for (text, reason) in failing {
        put(text).await.expect(202);
        let seen = tapestry
            .until(&path, reason, |seen| {
                seen.condition("Connected")["reason"] == reason
            })
            .await;
        assert!(
            seen.condition("Ready")["message"]
                .text()
                .starts_with("cluster connectivity test failed")
                && seen["status"]["phase"] == "Failed"
        );
    }
    assert!(!std::path::Path::new(&mark).exists());
    assert!(
        !tapestry.get("/events").await.says(token)
            && !std::fs::read_to_string(tapestry.log_path())
                .unwrap()
                .contains(token)
    );
}

#[tokio::test]
async fn a_failing_binding_counts_retries_and_acts_at_once_on_a_change() {
    let (tapestry, edge) = tokio::join!(Tapestry::unshared(&[]), ExtraCluster::start());
    let (name, namespace, good) = (
        &tapestry.prefix,
        &tapestry.namespace,
        edge.kubeconfig().await,
    );
    let (path, resource) = (
        format!("/clusterbindings/{name}"),
        format!("/apis/cloud.tencent.com/v1beta1/clusterbindings/{name}"),
    );
    tapestry.order(&path, json!({"secretRef": {"name": "k", "namespace": namespace}, "mountNamespace": "tapestry"})).await;
    let says = async |words: &str| {
        tapestry
            .until(&path, words, |seen| seen.condition("Ready").says(words))
            .await
    };
    let retries = async || {
        tapestry.kube.get(&resource).await["metadata"]["annotations"]["tapestry.io/retry-count"]
            .clone()
    };
    says(&format!("kubeconfig secret {namespace}/k not found")).await;
    until("a retry is counted", retries, |count| count == "1").await;
    throughout(3, "the count sets off no retry", async || {
        retries().await == "1"
    })
    .await;
    until(
        "the gauge counts it",
        async || {
            tapestry
                .metrics()
                .await
                .contains("tapestry_bindings{phase=\"Failed\"} 1")
        },
        |counted| *counted,
    )
    .await;

    tapestry.secret("k", json!({"config": "x"})).await;
    says("has no key kubeconfig").await;
    edge.kube
        .create(
            "/api/v1/namespaces/tapestry/serviceaccounts",
            json!({"metadata": {"name": "bare"}}),
        )
        .await;
    let bare = edge
        .kube
        .create(
            "/api/v1/namespaces/tapestry/serviceaccounts/bare/token",
            json!({"spec": {}}),
        )
        .await;
    tapestry.secret("k", json!({"kubeconfig": with(&good, json!({}), json!({"token": bare["status"]["token"]})).to_string()})).await;
    assert_eq!(
        says("set spec.clusterID").await.condition("Ready")["reason"],
        "Forbidden"
    );
    tapestry
        .done("PATCH", &path, json!({"spec": {"clusterID": name}}))
        .await;
    tapestry
        .until(&path, "the rights are named", |seen| {
            seen["status"]["phase"] == "Ready"
                && seen.condition("Synced").says("may not list nodes")
        })
        .await;
    until("success resets the count", retries, Value::is_null).await;
    tapestry
        .done("POST", &format!("{path}/retry"), Value::Null)
        .await;
    tapestry
        .until(
            "/events?kind=ClusterBinding",
            "each state is told",
            |events| {
                ["SecretNotFound", "Forbidden", "ValidationPassed"]
                    .iter()
                    .all(|reason| events.says(reason))
            },
        )
        .await;
}
