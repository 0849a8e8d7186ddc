//! The REST API. One table of routes drives the router, authorization and the OpenAPI document.

pub mod auth;
mod call;
mod cluster_reads;
mod console;
mod handlers;
pub mod openapi;
mod problem;
mod replies;
mod route;
mod routes;
mod server;

use std::sync::Arc;

pub use server::{health_router, router};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::{model::admission::Admission, store::Store};

pub struct App {
    pub store: Store,
    pub admission: Arc<Admission>,
    pub authenticator: auth::Authenticator,
    /// The host cluster, for what is not recorded.
    pub kubernetes: kube::Client,
    /// One permit for each request in flight.
    pub capacity: Semaphore,
    /// Ends the long-polls when the process is told to stop.
    pub shutdown: CancellationToken,
}
