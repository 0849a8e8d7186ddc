//! What is wrong with a document, field by field. Faults are collected, so that a user learns
//! of them all at once.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cel::CANNOT_BE_CHANGED;

/// More faults than this help nobody, and a reply must not grow with the mistakes in a request.
const MAX_FAULTS: usize = 20;

/// One thing that is wrong with a request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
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
        if self.0.len() < MAX_FAULTS {
            self.0.push(Fault {
                pointer: pointer.into(),
                detail: detail.into(),
            });
        }
    }

    /// Adds a fault unless the condition holds.
    pub fn require(&mut self, holds: bool, pointer: &str, detail: &str) {
        if !holds {
            self.add(pointer, detail);
        }
    }

    /// Adds a fault if a field that cannot be changed differs from its old value.
    pub fn fixed<T: PartialEq>(&mut self, new: T, old: T, pointer: &str) {
        self.require(new == old, pointer, CANNOT_BE_CHANGED);
    }

    /// Adds the faults of a spec that stands at `pointer`, and not at `/spec`.
    pub fn add_moved(&mut self, faults: Self, pointer: &str) {
        for fault in faults.0 {
            self.add(&fault.pointer.replacen("/spec", pointer, 1), fault.detail);
        }
    }

    pub fn into_result(self) -> Result<(), Self> {
        if self.0.is_empty() { Ok(()) } else { Err(self) }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.pointer.is_empty() {
            return write!(f, "the body: {}", self.detail);
        }
        let field = self.pointer.trim_start_matches('/').replace('/', ".");
        write!(f, "{field}: {}", self.detail)
    }
}

impl fmt::Display for Faults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let faults: Vec<String> = self.0.iter().map(Fault::to_string).collect();
        f.write_str(&faults.join("; "))
    }
}

/// The JSON pointer to `field` of what `parent` points at.
pub fn child(parent: &str, field: &str) -> String {
    let escaped = field.replace('~', "~0").replace('/', "~1");
    format!("{parent}/{escaped}")
}
