//! Carries requests to an issuer, and never in the clear beyond this machine.

use oauth2::{ErrorResponse, HttpRequest, HttpResponse, RequestTokenError};
use url::Url;

use crate::client::{
    error::{Error, Exit, Result},
    http,
};

pub fn require_private(url: &Url) -> Result {
    if !http::is_private(url) {
        return Err(Error::refused(format!("the issuer's {url} is not https")));
    }
    Ok(())
}

pub async fn send(request: HttpRequest, ca: Option<&str>) -> Result<HttpResponse> {
    let request = reqwest::Request::try_from(request).map_err(Error::refused)?;
    let url = request.url().clone();
    require_private(&url)?;

    let no_answer = |error| http::explain(&url, &error);
    let reply = http::for_issuer(&url, ca)?
        .execute(request)
        .await
        .map_err(no_answer)?;
    let (status, headers) = (reply.status(), reply.headers().clone());
    if status.is_server_error() {
        let message = format!("the issuer answered {status}");
        return Err(Error::new(Exit::NoAnswer, message));
    }

    let mut response = HttpResponse::new(reply.bytes().await.map_err(no_answer)?.into());
    *response.status_mut() = status;
    *response.headers_mut() = headers;
    Ok(response)
}

impl<E: ErrorResponse> From<RequestTokenError<Error, E>> for Error {
    fn from(error: RequestTokenError<Error, E>) -> Self {
        match error {
            RequestTokenError::Request(error) => error,
            RequestTokenError::ServerResponse(said) => Self::refused(said).at("the issuer refused"),
            // The reply may hold tokens, so it is not quoted.
            _ => Self::refused("the issuer's reply is not one of OAuth's"),
        }
    }
}
