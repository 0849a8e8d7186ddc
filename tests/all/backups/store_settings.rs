//! Stores that are not set up like the plain one: behind a proxy, in a region, addressed by host name,
//! or with Object Lock.

use std::sync::Arc;

use base64::{Engine, prelude::BASE64_STANDARD};
use parking_lot::Mutex;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, copy},
    net::TcpStream,
};

use super::{relays::listen, steps::cluster_and_bucket};
use crate::harness::*;

/// No DNS server has it, so only the proxy can reach the store by this name.
const DOMAIN: &str = "store.test";
const REGION: &str = "eu-north-1";
const PASSWORD: &str = "p@ss/%41";

/// Starts a MinIO in a region, with a bucket `locked` that has Object Lock. Returns its address.
async fn start_store(name: &str) -> String {
    let script = format!(
        "url=$(MINIO_DOMAIN={DOMAIN} MINIO_SITE_REGION={REGION} $SANDBOX minio {name}); \
         curl -sSf --aws-sigv4 aws:amz:{REGION}:s3 --user sandbox:sandbox-secret -X PUT $url/locked \
           -H 'x-amz-content-sha256: UNSIGNED-PAYLOAD' -H 'x-amz-bucket-object-lock-enabled: true'; \
         echo ${{url#http://}}"
    );
    shell(&script).await
}

/// Passes every request to `store`, and keeps what was sent. Returns its URL too.
async fn proxy_to(store: String) -> (String, Arc<Mutex<String>>) {
    let (listener, url) = listen().await;
    let sent = Arc::new(Mutex::new(String::new()));
    let log = sent.clone();
    tokio::spawn(async move {
        while let Ok((agent, _)) = listener.accept().await {
            let (mut from_agent, mut to_agent) = agent.into_split();
            let (mut from_store, mut to_store) =
                TcpStream::connect(&store).await.unwrap().into_split();
            let log = log.clone();
            tokio::spawn(async move { copy(&mut from_store, &mut to_agent).await });
            tokio::spawn(async move {
                let mut buffer = vec![0; 1 << 16];
                while let Ok(length @ 1..) = from_agent.read(&mut buffer).await {
                    log.lock()
                        .push_str(&String::from_utf8_lossy(&buffer[..length]));
                    to_store.write_all(&buffer[..length]).await.ok();
                }
            });
        }
    });
    (url, sent)
}

#[tokio::test]
async fn a_backup_reaches_a_store_through_a_proxy_and_names_its_real_key() {
    let tapestry = Tapestry::start().await;
    let ((etcd, bucket), store) = tokio::join!(
        cluster_and_bucket(&tapestry, json!({"size": 1})),
        start_store(&tapestry.prefix)
    );
    let (proxy, sent) = proxy_to(store).await;
    tapestry
        .secret("proxy", json!({"username": "etcd", "password": PASSWORD}))
        .await;
    let proxy = json!({"url": proxy, "credentialsSecret": "proxy", "noProxy": ["10.77.0.0/24"]});
    etcd.change(json!({"jobs": {"proxy": proxy}})).await;

    let back_up = async |name: &str, s3: Value| {
        let spec = bucket.spec(json!({"clusterName": "a", "s3": s3}));
        tapestry.order(&format!("etcdbackups/{name}"), spec).await
    };
    let locked = json!({"bucket": "locked", "endpoint": format!("http://{DOMAIN}"), "addressing": "VirtualHost", "checksums": true});
    let in_region = back_up(
        "in-region",
        merged(locked.clone(), json!({"region": REGION})),
    )
    .await;
    let elsewhere = back_up("elsewhere", locked).await;
    let with_bucket = format!("{}/{}", variable("SANDBOX_S3_ENDPOINT"), tapestry.prefix);
    let twice = back_up("twice", json!({"endpoint": with_bucket})).await;

    tapestry.succeeded(&in_region).await;
    tapestry.failed(&elsewhere, "another region").await;
    tapestry.succeeded(&twice).await;
    let sent = sent.lock().clone();
    assert!(sent.contains(&format!(
        "PUT http://locked.{DOMAIN}/{}",
        tapestry.namespace
    )));
    assert!(sent.contains("x-amz-checksum-sha256"));
    assert!(sent.contains(&BASE64_STANDARD.encode(format!("etcd:{PASSWORD}"))));
    assert!(!sent.contains("twice"), "noProxy was not followed");

    let stored = tapestry.get("etcdbackups/twice").await;
    let real_url = format!("s3://{}/{}", tapestry.prefix, bucket.keys().await[0]);
    assert_eq!(stored["status"]["storagePath"], real_url);
    sandbox(&["signal", &tapestry.prefix, "KILL"]).await;
}
