//! A resource as the API gives it. The JSON is kept whole, so that fields of a later release are
//! shown too.

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use super::error::{Error, Result};
use crate::model::{
    kind::{Key, Kind},
    labels::Labels,
    object::Spec,
    status::CommonStatus,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Resource {
    pub key: Key,
    pub json: Value,
    /// Only a resource that was read by its name has one.
    pub etag: Option<String>,
}

/// A resource, read into the server's own types.
#[derive(Clone)]
pub struct Typed<S: Spec> {
    pub resource: Resource,
    pub spec: S,
    pub status: S::Status,
}

impl Resource {
    pub fn new(kind: Kind, mut json: Value) -> Self {
        // A Secret's reply lacks these.
        if let Some(fields) = json.as_object_mut() {
            fields.insert("apiVersion".into(), kind.api_version().into());
            fields.insert("kind".into(), kind.name().into());
        }
        let text = |field: &str| json["metadata"][field].as_str().unwrap_or_default();
        Self {
            key: kind.key(text("namespace"), text("name")),
            json,
            etag: None,
        }
    }

    pub fn labels(&self) -> Labels {
        Labels::deserialize(&self.json["metadata"]["labels"]).unwrap_or_default()
    }

    pub fn common_status(&self) -> CommonStatus {
        CommonStatus::deserialize(&self.json["status"]).unwrap_or_default()
    }

    pub fn is_made_with_kubectl(&self) -> bool {
        self.json["metadata"]["origin"] == "kubernetes"
    }

    pub fn is_being_deleted(&self) -> bool {
        self.json["metadata"]["deletionTimestamp"].is_string()
    }

    pub fn typed<S: Spec>(&self) -> Result<Typed<S>> {
        let status = match &self.json["status"] {
            Value::Null => S::Status::default(),
            status => read(status).map_err(|error| error.at(&self.key))?,
        };
        Ok(Typed {
            spec: read(&self.json["spec"]).map_err(|error| error.at(&self.key))?,
            status,
            resource: self.clone(),
        })
    }
}

impl<S: Spec> Typed<S> {
    pub fn name(&self) -> &str {
        &self.resource.key.name
    }
}

/// Reads a part of a reply. serde's own error is left out, since it could quote a credential.
pub fn read<T: DeserializeOwned>(json: &Value) -> Result<T> {
    T::deserialize(json).map_err(|_| {
        Error::failed("the server's reply is not one that this release of tapestry can read")
    })
}

#[cfg(test)]
impl<S: Spec> Typed<S> {
    pub fn sample(name: &str, spec: Value, status: Value) -> Self {
        let metadata = serde_json::json!({"namespace": "shop", "name": name});
        let json = serde_json::json!({"metadata": metadata, "spec": spec, "status": status});
        Resource::new(S::KIND, json).typed().unwrap()
    }
}
