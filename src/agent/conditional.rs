//! Makes the completion of a multipart upload to S3 conditional on there being no such object.
//!
//! The storage client offers that for a plain put only, so the header is added on the way out. S3 does
//! not ask for it to be signed.

use http::{HeaderValue, Method, StatusCode, header::IF_NONE_MATCH};
use object_store::{
    ClientOptions,
    client::{HttpClient, HttpConnector, HttpError, HttpRequest, HttpResponse, HttpService},
};

use super::{retry::RetryingConnector, slow_uploads::is_of_multipart_upload};

#[derive(Debug)]
pub struct CreateOnlyConnector;

impl HttpConnector for CreateOnlyConnector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let inner = RetryingConnector.connect(options)?;
        Ok(HttpClient::new(CreateOnlyService { inner }))
    }
}

#[derive(Debug)]
struct CreateOnlyService {
    inner: HttpClient,
}

#[async_trait::async_trait]
impl HttpService for CreateOnlyService {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        if request.method() == Method::POST && is_of_multipart_upload(&request) {
            let mut conditional = request.clone();
            conditional
                .headers_mut()
                .insert(IF_NONE_MATCH, HeaderValue::from_static("*"));
            let response = self.inner.execute(conditional).await?;
            // Some stores that speak S3's protocol have no conditional write. The caller has looked first.
            if !matches!(
                response.status(),
                StatusCode::NOT_IMPLEMENTED | StatusCode::BAD_REQUEST
            ) {
                return Ok(response);
            }
        }

        let mut response = self.inner.execute(request).await?;
        // The client would take that for an outage, and try again for a minute.
        if response.status() == StatusCode::NOT_IMPLEMENTED {
            *response.status_mut() = StatusCode::BAD_REQUEST;
        }
        Ok(response)
    }
}
