//! Reads a JSON or YAML document as people save them, within stated limits.
//!
//! What is read is of bounded depth and size, with no key given twice and no NUL
//! character, which Postgres cannot store. No error quotes the text, which may hold a credential.

use std::{collections::HashSet, fmt};

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

/// serde_json takes a map that begins with this key for JSON in a string. It may fail to read
/// such a map back, so none may be stored.
pub const RESERVED_KEY: &str = "$serde_json::private::RawValue";

const MAX_DEPTH: usize = 32;
const MAX_DOCUMENTS: usize = 1024;
/// How many nodes aliases may add to a YAML document.
const MAX_REPEATED_NODES: usize = 10_000;
/// How much text a YAML document may hold once its aliases are expanded.
const MAX_SCALAR_BYTES: usize = 4 << 20;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum DocumentError {
    #[error("it is not valid UTF-8")]
    InvalidEncoding,
    #[error("it is empty")]
    Empty,
    #[error("it is nested more than {MAX_DEPTH} levels deep")]
    TooDeep,
    #[error("a string in it has a NUL character")]
    NulCharacter,
    #[error("it has the key {RESERVED_KEY}, which is reserved")]
    ReservedKey,

    #[error("it is not valid JSON: {detail}")]
    InvalidJson { detail: String },
    #[error("it has more than one document ({detail}); send one at a time")]
    SeveralJsonDocuments { detail: String },
    #[error("it has the same key twice at line {line} column {column}")]
    DuplicateJsonKey { line: usize, column: usize },

    #[error("it is not valid YAML{0}; check the indentation (spaces, not tabs) and the quotes")]
    InvalidYaml(YamlLocation),
    #[error("it has {count} documents; send one at a time")]
    SeveralYamlDocuments { count: usize },
    #[error("it has the same key twice{0}")]
    DuplicateYamlKey(YamlLocation),
    #[error("it has an alias with no anchor{0}; quote a value that begins with *")]
    UnknownAnchor(YamlLocation),
    #[error(
        "it is too large once its YAML aliases are expanded \
         (they may repeat {MAX_REPEATED_NODES} nodes)"
    )]
    TooLarge,
    #[error("it has more than {MAX_DOCUMENTS} documents")]
    TooManyDocuments,
}

/// Where the YAML parser stopped. It is shown as ` at line 1, column 2`, or not at all if unknown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct YamlLocation(Option<serde_saphyr::Location>);

impl fmt::Display for YamlLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(at) => write!(f, " at line {}, column {}", at.line(), at.column()),
            None => Ok(()),
        }
    }
}

/// A byte-order mark chooses the encoding; without one it is UTF-8.
pub fn decode(bytes: &[u8]) -> Result<String, DocumentError> {
    let (text, _encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        return Err(DocumentError::InvalidEncoding);
    }
    Ok(text.into_owned())
}

pub fn json(text: &str) -> Result<Value, DocumentError> {
    let document: Value = serde_json::from_str(text).map_err(|error| classify_json(&error))?;

    // A key that is given twice would silently lose one of its values. The text is valid JSON, so
    // nothing else can fail this second reading.
    serde_json::from_str::<UniqueKeys>(text).map_err(duplicate_json_key)?;

    check_limits(&document, 0)?;
    Ok(document)
}

/// YAML includes JSON.
pub fn yaml(text: &str) -> Result<Value, DocumentError> {
    let mut documents = yaml_documents(text, Booleans::TrueAndFalse)?;
    let count = documents.len();
    if count > 1 {
        return Err(DocumentError::SeveralYamlDocuments { count });
    }
    documents.pop().ok_or(DocumentError::Empty)
}

/// Every document of a file, read as kubectl does: JSON values one after another, or else YAML.
pub fn several(text: &str) -> Result<Vec<Value>, DocumentError> {
    let values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    let documents = match values.collect::<Result<Vec<_>, _>>() {
        Ok(documents) => documents,
        Err(json_error) => {
            return yaml_documents(text, Booleans::AlsoYesAndNo).map_err(|error| match error {
                DocumentError::InvalidYaml(_) if is_meant_as_json(text) => {
                    classify_json(&json_error)
                }
                error => error,
            });
        }
    };
    for keys in serde_json::Deserializer::from_str(text).into_iter::<UniqueKeys>() {
        keys.map_err(duplicate_json_key)?;
    }
    within_limits(documents)
}

fn is_meant_as_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '[']) && text.contains("\":") && !text.contains("\n---")
}

/// The unquoted words that are booleans. kubectl reads YAML 1.1, which has more of them.
#[derive(PartialEq)]
enum Booleans {
    TrueAndFalse,
    AlsoYesAndNo,
}

fn yaml_documents(text: &str, booleans: Booleans) -> Result<Vec<Value>, DocumentError> {
    let mut options = serde_saphyr::options! { with_snippet: false };
    options.strict_booleans = booleans == Booleans::TrueAndFalse;
    options.alias_limits.max_total_replayed_events = MAX_REPEATED_NODES;
    if let Some(budget) = &mut options.budget {
        budget.max_depth = MAX_DEPTH;
        budget.max_documents = MAX_DOCUMENTS;
        budget.max_total_scalar_bytes = MAX_SCALAR_BYTES;
    }
    let documents = serde_saphyr::from_multiple_with_options(text, options)
        .map_err(|error| classify_yaml(&error))?;
    within_limits(documents)
}

fn within_limits(mut documents: Vec<Value>) -> Result<Vec<Value>, DocumentError> {
    // A stray `---` makes an empty document, which does not count.
    documents.retain(|document| !document.is_null());
    for document in &documents {
        check_limits(document, 0)?;
    }
    Ok(documents)
}

fn duplicate_json_key(error: serde_json::Error) -> DocumentError {
    DocumentError::DuplicateJsonKey {
        line: error.line(),
        column: error.column(),
    }
}

/// serde_json tells its syntax errors apart only by their text.
fn classify_json(error: &serde_json::Error) -> DocumentError {
    let detail = error.to_string();
    if detail.starts_with("recursion limit") {
        DocumentError::TooDeep
    } else if detail.starts_with("trailing characters") {
        DocumentError::SeveralJsonDocuments { detail }
    } else {
        DocumentError::InvalidJson { detail }
    }
}

/// The YAML parser reports one mistake from several of its layers, some of which give only text.
/// That text can quote the document, so it is read here and never shown.
fn classify_yaml(error: &serde_saphyr::Error) -> DocumentError {
    let location = YamlLocation(error.location());
    let message = error.to_string().to_lowercase();
    let mentions = |words: &[&str]| words.iter().any(|word| message.contains(*word));

    if mentions(&["depth", "recursion limit", "nesting"]) {
        DocumentError::TooDeep
    } else if mentions(&["unknown anchor"]) {
        DocumentError::UnknownAnchor(location)
    } else if mentions(&["budget"]) && mentions(&["documents"]) {
        DocumentError::TooManyDocuments
    } else if mentions(&["alias", "budget"]) {
        DocumentError::TooLarge
    } else if mentions(&["duplicate"]) {
        DocumentError::DuplicateYamlKey(location)
    } else {
        DocumentError::InvalidYaml(location)
    }
}

fn check_limits(value: &Value, depth: usize) -> Result<(), DocumentError> {
    if depth > MAX_DEPTH {
        return Err(DocumentError::TooDeep);
    }
    match value {
        Value::String(text) => refuse_nul(text)?,
        Value::Array(items) => {
            for item in items {
                check_limits(item, depth + 1)?;
            }
        }
        Value::Object(fields) => {
            if fields.contains_key(RESERVED_KEY) {
                return Err(DocumentError::ReservedKey);
            }
            for (key, field) in fields {
                refuse_nul(key)?;
                check_limits(field, depth + 1)?;
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
    Ok(())
}

fn refuse_nul(text: &str) -> Result<(), DocumentError> {
    if text.contains('\0') {
        return Err(DocumentError::NulCharacter);
    }
    Ok(())
}

/// Reads any JSON in which no object has a key twice, and keeps none of it.
struct UniqueKeys;

impl<'de> Deserialize<'de> for UniqueKeys {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

impl<'de> Visitor<'de> for UniqueKeys {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_bool<E>(self, _: bool) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_i64<E>(self, _: i64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_u64<E>(self, _: u64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_f64<E>(self, _: f64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_str<E>(self, _: &str) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Self, A::Error> {
        let mut seen = HashSet::new();
        while let Some((key, _)) = fields.next_entry::<String, Self>()? {
            if !seen.insert(key) {
                return Err(de::Error::custom("duplicate key"));
            }
        }
        Ok(self)
    }
}
