//! The OpenAPI document: the operations that the routes describe, and the schemas that they name.

mod operation;
mod patch_schema;
mod schemas;

use std::sync::Arc;

use serde_json::{Map, Value, json};
use utoipa::openapi::Ref;
use utoipa_axum::router::OpenApiRouter;

use super::{
    app::App,
    problem::{Problem, is_worth_retrying},
    reply::error::ERROR_RESPONSES,
    routes,
    schema_name::SchemaName,
};
use crate::model::object::to_json;

const INTRODUCTION: &str = "\
    Attaches Kubernetes clusters, and runs etcd clusters with their backups and restores.\n\n\
    Bodies are the manifests that kubectl takes, in JSON or YAML. A write answers 202 with an \
    operation, which succeeds when the real thing is done. Every error is an RFC 9457 problem \
    with a stable `code`.";

pub fn document() -> Value {
    to_json(&json!({
        "openapi": "3.1.0",
        "info": {
            "title": "Tapestry",
            "version": "1",
            "description": INTRODUCTION,
            "license": {"name": "Apache-2.0", "identifier": "Apache-2.0"},
        },
        "tags": tags(),
        "security": [{"bearer": []}],
        "paths": paths(),
        "components": {
            "securitySchemes": {
                "bearer": {
                    "type": "http",
                    "scheme": "bearer",
                    "bearerFormat": "JWT",
                    "description": "From `tapestry token`, or from the OIDC issuer.",
                },
            },
            "responses": error_responses(),
            "schemas": schemas::all(),
        },
    }))
}

fn tags() -> Value {
    json!([
        {
            "name": "clusterbindings",
            "description":
                "Kubernetes clusters that are attached to the host, their mirrored nodes, and the pods that they run for it.",
        },
        {"name": "etcdclusters", "description": "etcd clusters."},
        {"name": "etcdbackups", "description": "Backups of etcd clusters, once or on a schedule."},
        {
            "name": "etcdrestores",
            "description": "Restores, to a new cluster or in place of an existing one.",
        },
        {
            "name": "secrets",
            "description": "Keys and certificates for backups, restores and clusters to refer to.",
        },
        {"name": "etcdusers", "description": "Accounts in etcd, each with its own prefixes."},
        {"name": "backupstores", "description": "Buckets that tenants share without their keys."},
        {
            "name": "tenantpolicies",
            "description": "What tenants may order, and the backups that they get.",
        },
        {
            "name": "activity",
            "description": "Operations, events, audit entries and the change feed.",
        },
        {"name": "access", "description": "The caller and its namespaces."},
    ])
}

fn paths() -> Map<String, Value> {
    let mut router = OpenApiRouter::<Arc<App>>::default();
    for route in routes::all() {
        router = router.routes(route);
    }

    let mut paths = Map::new();
    for (path, item) in router.into_openapi().paths.paths {
        let mut by_method = to_json(&item);
        for (method, described) in by_method.as_object_mut().into_iter().flatten() {
            operation::complete(described, method, &path);
        }
        paths.insert(path, by_method);
    }
    paths
}

fn error_responses() -> Map<String, Value> {
    let problem = Ref::from_schema_name(Problem::name_in_document());
    let mut responses = Map::new();
    for error in ERROR_RESPONSES {
        let mut response = json!({
            "description": error.description,
            "content": {"application/problem+json": {"schema": problem}},
        });
        if is_worth_retrying(error.status) {
            response["headers"] = json!({
                "Retry-After": {"description": "Seconds to wait.", "schema": {"type": "string"}},
            });
        }
        responses.insert(error.name.into(), response);
    }
    responses
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_references_resolve(value: &Value, document: &Value) {
        if let Some(Value::String(reference)) = value.get("$ref") {
            let target = document.pointer(reference.trim_start_matches('#'));
            assert!(target.is_some(), "{reference} is not in the document");
        }

        let children: Vec<&Value> = match value {
            Value::Object(fields) => fields.values().collect(),
            Value::Array(items) => items.iter().collect(),
            _ => Vec::new(),
        };
        for child in children {
            assert_references_resolve(child, document);
        }
    }

    #[test]
    fn everything_that_the_document_refers_to_is_in_it() {
        let document = document();
        assert_references_resolve(&document, &document);
    }
}
