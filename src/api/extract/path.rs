//! The parameters in a resource's path, for axum's `Path`.

use serde::Deserialize;

use crate::model::kind::{Key, Kind};

/// What the path lacks is empty: a binding has no namespace, and a collection no name.
#[derive(Deserialize)]
pub struct ResourcePath {
    #[serde(default)]
    namespace: String,
    #[serde(default)]
    name: String,
}

impl ResourcePath {
    pub fn into_key(self, kind: Kind) -> Key {
        Key {
            kind,
            namespace: self.namespace,
            name: self.name,
        }
    }
}
