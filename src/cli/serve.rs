//! Start-up and shutdown.

use std::{sync::Arc, time::Duration};

use anyhow::Context;
use axum::Router;
use axum_server::{Handle, accept::NoDelayAcceptor, tls_rustls::RustlsConfig};
use kube::config::Kubeconfig;
use tokio::{
    signal::unix::{SignalKind, signal},
    sync::Semaphore,
    time::{interval, timeout},
};
use tokio_util::sync::CancellationToken;
use tracing_subscriber::EnvFilter;

use super::{
    settings::{Component, LogFormat, Settings},
    workers,
};
use crate::{
    api::{self, App},
    k8s::client,
    model::admission::Admission,
    store::Store,
};

const DRAIN: Duration = Duration::from_secs(10);

pub async fn run(settings: Settings) -> anyhow::Result<()> {
    let logs = tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_env_filter(EnvFilter::try_new(&settings.log).context("TAPESTRY_LOG")?);
    match settings.log_format {
        LogFormat::Json => logs.json().flatten_event(true).with_span_list(false).init(),
        LogFormat::Text => logs.with_ansi(false).init(),
    }
    let runs = |component| settings.components.contains(&component);
    let (store, shutdown) = (settings.store()?, CancellationToken::new());
    let authenticator = runs(Component::Api)
        .then(|| settings.authenticator())
        .transpose()?;
    let agent_image = runs(Component::Workers)
        .then(|| {
            settings
                .agent_image
                .clone()
                .context("TAPESTRY_AGENT_IMAGE is not set")
        })
        .transpose()?;
    let kubernetes = match &settings.kubeconfig {
        Some(path) => {
            kube::Config::from_custom_kubeconfig(Kubeconfig::read_from(path)?, &Default::default())
                .await
                .context("--kubeconfig")?
        }
        None => kube::Config::infer()
            .await
            .context("KUBECONFIG names no cluster, and this is not a pod")?,
    };
    let router = match authenticator {
        Some(authenticator) => {
            let (admission, capacity) = (
                Arc::new(Admission::new(settings.policy())?),
                Semaphore::new(settings.max_requests as usize),
            );
            let kubernetes = client::connect(kubernetes.clone(), None)?;
            api::router(
                Arc::new(App {
                    store: store.clone(),
                    admission,
                    authenticator,
                    kubernetes,
                    capacity,
                    shutdown: shutdown.clone(),
                }),
                settings.cors_origins.clone(),
            )
        }
        None => api::health_router(),
    };
    migrate(&store).await?;
    tokio::spawn(store.clone().run_feed());
    let (mut terminate, mut interrupt) = (
        signal(SignalKind::terminate())?,
        signal(SignalKind::interrupt())?,
    );
    let signalled = async {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
        tracing::info!("shutting down");
        shutdown.cancel();
        Ok(())
    };
    let work = async {
        let Some(agent_image) = agent_image else {
            return Ok(());
        };
        workers::run(&settings, agent_image, kubernetes, store, &shutdown).await
    };
    tokio::try_join!(signalled, listen(&settings, router, &shutdown), work).map(drop)
}

/// A database that answers with an error stops start-up. One that is away does not: clusters must
/// heal meanwhile, and the migrations run when it returns.
async fn migrate(store: &Store) -> anyhow::Result<()> {
    match timeout(Duration::from_secs(10), store.migrate()).await {
        Ok(Ok(())) => return Ok(()),
        Ok(Err(error)) if !error.downcast_ref().is_some_and(crate::store::is_outage) => {
            return Err(error.context("cannot prepare the database at DATABASE_URL"));
        }
        _ => tracing::warn!("Postgres cannot be reached at DATABASE_URL; starting without it"),
    }
    let store = store.clone();
    tokio::spawn(async move {
        let mut ticks = interval(Duration::from_secs(2));
        while store.migrate().await.is_err() {
            ticks.tick().await;
        }
    });
    Ok(())
}

async fn listen(
    settings: &Settings,
    router: Router,
    shutdown: &CancellationToken,
) -> anyhow::Result<()> {
    let listener = tokio::net::TcpListener::bind(settings.listen)
        .await
        .with_context(|| format!("cannot listen on TAPESTRY_LISTEN ({})", settings.listen))?;
    tracing::info!(address = %listener.local_addr()?, "listening");
    let handle = Handle::new();
    let server = axum_server::from_tcp(listener.into_std()?)?
        .handle(handle.clone())
        .acceptor(NoDelayAcceptor::new());
    let (draining, shutdown) = (handle, shutdown.clone());
    tokio::spawn(async move {
        shutdown.cancelled().await;
        draining.graceful_shutdown(Some(DRAIN));
    });
    let Some((certificate, key)) = settings.tls_cert.clone().zip(settings.tls_key.clone()) else {
        return Ok(server.serve(router.into_make_service()).await?);
    };
    let tls = RustlsConfig::from_pem_file(&certificate, &key)
        .await
        .context("cannot read TAPESTRY_TLS_CERT and TAPESTRY_TLS_KEY")?;
    let renewed = tls.clone();
    tokio::spawn(async move {
        let mut ticks = interval(Duration::from_secs(60));
        loop {
            ticks.tick().await;
            if let Err(error) = renewed.reload_from_pem_file(&certificate, &key).await {
                tracing::warn!(%error, "cannot read the TLS certificate again; the last one stays in use");
            }
        }
    });
    Ok(server
        .map(|plain| axum_server::tls_rustls::RustlsAcceptor::new(tls).acceptor(plain))
        .serve(router.into_make_service())
        .await?)
}
