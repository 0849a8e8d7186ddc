//! Start-up and shutdown of `tapestry serve`.
//!
//! A wrong setting stops start-up; a Postgres or a host cluster that is away does not. On SIGTERM
//! or SIGINT, requests in flight may finish, and the leader hands over its Lease.

use std::sync::Arc;

use anyhow::Context;
use kube::config::{KubeConfigOptions, Kubeconfig};
use tokio_util::sync::CancellationToken;
use tracing_subscriber::EnvFilter;

use super::{
    auth, database,
    listen::listen,
    settings::{Component, LogFormat, Settings},
    workers,
};
use crate::{
    api::{self, App},
    k8s::client,
    model::admission::Admission,
    signals,
};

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
                dial: settings.dial,
                earlier_samples: Default::default(),
                limits: settings.limits(),
                readiness: Default::default(),
                shutdown: shutdown.clone(),
            };
            api::router(Arc::new(app), settings.cors_origins.clone())
        }
        None => api::health_router(),
    };

    database::migrate(&store).await?;
    tokio::spawn(store.clone().run_feed());

    let terminate = signals::terminate()?;
    let interrupt = signals::interrupt()?;
    let shut_down_on_signal = async {
        tokio::select! {
            () = terminate => {}
            () = interrupt => {}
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
