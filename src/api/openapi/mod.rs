//! The OpenAPI document, made from the table of routes.

mod schemas;

use std::collections::{BTreeMap, BTreeSet};

use http::Method;
use schemas::reference;
use serde_json::{Map, Value, json};

use super::{
    route::{Access, PREFIX, Parameter, Route},
    routes,
};
use crate::model::{crd, kind::Kind, object::to_json, text};

const INTRODUCTION: &str = "Attaches Kubernetes clusters, and runs etcd clusters with their backups and restores.

Bodies are the manifests that kubectl takes, in JSON or YAML. A write answers 202 with an operation, \
which succeeds when the real thing is done. Every error is an RFC 9457 problem with a stable `code`.";

const TAGS: [(&str, &str); 7] = [
    (
        "clusterbindings",
        "Kubernetes clusters that are attached to the host, and their mirrored nodes.",
    ),
    ("etcdclusters", "etcd clusters."),
    (
        "etcdbackups",
        "Backups of etcd clusters, once or on a schedule.",
    ),
    (
        "etcdrestores",
        "Restores, to a new cluster or in place of an existing one.",
    ),
    (
        "secrets",
        "Keys and certificates for backups, restores and clusters to refer to.",
    ),
    ("activity", "Operations, events and the change feed."),
    ("access", "The caller and its namespaces."),
];

const ERRORS: [(u16, &str, &str); 12] = [
    (
        400,
        "BadRequest",
        "The body cannot be read (`malformed`), or a parameter is wrong (`bad_parameter`).",
    ),
    (
        401,
        "Unauthenticated",
        "The token is missing or not valid (`unauthenticated`).",
    ),
    (403, "Forbidden", "The caller lacks the role (`forbidden`)."),
    (
        404,
        "NotFound",
        "There is no such thing, or it is another tenant's (`not_found`).",
    ),
    (
        409,
        "Conflict",
        "The resource's state forbids it: `already_exists`, `deleting`, `owned_by_kubernetes`, `protected`, `in_use`, `busy`, `not_applicable` or `not_ready`.",
    ),
    (
        410,
        "Gone",
        "The cursor is too old, or from before a database restore (`cursor_expired`). List again.",
    ),
    (
        412,
        "PreconditionFailed",
        "The resource no longer has the ETag in `If-Match` (`precondition_failed`).",
    ),
    (
        413,
        "TooLarge",
        "The body is larger than 1 MiB (`too_large`).",
    ),
    (
        422,
        "Invalid",
        "The fields in `errors` are wrong (`invalid`), or the key was used for another request (`idempotency_key_reused`).",
    ),
    (
        429,
        "TooManyRequests",
        "The server (`overloaded`) or the resource (`contended`) is busy. Try again after `Retry-After`.",
    ),
    (
        500,
        "Internal",
        "A fault of the server's (`internal`). Its log has the cause, under the request's ID.",
    ),
    (
        503,
        "Unavailable",
        "Postgres, Kubernetes or the identity provider cannot be reached (`unavailable`). A write may still have been recorded, so repeat it under the same `Idempotency-Key`.",
    ),
];

pub fn document() -> Value {
    let mut paths: BTreeMap<String, Map<String, Value>> = BTreeMap::new();
    for route in routes::all() {
        paths
            .entry(format!("{PREFIX}{}", route.path))
            .or_default()
            .insert(route.method.as_str().to_lowercase(), operation(&route));
    }
    let problem = |(status, name, description): (u16, &str, &str)| {
        let headers = [429, 503]
            .contains(&status)
            .then(|| json!({"Retry-After": header("Seconds to wait.")}));
        (
            name.to_owned(),
            json!({"description": description, "headers": headers, "content": {"application/problem+json": {"schema": reference("Problem")}}}),
        )
    };
    to_json(&json!({
        "openapi": "3.1.0",
        "info": {"title": "Tapestry", "version": "1", "description": INTRODUCTION, "license": {"name": "Apache-2.0", "identifier": "Apache-2.0"}},
        "tags": TAGS.map(|(name, description)| json!({"name": name, "description": description})),
        "security": [{"bearer": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer", "bearerFormat": "JWT", "description": "From `tapestry token`, or from the OIDC issuer."}},
            "responses": Map::from_iter(ERRORS.map(problem)),
            "schemas": schemas::all(),
        },
    }))
}

fn header(description: &str) -> Value {
    json!({"description": description, "schema": {"type": "string"}})
}

fn operation(route: &Route) -> Value {
    let in_namespace = route.path.contains("{namespace}");
    let (role, who) = match (route.access, in_namespace) {
        (Access::Filtered, _) => ("any", "Any caller may use it."),
        (Access::Viewer, true) => ("viewer", "It needs a viewer of the namespace."),
        (Access::Viewer, false) => ("viewer", "It needs the role `viewer` or `admin`."),
        (Access::Editor, true) => ("editor", "It needs an editor of the namespace."),
        (Access::Editor, false) => ("admin", "It needs the role `admin`."),
    };
    let media_type = if route.method == Method::PATCH {
        "application/merge-patch+json"
    } else {
        "application/json"
    };
    json!({
        "operationId": route.id,
        "summary": route.summary,
        "description": format!("{} {who}", route.description).trim(),
        "tags": [route.tag],
        "x-role": role,
        "parameters": parameters(route),
        "requestBody": route.body.as_ref().map(|schema| json!({
            "required": true,
            "description": "The same document is taken in YAML, as `application/yaml`.",
            "content": {media_type: {"schema": reference(schema)}},
        })),
        "responses": responses(route),
    })
}

fn parameters(route: &Route) -> Vec<Value> {
    let in_path = route.path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}')).map(|name| {
        let (description, form) = match name {
            "namespace" => ("The tenant.", &text::NAMESPACE),
            "member" => ("The member's name, from `status.members`.", &text::RESOURCE_NAME),
            "id" => ("The operation's ID.", &text::RESOURCE_NAME),
            _ => ("The resource's name.", crd::name_form(route.kind.unwrap_or(Kind::Secret))),
        };
        json!({"name": name, "in": "path", "required": true, "description": description, "schema": {"type": "string", "pattern": form.pattern, "maxLength": form.longest}})
    });
    let others = route.parameters.iter().map(|parameter| {
        let (name, description) = parameter.describe();
        json!({"name": name, "in": if parameter.is_header() { "header" } else { "query" }, "description": description, "schema": parameter.schema()})
    });
    in_path.chain(others).collect()
}

fn responses(route: &Route) -> Map<String, Value> {
    let reply = |description: &str, schema: &str, headers: Value| json!({"description": description, "headers": headers, "content": {"application/json": {"schema": reference(schema)}}});
    let mut responses = Map::new();
    if route.method == Method::GET {
        let versioned = Kind::CUSTOM.iter().any(|kind| kind.name() == route.reply);
        let headers = json!(
            versioned.then(|| json!({"ETag": header("For `If-Match`. It covers the spec, labels and annotations, but not status.")}))
        );
        responses.insert(
            "200".into(),
            reply("What was asked for.", &route.reply, headers),
        );
    } else {
        responses.insert(
            "202".into(),
            reply(
                "The request is recorded, and will be carried out.",
                &route.reply,
                json!({"Location": header("The operation's URL.")}),
            ),
        );
    }
    if let Some(kind) = route
        .kind
        .filter(|_| route.parameters.contains(&Parameter::ValidateOnly))
    {
        responses.insert(
            "200".into(),
            reply(
                "With `validateOnly`: the resource as it would be.",
                kind.name(),
                Value::Null,
            ),
        );
    }
    let mut errors = BTreeSet::from([400, 401, 429, 500, 503]);
    errors.extend(&route.errors);
    let forbids = route.access == Access::Editor
        || (route.access == Access::Viewer && !route.path.contains("{namespace}"));
    let implied = [
        (403, forbids),
        (404, route.path.contains('{')),
        (412, route.method != Method::GET),
        (413, route.body.is_some()),
    ];
    errors.extend(
        implied
            .into_iter()
            .filter_map(|(status, possible)| possible.then_some(status)),
    );
    for (status, name, _) in ERRORS.iter().filter(|(status, ..)| errors.contains(status)) {
        responses.insert(
            status.to_string(),
            json!({"$ref": format!("#/components/responses/{name}")}),
        );
    }
    responses
}
