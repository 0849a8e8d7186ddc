//! Connects to one etcd member, directly or through an API server's port-forward.

use std::{io, sync::Arc, time::Duration};

use etcd_client::Client;
use hyper_util::rt::TokioIo;
use k8s_openapi::api::core::v1::Pod;
use rustls::{
    ClientConfig, RootCertStore,
    pki_types::{CertificateDer, PrivateKeyDer, ServerName, pem::PemObject},
};
use serde::{Deserialize, Serialize};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
};
use tokio_rustls::TlsConnector;
use tonic::transport::{Channel, Endpoint};
use tower::BoxError;

use super::error::{CallError, ConnectError};
use crate::tls::{provider, trust_anchor};

pub const CLIENT_PORT: u16 = 2379;
pub const METRICS_PORT: u16 = 2381;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// HTTP/2's default window would slow a snapshot down.
const WINDOW_BYTES: u32 = 4 << 20;
/// etcd sends a snapshot in messages of 32 KiB, which the default would cut into three frames each.
const FRAME_BYTES: u32 = 64 << 10;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Dial {
    /// Directly from a pod, and otherwise by port-forward
    Auto,
    /// At the pod's address
    Direct,
    /// Through the API server
    PortForward,
}

impl Dial {
    pub fn uses_port_forward(self) -> bool {
        match self {
            Self::Auto => std::env::var_os("KUBERNETES_SERVICE_HOST").is_none(),
            Self::Direct => false,
            Self::PortForward => true,
        }
    }
}

#[derive(Clone)]
pub enum Route {
    /// A host name or an address.
    Direct(String),
    PortForward {
        pods: Box<kube::Api<Pod>>,
        pod: String,
    },
}

impl Route {
    /// `None` while the pod has no address.
    pub fn to_pod(pods: &kube::Api<Pod>, pod: &Pod, uses_port_forward: bool) -> Option<Self> {
        if uses_port_forward {
            return Some(Self::PortForward {
                pods: Box::new(pods.clone()),
                pod: pod.metadata.name.clone()?,
            });
        }
        pod.status.as_ref()?.pod_ip.clone().map(Self::Direct)
    }
}

/// What a client presents and trusts, in PEM.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ClientTls {
    pub ca: String,
    pub certificate: String,
    pub key: String,
}

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

#[derive(Clone)]
struct Handshake {
    connector: TlsConnector,
    server_name: ServerName<'static>,
}

/// `host` is the name that the member's certificate must have. No call is made until the client is
/// used.
pub async fn connect(
    route: Route,
    host: &str,
    tls: Option<&ClientTls>,
) -> Result<Client, ConnectError> {
    client(channel(route, host, tls)?).await
}

pub async fn client(channel: Channel) -> Result<Client, ConnectError> {
    let client = Client::from_channel(etcd_client::Channel::Tonic(channel), None).await;
    Ok(client.map_err(CallError::from)?)
}

/// What [`connect`] makes its client of.
pub fn channel(route: Route, host: &str, tls: Option<&ClientTls>) -> Result<Channel, ConnectError> {
    let handshake = tls.map(|tls| handshake(tls, host)).transpose()?;
    let connector = tower::service_fn(move |_| open(route.clone(), handshake.clone()));

    // The connector does the TLS, so the channel takes the stream as it is.
    let channel = Endpoint::from_shared(format!("http://{host}:{CLIENT_PORT}"))?
        .connect_timeout(CONNECT_TIMEOUT)
        .initial_stream_window_size(WINDOW_BYTES)
        .initial_connection_window_size(WINDOW_BYTES)
        .max_frame_size(FRAME_BYTES)
        .connect_with_connector_lazy(connector);
    Ok(channel)
}

async fn open(
    route: Route,
    handshake: Option<Handshake>,
) -> Result<TokioIo<Box<dyn Stream>>, BoxError> {
    let mut stream = open_port(route, CLIENT_PORT).await?;
    if let Some(tls) = handshake {
        stream = Box::new(tls.connector.connect(tls.server_name, stream).await?);
    }
    Ok(TokioIo::new(stream))
}

pub async fn open_port(route: Route, port: u16) -> Result<Box<dyn Stream>, BoxError> {
    match route {
        Route::Direct(host) => {
            let stream = TcpStream::connect((host, port)).await?;
            stream.set_nodelay(true)?;
            Ok(Box::new(stream))
        }
        Route::PortForward { pods, pod } => {
            let mut forwarder = pods.portforward(&pod, &[port]).await?;
            let stream = forwarder.take_stream(port);
            Ok(Box::new(stream.ok_or_else(|| {
                io::Error::other("the port-forward has no stream")
            })?))
        }
    }
}

fn handshake(tls: &ClientTls, host: &str) -> Result<Handshake, ConnectError> {
    let cas = CertificateDer::pem_slice_iter(tls.ca.as_bytes()).flatten();
    let roots: RootCertStore = cas.filter_map(|ca| trust_anchor(&ca)).collect();
    let chain = CertificateDer::pem_slice_iter(tls.certificate.as_bytes());
    let chain = chain.collect::<Result<_, _>>()?;
    let key = PrivateKeyDer::from_pem_slice(tls.key.as_bytes())?;

    let mut config = ClientConfig::builder_with_provider(provider().into())
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_client_auth_cert(chain, key)?;
    config.alpn_protocols = vec![b"h2".to_vec()];

    Ok(Handshake {
        connector: Arc::new(config).into(),
        server_name: ServerName::try_from(host.to_owned())?,
    })
}
