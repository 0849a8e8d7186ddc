//! The schemas of the OpenAPI document. Specs and statuses come from the same types as the CRDs.

use serde_json::{Map, Value, json};
use utoipa::openapi::Ref;

use super::patch_schema;
use crate::{
    api::{
        problem::Problem,
        reply::resource::{Metadata, Secret},
        routes::{
            caller::Namespace,
            changes::FeedItem,
            kubeconfig_trial::{KubeconfigTrial, WorkingKubeconfig},
            nodes::MirroredNode,
            pods::LentPod,
            secrets::SecretValues,
            tenants::TenantUsage,
        },
        schema_name::{SchemaName, list_name, manifest_name, patch_name},
    },
    diagnosis::Diagnostics,
    model::{
        admission::MetadataInput,
        audit::AuditEntry,
        inventory::StoredObjectList,
        kind::Kind,
        operation::{Event, Operation, Target},
        replies::{Credentials, Me, MemberLog},
        schema,
    },
};

type Schemas = Map<String, Value>;

pub fn all() -> Schemas {
    let mut schemas = derived_from_types();
    for kind in Kind::CUSTOM {
        let manifest_name = manifest_name(kind);
        schemas.insert(kind.name().into(), resource(kind));
        schemas.insert(manifest_name.clone(), manifest(kind));
        patch_schema::add(&mut schemas, &manifest_name, &patch_name(kind.name()));
    }
    schemas.insert(FeedItem::name_in_document(), feed_item());
    add_lists(&mut schemas);
    schemas
}

fn derived_from_types() -> Schemas {
    let mut generator = schema::settings()
        .with(|settings| settings.definitions_path = "/components/schemas".into())
        .into_generator();
    for kind in Kind::CUSTOM {
        schema::spec_and_status(kind, &mut generator);
    }
    generator.subschema_for::<(
        Metadata,
        MetadataInput,
        Secret,
        SecretValues,
        KubeconfigTrial,
        Operation,
        Event,
        Problem,
        Me,
        Namespace,
        MirroredNode,
        LentPod,
        Credentials,
    )>();

    generator.subschema_for::<(
        AuditEntry,
        TenantUsage,
        WorkingKubeconfig,
        StoredObjectList,
        MemberLog,
        Diagnostics,
    )>();
    let mut schemas = generator.take_definitions(true);
    for (name, definition) in &mut schemas {
        let kubernetes_only = ["x-kubernetes-validations", "x-kubernetes-int-or-string"];
        schema::remove_keywords(definition, &kubernetes_only);
        move_defaults_into_descriptions(name, definition);
        // Through REST, an inline kubeconfig can take the place of `secretRef`.
        if name == "ClusterBindingSpec" {
            definition["required"] = json!(["mountNamespace"]);
        }
        // The server fills it in beside `storeName`, so that every reply has it.
        if name == "EtcdBackupSpec" {
            definition["required"] = json!(["clusterName", "storageType"]);
        }
        if name == "Location" {
            definition["required"] = json!(["storageType", "object"]);
        }
        // Here a cluster's spec has no defaults of its own, so it will do as it is.
        if name == "TenantPolicySpec" {
            definition["properties"]["clusterDefaults"] = reference("EtcdClusterSpec");
        }
    }
    schemas
}

/// A generated client sends every default that it knows. Some are the installation's to choose, so
/// defaults are given in words.
fn move_defaults_into_descriptions(name: &str, definition: &mut Value) {
    let Some(Value::Object(properties)) = definition.get_mut("properties") else {
        return;
    };
    for (field, property) in properties {
        let Some(keywords) = property.as_object_mut() else {
            continue;
        };
        let Some(default) = keywords.remove("default") else {
            continue;
        };
        // Nobody writes a status, the installation chooses the version, and an object's defaults
        // are given on its own fields.
        if name.ends_with("Status") || field == "version" || default.is_object() {
            continue;
        }

        if let Some(Value::String(description)) = keywords.get_mut("description") {
            let default = default.to_string();
            let default = default.trim_matches('"');
            description.push_str(&format!(" The default is `{default}`."));
        }
    }
}

fn reference(name: &str) -> Value {
    json!(Ref::from_schema_name(name))
}

fn reference_to<T: SchemaName>() -> Value {
    reference(&T::name_in_document())
}

fn string(description: &str) -> Value {
    json!({"type": "string", "description": description})
}

fn resource(kind: Kind) -> Value {
    let mut required = vec!["apiVersion", "kind", "metadata"];
    // A tenant sees only the name of a binding or a store.
    if !matches!(kind, Kind::ClusterBinding | Kind::BackupStore) {
        required.push("spec");
    }
    json!({
        "type": "object",
        "description": format!("One {kind}. It has no status until a controller has seen it."),
        "required": required,
        "properties": {
            "apiVersion": string(kind.api_version()),
            "kind": string(kind.name()),
            "metadata": reference_to::<Metadata>(),
            "spec": reference(&format!("{kind}Spec")),
            "status": reference(&format!("{kind}Status")),
        },
    })
}

fn manifest(kind: Kind) -> Value {
    let mut properties = json!({
        "apiVersion": string(&format!("If given, {}.", kind.api_version())),
        "kind": string(&format!("If given, {kind}.")),
        "metadata": reference_to::<MetadataInput>(),
        "spec": reference(&format!("{kind}Spec")),
    });
    if kind == Kind::ClusterBinding {
        properties["kubeconfig"] = json!({
            "type": "string",
            "writeOnly": true,
            "description":
                "The text of a kubeconfig, in place of `spec.secretRef`. It is never given back.",
        });
    }

    if kind == Kind::BackupStore {
        properties["credentials"] = json!({
            "type": "object",
            "additionalProperties": {"type": "string"},
            "writeOnly": true,
            "description":
                "In place of the Secrets that the spec would name: `AWS_ACCESS_KEY_ID` and \
                 `AWS_SECRET_ACCESS_KEY`, or `credentials.json`; and if need be, \
                 `AWS_SESSION_TOKEN`, `ca.crt` and `identity`. It replaces the whole map, and is \
                 never given back.",
        });
    }
    let description = format!(
        "The {kind} that is wanted. `status` and server-set metadata are ignored, so a reply can \
         be sent back; any other unknown field is refused."
    );
    json!({
        "type": "object",
        "description": description,
        "required": ["spec"],
        "properties": properties,
        "example": example_manifest(kind),
    })
}

fn example_manifest(kind: Kind) -> Option<Value> {
    let example = match kind {
        Kind::ClusterBinding => json!({
            "metadata": {"name": "edge"},
            "spec": {
                "secretRef": {"name": "edge-kubeconfig", "namespace": "tapestry-system"},
                "mountNamespace": "tapestry",
            },
        }),
        Kind::EtcdCluster => json!({
            "metadata": {"name": "orders"},
            "spec": {"size": 3, "storage": {"size": "10Gi"}},
        }),
        Kind::EtcdBackup => json!({
            "metadata": {"name": "orders-nightly"},
            "spec": {
                "clusterName": "orders",
                "storageType": "S3",
                "s3": {"bucket": "my-etcd-backups", "credentialsSecret": "s3-keys"},
                "schedule": "0 2 * * *",
                "compression": true,
            },
        }),
        Kind::EtcdRestore => json!({
            "metadata": {"name": "orders-copy"},
            "spec": {
                "clusterName": "orders-copy",
                "restoreType": "New",
                "backupName": "orders-nightly",
            },
        }),
        Kind::EtcdUser => json!({
            "metadata": {"name": "carts"},
            "spec": {
                "clusterName": "orders",
                "grants": [{"prefix": "/carts/", "access": "ReadWrite"}],
            },
        }),
        Kind::BackupStore => json!({
            "metadata": {"name": "main"},
            "spec": {
                "storageType": "S3",
                "s3": {"bucket": "my-etcd-backups", "credentialsSecret": "main-keys"},
                "allowedNamespaces": ["team-*"],
            },
        }),
        Kind::TenantPolicy => json!({
            "metadata": {"name": "standard"},
            "spec": {"namespaces": ["team-*"], "limits": {"clusters": 5, "storage": "200Gi"}},
        }),
        Kind::Secret => return None,
    };
    Some(example)
}

fn feed_item() -> Value {
    let types = "Changed: the field named after the target's kind has the resource. \
        Deleted: the resource is gone. Operation, Event: the field of that name has one. \
        More may be added.";
    let mut properties = json!({
        "type": string(types),
        "target": reference_to::<Target>(),
        "operation": reference_to::<Operation>(),
        "event": reference_to::<Event>(),
    });
    for kind in Kind::ALL {
        properties[kind.field_name()] = reference(kind.name());
    }
    json!({
        "type": "object",
        "description": "Something that has changed, as it is now. It may be told more than once.",
        "required": ["type", "target"],
        "properties": properties,
    })
}

/// The fields that a list has beside its items.
#[derive(Clone, Copy, PartialEq)]
enum ListField {
    NextPageToken,
    Cursor,
}

fn add_lists(schemas: &mut Schemas) {
    use ListField::{Cursor, NextPageToken};

    for kind in Kind::ALL {
        add_list(schemas, kind.name(), &[NextPageToken, Cursor]);
    }
    for item in [Operation::name_in_document(), Event::name_in_document()] {
        add_list(schemas, &item, &[NextPageToken, Cursor]);
    }
    add_list(schemas, &FeedItem::name_in_document(), &[Cursor]);
    add_list(schemas, &MirroredNode::name_in_document(), &[NextPageToken]);
    add_list(schemas, &LentPod::name_in_document(), &[NextPageToken]);
    add_list(schemas, &Namespace::name_in_document(), &[]);
    add_list(schemas, &AuditEntry::name_in_document(), &[NextPageToken]);
}

fn add_list(schemas: &mut Schemas, item: &str, fields: &[ListField]) {
    let mut required = vec!["items"];
    let mut properties = json!({"items": {"type": "array", "items": reference(item)}});
    if fields.contains(&ListField::NextPageToken) {
        properties["nextPageToken"] = string("Asks for the next page. The last page has none.");
    }
    if fields.contains(&ListField::Cursor) {
        properties["cursor"] =
            string("From here, the change feed has all that happened after this reply.");
        required.push("cursor");
    }

    let list = json!({
        "type": "object",
        "description": item.strip_suffix('y').map_or(format!("{item}s."), |stem| format!("{stem}ies.")),
        "required": required,
        "properties": properties,
    });
    schemas.insert(list_name(item), list);
}
