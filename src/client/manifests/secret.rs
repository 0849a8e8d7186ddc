//! Turns a Secret as kubectl takes it into the values that the API takes. No fault quotes a value.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Map, Value, json};

use crate::client::error::{Error, Result};

const FIELDS: [&str; 7] = [
    "apiVersion",
    "kind",
    "metadata",
    "type",
    "immutable",
    "data",
    "stringData",
];

pub fn left_out(secret: &Value) -> Option<&'static str> {
    let has_any = |field: &str| {
        let map = secret["metadata"][field].as_object();
        map.is_some_and(|map| !map.is_empty())
    };
    let has_more = has_any("labels") || has_any("annotations") || secret["immutable"] == true;
    has_more.then_some("only its values are kept, and not its labels, annotations or immutable")
}

pub fn values(secret: &Value) -> Result<Value> {
    if secret.get("keys").is_some() {
        return Err(Error::refused(
            "keys: this is a Secret as `get` shows it, with no values; give stringData instead",
        ));
    }
    let mut fields = secret.as_object().into_iter().flat_map(Map::keys);
    if let Some(unknown) = fields.find(|field| !FIELDS.contains(&field.as_str())) {
        return Err(Error::refused(format!(
            "{unknown:.63}: is not a known field; a Secret's values are in stringData or data"
        )));
    }

    let mut values = Map::new();
    for (key, encoded) in section(secret, "data")? {
        let text =
            decode(&encoded).map_err(|fault| Error::refused(format!("data.{key}: {fault}")))?;
        values.insert(key, text.into());
    }
    // As in Kubernetes, these go before those of `data`.
    values.extend(section(secret, "stringData")?);
    Ok(json!({"stringData": values}))
}

fn section(secret: &Value, field: &str) -> Result<Map<String, Value>> {
    match &secret[field] {
        Value::Null => Ok(Map::new()),
        Value::Object(values) => Ok(values.clone()),
        _ => Err(Error::refused(format!(
            "{field}: must be an object of strings"
        ))),
    }
}

fn decode(encoded: &Value) -> Result<String, &'static str> {
    const NOT_BASE64: &str = "is not base64; plain text goes in stringData";

    if encoded.is_null() {
        return Ok(String::new());
    }
    let unwrapped: String = encoded
        .as_str()
        .ok_or(NOT_BASE64)?
        .split_whitespace()
        .collect();
    let bytes = BASE64_STANDARD.decode(unwrapped).map_err(|_| NOT_BASE64)?;
    String::from_utf8(bytes)
        .map_err(|_| "is not text once it is decoded, and only text can be sent")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn data_is_decoded_and_string_data_goes_first() {
        let secret = json!({"data": {"a": "b25l", "b": "dH\ndv\n"}, "stringData": {"a": "1"}});
        assert_eq!(
            values(&secret).unwrap(),
            json!({"stringData": {"a": "1", "b": "two"}})
        );
    }

    #[test]
    fn what_would_empty_a_secret_by_mistake_is_refused() {
        for (secret, field) in [
            (json!({"keys": ["a"]}), "keys"),
            (json!({"stringdata": {"a": "hunter2"}}), "stringdata"),
            (json!({"data": {"a": "hunter2"}}), "data.a"),
            (json!({"data": "hunter2"}), "data"),
        ] {
            let error = values(&secret).unwrap_err().to_string();
            assert!(error.starts_with(&format!("{field}: ")), "{error}");
            assert!(!error.contains("hunter2"), "{error}");
        }
    }
}
