//! A custom resource, generic over its spec.

use std::{borrow::Cow, fmt::Debug};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube::core::{DynamicObject, DynamicResourceScope};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{
    fault::Faults,
    kind::{Key, Kind},
    marks::{self, Marked},
    policy::Policy,
    status::Common,
    text,
};

pub trait Spec:
    Serialize + DeserializeOwned + JsonSchema + Clone + Debug + Send + Sync + 'static
{
    const KIND: Kind;
    type Status: Status;

    /// The rules that the schema cannot express. `old` is the spec that this one replaces.
    fn check(&self, old: Option<&Self>, policy: &Policy, faults: &mut Faults);
}

pub trait Status:
    Serialize
    + DeserializeOwned
    + JsonSchema
    + Clone
    + Debug
    + Default
    + PartialEq
    + Send
    + Sync
    + 'static
{
    fn common(&mut self) -> &mut Common;
}

#[derive(Clone, Debug)]
pub struct Object<S: Spec> {
    pub metadata: ObjectMeta,
    pub spec: S,
    pub status: S::Status,
}

impl<S: Spec> Object<S> {
    pub fn read(raw: &DynamicObject) -> Result<Self, serde_json::Error> {
        let spec = S::deserialize(raw.data.get("spec").unwrap_or(&Value::Null))?;
        let status = match (
            raw.data.get("status"),
            raw.annotation(marks::REMEMBERED_STATUS),
        ) {
            (Some(status), _) => S::Status::deserialize(status)?,
            (None, Some(remembered)) => {
                let mut status: S::Status = serde_json::from_str(remembered)?;
                status.common().observed_generation = None;
                status
            }
            (None, None) => S::Status::default(),
        };
        Ok(Self {
            metadata: raw.metadata.clone(),
            spec,
            status,
        })
    }

    pub fn key(&self) -> Key {
        S::KIND.key(self.namespace(), self.name())
    }

    /// Tells this resource's objects from those of any other, in any namespace and at any time.
    pub fn instance(&self) -> String {
        text::digest(format!("{}/{}", self.key().path(), self.id()), 10)
    }

    /// What is wrong with the spec as it stands, if anything.
    pub fn refusal(&self, policy: &Policy) -> Option<String> {
        let mut faults = Faults::default();
        self.spec.check(None, policy, &mut faults);
        faults.into_result().err().map(|faults| faults.to_string())
    }
}

impl<S: Spec> kube::Resource for Object<S> {
    type DynamicType = ();
    type Scope = DynamicResourceScope;

    fn kind(_: &()) -> Cow<'_, str> {
        S::KIND.name().into()
    }

    fn group(_: &()) -> Cow<'_, str> {
        S::KIND.group_and_version().0.into()
    }

    fn version(_: &()) -> Cow<'_, str> {
        S::KIND.group_and_version().1.into()
    }

    fn plural(_: &()) -> Cow<'_, str> {
        S::KIND.plural().into()
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}

/// JSON as Kubernetes stores it: a field that is not set is absent, never null.
pub fn to_json(value: &impl Serialize) -> Value {
    let mut json = serde_json::to_value(value).unwrap_or_default();
    drop_nulls(&mut json);
    json
}

pub fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
