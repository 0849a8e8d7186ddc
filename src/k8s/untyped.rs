//! A resource as Kubernetes sends it, read so that no key in it can make the reading fail.
//!
//! A CRD lets a tenant give a map any key, and [`RESERVED_KEY`] cannot be read into a `DynamicObject`.
//! One such resource would fail every list of its kind, for all tenants. So that key loses its `$`.
//! It is still no valid key then, and the resource's own status says so.

use std::borrow::Cow;

use kube::{
    Resource,
    api::{ApiResource, DynamicObject, ObjectMeta},
    core::DynamicResourceScope,
};
use serde::{Deserialize, Deserializer, Serialize, de::Error};
use serde_value::Value;

use crate::model::document::RESERVED_KEY;

#[derive(Clone, Debug, Serialize)]
pub struct Untyped(pub DynamicObject);

impl<'de> Deserialize<'de> for Untyped {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut tree = Value::deserialize(deserializer)?;
        rename_reserved_keys(&mut tree, &Value::String(RESERVED_KEY.into()));
        tree.deserialize_into().map(Self).map_err(D::Error::custom)
    }
}

fn rename_reserved_keys(tree: &mut Value, reserved: &Value) {
    match tree {
        Value::Seq(items) => {
            for item in items {
                rename_reserved_keys(item, reserved);
            }
        }
        Value::Map(fields) => {
            if let Some(field) = fields.remove(reserved) {
                let name = RESERVED_KEY.trim_start_matches('$');
                fields.insert(Value::String(name.into()), field);
            }
            for field in fields.values_mut() {
                rename_reserved_keys(field, reserved);
            }
        }
        _ => {}
    }
}

impl From<Untyped> for DynamicObject {
    fn from(untyped: Untyped) -> Self {
        untyped.0
    }
}

impl Resource for Untyped {
    type DynamicType = ApiResource;
    type Scope = DynamicResourceScope;

    fn kind(resource: &ApiResource) -> Cow<'_, str> {
        DynamicObject::kind(resource)
    }

    fn group(resource: &ApiResource) -> Cow<'_, str> {
        DynamicObject::group(resource)
    }

    fn version(resource: &ApiResource) -> Cow<'_, str> {
        DynamicObject::version(resource)
    }

    fn plural(resource: &ApiResource) -> Cow<'_, str> {
        DynamicObject::plural(resource)
    }

    fn meta(&self) -> &ObjectMeta {
        &self.0.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.0.metadata
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_ordinary_resource_is_read_and_written_as_kube_does() {
        let sent = json!({
            "apiVersion": "v1",
            "kind": "Thing",
            "metadata": {
                "name": "a",
                "generation": 2,
                "creationTimestamp": "2026-03-01T03:00:00Z",
                "deletionTimestamp": null,
                "managedFields": [{"fieldsV1": {"f:spec": {}}}],
            },
            "spec": {"all": [null, true, -1, u64::MAX, 0.5, RESERVED_KEY, {}, []]},
        });
        let read: Untyped = serde_json::from_str(&sent.to_string()).unwrap();
        let expected: DynamicObject = serde_json::from_str(&sent.to_string()).unwrap();

        assert_eq!(read.0, expected);
        assert_eq!(json!(read), json!(expected));
    }

    #[test]
    fn the_reserved_key_is_renamed_at_any_depth_and_its_value_stays_text() {
        for text in ["no JSON", r#"{"a": "b"}"#] {
            let spec = |key: &str| json!({"clients": [{"podLabels": {key: text}}], key: text});
            let sent = json!({"metadata": {}, "spec": spec(RESERVED_KEY)});
            let read: Untyped = serde_json::from_str(&sent.to_string()).unwrap();
            assert_eq!(read.0.data["spec"], spec("serde_json::private::RawValue"));
        }
    }
}
