//! Servers that a kubeconfig may put between Tapestry and a cluster. Each function starts one and
//! returns its URL.

use std::{io, net::SocketAddr};

use axum::{Router, extract::Request};
use axum_server::tls_rustls::RustlsConfig;
use http::StatusCode;
use serde_json::Value;
use tokio::{
    io::{
        AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader,
        copy_bidirectional,
    },
    net::{TcpListener, TcpStream},
};
use tokio_rustls::TlsAcceptor;

use crate::harness::{Kube, free_port, pki_folder};

const PATH_PREFIX: &str = "/k8s/clusters/c-1";

/// What each tunnel asks of its clients, as in a URL and as in a header.
const USER_AND_PASSWORD: &str = "u:p%40ss";
const AUTHORIZATION: &str = "Basic dTpwQHNz";

/// The sandbox's certificate, which its clusters' CA has signed.
pub async fn sandbox_tls() -> RustlsConfig {
    let pki = pki_folder();
    let certificate = format!("{pki}/server.crt");
    let key = format!("{pki}/server.key");
    RustlsConfig::from_pem_file(certificate, key).await.unwrap()
}

/// Listens on a free port, and serves each connection in a task of its own.
async fn listen<F>(serve: impl Fn(TcpStream) -> F + Send + 'static) -> SocketAddr
where
    F: Future<Output = io::Result<()>> + Send + 'static,
{
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(serve(stream));
        }
    });
    address
}

/// An HTTP proxy that tunnels to `target`, whatever it is asked for.
pub async fn tunnel(target: SocketAddr) -> String {
    let address = listen(move |client| answer_connect(client, target)).await;
    format!("http://{USER_AND_PASSWORD}@{address}")
}

/// The same, behind TLS.
pub async fn tls_tunnel(target: SocketAddr) -> String {
    let acceptor = TlsAcceptor::from(sandbox_tls().await.get_inner());
    let serve = move |client| {
        let handshake = acceptor.accept(client);
        async move { answer_connect(handshake.await?, target).await }
    };
    format!("https://{USER_AND_PASSWORD}@{}", listen(serve).await)
}

async fn answer_connect(
    client: impl AsyncRead + AsyncWrite + Unpin,
    target: SocketAddr,
) -> io::Result<()> {
    let mut client = BufReader::new(client);
    // The CONNECT request ends with an empty line.
    let mut head = String::new();
    while client.read_line(&mut head).await? > "\r\n".len() {}
    if !head.contains(AUTHORIZATION) {
        return client.write_all(b"HTTP/1.1 407 Who?\r\n\r\n").await;
    }

    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    copy_bidirectional(&mut client, &mut TcpStream::connect(target).await?).await?;
    Ok(())
}

/// A SOCKS 5 proxy that leads to `target`, whatever IPv4 address it is asked for.
pub async fn socks(target: SocketAddr) -> String {
    let serve = move |mut client: TcpStream| async move {
        let (mut greeting, mut request) = ([0; 3], [0; 10]);
        let (no_password, granted) = ([5, 0], [5, 0, 0, 1, 0, 0, 0, 0, 0, 0]);
        client.read_exact(&mut greeting).await?;
        client.write_all(&no_password).await?;
        client.read_exact(&mut request).await?;
        client.write_all(&granted).await?;
        copy_bidirectional(&mut client, &mut TcpStream::connect(target).await?).await?;
        Ok(())
    };
    format!("socks5://{}", listen(serve).await)
}

/// Serves a cluster over TLS under a path, as Rancher does. It serves no watches.
pub fn under_a_prefix(kube: Kube, tls: RustlsConfig) -> String {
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
