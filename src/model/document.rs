//! Reads a JSON or YAML document as people save them, within stated limits.

use std::collections::HashSet;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

pub const DEEPEST: usize = 32;
/// How many nodes aliases may add to a YAML document.
const MOST_REPEATED_NODES: usize = 10_000;

/// A byte-order mark chooses the encoding; without one it is UTF-8.
pub fn decode(bytes: &[u8]) -> Result<String, String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err("it is not valid UTF-8".into()),
    }
}

pub fn json(text: &str) -> Result<Value, String> {
    let value = serde_json::from_str(text).map_err(|error| match error.to_string() {
        message if message.starts_with("recursion limit") => too_deep(),
        message if message.starts_with("trailing characters") => {
            format!("it has more than one document ({message}); send one at a time")
        }
        message => format!("it is not valid JSON: {message}"),
    })?;
    // A key that is given twice would silently lose one of its values.
    serde_json::from_str::<UniqueKeys>(text).map_err(|error| error.to_string())?;
    within_limits(value)
}

/// YAML includes JSON. No error quotes the text, which may hold a credential.
pub fn yaml(text: &str) -> Result<Value, String> {
    let mut options = serde_saphyr::options! { with_snippet: false, strict_booleans: true };
    options.alias_limits.max_total_replayed_events = MOST_REPEATED_NODES;
    if let Some(budget) = &mut options.budget {
        budget.max_depth = DEEPEST;
        budget.max_total_scalar_bytes = 4 << 20;
    }
    let mut documents: Vec<Value> =
        serde_saphyr::from_multiple_with_options(text, options).map_err(|error| explain(&error))?;
    documents.retain(|document| !document.is_null());
    match (documents.pop(), documents.len()) {
        (Some(document), 0) => within_limits(document),
        (Some(_), others) => Err(format!(
            "it has {} documents; send one at a time",
            others + 1
        )),
        (None, _) => Err("it is empty".into()),
    }
}

fn explain(error: &serde_saphyr::Error) -> String {
    let place = error
        .location()
        .map(|at| format!(" at line {}, column {}", at.line(), at.column()))
        .unwrap_or_default();
    let message = error.to_string().to_lowercase();
    if message.contains("depth")
        || message.contains("recursion limit")
        || message.contains("nesting")
    {
        too_deep()
    } else if message.contains("unknown anchor") {
        format!("it has an alias with no anchor{place}; quote a value that begins with *")
    } else if message.contains("alias") || message.contains("budget") {
        format!(
            "it is too large once its YAML aliases are expanded (they may repeat {MOST_REPEATED_NODES} nodes)"
        )
    } else if message.contains("duplicate") {
        format!("it has the same key twice{place}")
    } else {
        format!(
            "it is not valid YAML{place}; check the indentation (spaces, not tabs) and the quotes"
        )
    }
}

fn too_deep() -> String {
    format!("it is nested more than {DEEPEST} levels deep")
}

fn within_limits(document: Value) -> Result<Value, String> {
    fn walk(value: &Value, depth: usize) -> Result<(), String> {
        let plain = |text: &str| {
            if text.contains('\0') {
                Err("a string in it has a NUL character".to_owned())
            } else {
                Ok(())
            }
        };
        match value {
            _ if depth > DEEPEST => Err(too_deep()),
            Value::String(text) => plain(text),
            Value::Array(items) => items.iter().try_for_each(|item| walk(item, depth + 1)),
            Value::Object(fields) => fields
                .iter()
                .try_for_each(|(key, field)| plain(key).and(walk(field, depth + 1))),
            _ => Ok(()),
        }
    }
    walk(&document, 0).map(|()| document)
}

/// Reads any JSON in which no object has a key twice.
struct UniqueKeys;

impl<'de> Deserialize<'de> for UniqueKeys {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

macro_rules! accept {
    ($($visit:ident($($type:ty)?)),*) => {$(
        fn $visit<E>(self $(, _: $type)?) -> Result<Self, E> {
            Ok(self)
        }
    )*};
}

impl<'de> Visitor<'de> for UniqueKeys {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("JSON")
    }

    accept!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Self, A::Error> {
        let mut seen = HashSet::new();
        while let Some((key, Self)) = fields.next_entry::<String, Self>()? {
            if !seen.insert(key) {
                return Err(de::Error::custom("it has the same key twice"));
            }
        }
        Ok(self)
    }
}
