//! The connections under a Kubernetes client. kube's own have no place for a verifier, and so refuse
//! some CAs that kubectl takes.

use std::{sync::Arc, time::Duration};

use http::Uri;
use hyper_rustls::{
    FixedServerNameResolver, HttpsConnector, HttpsConnectorBuilder, MaybeHttpsStream,
};
use hyper_timeout::TimeoutConnector;
use hyper_util::{
    client::{
        legacy::{
            Client,
            connect::{
                HttpConnector,
                proxy::{SocksV5, Tunnel},
            },
        },
        proxy::matcher::Matcher,
    },
    rt::{TokioExecutor, TokioIo, TokioTimer},
};
use kube::{
    Config,
    client::{Body, ConfigExt},
};
use rustls::{ClientConfig, pki_types::ServerName};
use tokio::net::TcpStream;
use tower::{BoxError, ServiceExt, util::BoxCloneSyncService};

use crate::tls::Trusted;

/// A watch only listens, so without probes it would not notice that the other end has forgotten it.
const KEEPALIVE: Duration = Duration::from_secs(15);

/// Opens a stream to the server. The stream has TLS of its own if it leads through an https proxy.
type Route = BoxCloneSyncService<Uri, MaybeHttpsStream<TokioIo<TcpStream>>, BoxError>;

pub type HttpClient = Client<TimeoutConnector<HttpsConnector<Route>>, Body>;

#[derive(Debug, thiserror::Error)]
#[error("the proxy is not an http, https or socks5 URL")]
struct UnknownProxy;

pub fn http_client(config: &Config) -> Result<HttpClient, BoxError> {
    let mut tls = config.rustls_client_config()?;
    if let Some(trusted) = trusted(config) {
        tls.dangerous().set_certificate_verifier(Arc::new(trusted));
    }
    let route = route(config, &tls)?;

    let mut connector = TimeoutConnector::new(with_tls(route, config, &tls)?);
    connector.set_connect_timeout(config.connect_timeout);
    connector.set_write_timeout(config.write_timeout);

    let mut builder = Client::builder(TokioExecutor::new());
    Ok(builder.pool_timer(TokioTimer::new()).build(connector))
}

/// `None` if the system's CAs are trusted, or nothing is verified.
fn trusted(config: &Config) -> Option<Trusted> {
    if config.accept_invalid_certs {
        return None;
    }
    if let Some(path) = &config.root_cert_file {
        return Some(Trusted::File(path.clone()));
    }
    let certificates = config.root_cert.clone()?.into_iter().map(Into::into);
    Some(Trusted::Given(certificates.collect()))
}

fn route(config: &Config, tls: &ClientConfig) -> Result<Route, BoxError> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_keepalive(Some(KEEPALIVE));
    tcp.set_keepalive_interval(Some(KEEPALIVE));
    let Some(proxy_url) = &config.proxy_url else {
        let direct = tcp.map_response(MaybeHttpsStream::Http);
        return Ok(Route::new(direct.map_err(BoxError::from)));
    };

    // The matcher parts a proxy's address from its password.
    let matcher = Matcher::builder().all(proxy_url.to_string()).build();
    let proxy = matcher.intercept(&config.cluster_url).ok_or(UnknownProxy)?;
    let address = proxy.uri().clone();
    match address.scheme_str() {
        Some("socks5" | "socks5h") => {
            let socks = SocksV5::new(address, tcp).map_response(MaybeHttpsStream::Http);
            Ok(Route::new(socks.map_err(BoxError::from)))
        }
        Some("http" | "https") => {
            let mut tunnel = Tunnel::new(address, with_tls(tcp, config, tls)?);
            if let Some(password) = proxy.basic_auth() {
                tunnel = tunnel.with_auth(password.clone());
            }
            Ok(Route::new(tunnel.map_err(BoxError::from)))
        }
        _ => Err(UnknownProxy.into()),
    }
}

/// Adds TLS for an https address, and leaves an http one plain.
fn with_tls<C>(
    connector: C,
    config: &Config,
    tls: &ClientConfig,
) -> Result<HttpsConnector<C>, BoxError> {
    let mut builder = HttpsConnectorBuilder::new()
        .with_tls_config(tls.clone())
        .https_or_http();
    if let Some(name) = &config.tls_server_name {
        let name = ServerName::try_from(name.clone())?;
        builder = builder.with_server_name_resolver(FixedServerNameResolver::new(name));
    }
    Ok(builder.enable_http1().wrap_connector(connector))
}
