//! The page of one kind's fields, from the schema in its CustomResourceDefinition.

use serde_json::Value;

use super::markdown::{code, one_of, sentence, table};
use crate::model::{crd, kind::Kind, policy::Policy};

const COLUMNS: [&str; 4] = ["Field", "Type", "Default", "Meaning"];

/// A bound in a schema, and the words for it. The limits on a text's length are left to the errors.
const BOUNDS: [(&str, &str, &str); 4] = [
    ("minimum", "It is at least", ""),
    ("maximum", "It is at most", ""),
    ("minItems", "It has at least", " entries"),
    ("maxItems", "It has at most", " entries"),
];

pub fn page(kind: Kind) -> String {
    let definition = crd::definition(kind, &Policy::default());
    let root = &definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
    let name = kind.name();
    let scope = if kind.is_namespaced() {
        "is in a tenant's namespace"
    } else {
        "is in no namespace"
    };

    let mut text = format!(
        "# {name} fields\n\n\
         This page lists every field of the kind {name}, whose `apiVersion` is `{}`.\n\
         A resource of this kind {scope}. Its fields are the same through REST and kubectl.\n\
         Where a default is a version of etcd, the installation's [setting](../settings.md) takes its place.\n",
        kind.api_version()
    );
    for (part, heading) in [("spec", "Spec"), ("status", "Status")] {
        let schema = &root["properties"][part];
        let mut rows = Vec::new();
        add_rows(&mut rows, "", schema);
        text += &format!("\n## {heading}\n\n{}\n\n", description(schema));
        text += &table(COLUMNS, &rows);
    }
    text
}

/// Adds a row for each field of an object, and then for the fields within that field.
fn add_rows(rows: &mut Vec<[String; 4]>, prefix: &str, object: &Value) {
    for (name, field) in object["properties"].as_object().into_iter().flatten() {
        let path = format!("{prefix}{name}");
        let mut meaning = vec![description(field)];
        meaning.extend(limits(field));
        meaning.extend(rules_about(name, object));
        rows.push([
            code(&path),
            type_name(field),
            default(name, object),
            meaning.join(" "),
        ]);

        add_rows(rows, &format!("{path}."), field);
        add_rows(rows, &format!("{path}[]."), &field["items"]);
        add_rows(rows, &format!("{path}.*."), &field["additionalProperties"]);
    }
}

fn description(schema: &Value) -> String {
    sentence(schema["description"].as_str().unwrap_or_default())
}

fn type_name(schema: &Value) -> String {
    match schema["type"].as_str() {
        Some("array") => format!("list of {}", type_name(&schema["items"])),
        Some("object") if schema["additionalProperties"].is_object() => {
            format!("map of {}", type_name(&schema["additionalProperties"]))
        }
        Some("string") if schema["format"] == "date-time" => "time".into(),
        Some(name) => name.into(),
        None => "integer or string".into(),
    }
}

fn default(name: &str, object: &Value) -> String {
    let is_required = entries(&object["required"]).any(|required| required == name);
    match &object["properties"][name]["default"] {
        Value::Null if is_required => "required".into(),
        // An object's own fields show their defaults.
        Value::Null | Value::Object(_) => String::new(),
        value => code(plain(value)),
    }
}

fn limits(field: &Value) -> Vec<String> {
    let mut sentences = Vec::new();
    let values: Vec<String> = entries(&field["enum"]).map(plain).collect();
    if !values.is_empty() {
        sentences.push(one_of(&values));
    }
    for (bound, words, unit) in BOUNDS {
        if let Some(number) = field[bound].as_number() {
            sentences.push(format!("{words} {number}{unit}."));
        }
    }
    sentences
}

/// What Kubernetes says when it refuses the field, by the rules of the object that has it.
fn rules_about(name: &str, object: &Value) -> Vec<String> {
    entries(&object["x-kubernetes-validations"])
        .filter(|rule| rule["fieldPath"] == format!(".{name}"))
        .map(|rule| format!("It {}.", plain(&rule["message"])))
        .collect()
}

fn entries(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// JSON, without the quotes around a string.
fn plain(value: &Value) -> String {
    match value.as_str() {
        Some(text) => text.into(),
        None => value.to_string(),
    }
}
