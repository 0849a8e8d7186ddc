//! The CustomResourceDefinitions. They validate by schema and CEL alone, with no webhook.

use serde_json::{Value, json};

use super::{
    binding,
    kind::Kind,
    object::to_json,
    policy::Policy,
    schema,
    text::{self, Form},
};

/// The names that a resource of this kind may have.
pub fn name_form(kind: Kind) -> &'static Form {
    match kind {
        Kind::EtcdCluster => &text::CLUSTER_NAME,
        Kind::Secret => &text::OBJECT_NAME,
        _ => &text::RESOURCE_NAME,
    }
}

pub fn definition(kind: Kind, policy: &Policy) -> Value {
    let (group, version) = kind.group_and_version();
    let (spec, status) = schema::structural(kind, policy);
    let name = name_form(kind);
    let short_names: &[&str] = match kind {
        Kind::ClusterBinding => &["cb"],
        Kind::EtcdCluster => &["etcd"],
        _ => &[],
    };
    let rules = (kind == Kind::ClusterBinding)
        .then(|| json!([{"rule": binding::KEEPS_PINNED_ID, "fieldPath": ".spec.clusterID", "message": binding::PINNED_ID}]));
    to_json(&json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{}.{group}", kind.plural())},
        "spec": {
            "group": group,
            "scope": if kind.is_namespaced() { "Namespaced" } else { "Cluster" },
            "names": {"kind": kind.name(), "plural": kind.plural(), "singular": kind.name().to_lowercase(), "shortNames": short_names, "categories": ["tapestry"]},
            "versions": [{
                "name": version,
                "served": true,
                "storage": true,
                "subresources": {"status": {}},
                "additionalPrinterColumns": columns(kind),
                "schema": {"openAPIV3Schema": {
                    "type": "object",
                    "required": ["spec"],
                    "x-kubernetes-validations": rules,
                    "properties": {
                        "metadata": {"type": "object", "properties": {"name": {"type": "string", "pattern": name.pattern, "maxLength": name.longest}}},
                        "spec": spec,
                        "status": status,
                    },
                }},
            }],
        },
    }))
}

/// All definitions as one YAML stream.
pub fn manifest(policy: &Policy) -> Result<String, serde_saphyr::SerializeError> {
    let documents: Result<Vec<_>, _> = Kind::CUSTOM
        .iter()
        .map(|kind| serde_saphyr::to_string(&definition(*kind, policy)))
        .collect();
    Ok(documents?.join("---\n"))
}

fn columns(kind: Kind) -> Vec<Value> {
    let own: &[_] = match kind {
        Kind::ClusterBinding => &[
            ("Version", "string", ".status.kubernetesVersion"),
            ("Nodes", "integer", ".status.nodeCount"),
        ],
        Kind::EtcdCluster => &[
            ("Size", "integer", ".spec.size"),
            ("Ready", "integer", ".status.readyReplicas"),
            ("Version", "string", ".spec.version"),
        ],
        Kind::EtcdBackup => &[
            ("Cluster", "string", ".spec.clusterName"),
            ("Schedule", "string", ".spec.schedule"),
            ("Bytes", "integer", ".status.backupSize"),
        ],
        _ => &[
            ("Cluster", "string", ".spec.clusterName"),
            ("Type", "string", ".spec.restoreType"),
        ],
    };
    let all = [
        &[("Phase", "string", ".status.phase")],
        own,
        &[("Age", "date", ".metadata.creationTimestamp")],
    ]
    .concat();
    let message = json!({"name": "Message", "type": "string", "priority": 1, "jsonPath": ".status.conditions[?(@.type==\"Ready\")].message"});
    all.into_iter()
        .map(|(name, r#type, path)| json!({"name": name, "type": r#type, "jsonPath": path}))
        .chain([message])
        .collect()
}
