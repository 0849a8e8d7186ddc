//! Checks a document against a CRD's schema, and fills in its defaults, the way Kubernetes does.
//! The result is the very JSON that Kubernetes stores, so a row and its resource can be compared.
//!
//! The check is our own for three reasons:
//!
//! - REST accepts writes while the host's API server is down, so it cannot ask for a dry run.
//! - A general JSON Schema validator only judges. Kubernetes also removes nulls, fills in defaults,
//!   and treats the fields of an object as closed although its schema does not say so.
//! - A fault must say how to mend the field, and must never quote its value.
//!
//! Only the keywords that the specs' schemas use are known. CEL rules are not run here: each has a
//! twin in its kind's `Spec::check`.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, de::Error};
use serde_json::{Map, Number, Value};

use super::{
    fault::{Faults, child},
    text::{Form, RECIPIENT},
};

/// A structural schema, read from its JSON.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Shape {
    r#type: JsonType,
    #[serde(rename = "x-kubernetes-int-or-string")]
    int_or_string: bool,
    properties: BTreeMap<String, Shape>,
    required: Vec<String>,
    additional_properties: Option<Box<Shape>>,
    items: Option<Box<Shape>>,
    default: Option<Value>,
    example: Option<String>,
    r#enum: Vec<String>,
    /// Hundreds of fields share a few patterns. A compiled copy for each would take 3 MiB.
    #[serde(deserialize_with = "deserialize_pattern")]
    pattern: Option<&'static Form>,
    min_length: usize,
    max_length: Option<usize>,
    max_items: Option<usize>,
    minimum: Option<i64>,
    maximum: Option<i64>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum JsonType {
    Object,
    Array,
    Boolean,
    Integer,
    String,
    /// An int-or-string names no type.
    #[default]
    Unspecified,
}

fn deserialize_pattern<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<&'static Form>, D::Error> {
    let pattern = String::deserialize(deserializer)?;
    match Form::with_pattern(&pattern) {
        Some(form) => Ok(Some(form)),
        None => Err(D::Error::custom(format!(
            "no form has the pattern {pattern}"
        ))),
    }
}

impl Shape {
    /// Fills in the defaults of `value`, and adds its faults. `pointer` is where it is in the body.
    pub fn conform(&self, value: &mut Value, pointer: &str, faults: &mut Faults) {
        match (self.r#type, value) {
            (JsonType::Object, Value::Object(fields)) => {
                self.conform_fields(fields, pointer, faults);
            }
            (JsonType::Array, Value::Array(items)) => self.conform_items(items, pointer, faults),
            (_, value) => {
                if let Some(detail) = self.scalar_fault(value) {
                    faults.add(pointer, detail);
                }
            }
        }
    }

    fn conform_fields(&self, fields: &mut Map<String, Value>, pointer: &str, faults: &mut Faults) {
        // A null counts as absent. An unknown field stays even then, so that it is reported.
        fields.retain(|name, value| !value.is_null() || self.field(name).is_none());

        for (name, shape) in &self.properties {
            if let Some(default) = &shape.default
                && !fields.contains_key(name)
            {
                fields.insert(name.clone(), default.clone());
            }
        }

        for name in &self.required {
            if !fields.contains_key(name) {
                faults.add(&child(pointer, name), "is required");
            }
        }

        for (name, value) in fields {
            let pointer = child(pointer, name);
            match self.field(name) {
                Some(shape) => shape.conform(value, &pointer, faults),
                None => faults.add(&pointer, self.unknown_field_fault()),
            }
        }
    }

    fn field(&self, name: &str) -> Option<&Self> {
        let named = self.properties.get(name);
        named.or(self.additional_properties.as_deref())
    }

    fn unknown_field_fault(&self) -> String {
        let known: Vec<&str> = self.properties.keys().map(String::as_str).collect();
        let known = known.join(", ");
        format!("is not a known field; the fields here are {known}")
    }

    fn conform_items(&self, items: &mut [Value], pointer: &str, faults: &mut Faults) {
        if let Some(max) = self.max_items
            && items.len() > max
        {
            faults.add(pointer, format!("may have at most {max} items"));
            return;
        }

        let Some(shape) = &self.items else { return };
        for (index, item) in items.iter_mut().enumerate() {
            shape.conform(item, &format!("{pointer}/{index}"), faults);
        }
    }

    /// What is wrong with a value that is not an object or a list that this schema asks for.
    fn scalar_fault(&self, value: &Value) -> Option<String> {
        let takes_text = self.r#type == JsonType::String || self.int_or_string;

        match (self.r#type, value) {
            (JsonType::Boolean, Value::Bool(_)) => None,
            (JsonType::Integer, Value::Number(number)) => self.number_fault(number),
            (_, Value::Number(number)) if self.int_or_string && number.is_i64() => {
                self.number_fault(number)
            }
            (_, Value::String(text)) if takes_text => self.text_fault(text),
            _ => Some(self.wrong_type_fault(value)),
        }
    }

    fn wrong_type_fault(&self, value: &Value) -> String {
        match (self.r#type, value) {
            (JsonType::Object, _) => "must be an object".into(),
            (JsonType::Array, _) => "must be a list".into(),
            (JsonType::Boolean, _) => "must be true or false".into(),
            (JsonType::Integer, _) => "must be a whole number".into(),
            (_, Value::Number(_) | Value::Bool(_)) => {
                self.with_example("must be a string, so put it in quotes")
            }
            _ => self.with_example("must be a string"),
        }
    }

    fn text_fault(&self, text: &str) -> Option<String> {
        let length = text.chars().count();
        if let Some(max) = self.max_length
            && length > max
        {
            return Some(self.with_example(&format!("may have at most {max} characters")));
        }
        if length < self.min_length {
            return Some("must not be empty".into());
        }

        let choices = &self.r#enum;
        if !choices.is_empty() && !choices.iter().any(|choice| choice == text) {
            return Some(format!("must be one of {}", choices.join(", ")));
        }

        if let Some(pattern) = &self.pattern
            && !pattern.matches(text)
        {
            return Some(self.with_example("is not valid"));
        }
        None
    }

    fn number_fault(&self, number: &Number) -> Option<String> {
        if number.is_f64() {
            return Some("must be a whole number, with no point and no leading zero".into());
        }

        let min = self.minimum.unwrap_or(i64::MIN);
        let range = min..=self.maximum.unwrap_or(i64::MAX);
        if number.as_i64().is_some_and(|value| range.contains(&value)) {
            return None;
        }
        match self.maximum {
            Some(max) => Some(format!("must be a whole number from {min} to {max}")),
            None => Some(format!("must be a whole number, at least {min}")),
        }
    }

    fn with_example(&self, detail: &str) -> String {
        match &self.example {
            // Whoever took this example would encrypt to a key that is not theirs.
            Some(example) if RECIPIENT.fits(example) => {
                format!(
                    "{detail}; give the public key that age-keygen prints, which begins with age1"
                )
            }
            Some(example) => format!("{detail}; a good value is \"{example}\""),
            None => detail.into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::text::{OBJECT_NAME, RESOURCE_NAME};

    fn text_shape(form: &Form) -> Shape {
        let schema = json!({"type": "string", "pattern": form.pattern, "maxLength": form.longest});
        Shape::deserialize(schema).unwrap()
    }

    #[test]
    fn fields_share_a_compiled_pattern_and_keep_their_own_lengths() {
        let long = text_shape(&OBJECT_NAME);
        let short = text_shape(&RESOURCE_NAME);
        assert!(std::ptr::eq(long.pattern.unwrap(), short.pattern.unwrap()));

        let name = "a".repeat(100);
        assert_eq!(long.text_fault(&name), None);
        assert!(short.text_fault(&name).unwrap().contains("at most 63"));
        assert_eq!(long.text_fault("A").unwrap(), "is not valid");
    }

    #[test]
    fn a_pattern_that_no_form_has_is_not_passed_over() {
        let error = Shape::deserialize(json!({"pattern": "^x$"})).err().unwrap();
        assert_eq!(error.to_string(), "no form has the pattern ^x$");
    }
}
