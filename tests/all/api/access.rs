use jsonwebtoken::{EncodingKey, Header};

use super::*;

#[tokio::test]
async fn every_route_in_the_document_checks_who_is_calling() {
    let tapestry = api_only(&[]).await;
    let (mine, theirs) = (&tapestry.namespace, format!("{}-b", tapestry.prefix));
    let [viewer, editor, stranger] = [
        format!("{mine}:viewer"),
        format!("{mine}:editor"),
        format!("{theirs}:editor"),
    ]
    .map(|role| tapestry.token_for(&[&role]));
    let global_viewer = tapestry.token_for(&["viewer"]);
    let start = tapestry.get("/changes").await["cursor"].text().to_owned();
    let document: Value = reqwest::get(format!("{}/openapi.json", tapestry.url))
        .await
        .unwrap()
        .json()
        .await
        .unwrap();
    let operation = tapestry.order("etcdclusters/hidden", json!({})).await;
    tapestry
        .order("etcdbackups/hidden", idle_schedule(&tapestry, json!({})))
        .await;
    tapestry
        .order(
            "etcdrestores/hidden",
            json!({"clusterName": "other", "restoreType": "New", "backupName": "hidden"}),
        )
        .await;
    tapestry
        .submit("PUT", "secrets/hidden", json!({"stringData": {}}))
        .await;
    let binding = json!({"secretRef": {"name": "private", "namespace": mine}, "mountNamespace": "m", "allowedNamespaces": [mine]});
    tapestry.order("/clusterbindings/hidden", binding).await;
    tapestry
        .until(
            &format!("/changes?cursor={start}"),
            "all is published",
            |feed| feed.says("private"),
        )
        .await;

    let mut routes: Vec<_> = document["paths"]
        .as_object()
        .unwrap()
        .iter()
        .flat_map(|(path, methods)| {
            methods
                .as_object()
                .unwrap()
                .keys()
                .map(move |method| (path, method.to_uppercase()))
        })
        .collect();
    routes.sort_by_key(|(_, method)| method == "DELETE");
    assert!(routes.len() > 40);
    for (template, method) in routes {
        let path = template
            .replace("/api/v1", "")
            .replace("{namespace}", mine)
            .replace("{name}", "hidden")
            .replace("{member}", "m");
        let path = path
            .replace("/operations/{id}", &operation)
            .replace("/changes", &format!("/changes?cursor={start}"));
        let call = async |token: &str| {
            tapestry
                .send(
                    tapestry
                        .request(&method, &path)
                        .bearer_auth(token)
                        .json(&json!({"bad": true})),
                )
                .await
        };
        let (is_tenants, needs_editor) = (
            template.contains("{namespace}"),
            method != "GET" || path.ends_with("/credentials"),
        );
        let needs_global = !is_tenants && (method != "GET" || path.ends_with("/nodes"));
        assert_eq!(call("").await.status, 401, "{method} {path}");
        let foreign = call(&stranger).await;
        let wanted = if needs_global {
            403
        } else if template.contains('{') {
            404
        } else {
            200
        };
        assert!(
            foreign.status == wanted && (wanted != 200 || !foreign.body.says("hidden")),
            "{method} {path}: {foreign:?}"
        );
        for (token, is_refused) in [
            (&viewer, needs_editor || needs_global),
            (&global_viewer, needs_editor),
            (&editor, needs_global),
        ] {
            let reply = call(token).await;
            let is_let_in = ![401, 403].contains(&reply.status)
                && (reply.status != 404 || path.contains("/members/"));
            assert!(
                if is_refused {
                    reply.status == 403
                } else {
                    is_let_in
                },
                "{method} {path}: {reply:?}"
            );
            assert!(
                *token == global_viewer || !reply.body.says("private"),
                "{method} {path} shows a tenant a binding's spec"
            );
            assert!(
                document["paths"][template][method.to_lowercase()]["responses"]
                    [reply.status.to_string()]
                .is_object(),
                "{method} {path}: {}",
                reply.status
            );
        }
    }
}

#[tokio::test]
async fn only_a_current_token_of_the_right_signer_issuer_and_audience_is_accepted() {
    let tapestry = api_only(&[]).await;
    let (secret, now) = (
        &tapestry.variables["TAPESTRY_JWT_SECRET"],
        jiff::Timestamp::now().as_second(),
    );
    let sign = |secret: &str, more: Value| {
        let claims = merged(
            json!({"iss": "tapestry", "aud": "tapestry", "sub": "s", "roles": ["admin"], "exp": now + 600}),
            more,
        );
        jsonwebtoken::encode(
            &Header::default(),
            &claims,
            &EncodingKey::from_secret(secret.as_bytes()).unwrap(),
        )
        .unwrap()
    };
    let good = sign(secret, json!({}));
    let unsigned = format!("eyJhbGciOiJub25lIn0.{}.", good.split('.').nth(1).unwrap());
    let flaws = [
        json!({"exp": now - 60}),
        json!({"exp": null}),
        json!({"iss": "other"}),
        json!({"iss": null}),
        json!({"aud": "other"}),
        json!({"aud": null}),
        json!({"nbf": now + 300}),
    ];
    for token in flaws
        .map(|flaw| sign(secret, flaw))
        .into_iter()
        .chain([unsigned, sign(&"x".repeat(40), json!({}))])
    {
        assert_eq!(
            tapestry
                .send(tapestry.request("GET", "/me").bearer_auth(token))
                .await
                .expect(401)["code"],
            "unauthenticated"
        );
    }
    assert_eq!(
        tapestry
            .send(tapestry.request("GET", "/me").bearer_auth(good))
            .await
            .expect(200)["roles"],
        json!(["admin"])
    );
}

#[tokio::test]
async fn every_error_is_a_problem_with_the_requests_id() {
    let tapestry = api_only(&[
        ("TAPESTRY_MAX_REQUESTS", "1"),
        ("TAPESTRY_CORS_ORIGINS", "https://portal.example.com"),
    ])
    .await;
    let cases = [
        (tapestry.request("GET", "/nothing"), 404),
        (tapestry.request("POST", "/me"), 405),
        (tapestry.request("GET", "/operations/nonsense"), 404),
        (tapestry.request("GET", "etcdclusters/%00"), 404),
        (tapestry.request("GET", "etcdclusters?pageSize=0"), 400),
        (
            tapestry
                .request("PUT", "etcdclusters/a?validateonly=true")
                .body("spec: {}"),
            400,
        ),
        (
            tapestry
                .request("PUT", "/namespaces/kube-system/etcdclusters/a")
                .body("spec: {}"),
            422,
        ),
        (tapestry.request("GET", "/changes?cursor=1-1"), 410),
        (
            tapestry
                .request("PUT", "etcdclusters/a?validateOnly")
                .body("spec: {}"),
            400,
        ),
        (tapestry.request("PUT", "etcdclusters/a").body("{}"), 422),
        (
            tapestry
                .request("PUT", "etcdclusters/a")
                .header("content-type", "application/json")
                .body(r#"{"spec": {"size": 5, "size": 1}}"#),
            400,
        ),
        (
            tapestry
                .request("POST", "etcdclusters")
                .body(" ".repeat((1 << 20) + 1)),
            413,
        ),
    ];
    for (request, status) in cases {
        let reply = tapestry
            .send(request.header("origin", "https://portal.example.com"))
            .await;
        assert!(
            reply.status == status
                && reply.body["status"] == status
                && reply.body["code"].is_string(),
            "{reply:?}"
        );
        assert_eq!(reply.headers["content-type"], "application/problem+json");
        assert_eq!(
            reply.headers["x-request-id"],
            reply.body["requestId"].text()
        );
        assert_eq!(
            reply.headers["access-control-allow-origin"],
            "https://portal.example.com"
        );
    }
    let poll = async || tapestry.call("GET", "/changes?wait=30s", Value::Null).await;
    let refused = futures::future::select_all([Box::pin(poll()), Box::pin(poll())])
        .await
        .0;
    assert!(refused.status == 429 && refused.headers.contains_key("retry-after"));
}

#[tokio::test]
async fn with_a_certificate_it_serves_https() {
    let (tapestry, pki) = (
        api_only(&[]).await,
        format!("{}/pki", variable("SANDBOX_STATE")),
    );
    let address = format!("127.0.0.1:{}", free_port());
    let mut serve = tokio::process::Command::new(variable("TAPESTRY_BIN"));
    serve.args([
        "serve",
        "--listen",
        &address,
        "--tls-cert",
        &format!("{pki}/server.crt"),
        "--tls-key",
        &format!("{pki}/server.key"),
    ]);
    let _server = serve
        .envs(&tapestry.variables)
        .stderr(std::process::Stdio::null())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    let curl = async |scheme: &str| {
        try_run(
            "curl",
            &[
                "-sSf",
                "--cacert",
                &format!("{pki}/ca.crt"),
                &format!("{scheme}://{address}/readyz"),
            ],
            "",
        )
        .await
    };
    until(
        "it answers",
        async || curl("https").await,
        |answer| answer.as_deref() == Ok("ok"),
    )
    .await
    .unwrap();
    assert!(curl("http").await.is_err());
}
