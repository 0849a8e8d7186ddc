//! Stores that lack a conditional write, or that tell a Job nothing of what they hold.

use axum::{
    Router,
    body::{Body, Bytes},
    http::{HeaderMap, Method, StatusCode, Uri},
    response::{IntoResponse, Response},
};

use crate::{
    backups::{relays, steps::cluster_and_bucket},
    harness::*,
};

type Refuse = fn(&Method, &HeaderMap) -> Option<StatusCode>;

/// Starts a relay to MinIO that answers some requests itself, and returns its endpoint.
async fn relay(refuse: Refuse) -> String {
    let forward = async move |method: Method, uri: Uri, headers: HeaderMap, body: Bytes| {
        if let Some(status) = refuse(&method, &headers) {
            return status.into_response();
        }
        let url = format!("{}{uri}", variable("SANDBOX_S3_ENDPOINT"));
        let request = reqwest::Client::new()
            .request(method, url)
            .headers(headers)
            .body(body);
        let reply = request.send().await.unwrap();
        let (status, headers) = (reply.status(), reply.headers().clone());
        (
            status,
            headers,
            Response::new(Body::from(reply.bytes().await.unwrap())),
        )
            .into_response()
    };
    let (listener, endpoint) = relays::listen().await;
    tokio::spawn(axum::serve(listener, Router::new().fallback(forward)).into_future());
    endpoint
}

#[tokio::test]
async fn a_store_without_conditions_takes_backups_and_one_with_them_is_never_overwritten() {
    let tapestry = Tapestry::start().await;
    let (_, bucket) = cluster_and_bucket(&tapestry, json!({"size": 1})).await;
    let through =
        |endpoint: String| bucket.spec(json!({"clusterName": "a", "s3": {"endpoint": endpoint}}));

    let without_conditions = relay(|_, headers| {
        headers
            .contains_key("if-none-match")
            .then_some(StatusCode::NOT_IMPLEMENTED)
    });
    tapestry
        .make("etcdbackups/plain", through(without_conditions.await))
        .await;
    assert_eq!(bucket.keys().await.len(), 2);

    // With keys that may only write, the Job cannot see the object that has taken its name.
    let write_only = relay(|method, _| {
        matches!(*method, Method::HEAD | Method::GET).then_some(StatusCode::FORBIDDEN)
    })
    .await;
    tapestry
        .make("etcdbackups/first", through(write_only.clone()))
        .await;
    let no_pods = forbid_pods(&tapestry).await;
    let blind = tapestry
        .order("etcdbackups/blind", through(write_only))
        .await;
    let backup = tapestry
        .until_mentions("etcdbackups/blind", "the Job")
        .await;
    let key = backup["status"]["location"]["object"].text();
    bucket.write(key, b"earlier".into()).await;
    tapestry.kube.delete(&no_pods).await;

    tapestry.failed(&blind, key).await;
    assert_eq!(bucket.read(key).await, b"earlier");
}
