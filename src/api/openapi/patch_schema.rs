//! Derives the schema of a merge patch: nothing is required, nothing has a default, and null
//! removes.

use serde_json::{Map, Value, json};
use utoipa::openapi::Ref;

use crate::{api::schema_name::patch_name, model::schema};

/// Adds to `schemas` the schema `name`, which patches the schema `patched`. The objects that it
/// refers to get patch schemas too.
pub fn add(schemas: &mut Map<String, Value>, patched: &str, name: &str) {
    let fields = schemas
        .get(patched)
        .and_then(|schema| schema["properties"].as_object())
        .cloned()
        .unwrap_or_default();

    let mut properties = Map::new();
    for (field, mut property) in fields {
        schema::remove_keywords(&mut property, &["default"]);
        if let Some(nested) = referenced_object(schemas, &property) {
            let nested_patch = patch_name(&nested);
            add(schemas, &nested, &nested_patch);
            property = json!(Ref::from_schema_name(nested_patch));
        } else if let Some(map_values) = property.get_mut("additionalProperties") {
            *map_values = nullable(map_values.take());
        }
        properties.insert(field, nullable(property));
    }

    let patch = json!({
        "type": "object",
        "description": format!("Changes to one {patched}."),
        "properties": properties,
    });
    schemas.insert(name.into(), patch);
}

/// The name of the schema that `property` refers to, if that is an object.
fn referenced_object(schemas: &Map<String, Value>, property: &Value) -> Option<String> {
    let reference = property["$ref"].as_str()?;
    let name = reference.strip_prefix("#/components/schemas/")?;
    if schemas.get(name)?["type"] != "object" {
        return None;
    }
    Some(name.into())
}

fn nullable(mut schema: Value) -> Value {
    let null_type = json!({"type": "null"});
    if let Some(Value::Array(choices)) = schema.get_mut("anyOf") {
        choices.push(null_type);
        return schema;
    }
    json!({"description": schema["description"], "anyOf": [schema, null_type]})
}
