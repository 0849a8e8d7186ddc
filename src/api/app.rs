//! The state that all requests share.

use std::sync::Arc;

use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::auth::Authenticator;
use crate::{model::admission::Admission, store::Store};

pub struct App {
    pub store: Store,
    pub admission: Arc<Admission>,
    pub authenticator: Authenticator,
    /// The host cluster, for what is not recorded.
    pub kubernetes: kube::Client,
    /// One permit for each request in flight.
    pub capacity: Semaphore,
    /// Ends the long-polls when the process is told to stop.
    pub shutdown: CancellationToken,
}
