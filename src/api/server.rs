//! The routers, and what happens around every request: it gets an ID and a line in the log, and
//! any error that it ends in has the form of a problem.

use std::sync::{Arc, LazyLock};

use axum::{
    Router,
    extract::{Request, State},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header};
use parking_lot::Mutex;
use tokio::time::{Instant, timeout};
use tower_http::{
    catch_panic::CatchPanicLayer,
    cors::{AllowHeaders, AllowMethods, CorsLayer},
};
use tracing::Instrument;
use utoipa_axum::router::OpenApiRouter;
use utoipa_swagger_ui::{Config, SwaggerUi};
use uuid::Uuid;

use super::{
    app::App,
    console, gate, openapi,
    problem::{Problem, ProblemCode},
    routes, sign_in,
};
use crate::metrics;

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
const OPENMETRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// What a process with the API serves.
pub fn router(app: Arc<App>, cors_origins: Vec<HeaderValue>) -> Router {
    let swagger_config = Config::new(["/openapi.json"]).validator_url("none");

    let router = api_router(&app)
        .route("/readyz", get(ready))
        .route("/openapi.json", get(serve_document))
        .route("/sign-in.json", get(sign_in::settings))
        .route(sign_in::TOKEN_PATH, post(sign_in::relay_grant))
        .merge(SwaggerUi::new("/docs").config(swagger_config))
        .fallback(console::serve)
        .with_state(app);
    let router = with_common_routes_and_layers(router);

    if cors_origins.is_empty() {
        return router;
    }
    router.layer(cors(cors_origins))
}

/// What a process without the API serves.
pub fn health_router() -> Router {
    with_common_routes_and_layers(Router::new().route("/readyz", get(async || "ok\n")))
}

/// Every route under `/api/v1`, each behind the gate.
fn api_router(app: &Arc<App>) -> Router<Arc<App>> {
    let mut router = OpenApiRouter::<Arc<App>>::default();
    for route in routes::all() {
        router = router.routes(gate::protect(app, route));
    }
    router.into()
}

fn cors(origins: Vec<HeaderValue>) -> CorsLayer {
    CorsLayer::new()
        .allow_origin(origins)
        .allow_methods(AllowMethods::mirror_request())
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([
            header::ETAG,
            header::LOCATION,
            header::RETRY_AFTER,
            REQUEST_ID,
        ])
}

fn with_common_routes_and_layers(router: Router) -> Router {
    let router = router
        .route("/healthz", get(async || "ok\n"))
        .route("/metrics", get(serve_metrics));

    // The layers go around the whole router, so that its own refusals pass through them too.
    Router::new()
        .fallback_service(router)
        .layer(CatchPanicLayer::custom(|_| {
            Problem::internal("a handler panicked").into_response()
        }))
        .layer(middleware::from_fn(identify_and_log))
}

/// Building the document takes megabytes, and most processes are never asked for it.
async fn serve_document() -> impl IntoResponse {
    static DOCUMENT: LazyLock<String> = LazyLock::new(|| openapi::document().to_string());
    (
        [(header::CONTENT_TYPE, "application/json")],
        DOCUMENT.as_str(),
    )
}

/// They need no token and can be large, so those who ask within a second share one copy.
async fn serve_metrics() -> impl IntoResponse {
    static LAST: Mutex<Option<(Instant, Bytes)>> = Mutex::new(None);

    let mut last = LAST.lock();
    last.take_if(|(rendered_at, _)| rendered_at.elapsed().as_secs() >= 1);
    let (_, text) = last.get_or_insert_with(|| (Instant::now(), metrics::render().into()));
    ([(header::CONTENT_TYPE, OPENMETRICS)], text.clone())
}

async fn ready(State(app): State<Arc<App>>) -> Result<&'static str, Problem> {
    let Ok(ping) = timeout(gate::DEADLINE, app.readiness.check(&app.store)).await else {
        return Err(Problem::unavailable("the database"));
    };
    ping?;
    Ok("ok\n")
}

async fn identify_and_log(request: Request, next: Next) -> Response {
    let id = Uuid::now_v7().to_string();
    let began = Instant::now();
    let method = request.method().clone();
    let uri = request.uri().clone();

    let span = tracing::error_span!("request", id);
    let response = next.run(request).instrument(span).await;
    let mut response = render_problem(response, &method, &id);
    add_common_headers(response.headers_mut(), &id);

    let status = response.status().as_u16();
    let path = uri.path();
    let milliseconds = began.elapsed().as_millis() as u64;
    if method.is_safe() && !is_error(response.status()) {
        tracing::debug!(id, %method, path, status, milliseconds, "answered");
    } else {
        tracing::info!(id, %method, path, status, milliseconds, "answered");
    }
    response
}

fn is_error(status: StatusCode) -> bool {
    status >= StatusCode::BAD_REQUEST
}

/// Gives an error the form of a problem, and leaves any other response as it is.
fn render_problem(mut response: Response, method: &Method, request_id: &str) -> Response {
    let carried = response.extensions_mut().remove::<Problem>();
    let Some(problem) = carried.or_else(|| router_refusal(response.status(), method)) else {
        return response;
    };

    let mut rendered = problem.render(request_id);
    if let Some(allowed) = response.headers_mut().remove(header::ALLOW) {
        rendered.headers_mut().insert(header::ALLOW, allowed);
    }
    rendered
}

/// The problem for an error that came from axum or Swagger UI, and not from a handler of ours.
fn router_refusal(status: StatusCode, method: &Method) -> Option<Problem> {
    if status == StatusCode::METHOD_NOT_ALLOWED {
        let detail = format!("this route does not take {method}");
        return Some(Problem::new(ProblemCode::MethodNotAllowed, detail));
    }
    if is_error(status) {
        return Some(Problem::not_found("the path"));
    }
    None
}

fn add_common_headers(headers: &mut HeaderMap, request_id: &str) {
    if let Ok(id) = HeaderValue::from_str(request_id) {
        headers.insert(REQUEST_ID, id);
    }
    headers.insert(
        header::X_CONTENT_TYPE_OPTIONS,
        HeaderValue::from_static("nosniff"),
    );
    headers
        .entry(header::CACHE_CONTROL)
        .or_insert(HeaderValue::from_static("no-store"));
}
