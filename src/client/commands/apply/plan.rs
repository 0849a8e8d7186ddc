//! Decides what applying a manifest comes to. No I/O.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    client::{backups::Backup, error::Error, loss, manifests::Manifest, resource::Resource},
    model::{
        cluster::EtcdClusterSpec,
        fault::Fault,
        kind::{Key, Kind},
        labels,
        object::{drop_nulls, to_json},
        policy::matches_any,
    },
};

/// What the commands set, and what guards data. A manifest that does not name one of these must not
/// undo a `scale` or a `pause`, or take a protection off. The server itself keeps `version`.
const KEPT_UNLESS_NAMED: [&str; 4] = ["size", "paused", "deletionProtection", "deletionPolicy"];

/// One manifest, checked by the server.
pub struct Step {
    pub manifest: Manifest,
    /// The body of the PUT.
    pub body: Value,
    pub current: Option<Resource>,
    pub check: Check,
    /// For a Secret that has an age key: the backups of its namespace.
    pub backups: Vec<Backup>,
}

pub enum Check {
    /// The resource as it would be. It is null for a Secret.
    Passed(Value),
    /// The server can judge it only once an earlier manifest has been applied.
    Deferred,
}

/// Copies to `body` the fields that stay as they are, and names those that are not the default.
pub fn keep_unnamed_fields(body: &mut Value, current: &Resource) -> Vec<String> {
    let Some(Value::Object(spec)) = body.get_mut("spec") else {
        return Vec::new();
    };
    if current.key.kind != Kind::EtcdCluster {
        return Vec::new();
    }
    let defaults = to_json(&EtcdClusterSpec::default());
    let mut kept = Vec::new();
    for field in KEPT_UNLESS_NAMED {
        let value = &current.json["spec"][field];
        if !spec.contains_key(field) && !value.is_null() {
            spec.insert(field.into(), value.clone());
            if *value != defaults[field] {
                kept.push(format!("{field}: {value}"));
            }
        }
    }
    kept
}

/// The resources that earlier manifests change, each with its new spec. That is null if it was refused.
pub type Changing = BTreeMap<Key, Value>;

/// Whether all that the server objects to may be mended by the manifests of `changing`.
pub fn waits_for_earlier(error: &Error, manifest: &Manifest, changing: &Changing) -> bool {
    let Some(refusal) = error
        .refusal
        .as_ref()
        .filter(|refusal| !refusal.errors.is_empty())
    else {
        return false;
    };
    let is_about_a_changing_policy = |fault: &Fault| {
        let mut policies = changing.keys().filter(|key| key.kind == Kind::TenantPolicy);
        policies.any(|policy| fault.detail.contains(&format!("{policy} ")))
    };
    refusal.errors.iter().all(|fault| {
        let referred = referred_to_at(&fault.pointer, manifest);
        let new_spec = referred.and_then(|key| changing.get(&key));
        let is_mended = new_spec.is_some_and(|spec| lets_in(spec, &manifest.key.namespace));
        is_mended || is_about_a_changing_policy(fault)
    })
}

/// False for a store or a binding that will not allow the namespace either.
fn lets_in(spec: &Value, namespace: &str) -> bool {
    match Vec::<String>::deserialize(&spec["allowedNamespaces"]) {
        Ok(allowed) => matches_any(&allowed, namespace),
        Err(_) => true,
    }
}

/// The other resource by which the server judges the field at `pointer`.
fn referred_to_at(pointer: &str, manifest: &Manifest) -> Option<Key> {
    let (kind, name_pointer) = match pointer.rsplit('/').next()? {
        "storeName" => (Kind::BackupStore, pointer),
        "clusterBinding" => (Kind::ClusterBinding, pointer),
        // Such a restore is refused because its cluster exists, which no manifest mends.
        _ if manifest.body["spec"]["restoreType"] == "New" => return None,
        "clusterName" | "continuous" | "allowRevisionRollback" => {
            (Kind::EtcdCluster, "/spec/clusterName")
        }
        _ => return None,
    };
    let name = manifest.body.pointer(name_pointer)?.as_str()?;
    Some(kind.key(&manifest.key.namespace, name))
}

impl Step {
    /// The part of the resource that a manifest sets, as it is now.
    pub fn before(&self) -> Option<Value> {
        let current = self.current.as_ref()?;
        Some(settable_part(&self.manifest.key, &current.json))
    }

    /// The same, as it would be. It holds no credential.
    pub fn after(&self) -> Value {
        let key = &self.manifest.key;
        match &self.check {
            _ if key.kind == Kind::Secret => {
                let values = self.body["stringData"].as_object().into_iter().flatten();
                let keys: Vec<_> = values.map(|(key, _)| key).collect();
                settable_part(key, &json!({"keys": keys}))
            }
            Check::Passed(resource) => settable_part(key, resource),
            Check::Deferred => settable_part(key, &self.body),
        }
    }

    /// Credentials aside, since only a real write compares them.
    pub fn differs(&self) -> bool {
        self.before() != Some(self.after())
    }

    pub fn has_credentials(&self) -> bool {
        let fields = ["stringData", "kubeconfig", "credentials"];
        fields.iter().any(|field| !self.body[field].is_null())
    }

    pub fn loss(&self) -> Option<String> {
        let key = &self.manifest.key;
        let current = self.current.as_ref();
        if key.kind == Kind::Secret {
            return loss::apply::of_secret(current?, &self.body["stringData"], &self.backups);
        }
        let old_spec = current.map(|current| &current.json["spec"]);
        loss::apply::of_spec(
            key,
            old_spec,
            &self.after()["spec"],
            &self.body["credentials"],
        )
    }
}

fn settable_part(key: &Key, resource: &Value) -> Value {
    let own_entries = |field: &str| {
        let mut entries = resource["metadata"][field].as_object()?.clone();
        entries.retain(|key, _| !labels::is_reserved(key));
        (!entries.is_empty()).then_some(entries)
    };
    let mut part = json!({
        "apiVersion": key.kind.api_version(),
        "kind": key.kind,
        "metadata": {
            "name": key.name,
            "namespace": key.kind.is_namespaced().then_some(&key.namespace),
            "labels": own_entries("labels"),
            "annotations": own_entries("annotations"),
        },
        "spec": resource["spec"],
        "keys": resource["keys"],
    });
    drop_nulls(&mut part);
    part
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::client::{error::Refusal, resource::Typed};

    #[test]
    fn a_manifest_undoes_no_scale_pause_or_protection_that_it_does_not_name() {
        let stored = json!({"size": 5, "paused": true, "deletionProtection": true, "deletionPolicy": "Delete", "tuning": {}});
        let current = Typed::<EtcdClusterSpec>::sample("orders", stored, json!({}));
        let mut body = json!({"spec": {"deletionProtection": false}});
        let kept = keep_unnamed_fields(&mut body, &current.resource);
        assert_eq!(kept, ["size: 5", "paused: true"]);
        let expected = json!({"size": 5, "paused": true, "deletionProtection": false, "deletionPolicy": "Delete"});
        assert_eq!(body["spec"], expected);
    }

    #[test]
    fn only_a_fault_that_an_earlier_manifest_may_mend_is_put_off() {
        let manifest = Manifest {
            key: Kind::EtcdBackup.key("shop", "nightly"),
            body: json!({"spec": {"storeName": "main", "clusterName": "orders"}}),
            place: String::new(),
            note: None,
        };
        let changing = Changing::from([
            (
                Kind::BackupStore.key("", "main"),
                json!({"allowedNamespaces": ["sh*"]}),
            ),
            (Kind::TenantPolicy.key("", "gold"), json!({})),
        ]);
        let waits = |faults: Value| {
            let refusal = json!({"code": "invalid", "detail": "", "errors": faults});
            let refusal: Refusal = serde_json::from_value(refusal).unwrap();
            waits_for_earlier(&refusal.into(), &manifest, &changing)
        };
        let fault = |pointer, detail| json!({"pointer": pointer, "detail": detail});
        assert!(waits(json!([fault("/spec/storeName", "")])));
        assert!(waits(json!([fault(
            "/spec",
            "the TenantPolicy gold limits backups"
        )])));
        assert!(!waits(json!([fault(
            "/spec",
            "the TenantPolicy golden limits backups"
        )])));
        assert!(!waits(json!([
            fault("/spec/storeName", ""),
            fault("/spec/schedule", "")
        ])));
        assert!(!waits(json!([fault("/spec/clusterName", "")])));
        assert!(!waits(json!([])));
        assert!(!lets_in(&json!({"allowedNamespaces": ["other"]}), "shop"));
    }
}
