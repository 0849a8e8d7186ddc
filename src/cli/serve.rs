//! Start-up and shutdown of `tapestry serve`.
//!
//! A wrong setting stops start-up; a Postgres or a host cluster that is away does not. On SIGTERM
//! or SIGINT, requests in flight may finish, and the leader hands over its Lease.

use std::{path::PathBuf, sync::Arc, time::Duration};

use anyhow::Context;
use axum::Router;
use axum_server::{
    Handle,
    accept::NoDelayAcceptor,
    tls_rustls::{RustlsAcceptor, RustlsConfig},
};
use kube::config::{KubeConfigOptions, Kubeconfig};
use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
    sync::Semaphore,
    time::{interval, timeout},
};
use tokio_util::sync::CancellationToken;
use tracing_subscriber::EnvFilter;

use super::{
    auth, database,
    settings::{Component, LogFormat, Settings},
    workers,
};
use crate::{
    api::{self, App},
    k8s::client,
    model::admission::Admission,
    store::Store,
};

/// How long start-up waits for the migrations, before it goes on without Postgres.
const MIGRATION_DEADLINE: Duration = Duration::from_secs(10);
const RETRY_MIGRATION_EVERY: Duration = Duration::from_secs(2);
const RELOAD_CERTIFICATE_EVERY: Duration = Duration::from_secs(60);
/// How long requests in flight may take at shutdown.
const DRAIN_DEADLINE: Duration = Duration::from_secs(10);

pub async fn run(settings: Settings) -> anyhow::Result<()> {
    start_logging(&settings)?;

    let store = database::store(&settings)?;
    let authenticator = if settings.runs(Component::Api) {
        Some(auth::authenticator(&settings)?)
    } else {
        None
    };
    let agent_image = if settings.runs(Component::Workers) {
        let image = settings.agent_image.as_deref();
        Some(image.context("TAPESTRY_AGENT_IMAGE is not set")?)
    } else {
        None
    };
    let host_config = host_config(&settings).await?;

    let shutdown = CancellationToken::new();
    let router = match authenticator {
        Some(authenticator) => {
            let app = App {
                store: store.clone(),
                admission: Arc::new(Admission::new(settings.policy())?),
                authenticator,
                kubernetes: client::connect(host_config.clone(), None)?,
                capacity: Semaphore::new(settings.max_requests as usize),
                shutdown: shutdown.clone(),
            };
            api::router(Arc::new(app), settings.cors_origins.clone())
        }
        None => api::health_router(),
    };

    migrate(&store).await?;
    tokio::spawn(store.clone().run_feed());

    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let shut_down_on_signal = async {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        tracing::info!("shutting down");
        shutdown.cancel();
        anyhow::Ok(())
    };
    let serve_http = listen(&settings, router, &shutdown);
    let run_workers = async {
        match agent_image {
            Some(image) => workers::run(&settings, image, host_config, store, &shutdown).await,
            None => Ok(()),
        }
    };
    tokio::try_join!(shut_down_on_signal, serve_http, run_workers)?;
    Ok(())
}

fn start_logging(settings: &Settings) -> anyhow::Result<()> {
    let filter = EnvFilter::try_new(&settings.log).context("TAPESTRY_LOG")?;
    let logs = tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_env_filter(filter);
    match settings.log_format {
        LogFormat::Json => logs.json().flatten_event(true).with_span_list(false).init(),
        LogFormat::Text => logs.with_ansi(false).init(),
    }
    Ok(())
}

async fn host_config(settings: &Settings) -> anyhow::Result<kube::Config> {
    let Some(path) = &settings.kubeconfig else {
        let inferred = kube::Config::infer().await;
        return inferred.context("KUBECONFIG names no cluster, and this is not a pod");
    };
    let kubeconfig = Kubeconfig::read_from(path)?;
    kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default())
        .await
        .context("--kubeconfig")
}

/// A database that answers with an error stops start-up. One that is away does not: clusters must
/// heal meanwhile, and the migrations run when it returns.
async fn migrate(store: &Store) -> anyhow::Result<()> {
    match timeout(MIGRATION_DEADLINE, store.migrate()).await {
        Ok(Ok(())) => Ok(()),
        Ok(Err(error)) if !error.is_outage() => {
            Err(error).context("cannot prepare the database at DATABASE_URL")
        }
        Ok(Err(_)) | Err(_) => {
            tracing::warn!("Postgres cannot be reached at DATABASE_URL; starting without it");
            tokio::spawn(migrate_until_done(store.clone()));
            Ok(())
        }
    }
}

async fn migrate_until_done(store: Store) {
    let mut ticks = interval(RETRY_MIGRATION_EVERY);
    while store.migrate().await.is_err() {
        ticks.tick().await;
    }
}

/// Serves until `shutdown` is cancelled and the requests in flight have ended.
async fn listen(
    settings: &Settings,
    router: Router,
    shutdown: &CancellationToken,
) -> anyhow::Result<()> {
    let listener = TcpListener::bind(settings.listen)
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
    match load_tls(settings).await? {
        Some(tls) => {
            let server = server.map(|plain| RustlsAcceptor::new(tls).acceptor(plain));
            server.serve(service).await?;
        }
        None => server.serve(service).await?,
    }
    Ok(())
}

/// `None` if HTTPS is off. The files are read again and again, so a renewal needs no restart.
async fn load_tls(settings: &Settings) -> anyhow::Result<Option<RustlsConfig>> {
    let (Some(certificate), Some(key)) = (&settings.tls_cert, &settings.tls_key) else {
        return Ok(None);
    };
    let tls = RustlsConfig::from_pem_file(certificate, key)
        .await
        .context("cannot read TAPESTRY_TLS_CERT and TAPESTRY_TLS_KEY")?;
    tokio::spawn(keep_reloading(
        tls.clone(),
        certificate.clone(),
        key.clone(),
    ));
    Ok(Some(tls))
}

async fn keep_reloading(tls: RustlsConfig, certificate: PathBuf, key: PathBuf) {
    let mut ticks = interval(RELOAD_CERTIFICATE_EVERY);
    loop {
        ticks.tick().await;
        if let Err(error) = tls.reload_from_pem_file(&certificate, &key).await {
            tracing::warn!(
                %error,
                "cannot read the TLS certificate again; the last one stays in use"
            );
        }
    }
}
