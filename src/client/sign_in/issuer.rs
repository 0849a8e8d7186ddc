//! Gets tokens from an OIDC issuer, and renews and revokes them.

use oauth2::{
    AuthType, AuthUrl, AuthorizationCode, ClientId, CsrfToken, DeviceAuthorizationUrl,
    EndpointNotSet, EndpointSet, ExtraTokenFields, PkceCodeChallenge, PkceCodeVerifier,
    RedirectUrl, RefreshToken, Scope, StandardDeviceAuthorizationResponse, StandardRevocableToken,
    StandardTokenResponse, TokenResponse, TokenUrl,
    basic::{
        BasicErrorResponse, BasicRevocationErrorResponse, BasicTokenIntrospectionResponse,
        BasicTokenType,
    },
};
use serde::{Deserialize, Serialize};

use url::Url;

use super::{
    claims::{claims_of, has_audience},
    config::{Registration, Renewal},
    discovery::{Discovery, OFFLINE_ACCESS},
    issuer_http::{require_private, send},
};
use crate::client::{
    error::{Error, Result},
    terminal::say,
};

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
        let request = http::Request::post(endpoint.as_str())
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
