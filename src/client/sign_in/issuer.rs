//! Talks to an OIDC issuer: discovery, the grants, renewal and revocation.
//!
//! Tokens are not verified here. They come straight from the issuer, and the API verifies each one.

use jiff::Timestamp;
use oauth2::{
    AuthType, AuthUrl, AuthorizationCode, ClientId, CsrfToken, DeviceAuthorizationUrl,
    EndpointNotSet, EndpointSet, ErrorResponse, ExtraTokenFields, HttpRequest, HttpResponse,
    PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, RefreshToken, RequestTokenError, Scope,
    StandardDeviceAuthorizationResponse, StandardRevocableToken, StandardTokenResponse,
    TokenResponse, TokenUrl,
    basic::{
        BasicErrorResponse, BasicRevocationErrorResponse, BasicTokenIntrospectionResponse,
        BasicTokenType,
    },
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::config::{Registration, Renewal};
use crate::client::{
    error::{Error, Exit, Result},
    http,
    terminal::say,
};

/// Some issuers refuse a scope that they do not list.
const OPTIONAL_SCOPES: [&str; 2] = ["groups", OFFLINE_ACCESS];
const OFFLINE_ACCESS: &str = "offline_access";

/// The issuer's OpenID configuration.
#[derive(Deserialize)]
pub struct Discovery {
    issuer: String,
    authorization_endpoint: Url,
    pub token_endpoint: Url,
    device_authorization_endpoint: Option<Url>,
    pub revocation_endpoint: Option<Url>,
    #[serde(default)]
    scopes_supported: Vec<String>,
}

impl Discovery {
    pub async fn fetch(issuer: &str, ca: Option<&str>) -> Result<Self> {
        let base = issuer.trim_end_matches('/');
        let request = ::http::Request::get(format!("{base}/.well-known/openid-configuration"));
        let reply = send(request.body(Vec::new()).map_err(Error::refused)?, ca).await?;
        match serde_json::from_slice::<Self>(reply.body()) {
            Ok(found) if found.issuer == issuer => Ok(found),
            _ => Err(Error::refused(format!(
                "{issuer} has no OpenID configuration of its own (it answered {})",
                reply.status()
            ))),
        }
    }

    pub fn default_scopes(&self) -> Vec<String> {
        let mut scopes = ["openid", "profile", "email"].map(String::from).to_vec();
        let listed = self.scopes_supported.iter();
        scopes.extend(
            listed
                .filter(|scope| OPTIONAL_SCOPES.contains(&scope.as_str()))
                .cloned(),
        );
        scopes
    }
}

/// What a sign-in or a renewal gives.
pub struct Tokens {
    /// The one that the API takes.
    pub bearer: String,
    pub renewal: Option<Renewal>,
}

/// A sign-in by browser that has begun.
pub struct Authorization {
    pub url: Url,
    pub state: String,
    redirect: RedirectUrl,
    verifier: PkceCodeVerifier,
    nonce: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct IdToken {
    id_token: Option<String>,
}

impl ExtraTokenFields for IdToken {}

type Grant = StandardTokenResponse<IdToken, BasicTokenType>;
type Client<HasTokenUrl> = oauth2::Client<
    BasicErrorResponse,
    Grant,
    BasicTokenIntrospectionResponse,
    StandardRevocableToken,
    BasicRevocationErrorResponse,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    HasTokenUrl,
>;

pub struct Issuer<'a> {
    pub registration: &'a Registration,
    pub ca: Option<&'a str>,
}

impl Issuer<'_> {
    fn client(&self) -> Client<EndpointSet> {
        Client::new(ClientId::new(self.registration.client_id.clone()))
            .set_auth_type(AuthType::RequestBody)
            .set_token_uri(TokenUrl::from_url(self.registration.token_endpoint.clone()))
    }

    /// Some issuers give a token for the API only if they are told its audience.
    fn audience_to_ask_for(&self) -> Option<&str> {
        let audience = &self.registration.audience;
        (*audience != self.registration.client_id).then_some(audience)
    }

    pub fn authorize(
        &self,
        discovery: &Discovery,
        scopes: &[String],
        redirect: Url,
    ) -> Result<Authorization> {
        require_private(&discovery.authorization_endpoint)?;
        let redirect = RedirectUrl::from_url(redirect);
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let nonce = CsrfToken::new_random().into_secret();

        let endpoint = AuthUrl::from_url(discovery.authorization_endpoint.clone());
        let client = self.client().set_auth_uri(endpoint);
        let client = client.set_redirect_uri(redirect.clone());
        let mut request = client
            .authorize_url(CsrfToken::new_random)
            .add_scopes(scopes.iter().cloned().map(Scope::new))
            .set_pkce_challenge(challenge)
            .add_extra_param("nonce", nonce.clone());
        if let Some(audience) = self.audience_to_ask_for() {
            request = request.add_extra_param("audience", audience);
        }
        // OpenID Connect has an issuer ignore that scope otherwise.
        if scopes.iter().any(|scope| scope == OFFLINE_ACCESS) {
            request = request.add_extra_param("prompt", "consent");
        }

        let (url, state) = request.url();
        Ok(Authorization {
            url,
            state: state.into_secret(),
            redirect,
            verifier,
            nonce,
        })
    }

    pub async fn exchange(&self, authorization: Authorization, code: String) -> Result<Tokens> {
        let client = self.client().set_redirect_uri(authorization.redirect);
        let request = client
            .exchange_code(AuthorizationCode::new(code))
            .set_pkce_verifier(authorization.verifier);
        let grant = request
            .request_async(&|request| send(request, self.ca))
            .await?;

        if let Some(id_token) = &grant.extra_fields().id_token
            && claims_of(id_token)["nonce"] != authorization.nonce
        {
            return Err(Error::refused("the ID token belongs to another sign-in"));
        }
        self.tokens(&grant, None)
    }

    pub async fn sign_in_by_device_code(
        &self,
        discovery: &Discovery,
        scopes: &[String],
    ) -> Result<Tokens> {
        let Some(endpoint) = discovery.device_authorization_endpoint.clone() else {
            return Err(Error::refused(
                "the issuer offers no device codes; leave --device out, or use --token",
            ));
        };
        let endpoint = DeviceAuthorizationUrl::from_url(endpoint);
        let client = self.client().set_device_authorization_url(endpoint);
        let http = |request| send(request, self.ca);

        let mut request = client.exchange_device_code();
        request = request.add_scopes(scopes.iter().cloned().map(Scope::new));
        if let Some(audience) = self.audience_to_ask_for() {
            request = request.add_extra_param("audience", audience);
        }
        let device: StandardDeviceAuthorizationResponse = request.request_async(&http).await?;
        say(format!(
            "Open {} on any device, and enter the code {}",
            device.verification_uri().as_str(),
            device.user_code().secret()
        ));

        let poll = client.exchange_device_access_token(&device);
        let grant = poll.request_async(&http, tokio::time::sleep, None).await?;
        self.tokens(&grant, None)
    }

    pub async fn renew(&self, refresh_token: &str) -> Result<Tokens> {
        let (client, token) = (self.client(), RefreshToken::new(refresh_token.into()));
        let request = client.exchange_refresh_token(&token);
        let grant = request
            .request_async(&|request| send(request, self.ca))
            .await?;
        self.tokens(&grant, Some(refresh_token))
    }

    /// Does nothing if the issuer offers no way. oauth2's own call refuses an issuer on loopback.
    pub async fn revoke(&self, refresh_token: &str) -> Result {
        let Some(endpoint) = &self.registration.revocation_endpoint else {
            return Ok(());
        };
        let form = url::form_urlencoded::Serializer::new(String::new())
            .append_pair("token", refresh_token)
            .append_pair("token_type_hint", "refresh_token")
            .append_pair("client_id", &self.registration.client_id)
            .finish();
        let request = ::http::Request::post(endpoint.as_str())
            .header("content-type", "application/x-www-form-urlencoded")
            .body(form.into_bytes());
        let status = send(request.map_err(Error::refused)?, self.ca)
            .await?
            .status();
        if !status.is_success() {
            return Err(Error::refused(format!("the issuer answered {status}")));
        }
        Ok(())
    }

    /// An issuer that gives no new refresh token means that the old one goes on working.
    fn tokens(&self, grant: &Grant, old_refresh_token: Option<&str>) -> Result<Tokens> {
        let access_token = Some(grant.access_token().secret());
        let id_token = grant.extra_fields().id_token.as_ref();
        let candidates = match self.audience_to_ask_for() {
            Some(_) => [access_token, id_token],
            None => [id_token, access_token],
        };
        let audience = &self.registration.audience;
        let mut candidates = candidates.into_iter().flatten();
        let Some(bearer) = candidates.find(|token| has_audience(token, audience)) else {
            return Err(Error::refused(format!(
                "the issuer gave no token with the audience {audience}"
            )));
        };

        let new_refresh_token = grant.refresh_token().map(|token| token.secret().as_str());
        let renewal = new_refresh_token
            .or(old_refresh_token)
            .map(|token| Renewal {
                registration: self.registration.clone(),
                refresh_token: token.into(),
            });
        Ok(Tokens {
            bearer: bearer.clone(),
            renewal,
        })
    }
}

fn require_private(url: &Url) -> Result {
    if !http::is_private(url) {
        return Err(Error::refused(format!("the issuer's {url} is not https")));
    }
    Ok(())
}

async fn send(request: HttpRequest, ca: Option<&str>) -> Result<HttpResponse> {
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

/// Null if the token is not a JWT.
fn claims_of(token: &str) -> Value {
    jsonwebtoken::dangerous::insecure_decode_claims(token).unwrap_or_default()
}

fn has_audience(token: &str, audience: &str) -> bool {
    match &claims_of(token)["aud"] {
        Value::Array(all) => all.iter().any(|one| one == audience),
        only => only == audience,
    }
}

pub fn end_of(token: &str) -> Option<Timestamp> {
    Timestamp::from_second(claims_of(token)["exp"].as_i64()?).ok()
}
