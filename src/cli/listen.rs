//! Serves HTTP or HTTPS on `TAPESTRY_LISTEN`.

use std::{
    io,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::Context;
use axum::Router;
use axum_server::{
    Handle,
    accept::NoDelayAcceptor,
    tls_rustls::{RustlsAcceptor, RustlsConfig},
};
use rustls::{
    ServerConfig,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use tokio::{
    net::{TcpListener, TcpSocket},
    time::interval,
};
use tokio_util::sync::CancellationToken;

use super::settings::Settings;
use crate::tls::provider;

const RELOAD_CERTIFICATE_EVERY: Duration = Duration::from_secs(60);
/// How long requests in flight may take at shutdown.
const DRAIN_DEADLINE: Duration = Duration::from_secs(10);

/// Serves until `shutdown` is cancelled and the requests in flight have ended.
pub async fn listen(
    settings: &Settings,
    router: Router,
    shutdown: &CancellationToken,
) -> anyhow::Result<()> {
    let listener = bind(settings.listen)
        .await
        .with_context(|| format!("cannot listen on TAPESTRY_LISTEN ({})", settings.listen))?;
    tracing::info!(address = %listener.local_addr()?, "listening");

    let handle = Handle::new();
    let server = axum_server::from_tcp(listener.into_std()?)?
        .handle(handle.clone())
        .acceptor(NoDelayAcceptor::new());
    let shutdown = shutdown.clone();
    tokio::spawn(async move {
        shutdown.cancelled().await;
        handle.graceful_shutdown(Some(DRAIN_DEADLINE));
    });

    let service = router.into_make_service();
    match load_tls(settings)? {
        Some(tls) => {
            let server = server.map(|plain| RustlsAcceptor::new(tls).acceptor(plain));
            server.serve(service).await?;
        }
        None => server.serve(service).await?,
    }
    Ok(())
}

/// `[::]` means every address, so on a machine without IPv6 it means every IPv4 address.
async fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    match TcpListener::bind(address).await {
        Err(_) if address.ip() == Ipv6Addr::UNSPECIFIED && TcpSocket::new_v6().is_err() => {
            TcpListener::bind((Ipv4Addr::UNSPECIFIED, address.port())).await
        }
        result => result,
    }
}

/// `None` if HTTPS is off. The files are read again and again, so a renewal needs no restart.
fn load_tls(settings: &Settings) -> anyhow::Result<Option<RustlsConfig>> {
    let (Some(certificate), Some(key)) = (&settings.tls_cert, &settings.tls_key) else {
        return Ok(None);
    };
    let config =
        read_tls(certificate, key).context("cannot read TAPESTRY_TLS_CERT and TAPESTRY_TLS_KEY")?;
    let tls = RustlsConfig::from_config(config);
    tokio::spawn(keep_reloading(
        tls.clone(),
        certificate.clone(),
        key.clone(),
    ));
    Ok(Some(tls))
}

/// Unlike the process's provider, this one checks that the key is the certificate's.
fn read_tls(certificate: &Path, key: &Path) -> anyhow::Result<Arc<ServerConfig>> {
    let chain = CertificateDer::pem_file_iter(certificate)?.collect::<Result<_, _>>()?;
    let mut config = ServerConfig::builder_with_provider(provider().into())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, PrivateKeyDer::from_pem_file(key)?)?;
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(Arc::new(config))
}

async fn keep_reloading(tls: RustlsConfig, certificate: PathBuf, key: PathBuf) {
    let mut ticks = interval(RELOAD_CERTIFICATE_EVERY);
    loop {
        ticks.tick().await;
        match read_tls(&certificate, &key) {
            Ok(config) => tls.reload_from_config(config),
            Err(error) => tracing::warn!(
                %error,
                "cannot read the TLS certificate again; the last one stays in use"
            ),
        }
    }
}
