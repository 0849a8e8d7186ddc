//! An enum as it is stored: a string, which a later release may give a value that this one lacks.
//!
//! An unknown value is kept as it was read, so a rollback loses nothing and no resource is refused
//! for it. Code compares it with the enum's variants, never with text.

use std::{borrow::Cow, fmt, str::FromStr};

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Extensible<T> {
    Known(T),
    Unknown(String),
}

impl<T: Copy> Extensible<T> {
    pub fn known(&self) -> Option<T> {
        match self {
            Self::Known(value) => Some(*value),
            Self::Unknown(_) => None,
        }
    }

    /// Whether nothing has been stored yet.
    pub fn is_unset(&self) -> bool {
        matches!(self, Self::Unknown(text) if text.is_empty())
    }
}

impl<T: FromStr> Extensible<T> {
    pub fn parse(text: &str) -> Self {
        match text.parse() {
            Ok(value) => Self::Known(value),
            Err(_) => Self::Unknown(text.into()),
        }
    }
}

impl<T: AsRef<str>> Extensible<T> {
    pub fn as_str(&self) -> &str {
        match self {
            Self::Known(value) => value.as_ref(),
            Self::Unknown(text) => text,
        }
    }
}

impl<T> Default for Extensible<T> {
    fn default() -> Self {
        Self::Unknown(String::new())
    }
}

impl<T> From<T> for Extensible<T> {
    fn from(value: T) -> Self {
        Self::Known(value)
    }
}

impl<T: PartialEq> PartialEq<T> for Extensible<T> {
    fn eq(&self, other: &T) -> bool {
        matches!(self, Self::Known(value) if value == other)
    }
}

impl<T: AsRef<str>> fmt::Display for Extensible<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl<T: AsRef<str>> Serialize for Extensible<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de, T: FromStr> Deserialize<'de> for Extensible<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        Ok(Self::parse(&text))
    }
}

/// A plain string, so that generated clients take new values too.
impl<T> JsonSchema for Extensible<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        String::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;
    use crate::model::phase::Phase;

    #[test]
    fn a_value_from_a_later_release_is_written_back_as_it_was_read() {
        for (text, known) in [("Running", Some(Phase::Running)), ("Hibernating", None)] {
            let phase: Extensible<Phase> = from_value(json!(text)).unwrap();
            assert_eq!(phase.known(), known);
            assert_eq!(json!(phase), text);
        }
    }
}
