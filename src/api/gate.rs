//! The one layer around each handler under `/api/v1`.
//!
//! It checks, in this order: the size of the headers, the token, the caller's limits, the path, the
//! caller's role, and the query. Only then does it read the body. It gives the handler its turn and a
//! deadline, counts the request in the metrics, and puts a refusal or a read of credentials on the audit
//! trail. A route that states no access rule refuses every request.

use std::{convert::Infallible, sync::Arc, time::Duration};

use axum::{
    body::{Body, HttpBody},
    extract::{FromRequestParts, RawPathParams, Request},
    response::{IntoResponse, Response},
    routing::Route,
};
use http::{Method, StatusCode, header, request::Parts};
use tokio::time::{Instant, timeout, timeout_at};
use tower::{ServiceExt, layer::layer_fn, service_fn};
use utoipa_axum::router::UtoipaMethodRouter;

use super::{
    app::App,
    audit,
    auth::Caller,
    body::read_body,
    extract::{
        checked::CheckedRequest,
        query::{QueryValues, WaitQuery},
    },
    limits::{LARGEST_HEAD, Share, Work, connections::Connection},
    problem::{Problem, ProblemCode},
    route_rules::RouteRules,
};
use crate::{
    metrics::{self, METRICS, label_set, note_refusal},
    model::{audit::AuditOutcome, kind::Key},
    store::AuditedRequest,
};

/// How long a request may take beyond the wait that it asked for.
pub const DEADLINE: Duration = Duration::from_secs(8);
/// A database that is slow must not hold a refusal up for longer.
const RECORD_REFUSAL_WITHIN: Duration = Duration::from_secs(1);
/// Headers count against their caller's bytes from this size on.
const USUAL_HEAD: usize = 4 << 10;
const USUAL_MANIFEST: usize = 16 << 10;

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
        let (mut parts, body) = request.into_parts();
        let head_bytes = check_head(&parts)?;
        let authorization = parts.headers.get(header::AUTHORIZATION);
        let authorization = authorization.and_then(|value| value.to_str().ok());
        let caller = self.app.authenticator.caller(authorization).await?;

        let limits = &self.app.limits;
        let share = Share::of(&caller);
        let _request = limits.requests.hold(&share, 1)?;
        let _head = limits
            .bytes
            .hold(&share, head_bytes.saturating_sub(USUAL_HEAD))?;
        let connection = parts.extensions.get::<Connection>();
        let _in_use = connection.map(|connection| connection.use_for(&share));
        let _in_flight = InFlight::new();

        let path = read_path(&mut parts).await?;
        let Some(audited) = self.rules.audited else {
            return self.run(handler, parts, body, caller, &share, &path).await;
        };
        let response = self
            .run(handler, parts, body, caller.clone(), &share, &path)
            .await
            .into_response();
        if let Some(outcome) = audited.outcome(response.status()) {
            let target = audited.target(parameter(&path, "namespace"), parameter(&path, "name"));
            let problem = response.extensions().get::<Problem>();
            self.audit(outcome, &caller, &share, &target, problem)
                .await?;
        }
        Ok(response)
    }

    /// Credentials are given out only once that is on record. A refusal stands even if it is not.
    async fn audit(
        &self,
        outcome: AuditOutcome,
        caller: &Caller,
        share: &Share,
        target: &Key,
        problem: Option<&Problem>,
    ) -> Result<(), Problem> {
        let message = problem.and_then(|problem| audit::message(target.kind, problem));
        let request = AuditedRequest {
            outcome,
            actor: &caller.subject,
            actor_name: caller.name.as_deref(),
            action: &self.rules.operation_id,
            target,
            is_by_member: caller.sees(&target.namespace),
            code: problem.map_or("", |problem| problem.code().into()),
            message: message.as_deref(),
        };
        let record = async {
            let _turn = self.app.limits.turn(share, Work::Other).await?;
            Ok(self.app.store.record_request(&request).await?)
        };
        if outcome == AuditOutcome::CredentialsRead {
            return timeout(DEADLINE, record)
                .await
                .map_err(|_| Problem::unavailable("the database"))?;
        }
        if !matches!(timeout(RECORD_REFUSAL_WITHIN, record).await, Ok(Ok(()))) {
            tracing::warn!(
                actor = caller.subject,
                action = request.action,
                "cannot put a refusal on the audit trail"
            );
        }
        Ok(())
    }

    async fn run(
        &self,
        handler: Route,
        mut parts: Parts,
        body: Body,
        caller: Caller,
        share: &Share,
        path: &RawPathParams,
    ) -> Result<Response, Problem> {
        let limits = &self.app.limits;
        self.rules
            .access
            .authorize(&caller, parameter(path, "namespace"))?;
        let query = parts.uri.query().unwrap_or_default();
        let query = QueryValues::parse(query, &self.rules.query_parameters)?;
        let wait = query.read::<WaitQuery>()?.duration()?;

        let mut held_body = limits.bytes.hold(share, 0)?;
        let body = read_body(body, &mut held_body).await?;
        let body_bytes = body.len();
        let wait_until = Instant::now() + wait;

        // A long-poll takes a turn for each of its reads, and has none while it waits.
        let work = self.work_of(&parts.method, path, body_bytes);
        let lacks_connection = work == Work::Create;
        let mut turn = None;
        if !self.rules.is_long_poll() {
            turn = Some(limits.turn(share, work).await?);
        }

        parts.extensions.insert(CheckedRequest {
            caller: Some(caller),
            share: share.clone(),
            query,
            body,
            wait_until,
            lacks_connection,
        });
        let version = parts.version;
        let request = Request::from_parts(parts, Body::empty());
        let Ok(response) = timeout_at(wait_until + DEADLINE, handler.oneshot(request)).await else {
            return Err(Problem::unavailable("the database or Kubernetes"));
        };

        let response = response.into_response();
        let reply_bytes = response.body().size_hint().lower() as usize;
        limits.end_turn(share, turn, body_bytes + reply_bytes);
        Ok(limits.count_reply(share, version, response).await)
    }

    fn work_of(&self, method: &Method, path: &RawPathParams, body_bytes: usize) -> Work {
        match parameter(path, "name") {
            "" if self.rules.is_create() && body_bytes <= USUAL_MANIFEST => Work::Create,
            "" => Work::Other,
            _ if method.is_safe() => Work::ReadOne,
            name => Work::WriteOne {
                path: format!("{}/{name}", parameter(path, "namespace")),
            },
        }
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

/// Empty if the path has no such parameter.
fn parameter<'a>(path: &'a RawPathParams, wanted: &str) -> &'a str {
    let found = path.iter().find(|(name, _)| *name == wanted);
    found.map_or("", |(_, value)| value)
}

fn check_head(parts: &Parts) -> Result<usize, Problem> {
    let target = parts
        .uri
        .path_and_query()
        .map_or(0, |target| target.as_str().len());
    let headers = parts
        .headers
        .iter()
        .map(|(name, value)| name.as_str().len() + value.len());
    let bytes = target + headers.sum::<usize>();
    if bytes > LARGEST_HEAD {
        note_refusal("headers");
        let detail = "the URL and the headers together are larger than 32 KiB";
        return Err(Problem::new(ProblemCode::HeadersTooLarge, detail));
    }
    Ok(bytes)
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
