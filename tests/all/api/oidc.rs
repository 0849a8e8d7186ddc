//! Tokens from an OpenID Connect issuer, which the test itself serves.

use std::sync::Arc;

use axum::{Router, routing::get};
use http::StatusCode;
use jsonwebtoken::{Algorithm, EncodingKey, Header, jwk::Jwk};
use parking_lot::Mutex;
use tokio::net::TcpListener;

use super::steps::{api_only, who_am_i};
use crate::harness::*;

struct SigningKey {
    header: Header,
    key: EncodingKey,
}

impl SigningKey {
    async fn rsa() -> Self {
        let pem = shell("openssl genrsa 2048").await;
        let key = EncodingKey::from_rsa_pem(pem.as_bytes()).unwrap();
        Self::new(Algorithm::RS256, key)
    }

    async fn elliptic() -> Self {
        let pem = shell("openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256").await;
        let key = EncodingKey::from_ec_pem(pem.as_bytes()).unwrap();
        Self::new(Algorithm::ES256, key)
    }

    fn new(algorithm: Algorithm, key: EncodingKey) -> Self {
        let mut header = Header::new(algorithm);
        header.kid = Some(unique("key"));
        Self { header, key }
    }

    /// A key set with this key, after one of a type that Tapestry must skip.
    fn key_set(&self) -> Value {
        let public = Jwk::from_encoding_key(&self.key, self.header.alg).unwrap();
        let public = merged(json!(public), json!({"kid": self.header.kid}));
        json!({"keys": [{"kty": "unknown"}, public]})
    }
}

struct Issuer {
    url: String,
    /// While this is None, the issuer answers a request for its keys with 502.
    key_set: Arc<Mutex<Option<Value>>>,
}

impl Issuer {
    async fn start(key: &SigningKey) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let key_set = Arc::new(Mutex::new(Some(key.key_set())));

        let discovery = axum::Json(json!({"issuer": url, "jwks_uri": format!("{url}/keys")}));
        let served = key_set.clone();
        let serve_keys = async move || {
            let key_set = served.lock().clone();
            key_set.map(axum::Json).ok_or(StatusCode::BAD_GATEWAY)
        };
        let router = Router::new()
            .route("/.well-known/openid-configuration", get(async || discovery))
            .route("/keys", get(serve_keys));
        tokio::spawn(axum::serve(listener, router).into_future());

        Self { url, key_set }
    }

    /// The token claims the role `admin` and the group `admin`, and neither must count.
    fn token(&self, key: &SigningKey, more: Value) -> String {
        let claims = json!({
            "iss": self.url,
            "aud": "portal",
            "sub": "s",
            "exp": jiff::Timestamp::now().as_second() + 600,
            "roles": ["admin"],
            "realm": {"groups": ["ops", "admin"]},
        });
        jsonwebtoken::encode(&key.header, &merged(claims, more), &key.key).unwrap()
    }
}

#[tokio::test]
async fn an_issuers_groups_become_roles_through_a_key_rotation_and_an_outage() {
    let (first, second, unknown) = tokio::join!(
        SigningKey::rsa(),
        SigningKey::elliptic(),
        SigningKey::elliptic()
    );
    let issuer = Issuer::start(&first).await;
    let settings = [
        ("TAPESTRY_OIDC_ISSUER", issuer.url.as_str()),
        ("TAPESTRY_OIDC_AUDIENCE", "portal"),
        ("TAPESTRY_OIDC_GROUPS_CLAIM", "realm.groups"),
        ("TAPESTRY_ROLE_MAP", "ops=shop:editor,audit=viewer"),
    ];
    let tapestry = api_only(&settings).await;
    let sign_in = async |key: &SigningKey, claims: Value| {
        let token = issuer.token(key, claims);
        who_am_i(&tapestry, &token).await
    };

    let caller = sign_in(&first, json!({})).await.expect(200);
    assert_eq!(caller["roles"], json!(["shop:editor"]));
    assert!(caller["name"].is_null());
    let named = json!({"name": "", "email": "s@example.com"});
    let caller = sign_in(&first, named).await.expect(200);
    assert_eq!(caller["name"], "s@example.com");
    sign_in(&first, json!({"aud": "other"})).await.expect(401);
    let other_issuer = json!({"iss": "http://127.0.0.1:1"});
    sign_in(&first, other_issuer).await.expect(401);
    sign_in(&unknown, json!({})).await.expect(401);

    *issuer.key_set.lock() = Some(second.key_set());
    until(
        "the new key works",
        async || sign_in(&second, json!({})).await.status,
        |status| *status == 200,
    )
    .await;
    let never_seen = json!({"jti": "after the withdrawal"});
    sign_in(&first, never_seen).await.expect(401);

    // During an outage, a known key and Tapestry's own tokens go on working.
    *issuer.key_set.lock() = None;
    until(
        "the outage is seen",
        async || sign_in(&unknown, json!({})).await.status,
        |status| *status == 503,
    )
    .await;
    sign_in(&second, json!({})).await.expect(200);
    assert_eq!(tapestry.get("/me").await["roles"], json!(["admin"]));
}
