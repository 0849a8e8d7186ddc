//! Connects to one etcd member, directly or through an API server's port-forward.
//!
//! The controllers and the agent both use it. It is the only place that reads the text of etcd's
//! errors; callers get a [`CallErrorKind`].

use std::{io, sync::Arc, time::Duration};

use etcd_client::{Client, ResponseHeader};
use hyper_util::rt::TokioIo;
use k8s_openapi::api::core::v1::Pod;
use rustls::{
    ClientConfig, RootCertStore,
    pki_types::{
        CertificateDer, InvalidDnsNameError, PrivateKeyDer, ServerName,
        pem::{self, PemObject},
    },
};
use serde::{Deserialize, Serialize};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
};
use tokio_rustls::TlsConnector;
use tonic::transport::{Channel, Endpoint};
use tower::BoxError;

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

/// Why no client could be built.
#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error(transparent)]
    Pem(#[from] pem::Error),
    #[error(transparent)]
    Tls(#[from] rustls::Error),
    #[error(transparent)]
    HostName(#[from] InvalidDnsNameError),
    #[error(transparent)]
    Endpoint(#[from] tonic::transport::Error),
    #[error(transparent)]
    Client(#[from] CallError),
}

/// A call that etcd refused or never got, in etcd's own words.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct CallError {
    pub kind: CallErrorKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CallErrorKind {
    /// What etcd says for a few seconds after any join, restart or election.
    NotReady,
    AlreadyCompacted,
    /// Authentication is on, and the caller is no user of etcd's.
    Unauthenticated,
    PermissionDenied,
    WrongPassword,
    AuthenticationOff,
    LeaseExists,
    Other,
}

/// etcd gives one gRPC code to many errors, so its own clients tell them apart by text too.
const KNOWN_ERRORS: [(&str, CallErrorKind); 10] = [
    ("lease already exists", CallErrorKind::LeaseExists),
    (
        "authentication is not enabled",
        CallErrorKind::AuthenticationOff,
    ),
    ("authentication failed", CallErrorKind::WrongPassword),
    ("has been compacted", CallErrorKind::AlreadyCompacted),
    ("unhealthy cluster", CallErrorKind::NotReady),
    ("in sync with leader", CallErrorKind::NotReady),
    ("not leader", CallErrorKind::NotReady),
    ("leader changed", CallErrorKind::NotReady),
    ("user name", CallErrorKind::Unauthenticated),
    ("permission denied", CallErrorKind::PermissionDenied),
];

impl CallError {
    pub fn no_header() -> Self {
        Self {
            kind: CallErrorKind::Other,
            message: "its answer has no header".into(),
        }
    }
}

impl From<etcd_client::Error> for CallError {
    fn from(error: etcd_client::Error) -> Self {
        let message = match &error {
            etcd_client::Error::GRpcStatus(status) => {
                let first = std::error::Error::source(status);
                match std::iter::successors(first, |cause| cause.source()).last() {
                    Some(root) => root.to_string(),
                    None => status.message().into(),
                }
            }
            other => other.to_string(),
        };
        let known = KNOWN_ERRORS.iter().find(|(text, _)| message.contains(text));
        let kind = known.map_or(CallErrorKind::Other, |(_, kind)| *kind);
        Self { kind, message }
    }
}

impl From<tonic::Status> for CallError {
    fn from(status: tonic::Status) -> Self {
        etcd_client::Error::GRpcStatus(status).into()
    }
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

/// A linearizable read, which shows that the member has quorum and has caught up. Gives the revision,
/// unless the caller may not read.
pub async fn confirm_quorum(client: &mut Client) -> Result<Option<i64>, CallError> {
    let error = match client.get("tapestry.io/health", None).await {
        Ok(answer) => return Ok(answer.header().map(ResponseHeader::revision)),
        Err(error) => CallError::from(error),
    };
    match error.kind {
        // etcd checks a user's rights only after the read has been agreed on.
        CallErrorKind::Unauthenticated | CallErrorKind::PermissionDenied => Ok(None),
        _ => Err(error),
    }
}

/// A hash of all versions of all keys, from the last compaction up to a revision.
pub struct KeyHash {
    pub hash: u32,
    pub compacted_revision: i64,
    pub revision: i64,
}

/// etcd gives no hash at the revision that it was compacted at, as a cluster is right after a restore.
/// It is then asked for its present one.
pub async fn hash_keys(client: &mut Client, mut revision: i64) -> Result<KeyHash, CallError> {
    let answer = match client.hash_kv(revision).await.map_err(CallError::from) {
        Err(error) if error.kind == CallErrorKind::AlreadyCompacted => {
            let answer = client.hash_kv(0).await?;
            revision = answer.header().ok_or_else(CallError::no_header)?.revision();
            answer
        }
        answer => answer?,
    };
    Ok(KeyHash {
        hash: answer.hash(),
        compacted_revision: answer.compact_version(),
        revision,
    })
}
