//! Which failures of object storage are tried again, and for how long.

use std::time::Duration;

use object_store::{
    BackoffConfig, ClientOptions, RetryConfig,
    client::{
        HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService,
    },
};

use super::slow_uploads::PatientConnector;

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

/// For a call that a request or a status waits for.
pub fn briefly() -> RetryConfig {
    RetryConfig {
        max_retries: 1,
        ..for_a_minute()
    }
}

/// The client gives up on a transport error that it cannot name, such as a connection that closes
/// just as it opens. This connector reports each as an interruption, so that the client repeats the
/// request if that is safe.
#[derive(Debug)]
pub struct RetryingConnector;

impl HttpConnector for RetryingConnector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let inner = PatientConnector.connect(options)?;
        Ok(HttpClient::new(RetryingService { inner }))
    }
}

#[derive(Debug)]
struct RetryingService {
    inner: HttpClient,
}

#[async_trait::async_trait]
impl HttpService for RetryingService {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let response = self.inner.execute(request).await;
        response.map_err(unknown_as_interrupted)
    }
}

fn unknown_as_interrupted(error: HttpError) -> HttpError {
    match error.kind() {
        HttpErrorKind::Unknown => HttpError::new(HttpErrorKind::Interrupted, error),
        _ => error,
    }
}
