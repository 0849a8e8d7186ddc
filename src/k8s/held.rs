//! How a cache holds an object.
//!
//! As structs and maps, a Node takes three times the memory that its JSON does.
//! A cache of many objects that are seldom read therefore holds the JSON, and parses it for each read.

use std::sync::Arc;

use kube::Resource;
use serde::{Serialize, de::DeserializeOwned};

use crate::model::metadata::HasMetadata;

#[derive(Clone)]
pub enum Held<K> {
    Whole(Arc<K>),
    Packed { version: u64, json: Arc<[u8]> },
}

pub fn version_of(object: &impl HasMetadata) -> u64 {
    let version = object.metadata().resource_version.as_deref();
    version.and_then(|text| text.parse().ok()).unwrap_or(0)
}

impl<K: Resource + DeserializeOwned> Held<K> {
    pub fn whole(object: &Arc<K>) -> Self {
        Self::Whole(object.clone())
    }

    pub fn packed(object: &Arc<K>) -> Self
    where
        K: Serialize,
    {
        match serde_json::to_vec(&**object) {
            Ok(json) => Self::Packed {
                version: version_of(&**object),
                json: json.into(),
            },
            Err(_) => Self::whole(object),
        }
    }

    /// `None` only if `K` cannot read what it has written.
    pub fn object(&self) -> Option<Arc<K>> {
        match self {
            Self::Whole(object) => Some(object.clone()),
            Self::Packed { json, .. } => serde_json::from_slice(json).ok().map(Arc::new),
        }
    }

    pub fn version(&self) -> u64 {
        match self {
            Self::Whole(object) => version_of(&**object),
            Self::Packed { version, .. } => *version,
        }
    }
}
