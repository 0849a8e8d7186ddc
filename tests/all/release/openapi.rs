//! Today's OpenAPI document must serve every client that was generated from a frozen one.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{
    fixtures::{Release, read_json, todays_output},
    schema::{Comparison, Direction, assert_reported, elements, entries},
};

/// Generated clients take their method and class names from the first two.
const FIXED_IN_OPERATION: [&str; 4] = ["operationId", "tags", "x-role", "security"];

/// The two documents, which a `$ref` in either needs.
struct Documents<'a> {
    frozen: &'a Value,
    today: &'a Value,
    comparison: Comparison,
}

fn compare(frozen: &Value, today: &Value) -> Vec<String> {
    let mut documents = Documents {
        frozen,
        today,
        comparison: Comparison::default(),
    };
    documents.routes();
    documents.named_schemas();
    documents.comparison.breaking_changes
}

impl Documents<'_> {
    fn routes(&mut self) {
        let frozen = self.frozen;
        let today = self.today;
        self.comparison
            .unchanged("document", &["security"], frozen, today);

        for (path, methods) in entries(&frozen["paths"]) {
            for (method, frozen_operation) in entries(methods) {
                let place = format!("{method} {path}");
                let todays_operation = &today["paths"][path][method];
                if self.comparison.still_exists(&place, todays_operation) {
                    self.operation(&place, frozen_operation, todays_operation);
                }
            }
        }
    }

    fn operation(&mut self, place: &str, frozen: &Value, today: &Value) {
        self.comparison
            .unchanged(place, &FIXED_IN_OPERATION, frozen, today);
        self.parameters(place, frozen, today);
        self.request_body(place, &frozen["requestBody"], &today["requestBody"]);

        for (status, frozen_response) in entries(&frozen["responses"]) {
            let place = format!("{place} response {status}");
            let todays_response = &today["responses"][status];
            if self.comparison.still_exists(&place, todays_response) {
                self.response(&place, frozen_response, todays_response);
            }
        }
    }

    fn parameters(&mut self, place: &str, frozen: &Value, today: &Value) {
        for parameter in elements(&frozen["parameters"]) {
            let place = format!("{place} parameter {}", parameter["name"]);
            let todays = same_parameter(today, parameter);
            if self.comparison.still_exists(&place, todays) {
                self.inner_schema(&place, Direction::Request, parameter, todays);
            }
        }

        for parameter in elements(&today["parameters"]) {
            let place = format!("{place} parameter {}", parameter["name"]);
            self.not_newly_required(&place, same_parameter(frozen, parameter), parameter);
        }
    }

    fn request_body(&mut self, place: &str, frozen: &Value, today: &Value) {
        let place = format!("{place} body");
        self.not_newly_required(&place, frozen, today);
        self.schemas_under("content", &place, Direction::Request, frozen, today);
    }

    fn response(&mut self, place: &str, frozen: &Value, today: &Value) {
        self.comparison.unchanged(place, &["$ref"], frozen, today);

        let frozen = resolve(self.frozen, frozen);
        let today = resolve(self.today, today);
        self.schemas_under("content", place, Direction::Reply, frozen, today);
        self.schemas_under("headers", place, Direction::Reply, frozen, today);
    }

    fn not_newly_required(&mut self, place: &str, frozen: &Value, today: &Value) {
        if today["required"] == true && frozen["required"] != true {
            self.comparison.report(place, "is newly required");
        }
    }

    /// Compares a map of media types or of headers, each of which has a schema.
    fn schemas_under(
        &mut self,
        key: &str,
        place: &str,
        direction: Direction,
        frozen: &Value,
        today: &Value,
    ) {
        for (name, frozen_entry) in entries(&frozen[key]) {
            let place = format!("{place} {name}");
            let todays_entry = &today[key][name];
            if self.comparison.still_exists(&place, todays_entry) {
                self.inner_schema(&place, direction, frozen_entry, todays_entry);
            }
        }
    }

    fn inner_schema(&mut self, place: &str, direction: Direction, frozen: &Value, today: &Value) {
        self.comparison
            .schema(place, direction, &frozen["schema"], &today["schema"]);
    }

    fn named_schemas(&mut self) {
        let frozen = self.frozen;
        let today = self.today;
        let in_requests = references_from(frozen, &["parameters", "requestBody"]);
        let in_replies = references_from(frozen, &["responses"]);

        for (name, frozen_schema) in entries(&frozen["components"]["schemas"]) {
            let reference = format!("#/components/schemas/{name}");
            let direction = if !in_requests.contains(&reference) {
                Direction::Reply
            } else if !in_replies.contains(&reference) {
                Direction::Request
            } else {
                Direction::Both
            };

            let todays_schema = &today["components"]["schemas"][name];
            if self.comparison.still_exists(name, todays_schema) {
                self.comparison
                    .schema(name, direction, frozen_schema, todays_schema);
            }
        }
    }
}

/// The operation's parameter with the same name and location, or null.
fn same_parameter<'a>(operation: &'a Value, wanted: &Value) -> &'a Value {
    elements(&operation["parameters"])
        .iter()
        .find(|parameter| parameter["name"] == wanted["name"] && parameter["in"] == wanted["in"])
        .unwrap_or(&Value::Null)
}

/// What a `$ref` points to, or the value itself if it has none.
fn resolve<'a>(document: &'a Value, value: &'a Value) -> &'a Value {
    let Some(reference) = value["$ref"].as_str() else {
        return value;
    };
    let pointer = reference.trim_start_matches('#');
    document.pointer(pointer).unwrap_or(&Value::Null)
}

/// Every `$ref` that can be reached from these parts of any operation.
fn references_from(document: &Value, parts: &[&str]) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for (_, methods) in entries(&document["paths"]) {
        for (_, operation) in entries(methods) {
            for &part in parts {
                collect_references(document, &operation[part], &mut found);
            }
        }
    }
    found
}

fn collect_references(document: &Value, value: &Value, found: &mut BTreeSet<String>) {
    if let Some(reference) = value["$ref"].as_str()
        && found.insert(reference.to_owned())
    {
        collect_references(document, resolve(document, value), found);
    }

    for (_, child) in entries(value) {
        collect_references(document, child, found);
    }
    for child in elements(value) {
        collect_references(document, child, found);
    }
}

#[test]
fn the_api_offers_all_that_each_release_did() {
    let today: Value = serde_json::from_str(&todays_output(&["openapi"])).unwrap();
    for release in Release::all() {
        let frozen = read_json(&release.path("openapi.json"));
        release.assert_compatible(&compare(&frozen, &today));
    }
}

/// Compares a sample document with itself after a JSON merge patch.
fn compare_patched_sample(patch: &Value) -> Vec<String> {
    let operation = json!({
        "operationId": "putThing",
        "x-role": "editor",
        "parameters": [{"name": "wait", "in": "query", "schema": {"type": "string"}}],
        "requestBody": {"content": {"json": {"schema": {"$ref": "#/components/schemas/Input"}}}},
        "responses": {"200": {"$ref": "#/components/responses/Done"}},
    });
    let response = json!({
        "headers": {"ETag": {"schema": {"type": "string"}}},
        "content": {"json": {"schema": {"$ref": "#/components/schemas/Output"}}},
    });
    let schema = json!({"required": ["a"], "properties": {"a": {}, "b": {}}});
    let frozen = json!({
        "paths": {"/things": {"put": operation}},
        "components": {
            "responses": {"Done": response},
            "schemas": {"Input": schema, "Output": schema},
        },
    });

    let mut today = frozen.clone();
    json_patch::merge(&mut today, patch);
    compare(&frozen, &today)
}

#[test]
fn a_route_that_goes_or_changes_is_reported() {
    let no_route = json!({"paths": {"/things": null}});
    assert_reported(&compare_patched_sample(&no_route), "put /things: is gone");

    let table = [
        ("put /things: is gone", Value::Null),
        ("operationId changed", json!({"operationId": "setThing"})),
        ("x-role changed", json!({"x-role": "admin"})),
        ("\"wait\": is gone", json!({"parameters": []})),
        (
            "\"wait\": is gone",
            json!({"parameters": [{"name": "wait", "in": "header"}]}),
        ),
        (
            "\"wait\": type changed",
            json!({"parameters": [{"name": "wait", "in": "query", "schema": {"type": "number"}}]}),
        ),
        (
            "\"wait\": is newly required",
            json!({"parameters": [{"name": "wait", "in": "query", "required": true}]}),
        ),
        (
            "\"added\": is newly required",
            json!({"parameters": [{"name": "added", "in": "query", "required": true}]}),
        ),
        ("body json: is gone", json!({"requestBody": null})),
        (
            "body: is newly required",
            json!({"requestBody": {"required": true}}),
        ),
        (
            "body json: $ref changed",
            json!({"requestBody": {"content": {"json": {"schema": {"$ref": "Other"}}}}}),
        ),
        ("response 200: is gone", json!({"responses": {"200": null}})),
    ];
    for (expected, operation) in table {
        let patch = json!({"paths": {"/things": {"put": operation}}});
        assert_reported(&compare_patched_sample(&patch), expected);
    }
}

#[test]
fn a_component_that_goes_or_gets_stricter_is_reported() {
    let table = [
        (
            "ETag: is gone",
            json!({"responses": {"Done": {"headers": null}}}),
        ),
        ("Output: is gone", json!({"schemas": {"Output": null}})),
        (
            "Output.b: is gone",
            json!({"schemas": {"Output": {"properties": {"b": null}}}}),
        ),
        (
            "Input: \"b\" is newly required",
            json!({"schemas": {"Input": {"required": ["a", "b"]}}}),
        ),
        (
            "Output: required lost \"a\"",
            json!({"schemas": {"Output": {"required": []}}}),
        ),
    ];
    for (expected, components) in table {
        let patch = json!({"components": components});
        assert_reported(&compare_patched_sample(&patch), expected);
    }
}

#[test]
fn additions_pass() {
    let operation = json!({
        "parameters": [
            {"name": "added", "in": "query"},
            {"name": "wait", "in": "query", "schema": {"type": "string"}},
        ],
        "responses": {"404": {}},
    });
    let patch = json!({
        "paths": {"/others": {"get": {}}, "/things": {"get": {}, "put": operation}},
        "components": {
            "responses": {"Done": {"headers": {"Location": {}}}},
            "schemas": {"Added": {}, "Input": {"required": []}, "Output": {"required": ["a", "b"]}},
        },
    });
    let breaking_changes = compare_patched_sample(&patch);
    assert!(breaking_changes.is_empty(), "{breaking_changes:?}");
}
