//! Turns the text of a file into the bodies that the API takes. The server judges each spec. No I/O.

use serde_json::Value;

use super::secret;
use crate::{
    client::{
        error::{Error, Result},
        names,
    },
    model::{
        document,
        kind::{Key, Kind},
        text::NAMESPACE,
    },
};

/// kubectl's own note of a manifest. It would be stale at once, and can hold credentials.
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

#[derive(Debug)]
pub struct Manifest {
    pub key: Key,
    pub body: Value,
    /// Such as `shop.yaml, document 2 (etcdcluster/orders)`.
    pub place: String,
    /// What of the manifest is left out, if anything.
    pub note: Option<&'static str>,
}

#[derive(Clone, Copy)]
pub struct Namespaces<'a> {
    /// For a manifest that names none.
    pub default: &'a str,
    /// Whether a manifest that names another is refused.
    pub is_required: bool,
}

pub fn parse(file: &str, bytes: &[u8], namespaces: Namespaces) -> Vec<Result<Manifest>> {
    let documents = match document::decode(bytes).and_then(|text| document::several(&text)) {
        Ok(documents) => documents,
        Err(error) => return vec![Err(Error::refused(error).at(file))],
    };

    let mut objects = Vec::new();
    for (index, document) in documents.into_iter().enumerate() {
        add_objects(
            document,
            format!("{file}, document {}", index + 1),
            &mut objects,
        );
    }
    // A namespace is made on first use.
    objects.retain(|(_, object)| object["kind"] != "Namespace");
    let manifests = objects.into_iter();
    manifests
        .map(|(place, object)| manifest(object, &place, namespaces))
        .collect()
}

/// A list, such as `get -o yaml` prints, stands for its items.
fn add_objects(mut document: Value, place: String, objects: &mut Vec<(String, Value)>) {
    let kind = document["kind"].as_str().unwrap_or_default();
    if kind.ends_with("List")
        && let Some(items) = document.get_mut("items")
    {
        document = items.take();
    }
    match document {
        Value::Array(items) => {
            for (index, item) in items.into_iter().enumerate() {
                add_objects(item, format!("{place}, item {}", index + 1), objects);
            }
        }
        Value::Null => {}
        object => objects.push((place, object)),
    }
}

fn manifest(mut object: Value, place: &str, namespaces: Namespaces) -> Result<Manifest> {
    let key = key_of(&object, namespaces).map_err(|fault| Error::refused(fault).at(place))?;
    let place = format!("{place} ({})", names::label(&key));
    if let Some(Value::Object(annotations)) = object.pointer_mut("/metadata/annotations") {
        annotations.remove(LAST_APPLIED);
    }

    make_whole(&mut object);

    let mut note = None;
    if key.kind == Kind::Secret {
        note = secret::left_out(&object);
    }
    Ok(Manifest {
        key,
        body: object,
        place,
        note,
    })
}

/// kubectl takes `3.0` and `1e4` where a whole number is wanted.
fn make_whole(value: &mut Value) {
    match value {
        Value::Object(fields) => fields.values_mut().for_each(make_whole),
        Value::Array(items) => items.iter_mut().for_each(make_whole),
        Value::Number(number) if number.is_f64() => {
            let digits = number.as_f64().unwrap_or(f64::NAN).to_string();
            if let Ok(whole) = digits.parse::<i64>() {
                *value = whole.into();
            }
        }
        _ => {}
    }
}

impl Manifest {
    /// What a PUT takes.
    pub fn request_body(&self) -> Result<Value> {
        if self.key.kind == Kind::Secret {
            return secret::values(&self.body);
        }
        Ok(self.body.clone())
    }
}

fn key_of(object: &Value, namespaces: Namespaces) -> Result<Key, String> {
    if !object.is_object() {
        return Err("it is not a manifest, which has apiVersion, kind and metadata".into());
    }
    let kind = kind_of(object)?;
    let name = match &object["metadata"]["name"] {
        Value::String(name) if !name.is_empty() => name,
        Value::String(_) | Value::Null => return Err("metadata.name: is required".into()),
        _ => return Err("metadata.name: must be a string, so put it in quotes".into()),
    };

    let default = namespaces.default;
    let namespace = match &object["metadata"]["namespace"] {
        _ if !kind.is_namespaced() => "",
        Value::Null => default,
        Value::String(named) if named.is_empty() => default,
        Value::String(named) if namespaces.is_required && named != default => {
            return Err(format!(
                "metadata.namespace: is {named}, but -n is {default}"
            ));
        }
        Value::String(named) if NAMESPACE.fits(named) => named,
        _ => return Err("metadata.namespace: is not a namespace's name, such as team-a".into()),
    };
    Ok(kind.key(namespace, name))
}

fn kind_of(object: &Value) -> Result<Kind, String> {
    let Some(name) = object["kind"].as_str() else {
        return Err("kind: is required".into());
    };
    let Some(kind) = Kind::named(name) else {
        let known = Kind::ALL.map(Kind::name).join(", ");
        return Err(format!(
            "kind: {name:.63} is not one of Tapestry's, which are {known}"
        ));
    };
    let api_version = &object["apiVersion"];
    if !api_version.is_null() && api_version != kind.api_version() {
        return Err(format!("apiVersion: must be {}", kind.api_version()));
    }
    Ok(kind)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const SHOP: Namespaces = Namespaces {
        default: "shop",
        is_required: true,
    };
    const YAML: &str = "\
kind: EtcdCluster
metadata: {name: a}
spec: {paused: true, size: 3}
---
kind: EtcdUser
metadata: {name: b}
";

    fn bodies(bytes: &[u8]) -> Vec<Value> {
        let manifests = parse("f", bytes, SHOP).into_iter();
        manifests.map(|manifest| manifest.unwrap().body).collect()
    }

    #[test]
    fn a_file_as_people_save_it_gives_the_same_manifests() {
        let clean = bodies(YAML.as_bytes());
        assert_eq!(clean.len(), 2);
        let (a, b) = (&clean[0], &clean[1]);

        let utf16 = format!("\u{feff}{YAML}");
        let utf16: Vec<u8> = utf16.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(bodies(&utf16), clean);
        for text in [
            format!("\u{feff}{}", YAML.replace('\n', "\r\n")),
            format!("---\n# A comment.\n---\n{YAML}---\n...\n"),
            format!("kind: Namespace\nmetadata: {{name: shop}}\n---\n{YAML}"),
            YAML.replace("true", "yes"),
            YAML.replace("3", "3.0"),
            YAML.trim_end().into(),
            format!("{a:#}\n{b}"),
            format!("{a}\n---\n{b}"),
            format!("{:#}", json!([a, b])).replace("  ", "\t"),
            json!({"kind": "List", "items": [a, b]}).to_string(),
        ] {
            assert_eq!(bodies(text.as_bytes()), clean, "{text}");
        }
    }

    #[test]
    fn a_refusal_names_the_file_the_document_and_the_field() {
        for (text, expected) in [
            ("a: [", "f: it is not valid YAML at line 1"),
            (
                r#"{"a": 1, "a": 2}"#,
                "f: it has the same key twice at line 1",
            ),
            (r#"{"a": 1 "b": 2}"#, "f: it is not valid JSON"),
            ("hello", "f, document 1: it is not a manifest"),
            ("kind: Pod", "f, document 1: kind: Pod is not one of"),
            (
                "kind: List\nitems: [{kind: Secret}]",
                "f, document 1, item 1: metadata.name: is",
            ),
            (
                "{kind: Secret, apiVersion: v2}",
                "f, document 1: apiVersion: must be v1",
            ),
            (
                "{kind: Secret, metadata: {name: a, namespace: b}}",
                "f, document 1: metadata.namespace: is b, but -n is shop",
            ),
            (
                &"a: 1\n---\n".repeat(1025),
                "f: it has more than 1024 documents",
            ),
        ] {
            let error = parse("f", text.as_bytes(), SHOP).remove(0).unwrap_err();
            assert!(error.lines[0].starts_with(expected), "{error}");
        }
    }
}
