use std::sync::Arc;

use axum::{Router, response::IntoResponse, routing::get};
use jsonwebtoken::{Algorithm, EncodingKey, Header, jwk::Jwk};
use parking_lot::Mutex;

use super::*;

struct Key(Header, EncodingKey);

impl Key {
    async fn generate(algorithm: Algorithm) -> Self {
        let key = match algorithm {
            Algorithm::RS256 => {
                EncodingKey::from_rsa_pem(shell("openssl genrsa 2048").await.as_bytes())
            }
            _ => EncodingKey::from_ec_pem(
                shell("openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256")
                    .await
                    .as_bytes(),
            ),
        };
        let mut header = Header::new(algorithm);
        header.kid = Some(unique("key"));
        Self(header, key.unwrap())
    }

    fn published(&self) -> Option<Value> {
        Some(
            json!({"keys": [{"kty": "unknown"}, merged(json!(Jwk::from_encoding_key(&self.1, self.0.alg).unwrap()), json!({"kid": self.0.kid}))]}),
        )
    }
}

#[tokio::test]
async fn an_issuers_groups_become_roles_through_a_key_rotation_and_an_outage() {
    let (first, second, unknown) = tokio::join!(
        Key::generate(Algorithm::RS256),
        Key::generate(Algorithm::ES256),
        Key::generate(Algorithm::ES256)
    );
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (issuer, keys) = (
        format!("http://{}", listener.local_addr().unwrap()),
        Arc::new(Mutex::new(first.published())),
    );
    let (discovery, served) = (
        axum::Json(json!({"issuer": issuer, "jwks_uri": format!("{issuer}/keys")})),
        keys.clone(),
    );
    let jwks = async move || {
        served
            .lock()
            .clone()
            .map(axum::Json)
            .ok_or(http::StatusCode::BAD_GATEWAY)
            .into_response()
    };
    tokio::spawn(
        axum::serve(
            listener,
            Router::new()
                .route("/.well-known/openid-configuration", get(async || discovery))
                .route("/keys", get(jwks)),
        )
        .into_future(),
    );
    let settings = [
        ("TAPESTRY_OIDC_ISSUER", issuer.as_str()),
        ("TAPESTRY_OIDC_AUDIENCE", "portal"),
        ("TAPESTRY_OIDC_GROUPS_CLAIM", "realm.groups"),
        ("TAPESTRY_ROLE_MAP", "ops=shop:editor,audit=viewer"),
    ];
    let tapestry = api_only(&settings).await;
    let me = async |key: &Key, more: Value| {
        let claims = json!({"iss": issuer, "aud": "portal", "sub": "s", "exp": jiff::Timestamp::now().as_second() + 600, "roles": ["admin"], "realm": {"groups": ["ops", "admin"]}});
        tapestry
            .send(
                tapestry.request("GET", "/me").bearer_auth(
                    jsonwebtoken::encode(&key.0, &merged(claims, more), &key.1).unwrap(),
                ),
            )
            .await
    };
    assert_eq!(
        me(&first, json!({})).await.expect(200)["roles"],
        json!(["shop:editor"])
    );
    me(&first, json!({"aud": "other"})).await.expect(401);
    me(&first, json!({"iss": "http://127.0.0.1:1"}))
        .await
        .expect(401);
    me(&unknown, json!({})).await.expect(401);

    *keys.lock() = second.published();
    until(
        "the new key works",
        async || me(&second, json!({})).await.status,
        |status| *status == 200,
    )
    .await;
    me(&first, json!({"jti": "after the withdrawal"}))
        .await
        .expect(401);

    *keys.lock() = None;
    until(
        "the outage is seen",
        async || me(&unknown, json!({})).await.status,
        |status| *status == 503,
    )
    .await;
    me(&second, json!({})).await.expect(200);
    assert_eq!(tapestry.get("/me").await["roles"], json!(["admin"]));
}
