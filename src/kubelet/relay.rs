//! Passes one request on to the bound cluster, and its answer back.

use axum::body::{Body, to_bytes};
use http::{HeaderMap, Request, Response, StatusCode};
use hyper::{body::Incoming, upgrade::OnUpgrade};
use hyper_util::rt::TokioIo;
use kube::Client;
use serde_json::Value;

use super::{access::Caller, route};
use crate::{k8s::error::explain, pods::Runners};

/// No other header goes either way. One could ask the bound cluster to impersonate someone.
const PASSED_HEADERS: [&str; 10] = [
    "connection",
    "content-type",
    "sec-websocket-accept",
    "sec-websocket-extensions",
    "sec-websocket-key",
    "sec-websocket-protocol",
    "sec-websocket-version",
    "upgrade",
    "x-accepted-stream-protocol-versions",
    "x-stream-protocol-version",
];
const LARGEST_ERROR_BYTES: usize = 64 << 10;

/// The two ends of a request that has been upgraded.
pub struct Splice {
    caller: OnUpgrade,
    bound: OnUpgrade,
}

impl Splice {
    /// Returns when either end closes.
    pub async fn run(self) {
        if let Ok((caller, bound)) = tokio::try_join!(self.caller, self.bound) {
            let (mut caller, mut bound) = (TokioIo::new(caller), TokioIo::new(bound));
            tokio::io::copy_bidirectional(&mut caller, &mut bound)
                .await
                .ok();
        }
    }
}

/// The API server shows the text to its user.
pub struct Refusal(StatusCode, String);

impl Refusal {
    fn failed(message: impl Into<String>) -> Self {
        Self(StatusCode::INTERNAL_SERVER_ERROR, message.into())
    }

    pub fn into_response(self) -> Response<Body> {
        let mut response = Response::new(Body::from(self.1));
        *response.status_mut() = self.0;
        response
    }
}

pub async fn relay(
    host: &Client,
    runners: &Runners,
    caller: &Caller,
    mut request: Request<Incoming>,
) -> Result<(Response<Body>, Option<Splice>), Refusal> {
    let Some(route) = route::parse(request.uri()) else {
        let message = "a virtual Node serves only logs, exec, attach and port-forward";
        return Err(Refusal(StatusCode::NOT_FOUND, message.into()));
    };
    authorize(host, caller, route.is_read_only).await?;
    let Some(bound) = runners.cluster_of(route.namespace, route.pod, route.container) else {
        let message =
            "the pod is not in a bound cluster that answers; see its status, and its binding's";
        return Err(Refusal(StatusCode::BAD_REQUEST, message.into()));
    };

    let mut forwarded = Request::new(kube::client::Body::empty());
    *forwarded.method_mut() = request.method().clone();
    *forwarded.uri_mut() = route
        .target
        .parse()
        .map_err(|_| Refusal::failed("the request is too long"))?;
    *forwarded.headers_mut() = passed(request.headers());
    let mut answer = bound.send(forwarded).await.map_err(|error| {
        Refusal::failed(format!(
            "the bound cluster does not answer: {}",
            explain(&error)
        ))
    })?;

    let status = answer.status();
    let splice = (status == StatusCode::SWITCHING_PROTOCOLS).then(|| Splice {
        caller: hyper::upgrade::on(&mut request),
        bound: hyper::upgrade::on(&mut answer),
    });
    let headers = passed(answer.headers());
    let body = Body::new(answer.into_body());
    if splice.is_none() && !status.is_success() {
        return Err(refusal_of_bound_cluster(status, body).await);
    }
    let mut response = Response::new(body);
    *response.status_mut() = status;
    *response.headers_mut() = headers;
    Ok((response, splice))
}

async fn authorize(host: &Client, caller: &Caller, is_read_only: bool) -> Result<(), Refusal> {
    let verb = if is_read_only { "get" } else { "create" };
    match caller.may(host, verb).await {
        Ok(true) => Ok(()),
        Ok(false) => {
            let message = format!("{} may not {verb} nodes/proxy", caller.user);
            Err(Refusal(StatusCode::FORBIDDEN, message))
        }
        Err(error) => Err(Refusal::failed(format!(
            "the host does not say whether the caller may: {}",
            explain(&error)
        ))),
    }
}

fn passed(headers: &HeaderMap) -> HeaderMap {
    headers
        .iter()
        .filter(|(name, _)| PASSED_HEADERS.contains(&name.as_str()))
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect()
}

/// A 401 or a 403 is about Tapestry's credential. Passed on as it is, it would seem to be about the user's.
async fn refusal_of_bound_cluster(status: StatusCode, body: Body) -> Refusal {
    let bytes = to_bytes(body, LARGEST_ERROR_BYTES)
        .await
        .unwrap_or_default();
    let parsed: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    let message = parsed["message"].as_str().unwrap_or(status.as_str());
    if status == StatusCode::BAD_REQUEST {
        return Refusal(status, message.into());
    }
    Refusal::failed(format!("the bound cluster answers: {message}"))
}
