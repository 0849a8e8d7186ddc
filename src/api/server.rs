//! The router, and what happens around every request.

use std::{sync::Arc, time::Duration};

use axum::{
    Router,
    extract::{Request, State},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::{MethodFilter, get, on},
};
use http::{HeaderName, HeaderValue, StatusCode, header};
use tokio::time::{Instant, timeout, timeout_at};
use tower_http::{
    catch_panic::CatchPanicLayer,
    cors::{AllowHeaders, AllowMethods, CorsLayer},
};
use tracing::Instrument;
use utoipa_swagger_ui::{Config, SwaggerUi};

use super::{
    App,
    call::Call,
    console, openapi,
    problem::Problem,
    route::{Answer, PREFIX, Route},
    routes,
};
use crate::metrics::{self, METRICS, labels};

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
/// How long a request may take beyond the wait that it asked for.
const DEADLINE: Duration = Duration::from_secs(8);

pub fn router(app: Arc<App>, cors_origins: Vec<HeaderValue>) -> Router {
    let document = bytes::Bytes::from(openapi::document().to_string());
    let mut router = Router::new()
        .route("/readyz", get(ready))
        .route(
            "/openapi.json",
            get(async || ([(header::CONTENT_TYPE, "application/json")], document)),
        )
        .route("/sign-in.json", get(console::sign_in_settings))
        .merge(SwaggerUi::new("/docs").config(Config::new(["/openapi.json"]).validator_url("none")))
        .fallback(console::serve);
    for route in routes::all().into_iter().map(Arc::new) {
        let (path, method) = (
            format!("{PREFIX}{}", route.path),
            MethodFilter::try_from(route.method.clone()).unwrap_or(MethodFilter::GET),
        );
        router = router.route(
            &path,
            on(
                method,
                async move |State(app): State<Arc<App>>, request: Request| {
                    measure(app, &route, request).await
                },
            ),
        );
    }
    let cors = CorsLayer::new()
        .allow_origin(cors_origins.clone())
        .allow_methods(AllowMethods::mirror_request())
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([
            header::ETAG,
            header::LOCATION,
            header::RETRY_AFTER,
            REQUEST_ID,
        ]);
    let router = finish(router.with_state(app));
    if cors_origins.is_empty() {
        router
    } else {
        router.layer(cors)
    }
}

/// What a process without the API serves.
pub fn health_router() -> Router {
    finish(Router::new().route("/readyz", get(async || "ok\n")))
}

fn finish(router: Router) -> Router {
    let routes = router.route("/healthz", get(async || "ok\n")).route(
        "/metrics",
        get(async || {
            (
                [(
                    header::CONTENT_TYPE,
                    "application/openmetrics-text; version=1.0.0; charset=utf-8",
                )],
                metrics::render(),
            )
        }),
    );
    // Around the whole router, so that its own refusals pass through too.
    Router::new()
        .fallback_service(routes)
        .layer(CatchPanicLayer::custom(|_| {
            Problem::internal("a handler panicked").into_response()
        }))
        .layer(middleware::from_fn(envelop))
}

async fn ready(State(app): State<Arc<App>>) -> Result<&'static str, Problem> {
    timeout(DEADLINE, app.store.ping())
        .await
        .map_err(|_| Problem::unavailable("the database"))??;
    Ok("ok\n")
}

async fn measure(app: Arc<App>, route: &Route, request: Request) -> Answer {
    let began = Instant::now();
    let answer = dispatch(app, route, request).await;
    let status = answer
        .as_ref()
        .map_or_else(Problem::status, Response::status);
    METRICS
        .http_requests
        .get_or_create(&labels([
            ("operation", &route.id),
            ("status", status.as_str()),
        ]))
        .inc();
    METRICS
        .http_request_duration_seconds
        .get_or_create(&labels([("operation", &route.id)]))
        .observe(began.elapsed().as_secs_f64());
    answer
}

async fn dispatch(app: Arc<App>, route: &Route, request: Request) -> Answer {
    let overloaded = |_| {
        Problem::new(
            StatusCode::TOO_MANY_REQUESTS,
            "overloaded",
            "the server has too many requests in flight; try again shortly",
        )
    };
    let _in_flight = (
        app.capacity.try_acquire().map_err(overloaded)?,
        InFlight::new(),
    );
    let call = Call::admit(app.clone(), route, request).await?;
    timeout_at(call.wait_until + DEADLINE, (route.handler)(call))
        .await
        .map_err(|_| Problem::unavailable("the database or Kubernetes"))?
}

/// Counts a request for as long as it lives, also when its client goes away.
struct InFlight;

impl InFlight {
    fn new() -> Self {
        METRICS
            .http_requests_in_flight
            .get_or_create(&labels([]))
            .inc();
        Self
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        METRICS
            .http_requests_in_flight
            .get_or_create(&labels([]))
            .dec();
    }
}

/// Gives the request an ID and a line in the log, and every error the form of a problem.
async fn envelop(request: Request, next: Next) -> Response {
    let (id, began) = (uuid::Uuid::now_v7().to_string(), Instant::now());
    let (method, uri) = (request.method().clone(), request.uri().clone());
    let mut response = next
        .run(request)
        .instrument(tracing::error_span!("request", id))
        .await;
    let problem =
        response
            .extensions_mut()
            .remove::<Problem>()
            .or_else(|| match response.status() {
                StatusCode::METHOD_NOT_ALLOWED => Some(Problem::new(
                    response.status(),
                    "method_not_allowed",
                    format!("this route does not take {method}"),
                )),
                status if status.as_u16() >= 400 => Some(Problem::not_found("the path")),
                _ => None,
            });
    if let Some(problem) = problem {
        let allowed = response.headers_mut().remove(header::ALLOW);
        response = problem.render(&id);
        response
            .headers_mut()
            .extend(allowed.map(|allowed| (header::ALLOW, allowed)));
    }
    let headers = response.headers_mut();
    headers.extend(HeaderValue::from_str(&id).ok().map(|id| (REQUEST_ID, id)));
    headers.insert(
        header::X_CONTENT_TYPE_OPTIONS,
        HeaderValue::from_static("nosniff"),
    );
    headers
        .entry(header::CACHE_CONTROL)
        .or_insert(HeaderValue::from_static("no-store"));
    let (status, path, milliseconds) = (
        response.status().as_u16(),
        uri.path(),
        began.elapsed().as_millis() as u64,
    );
    if method.is_safe() && status < 400 {
        tracing::debug!(id, %method, path, status, milliseconds, "answered");
    } else {
        tracing::info!(id, %method, path, status, milliseconds, "answered");
    }
    response
}
