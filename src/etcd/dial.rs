//! Connects to one etcd member, directly or through an API server's port-forward.

use std::{sync::Arc, time::Duration};

use anyhow::Context;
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
use tonic::transport::Endpoint;

pub const CLIENT_PORT: u16 = 2379;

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
    pub fn forwards(self) -> bool {
        self == Self::PortForward
            || (self == Self::Auto && std::env::var_os("KUBERNETES_SERVICE_HOST").is_none())
    }
}

#[derive(Clone)]
pub enum Route {
    /// A host name or an address.
    Direct(String),
    /// A pod's name.
    Forward(Box<kube::Api<Pod>>, String),
}

/// What a client presents and trusts, in PEM.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ClientTls {
    pub ca: String,
    pub certificate: String,
    pub key: String,
}

trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

/// `host` is the name that the member's certificate must have. No call is made until the client is used.
pub async fn connect(route: Route, host: &str, tls: Option<&ClientTls>) -> anyhow::Result<Client> {
    let tls = tls
        .map(|tls| anyhow::Ok((connector(tls)?, ServerName::try_from(host.to_owned())?)))
        .transpose()?;
    let open = tower::service_fn(move |_| {
        let (route, tls) = (route.clone(), tls.clone());
        async move {
            let plain = open(route).await?;
            anyhow::Ok(TokioIo::new(match tls {
                Some((connector, name)) => Box::new(connector.connect(name, plain).await?),
                None => plain,
            }))
        }
    });
    // TLS is done above, so the channel takes the stream as it is.
    let endpoint = Endpoint::from_shared(format!("http://{host}:{CLIENT_PORT}"))?
        .connect_timeout(Duration::from_secs(10))
        .initial_stream_window_size(4 << 20)
        .initial_connection_window_size(4 << 20);
    Ok(Client::from_channel(
        etcd_client::Channel::Tonic(endpoint.connect_with_connector_lazy(open)),
        None,
    )
    .await?)
}

async fn open(route: Route) -> anyhow::Result<Box<dyn Stream>> {
    match route {
        Route::Direct(host) => {
            let stream = TcpStream::connect((host, CLIENT_PORT)).await?;
            stream.set_nodelay(true)?;
            Ok(Box::new(stream))
        }
        Route::Forward(pods, name) => {
            let mut forwarder = pods.portforward(&name, &[CLIENT_PORT]).await?;
            let stream = forwarder
                .take_stream(CLIENT_PORT)
                .context("the port-forward has no stream")?;
            Ok(Box::new(stream))
        }
    }
}

fn connector(tls: &ClientTls) -> anyhow::Result<TlsConnector> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(CertificateDer::pem_slice_iter(tls.ca.as_bytes()).flatten());
    let chain =
        CertificateDer::pem_slice_iter(tls.certificate.as_bytes()).collect::<Result<_, _>>()?;
    let builder =
        ClientConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()?;
    let mut config = builder
        .with_root_certificates(roots)
        .with_client_auth_cert(chain, PrivateKeyDer::from_pem_slice(tls.key.as_bytes())?)?;
    config.alpn_protocols = vec![b"h2".to_vec()];
    Ok(Arc::new(config).into())
}

/// An error of etcd's, in etcd's own words.
pub fn explain(error: &etcd_client::Error) -> String {
    match error {
        etcd_client::Error::GRpcStatus(status) => {
            let root =
                std::iter::successors(std::error::Error::source(status), |cause| cause.source())
                    .last();
            root.map_or(status.message().into(), ToString::to_string)
        }
        other => other.to_string(),
    }
}

/// A linearizable read, which shows that the member has quorum and has caught up.
/// etcd checks a user's rights only after that, so a refusal shows it too.
pub async fn confirm_quorum(client: &mut Client) -> Result<(), etcd_client::Error> {
    match client.get("tapestry.io/health", None).await {
        Err(error)
            if !["permission denied", "user name"]
                .iter()
                .any(|refusal| explain(&error).contains(refusal)) =>
        {
            Err(error)
        }
        _ => Ok(()),
    }
}
