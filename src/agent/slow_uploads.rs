//! Gives the requests of a multipart upload more time than the others.
//!
//! The client's read timeout begins with the request, however well its body is going out. Its minute of
//! retries does too, so it never repeats a part that fails late, and one such part would cost the whole
//! upload. The kernel ends a connection that takes nothing for 30 seconds, so a dead link does not need
//! these limits.

use std::time::{Duration, Instant};

use http::Method;
use object_store::{
    ClientOptions,
    client::{
        HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse,
        HttpService, ReqwestConnector,
    },
};
use tokio::sync::OnceCell;

/// A repeated part has its first signature, which S3 takes for 15 minutes.
const UPLOAD_TIMEOUT: Duration = Duration::from_secs(600);
/// A part that fails sooner is left to the client's own retries.
const LATE: Duration = Duration::from_secs(45);

#[derive(Debug)]
pub struct PatientConnector;

impl HttpConnector for PatientConnector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(PatientService {
            usual: ReqwestConnector::default().connect(options)?,
            patient: OnceCell::new(),
            options: options.clone(),
        }))
    }
}

#[derive(Debug)]
struct PatientService {
    usual: HttpClient,
    /// Most clients never begin a multipart upload, so this is made on first use.
    patient: OnceCell<HttpClient>,
    options: ClientOptions,
}

impl PatientService {
    async fn patient(&self) -> Result<&HttpClient, HttpError> {
        let connect = async || {
            let options = self.options.clone().with_read_timeout(UPLOAD_TIMEOUT);
            ReqwestConnector::default().connect(&options)
        };
        let client = self.patient.get_or_try_init(connect).await;
        client.map_err(|error| HttpError::new(HttpErrorKind::Connect, error))
    }
}

#[async_trait::async_trait]
impl HttpService for PatientService {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        if !is_of_multipart_upload(&request) {
            return self.usual.execute(request).await;
        }

        let client = self.patient().await?;
        let began = Instant::now();
        let result = client.execute(request.clone()).await;
        let is_part = request.method() == Method::PUT;
        if is_part && began.elapsed() > LATE && may_pass(&result) {
            return client.execute(request).await;
        }
        result
    }
}

/// Whether it sends a part of a multipart upload, or ends that upload.
pub fn is_of_multipart_upload(request: &HttpRequest) -> bool {
    let query = request.uri().query().unwrap_or_default();
    query.contains("uploadId=")
}

/// Whether it is a failure that need not happen again, such as a proxy's timeout.
fn may_pass(result: &Result<HttpResponse, HttpError>) -> bool {
    match result {
        Ok(response) => response.status().is_server_error(),
        Err(_) => true,
    }
}
