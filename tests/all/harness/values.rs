//! Building and reading JSON. A missing field reads as empty, so a wait can poll an object that
//! is not there yet.

use serde_json::{Value, json};

/// `base` with `more` applied as a JSON merge patch.
pub fn merged(mut base: Value, more: Value) -> Value {
    json_patch::merge(&mut base, &more);
    base
}

/// The manifest of an EtcdCluster, EtcdBackup or EtcdRestore.
pub fn etcd_manifest(kind: &str, name: &str, spec: Value) -> Value {
    json!({
        "apiVersion": "etcd.etcd.io/v1alpha1",
        "kind": kind,
        "metadata": {"name": name},
        "spec": spec,
    })
}

pub trait Json {
    /// The string, or "" if this is not one.
    fn text(&self) -> &str;
    /// The items, or none if this is not an array.
    fn list(&self) -> &[Value];
    /// A resource's condition of the type `name`, or null.
    fn condition(&self, name: &str) -> &Value;
    /// Whether `words` occur anywhere in the serialized JSON.
    fn mentions(&self, words: &str) -> bool;
}

impl Json for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn list(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn condition(&self, name: &str) -> &Value {
        let conditions = self["status"]["conditions"].list();
        conditions
            .iter()
            .find(|condition| condition["type"] == name)
            .unwrap_or(&Value::Null)
    }

    fn mentions(&self, words: &str) -> bool {
        self.to_string().contains(words)
    }
}
