//! Who may call what. The routes come from the OpenAPI document, so a new one is tested too.

use jsonwebtoken::{EncodingKey, Header};

use super::steps::{api_only, current_cursor, idle_schedule, who_am_i};
use crate::harness::*;

/// Names a member, a choice or a claim. All else in a path exists.
const MISSING: &str = "missing";

/// A token for each kind of caller.
struct Tokens {
    viewer: String,
    editor: String,
    /// An editor of another tenant.
    stranger: String,
    global_viewer: String,
}

struct Route<'a> {
    method: String,
    /// The path as the document has it.
    template: &'a str,
    /// The template, filled in so that it names the first tenant's resources.
    path: String,
    /// The documented replies, by status.
    responses: &'a Value,
}

#[tokio::test]
async fn every_route_in_the_document_checks_who_is_calling() {
    let tapestry = api_only(&[]).await;
    let tenant = &tapestry.namespace;
    let tokens = Tokens {
        viewer: tapestry.token_for(&[&format!("{tenant}:viewer")]),
        editor: tapestry.token_for(&[&format!("{tenant}:editor")]),
        stranger: tapestry.token_for(&[&format!("{}-b:editor", tapestry.prefix)]),
        global_viewer: tapestry.token_for(&["viewer"]),
    };
    let feed = format!("/changes?cursor={}", current_cursor(&tapestry).await);
    let document_url = format!("{}/openapi.json", tapestry.url);
    let reply = reqwest::get(document_url).await.unwrap();
    let document: Value = reply.json().await.unwrap();

    let operation = order_hidden_resources(&tapestry).await;
    tapestry.until_mentions(&feed, "private").await;

    let mut routes = Vec::new();
    for (template, methods) in document["paths"].as_object().unwrap() {
        let path = template
            .replace("/api/v1", "")
            .replace("{namespace}", tenant)
            .replace("{name}", "hidden")
            .replace("{member}", MISSING)
            .replace("{choice}", MISSING)
            .replace("{claim}", MISSING)
            .replace("/operations/{id}", &operation)
            .replace("/changes", &feed);
        for (method, description) in methods.as_object().unwrap() {
            routes.push(Route {
                method: method.to_uppercase(),
                template,
                path: path.clone(),
                responses: &description["responses"],
            });
        }
    }
    // Deletes go last, since the other routes need the resources.
    routes.sort_by_key(|route| route.method == "DELETE");
    assert!(routes.len() > 70);

    for route in routes {
        route.check_outsiders(&tapestry, &tokens).await;
        route.check_roles(&tapestry, &tokens).await;
    }
}

/// Orders one resource of each kind, all called `hidden`, and returns the first operation. The
/// word `private` occurs only in the specs of the kinds that are in no namespace.
async fn order_hidden_resources(tapestry: &Tapestry) -> String {
    let operation = tapestry.order("etcdclusters/hidden", json!({})).await;

    let backup = idle_schedule(tapestry, json!({}));
    tapestry.order("etcdbackups/hidden", backup).await;

    let restore = json!({"clusterName": "other", "restoreType": "New", "backupName": "hidden"});
    tapestry.order("etcdrestores/hidden", restore).await;

    let secret = json!({"stringData": {}});
    tapestry.submit("PUT", "secrets/hidden", secret).await;

    let binding = json!({
        "secretRef": {"name": "private", "namespace": tapestry.namespace},
        "mountNamespace": "m",
        "allowedNamespaces": [tapestry.namespace],
    });
    tapestry.order("/clusterbindings/hidden", binding).await;
    let user = json!({"clusterName": "other", "grants": []});
    tapestry.order("etcdusers/hidden", user).await;
    let store = json!({
        "storageType": "S3",
        "s3": {"bucket": "private", "endpoint": "http://127.0.0.1:9", "credentialsSecret": "private"},
        "allowedNamespaces": [tapestry.namespace],
    });
    tapestry.order("/backupstores/hidden", store).await;
    let policy = json!({"namespaces": ["private"]});
    tapestry.order("/tenantpolicies/hidden", policy).await;
    operation
}

impl Route<'_> {
    fn needs_editor(&self) -> bool {
        self.method != "GET" || self.path.ends_with("/credentials") || self.path.ends_with("/logs")
    }

    fn needs_global_role(&self) -> bool {
        let is_namespaced = self.template.contains("{namespace}");
        let is_for_platform = self.path.ends_with("/nodes")
            || self.path.ends_with("/pods")
            || self.path.starts_with("/tenantpolicies");
        !is_namespaced && (self.method != "GET" || is_for_platform)
    }

    async fn call(&self, tapestry: &Tapestry, token: &str) -> Reply {
        let request = tapestry
            .request(&self.method, &self.path)
            .bearer_auth(token)
            .json(&json!({"bad": true}));
        tapestry.send(request).await
    }

    /// Neither an anonymous caller nor another tenant learns that the resources exist.
    async fn check_outsiders(&self, tapestry: &Tapestry, tokens: &Tokens) {
        let Self { method, path, .. } = self;
        let anonymous = self.call(tapestry, "").await;
        assert_eq!(anonymous.status, 401, "{method} {path}");

        let reply = self.call(tapestry, &tokens.stranger).await;
        let context = format!("{method} {path}: {reply:?}");
        if self.needs_global_role() {
            assert_eq!(reply.status, 403, "{context}");
        } else if self.template.contains('{') {
            assert_eq!(reply.status, 404, "{context}");
        } else {
            assert_eq!(reply.status, 200, "{context}");
            assert!(!reply.body.mentions("hidden"), "{context}");
        }
    }

    async fn check_roles(&self, tapestry: &Tapestry, tokens: &Tokens) {
        let Self { method, path, .. } = self;
        let callers = [
            (
                &tokens.viewer,
                self.needs_editor() || self.needs_global_role(),
            ),
            (&tokens.global_viewer, self.needs_editor()),
            (&tokens.editor, self.needs_global_role()),
        ];

        for (token, is_refused) in callers {
            let reply = self.call(tapestry, token).await;
            let context = format!("{method} {path}: {reply:?}");
            if is_refused {
                assert_eq!(reply.status, 403, "{context}");
            } else {
                assert!(![401, 403].contains(&reply.status), "{context}");
                assert!(reply.status != 404 || path.contains(MISSING), "{context}");
            }

            if *token != tokens.global_viewer {
                assert!(
                    !reply.body.mentions("private"),
                    "{method} {path} shows a tenant a spec of the platform's"
                );
            }
            let documented = &self.responses[reply.status.to_string()];
            assert!(documented.is_object(), "not documented: {context}");
        }
    }
}

#[tokio::test]
async fn only_a_current_token_of_the_right_signer_issuer_and_audience_is_accepted() {
    let tapestry = api_only(&[]).await;
    let secret = &tapestry.variables["TAPESTRY_JWT_SECRET"];
    let now = jiff::Timestamp::now().as_second();
    let sign = |secret: &str, more: Value| {
        let claims = json!({
            "iss": "tapestry",
            "aud": "tapestry",
            "sub": "s",
            "roles": ["admin"],
            "exp": now + 600,
        });
        let key = EncodingKey::from_secret(secret.as_bytes()).unwrap();
        jsonwebtoken::encode(&Header::default(), &merged(claims, more), &key).unwrap()
    };

    let good = sign(secret, json!({}));
    let good_claims = good.split('.').nth(1).unwrap();
    let bad_tokens = [
        sign(secret, json!({"exp": now - 60})),
        sign(secret, json!({"exp": null})),
        sign(secret, json!({"iss": "other"})),
        sign(secret, json!({"iss": null})),
        sign(secret, json!({"aud": "other"})),
        sign(secret, json!({"aud": null})),
        sign(secret, json!({"nbf": now + 300})),
        // Its header is {"alg":"none"}.
        format!("eyJhbGciOiJub25lIn0.{good_claims}."),
        sign(&"x".repeat(40), json!({})),
    ];
    for token in bad_tokens {
        let problem = who_am_i(&tapestry, &token).await.expect(401);
        assert_eq!(problem["code"], "unauthenticated");
    }

    let caller = who_am_i(&tapestry, &good).await.expect(200);
    assert_eq!(caller["roles"], json!(["admin"]));
}
