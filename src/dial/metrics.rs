//! Reads a member's metrics. It serves them even while it answers no client.

use axum::{
    BoxError,
    body::{Body, to_bytes},
};
use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use tokio_util::task::AbortOnDropHandle;

use super::connect::{METRICS_PORT, Route, open_port};

const MOST_BYTES: usize = 4 << 20;

/// One line of Prometheus' text format.
pub struct Series<'a> {
    pub name: &'a str,
    /// What follows the opening brace, if there is one.
    pub labels: &'a str,
    pub value: f64,
}

pub async fn read(route: Route) -> Result<String, BoxError> {
    let stream = open_port(route, METRICS_PORT).await?;
    let (mut sender, connection) = http1::handshake(TokioIo::new(stream)).await?;
    let _connection = AbortOnDropHandle::new(tokio::spawn(connection));
    let request = http::Request::get("/metrics")
        .header(http::header::HOST, "member")
        .body(Body::empty())?;
    let response = sender.send_request(request).await?;
    if !response.status().is_success() {
        return Err(response.status().to_string().into());
    }
    let body = to_bytes(Body::new(response.into_body()), MOST_BYTES).await?;
    Ok(String::from_utf8_lossy(&body).into_owned())
}

/// The lines that have a finite value.
pub fn parse(text: &str) -> impl Iterator<Item = Series<'_>> {
    text.lines().filter_map(|line| {
        let (series, value) = line.rsplit_once(' ')?;
        let value: f64 = value.parse().ok()?;
        let (name, labels) = series.split_once('{').unwrap_or((series, ""));
        value.is_finite().then_some(Series {
            name,
            labels,
            value,
        })
    })
}
