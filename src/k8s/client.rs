//! Kubernetes clients. Every call has a deadline, and none is made by a worker that may have lost its Lease.

use std::{sync::Arc, time::Duration};

use kube::{
    Client, Config,
    client::{Body, ClientBuilder},
};
use parking_lot::Mutex;
use tokio::time::Instant;
use tower::{BoxError, filter::FilterLayer, timeout::TimeoutLayer};

use crate::metrics::{METRICS, labels};

/// How long an API server may take to begin its answer.
const DEADLINE: Duration = Duration::from_secs(15);

/// Until when this process is surely the leader. It is checked at each request, so a process that
/// was frozen past its Lease does nothing when it wakes, even before it notices.
#[derive(Clone, Default)]
pub struct Fence(Arc<Mutex<Option<Instant>>>);

#[derive(Debug, thiserror::Error)]
#[error("this worker no longer holds the Lease")]
pub struct Deposed;

impl Fence {
    pub fn extend(&self, until: Instant) {
        *self.0.lock() = Some(until);
    }

    pub fn close(&self) {
        *self.0.lock() = None;
    }

    pub fn until(&self) -> Option<Instant> {
        *self.0.lock()
    }

    pub fn check(&self) -> Result<(), Deposed> {
        self.until()
            .filter(|until| Instant::now() < *until)
            .map(drop)
            .ok_or(Deposed)
    }
}

/// What a path is about, from a fixed list, so that the label is bounded.
fn resource(path: &str) -> &'static str {
    const TOLD_APART: [&str; 8] = [
        "leases",
        "nodes",
        "csinodes",
        "events",
        "pods",
        "etcdclusters",
        "selfsubjectreviews",
        "selfsubjectaccessreviews",
    ];
    path.split('/')
        .find_map(|segment| TOLD_APART.into_iter().find(|known| *known == segment))
        .unwrap_or("other")
}

pub fn connect(mut config: Config, fence: Option<Fence>) -> kube::Result<Client> {
    // The work queues retry, and report the cause meanwhile.
    config.default_retry = false;
    config.connect_timeout = Some(Duration::from_secs(5));
    let admit = FilterLayer::new(move |request: http::Request<Body>| -> Result<_, BoxError> {
        fence.as_ref().map(Fence::check).transpose()?;
        METRICS
            .kubernetes_requests
            .get_or_create(&labels([
                ("method", request.method().as_str()),
                ("resource", resource(request.uri().path())),
            ]))
            .inc();
        Ok(request)
    });
    // The filter needs a service that can be cloned.
    let shareable = tower::buffer::BufferLayer::new(1024);
    Ok(ClientBuilder::try_from(config)?
        .with_layer(&TimeoutLayer::new(DEADLINE))
        .with_layer(&shareable)
        .with_layer(&admit)
        .build())
}
