//! Accepts the API server's connections.

use std::{convert::Infallible, net::SocketAddr, sync::Arc, time::Duration};

use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use parking_lot::Mutex;
use rustls::{ServerConfig, sign::SingleCertAndKey};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::{OwnedSemaphorePermit, Semaphore},
    task::JoinSet,
    time::{sleep, timeout},
};
use tokio_rustls::{TlsAcceptor, server::TlsStream};

use super::{
    access::{Caller, ClientCas},
    certificate::{ServingCertificate, Signer},
    relay::relay,
};
use crate::{k8s::host::Host, pods::Runners, tls};

/// Callers that have shown no certificate yet can hold no more than this, for no longer than this.
const MAX_HANDSHAKES: usize = 128;
const HANDSHAKE_DEADLINE: Duration = Duration::from_secs(5);
const CHECK_EVERY: Duration = Duration::from_secs(1);
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(100);

struct Server {
    host: Arc<Host>,
    runners: Arc<Runners>,
    certificate: ServingCertificate,
    client_cas: ClientCas,
}

/// Never returns. Dropping it ends every stream.
pub async fn serve(host: Arc<Host>, runners: Arc<Runners>, address: SocketAddr, signer: Signer) {
    let listener = listen(address, &runners).await;
    let server = Arc::new(Server {
        host,
        runners,
        certificate: ServingCertificate::default(),
        client_cas: ClientCas::default(),
    });
    tokio::join!(
        server
            .certificate
            .keep_renewed(&server.host, address.ip(), signer),
        server.client_cas.keep_filled(&server.host.client),
        server.keep_reporting(),
        keep_accepting(&server, listener),
    );
}

async fn listen(address: SocketAddr, runners: &Runners) -> TcpListener {
    loop {
        match TcpListener::bind(address).await {
            Ok(listener) => return listener,
            Err(error) => {
                runners.set_kubelet_problem(Some(format!("cannot listen on {address}: {error}")))
            }
        }
        sleep(CHECK_EVERY).await;
    }
}

async fn keep_accepting(server: &Arc<Server>, listener: TcpListener) {
    let handshakes = Arc::new(Semaphore::new(MAX_HANDSHAKES));
    let mut connections = JoinSet::new();
    while let Ok(permit) = handshakes.clone().acquire_owned().await {
        match listener.accept().await {
            Ok((stream, _)) => drop(connections.spawn(server.clone().answer(stream, permit))),
            Err(_) => sleep(PAUSE_AFTER_ERROR).await,
        }
        while connections.try_join_next().is_some() {}
    }
}

impl Server {
    async fn keep_reporting(&self) {
        loop {
            sleep(CHECK_EVERY).await;
            let problem = self.certificate.problem();
            let problem = problem.or_else(|| self.client_cas.verifier().err());
            self.runners.set_kubelet_problem(problem);
        }
    }

    /// The settings are made for each connection, so a new certificate or CA counts at once.
    async fn shake_hands(&self, stream: TcpStream) -> Option<(TlsStream<TcpStream>, Caller)> {
        let certificate = SingleCertAndKey::from(self.certificate.current()?);
        let config = ServerConfig::builder_with_provider(tls::provider().into())
            .with_safe_default_protocol_versions()
            .ok()?
            .with_client_cert_verifier(self.client_cas.verifier().ok()?)
            .with_cert_resolver(Arc::new(certificate));

        stream.set_nodelay(true).ok();
        let stream = TlsAcceptor::from(Arc::new(config))
            .accept(stream)
            .await
            .ok()?;
        let caller = Caller::of(stream.get_ref().1.peer_certificates()?.first()?)?;
        Some((stream, caller))
    }

    async fn answer(self: Arc<Self>, stream: TcpStream, permit: OwnedSemaphorePermit) {
        let Ok(Some((stream, caller))) =
            timeout(HANDSHAKE_DEADLINE, self.shake_hands(stream)).await
        else {
            return;
        };
        drop(permit);

        let upgraded = Mutex::new(None);
        let service = service_fn(|request| async {
            let relayed = relay(&self.host.client, &self.runners, &caller, request).await;
            let (response, splice) =
                relayed.unwrap_or_else(|refusal| (refusal.into_response(), None));
            *upgraded.lock() = splice;
            Ok::<_, Infallible>(response)
        });
        let mut builder = http1::Builder::new();
        let connection = builder
            .timer(TokioTimer::new())
            .serve_connection(TokioIo::new(stream), service);
        connection.with_upgrades().await.ok();

        let splice = upgraded.lock().take();
        if let Some(splice) = splice {
            splice.run().await;
        }
    }
}
