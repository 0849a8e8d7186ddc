//! What is wrong with a document, field by field.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

/// More faults than this help nobody, and a reply must not grow with the mistakes in a request.
const MOST: usize = 20;

/// One thing that is wrong with a request.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Fault {
    /// The field, as a JSON pointer into the body.
    pub pointer: String,
    /// What is wrong with it.
    pub detail: String,
}

#[derive(Clone, Debug, Default, PartialEq, thiserror::Error)]
pub struct Faults(pub Vec<Fault>);

impl Faults {
    pub fn one(pointer: &str, detail: impl Into<String>) -> Self {
        let mut faults = Self::default();
        faults.add(pointer, detail);
        faults
    }

    pub fn add(&mut self, pointer: &str, detail: impl Into<String>) {
        if self.0.len() < MOST {
            self.0.push(Fault {
                pointer: pointer.into(),
                detail: detail.into(),
            });
        }
    }

    pub fn require(&mut self, holds: bool, pointer: &str, detail: &str) {
        if !holds {
            self.add(pointer, detail);
        }
    }

    pub fn fixed<T: PartialEq>(&mut self, new: T, old: T, pointer: &str) {
        self.require(new == old, pointer, "cannot be changed");
    }

    pub fn into_result(self) -> Result<(), Self> {
        if self.0.is_empty() { Ok(()) } else { Err(self) }
    }
}

impl fmt::Display for Faults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let field = |pointer: &str| {
            if pointer.is_empty() {
                "the body".into()
            } else {
                pointer.trim_start_matches('/').replace('/', ".")
            }
        };
        let lines: Vec<_> = self
            .0
            .iter()
            .map(|fault| format!("{}: {}", field(&fault.pointer), fault.detail))
            .collect();
        f.write_str(&lines.join("; "))
    }
}

/// The JSON pointer to `field` of what `parent` points at.
pub fn child(parent: &str, field: &str) -> String {
    format!("{parent}/{}", field.replace('~', "~0").replace('/', "~1"))
}
