//! JSON schemas of the Rust types, in the plain form that both Kubernetes and client generators take.

use schemars::{
    JsonSchema, Schema, SchemaGenerator, generate::SchemaSettings, transform::RecursiveTransform,
};
use serde_json::{Map, Value, json};

use super::{
    backup::EtcdBackupSpec,
    binding::ClusterBindingSpec,
    cluster::EtcdClusterSpec,
    kind::Kind,
    object::{Spec, drop_nulls},
    policy::Policy,
    restore::EtcdRestoreSpec,
};

pub fn settings() -> SchemaSettings {
    SchemaSettings::draft2020_12()
        .with(|settings| settings.meta_schema = None)
        .with_transform(RecursiveTransform(simplify))
}

/// The schemas of a kind's spec and status, as `generator` refers to them.
pub fn spec_and_status(kind: Kind, generator: &mut SchemaGenerator) -> (Schema, Schema) {
    fn of<S: Spec>(generator: &mut SchemaGenerator) -> (Schema, Schema) {
        (
            generator.subschema_for::<S>(),
            generator.subschema_for::<S::Status>(),
        )
    }
    match kind {
        Kind::ClusterBinding => of::<ClusterBindingSpec>(generator),
        Kind::EtcdCluster => of::<EtcdClusterSpec>(generator),
        Kind::EtcdBackup => of::<EtcdBackupSpec>(generator),
        Kind::EtcdRestore => of::<EtcdRestoreSpec>(generator),
        Kind::Secret => Default::default(),
    }
}

fn inlining() -> SchemaGenerator {
    settings()
        .with(|settings| settings.inline_subschemas = true)
        .into_generator()
}

/// The schema of `T`, with no references.
pub fn whole<T: JsonSchema>() -> Value {
    inlining().into_root_schema_for::<T>().to_value()
}

/// The schemas of a kind's spec and status as its CRD has them.
pub fn structural(kind: Kind, policy: &Policy) -> (Value, Value) {
    let mut generator = inlining();
    let (mut spec, mut status) = spec_and_status(kind, &mut generator);
    for transform in generator.transforms_mut() {
        transform.transform(&mut spec);
        transform.transform(&mut status);
    }
    let (mut spec, mut status) = (spec.to_value(), status.to_value());
    for pointer in [
        "/properties/version/default",
        "/properties/clusterTemplate/properties/version/default",
    ] {
        if let Some(default) = spec.pointer_mut(pointer) {
            *default = policy.default_version.as_str().into();
        }
    }
    remove_keywords(&mut status, &["default", "x-kubernetes-validations"]);
    (spec, status)
}

/// Removes keywords from a schema and from all that are nested in it.
pub fn remove_keywords(schema: &mut Value, keywords: &[&str]) {
    let mut remove = RecursiveTransform(|schema: &mut Schema| {
        for keyword in keywords {
            schema.remove(*keyword);
        }
    });
    if let Ok(schema) = <&mut Schema>::try_from(schema) {
        schemars::transform::Transform::transform(&mut remove, schema);
    }
}

/// An optional field is absent, never null, and an empty list or map is no default worth writing.
fn simplify(schema: &mut Schema) {
    let Some(fields) = schema.as_object_mut() else {
        return;
    };
    if let Some([inner, null]) = fields
        .get("anyOf")
        .and_then(Value::as_array)
        .map(Vec::as_slice)
        && null.get("type") == Some(&json!("null"))
    {
        let inner: Map<_, _> = inner.as_object().cloned().unwrap_or_default();
        fields.remove("anyOf");
        for (keyword, value) in inner {
            fields.entry(keyword).or_insert(value);
        }
    }
    if let Some(first) = fields
        .get("type")
        .and_then(Value::as_array)
        .and_then(|types| types.first())
        .cloned()
    {
        fields.insert("type".into(), first);
    }
    if let Some(Value::Array(choices)) = fields.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    if let Some(Value::String(description)) = fields.get_mut("description") {
        *description = description.replace('\n', " ");
    }
    if let Some(default) = fields.get_mut("default") {
        drop_nulls(default);
        if let Some(inner) = default.as_object_mut() {
            inner.retain(|_, value| !is_empty(value));
            inner
                .values_mut()
                .filter_map(Value::as_object_mut)
                .for_each(|deeper| deeper.retain(|_, value| !is_empty(value)));
        }
        if is_empty(default) {
            fields.remove("default");
        }
    }
}

fn is_empty(value: &Value) -> bool {
    [json!(null), json!([]), json!({}), json!("")].contains(value)
}
