//! Which failures of a store are tried again, and for how long.

use std::time::Duration;

use object_store::{
    BackoffConfig, ClientOptions, RetryConfig,
    client::{
        HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse,
        HttpService, ReqwestConnector,
    },
};

/// A store may be away for a minute, as it is when it restarts.
pub fn for_a_minute() -> RetryConfig {
    let backoff = BackoffConfig {
        init_backoff: Duration::from_millis(500),
        max_backoff: Duration::from_secs(5),
        base: 2.0,
    };
    RetryConfig {
        backoff,
        max_retries: 120,
        retry_timeout: Duration::from_secs(60),
    }
}

/// The client gives up on a transport error that it cannot name, such as a connection that closes just as it opens.
/// This calls each an interruption, so that a request is repeated if that is safe.
#[derive(Debug)]
pub struct Connector;

impl HttpConnector for Connector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(Connection(
            ReqwestConnector::default().connect(options)?,
        )))
    }
}

#[derive(Debug)]
struct Connection(HttpClient);

#[async_trait::async_trait]
impl HttpService for Connection {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        self.0
            .execute(request)
            .await
            .map_err(|error| match error.kind() {
                HttpErrorKind::Unknown => HttpError::new(HttpErrorKind::Interrupted, error),
                _ => error,
            })
    }
}
