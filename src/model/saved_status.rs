//! The annotation that holds the part of a status which must not be lost.
//!
//! Backup tools save a resource's annotations and drop its status. Without this, a cluster that they
//! put back would start empty, and a finished backup or restore would run again. A tenant can write
//! the annotation, as they can write status, so neither grants anything.

use kube::api::DynamicObject;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{labels::SAVED_STATUS, metadata::HasMetadata, status::Status};

#[derive(Deserialize)]
struct SavedStatus<T> {
    /// A copy of the resource under another name is a new resource, and this tells the two apart.
    name: String,
    status: T,
}

/// An annotation that cannot be read says nothing.
pub fn read<T: Status>(resource: &DynamicObject) -> Option<T> {
    let saved: SavedStatus<T> = serde_json::from_str(resource.annotation(SAVED_STATUS)?).ok()?;
    (saved.name == resource.name()).then_some(saved.status)
}

/// The annotation's value.
pub fn text(name: &str, status: Value) -> String {
    json!({"name": name, "status": status}).to_string()
}
