//! The one layer around each handler under `/api/v1`.
//!
//! It checks, in this order: capacity, the token, the path, the caller's role, and the query. Only
//! then does it read the body. It gives the handler a deadline, and counts the request in the
//! metrics. A route that states no access rule refuses every request.

use std::{convert::Infallible, sync::Arc, time::Duration};

use axum::{
    body::Body,
    extract::{FromRequestParts, RawPathParams, Request},
    response::{IntoResponse, Response},
    routing::Route,
};
use bytes::Bytes;
use http::{StatusCode, header, request::Parts};
use tokio::time::{Instant, timeout, timeout_at};
use tower::{ServiceExt, layer::layer_fn, service_fn};
use utoipa_axum::router::UtoipaMethodRouter;

use super::{
    app::App,
    extract::{
        checked::CheckedRequest,
        query::{QueryValues, WaitQuery},
    },
    problem::{Problem, ProblemCode},
    route_rules::RouteRules,
};
use crate::metrics::{self, METRICS, label_set};

/// How long a request may take beyond the wait that it asked for.
pub const DEADLINE: Duration = Duration::from_secs(8);
const LARGEST_BODY: usize = 1 << 20;
const BODY_TIMEOUT: Duration = Duration::from_secs(30);

/// Puts a route's handler behind the gate.
pub fn protect(
    app: &Arc<App>,
    route: UtoipaMethodRouter<Arc<App>>,
) -> UtoipaMethodRouter<Arc<App>> {
    let (schemas, paths, method_router) = route;
    let gate = RouteRules::of(&paths).map(|rules| Arc::new(Gate::new(app.clone(), rules)));

    // axum's `from_fn` would box the handler and its futures again on each request.
    let layer = layer_fn(move |handler: Route| {
        let gate = gate.clone();
        service_fn(move |request: Request| serve(gate.clone(), handler.clone(), request))
    });
    // Unlike `layer`, `route_layer` leaves out the 405, which needs no token.
    (schemas, paths, method_router.route_layer(layer))
}

async fn serve(
    gate: Option<Arc<Gate>>,
    handler: Route,
    request: Request,
) -> Result<Response, Infallible> {
    let Some(gate) = gate else {
        return Ok(Problem::internal("the route states no access rule").into_response());
    };

    let began = Instant::now();
    let response = gate.check_and_run(handler, request).await.into_response();
    gate.record(response.status(), began.elapsed());
    Ok(response)
}

struct Gate {
    app: Arc<App>,
    rules: RouteRules,
    duration_labels: metrics::LabelSet,
}

impl Gate {
    fn new(app: Arc<App>, rules: RouteRules) -> Self {
        let duration_labels = label_set([("operation", rules.operation_id.as_str())]);
        Self {
            app,
            rules,
            duration_labels,
        }
    }

    async fn check_and_run(&self, handler: Route, request: Request) -> Result<Response, Problem> {
        let Ok(_permit) = self.app.capacity.try_acquire() else {
            return Err(Problem::new(
                ProblemCode::Overloaded,
                "the server has too many requests in flight; try again shortly",
            ));
        };
        let _in_flight = InFlight::new();

        let (mut parts, body) = request.into_parts();
        let checked = self.check(&mut parts, body).await?;
        let deadline = checked.wait_until + DEADLINE;
        parts.extensions.insert(checked);

        let request = Request::from_parts(parts, Body::empty());
        match timeout_at(deadline, handler.oneshot(request)).await {
            Ok(response) => Ok(response.into_response()),
            Err(_) => Err(Problem::unavailable("the database or Kubernetes")),
        }
    }

    /// The body is read last, and only for a caller who may use the route.
    async fn check(&self, parts: &mut Parts, body: Body) -> Result<CheckedRequest, Problem> {
        let authorization = parts.headers.get(header::AUTHORIZATION);
        let authorization = authorization.and_then(|value| value.to_str().ok());
        let caller = self.app.authenticator.caller(authorization).await?;

        let path = read_path(parts).await?;
        self.rules.access.authorize(&caller, namespace_in(&path))?;

        let query = parts.uri.query().unwrap_or_default();
        let query = QueryValues::parse(query, &self.rules.query_parameters)?;
        let wait = query.read::<WaitQuery>()?.duration()?;

        let body = read_body(body).await?;
        Ok(CheckedRequest {
            caller: Some(caller),
            query,
            body,
            wait_until: Instant::now() + wait,
        })
    }

    fn record(&self, status: StatusCode, duration: Duration) {
        let labels = label_set([
            ("operation", self.rules.operation_id.as_str()),
            ("status", status.as_str()),
        ]);
        METRICS.http_requests.get_or_create(&labels).inc();
        METRICS
            .http_request_duration_seconds
            .get_or_create(&self.duration_labels)
            .observe(duration.as_secs_f64());
    }
}

/// A path that is not UTF-8, or has a NUL, names nothing that Postgres can hold.
async fn read_path(parts: &mut Parts) -> Result<RawPathParams, Problem> {
    let Ok(path) = RawPathParams::from_request_parts(parts, &()).await else {
        return Err(Problem::not_found("the path"));
    };
    if path.iter().any(|(_, value)| value.contains('\0')) {
        return Err(Problem::not_found("the path"));
    }
    Ok(path)
}

/// Empty if the path has no namespace.
fn namespace_in(path: &RawPathParams) -> &str {
    let namespace = path.iter().find(|(name, _)| *name == "namespace");
    namespace.map_or("", |(_, value)| value)
}

async fn read_body(body: Body) -> Result<Bytes, Problem> {
    match timeout(BODY_TIMEOUT, axum::body::to_bytes(body, LARGEST_BODY)).await {
        Ok(Ok(bytes)) => Ok(bytes),
        Ok(Err(_)) => Err(Problem::new(
            ProblemCode::TooLarge,
            "the body is larger than 1 MiB, or was cut short",
        )),
        Err(_) => Err(Problem::new(
            ProblemCode::Malformed,
            "the body did not arrive within 30 seconds",
        )),
    }
}

/// Counts a request for as long as it lives, also when its client goes away.
struct InFlight;

impl InFlight {
    fn new() -> Self {
        METRICS
            .http_requests_in_flight
            .get_or_create(&label_set([]))
            .inc();
        Self
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        METRICS
            .http_requests_in_flight
            .get_or_create(&label_set([]))
            .dec();
    }
}
