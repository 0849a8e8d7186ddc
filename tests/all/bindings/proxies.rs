//! Servers that a kubeconfig may put between Tapestry and a cluster. Each function starts one and
//! returns its URL.

use std::net::SocketAddr;

use axum::{Router, extract::Request};
use axum_server::tls_rustls::RustlsConfig;
use http::StatusCode;
use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, copy_bidirectional},
    net::{TcpListener, TcpStream},
};

use crate::harness::{Kube, free_port, pki_folder};

const PATH_PREFIX: &str = "/k8s/clusters/c-1";

/// An HTTP proxy that tunnels to `target`, whatever it is asked for.
pub async fn tunnel(target: String) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());

    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let mut client = BufReader::new(stream);
            let mut server = TcpStream::connect(&target).await.unwrap();

            // The CONNECT request ends with an empty line.
            let mut head = String::new();
            while client.read_line(&mut head).await.unwrap() > "\r\n".len() {}
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.unwrap();

            tokio::spawn(async move { copy_bidirectional(&mut client, &mut server).await });
        }
    });
    url
}

/// Serves a cluster over TLS under a path, as Rancher does. It serves no watches.
pub async fn under_a_prefix(kube: Kube) -> String {
    let pki = pki_folder();
    let certificate = format!("{pki}/server.crt");
    let key = format!("{pki}/server.key");
    let tls = RustlsConfig::from_pem_file(certificate, key).await.unwrap();

    let router = Router::new().fallback(move |request: Request| forward(kube, request));
    let address = SocketAddr::from(([127, 0, 0, 1], free_port()));
    let server = axum_server::bind_rustls(address, tls);
    tokio::spawn(server.serve(router.into_make_service()));
    format!("https://{address}{PATH_PREFIX}")
}

async fn forward(kube: Kube, request: Request) -> Result<axum::Json<Value>, StatusCode> {
    let method = request.method().to_string();
    let uri = request.uri().to_string();
    let path = uri.strip_prefix(PATH_PREFIX).ok_or(StatusCode::NOT_FOUND)?;
    if path.contains("watch=true") {
        return Err(StatusCode::NOT_FOUND);
    }

    let bytes = axum::body::to_bytes(request.into_body(), 1 << 20)
        .await
        .unwrap();
    let body: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    match kube.call(&method, path, &body).await {
        Ok(reply) => Ok(axum::Json(reply)),
        Err(_) => Err(StatusCode::BAD_GATEWAY),
    }
}
