//! Checks a document against a CRD's schema, and fills in its defaults, the way Kubernetes does.
//! The result is the very JSON that Kubernetes stores, so the two can be compared.

use std::collections::BTreeMap;

use regex::Regex;
use serde::{Deserialize, Deserializer, de::Error};
use serde_json::{Map, Value};

use super::fault::{Faults, child};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Shape {
    r#type: String,
    #[serde(rename = "x-kubernetes-int-or-string")]
    int_or_string: bool,
    properties: BTreeMap<String, Shape>,
    required: Vec<String>,
    additional_properties: Option<Box<Shape>>,
    items: Option<Box<Shape>>,
    default: Option<Value>,
    example: Option<String>,
    r#enum: Vec<String>,
    #[serde(deserialize_with = "regex")]
    pattern: Option<Regex>,
    min_length: usize,
    max_length: Option<usize>,
    max_items: Option<usize>,
    minimum: Option<i64>,
    maximum: Option<i64>,
}

fn regex<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Regex>, D::Error> {
    Regex::new(&String::deserialize(deserializer)?)
        .map(Some)
        .map_err(Error::custom)
}

impl Shape {
    pub fn conform(&self, value: &mut Value, pointer: &str, faults: &mut Faults) {
        let fault = match (self.r#type.as_str(), value) {
            ("object", Value::Object(fields)) => {
                return self.conform_fields(fields, pointer, faults);
            }
            ("array", Value::Array(items)) => return self.conform_items(items, pointer, faults),
            ("boolean", Value::Bool(_)) => None,
            ("integer", Value::Number(number)) if number.is_f64() => {
                Some("must be a whole number, with no point and no leading zero".into())
            }
            (wanted, Value::String(text)) if wanted == "string" || self.int_or_string => {
                self.text_fault(text)
            }
            (wanted, Value::Number(number))
                if wanted == "integer" || (self.int_or_string && number.is_i64()) =>
            {
                self.number_fault(number.as_i64())
            }
            ("object", _) => Some("must be an object".into()),
            ("array", _) => Some("must be a list".into()),
            ("boolean", _) => Some("must be true or false".into()),
            ("integer", _) => Some("must be a whole number".into()),
            (_, Value::Number(_) | Value::Bool(_)) => Some(format!(
                "must be a string, so put it in quotes{}",
                self.advice()
            )),
            _ => Some(format!("must be a string{}", self.advice())),
        };
        if let Some(fault) = fault {
            faults.add(pointer, fault);
        }
    }

    fn conform_fields(&self, fields: &mut Map<String, Value>, pointer: &str, faults: &mut Faults) {
        fields.retain(|name, value| !value.is_null() || self.field(name).is_none());
        for (name, shape) in &self.properties {
            if let Some(default) = shape
                .default
                .as_ref()
                .filter(|_| !fields.contains_key(name))
            {
                fields.insert(name.clone(), default.clone());
            }
        }
        for name in self
            .required
            .iter()
            .filter(|name| !fields.contains_key(*name))
        {
            faults.add(&child(pointer, name), "is required");
        }
        for (name, value) in fields {
            match self.field(name) {
                Some(shape) => shape.conform(value, &child(pointer, name), faults),
                None => {
                    let known: Vec<_> = self.properties.keys().map(String::as_str).collect();
                    faults.add(
                        &child(pointer, name),
                        format!(
                            "is not a known field; the fields here are {}",
                            known.join(", ")
                        ),
                    );
                }
            }
        }
    }

    fn field(&self, name: &str) -> Option<&Self> {
        self.properties
            .get(name)
            .or(self.additional_properties.as_deref())
    }

    fn conform_items(&self, items: &mut [Value], pointer: &str, faults: &mut Faults) {
        if let Some(most) = self.max_items.filter(|most| items.len() > *most) {
            return faults.add(pointer, format!("may have at most {most} items"));
        }
        let Some(shape) = &self.items else { return };
        for (index, item) in items.iter_mut().enumerate() {
            shape.conform(item, &format!("{pointer}/{index}"), faults);
        }
    }

    fn text_fault(&self, text: &str) -> Option<String> {
        let length = text.chars().count();
        if let Some(most) = self.max_length.filter(|most| length > *most) {
            Some(format!(
                "may have at most {most} characters{}",
                self.advice()
            ))
        } else if length < self.min_length {
            Some("must not be empty".into())
        } else if !self.r#enum.is_empty() && !self.r#enum.iter().any(|choice| choice == text) {
            Some(format!("must be one of {}", self.r#enum.join(", ")))
        } else {
            self.pattern
                .as_ref()
                .filter(|pattern| !pattern.is_match(text))
                .map(|_| format!("is not valid{}", self.advice()))
        }
    }

    fn number_fault(&self, number: Option<i64>) -> Option<String> {
        let range = self.minimum.unwrap_or(i64::MIN)..=self.maximum.unwrap_or(i64::MAX);
        number
            .is_none_or(|number| !range.contains(&number))
            .then(|| match self.maximum {
                Some(most) => format!("must be a whole number from {} to {most}", range.start()),
                None => format!("must be a whole number, at least {}", range.start()),
            })
    }

    fn advice(&self) -> String {
        self.example
            .as_ref()
            .map(|example| format!("; a good value is \"{example}\""))
            .unwrap_or_default()
    }
}
