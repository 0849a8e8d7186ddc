//! What holds for every route: the form of errors, CORS, the limit on requests, and HTTPS.

use std::process::Stdio;

use futures::future::select_all;
use tokio::process::Command;

use super::steps::api_only;
use crate::harness::*;

const ORIGIN: &str = "https://portal.example.com";

#[tokio::test]
async fn every_error_is_a_problem_with_the_requests_id() {
    let settings = [
        ("TAPESTRY_MAX_REQUESTS", "1"),
        ("TAPESTRY_CORS_ORIGINS", ORIGIN),
    ];
    let tapestry = api_only(&settings).await;
    let get = |path: &str| tapestry.request("GET", path);
    let put = |path: &str| tapestry.request("PUT", path);
    let post = |path: &str| tapestry.request("POST", path);

    let repeated_key = put("etcdclusters/a")
        .header("content-type", "application/json")
        .body(r#"{"spec": {"size": 5, "size": 1}}"#);
    let too_large = post("etcdclusters").body(" ".repeat((1 << 20) + 1));
    let cases = [
        (get("/nothing"), 404),
        (post("/me"), 405),
        (get("/operations/nonsense"), 404),
        (get("etcdclusters/%00"), 404),
        (get("etcdclusters?pageSize=0"), 400),
        (
            put("etcdclusters/a?validateonly=true").body("spec: {}"),
            400,
        ),
        (
            put("/namespaces/kube-system/etcdclusters/a").body("spec: {}"),
            422,
        ),
        (get("/changes?cursor=1-1"), 410),
        (put("etcdclusters/a?validateOnly").body("spec: {}"), 400),
        (put("etcdclusters/a").body("{}"), 422),
        (repeated_key, 400),
        (too_large, 413),
    ];
    for (request, status) in cases {
        let reply = tapestry.send(request.header("origin", ORIGIN)).await;
        assert_eq!(reply.status, status, "{reply:?}");
        assert_eq!(reply.body["status"], status, "{reply:?}");
        assert!(reply.body["code"].is_string(), "{reply:?}");

        let headers = &reply.headers;
        assert_eq!(headers["content-type"], "application/problem+json");
        assert_eq!(headers["x-request-id"], reply.body["requestId"].text());
        assert_eq!(headers["access-control-allow-origin"], ORIGIN);
    }

    // One long poll takes the only slot, so the first to end is the one that was refused.
    let poll = async || tapestry.call("GET", "/changes?wait=30s", Value::Null).await;
    let (refused, ..) = select_all([Box::pin(poll()), Box::pin(poll())]).await;
    assert_eq!(refused.status, 429);
    assert!(refused.headers.contains_key("retry-after"));
}

#[tokio::test]
async fn with_a_certificate_it_serves_https() {
    let tapestry = api_only(&[]).await;
    let pki = pki_folder();
    let address = format!("127.0.0.1:{}", free_port());
    let _server = Command::new(variable("TAPESTRY_BIN"))
        .args(["serve", "--listen", &address])
        .args(["--tls-cert", &format!("{pki}/server.crt")])
        .args(["--tls-key", &format!("{pki}/server.key")])
        .envs(&tapestry.variables)
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()
        .unwrap();

    let ca = format!("{pki}/ca.crt");
    let curl = async |scheme: &str| {
        let url = format!("{scheme}://{address}/readyz");
        try_run("curl", &["-sSf", "--cacert", &ca, &url], "").await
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
