//! The schemas of the OpenAPI document. Specs and statuses come from the same types as the CRDs.

use serde_json::{Map, Value, json};

use crate::{
    api::{
        cluster_reads::{Credentials, MirroredNode},
        handlers::{
            activity::change_field,
            read::{Me, Namespace},
            secrets::SecretValues,
        },
        problem::Problem,
        replies::{Metadata, Secret},
    },
    model::{
        admission::MetadataInput,
        kind::Kind,
        operation::{Event, Operation},
        schema,
    },
};

const ROOT: &str = "#/components/schemas/";
type Schemas = Map<String, Value>;

pub fn reference(name: &str) -> Value {
    json!({"$ref": format!("{ROOT}{name}")})
}

pub fn all() -> Schemas {
    let mut schemas = derived();
    for kind in Kind::CUSTOM {
        schemas.insert(kind.name().into(), resource(kind));
        schemas.insert(format!("{kind}Manifest"), manifest(kind));
        add_patch(
            &mut schemas,
            &format!("{kind}Manifest"),
            &format!("{kind}Patch"),
        );
    }
    schemas.insert("Change".into(), change());
    for item in Kind::ALL.map(Kind::name).into_iter().chain([
        "Operation",
        "Event",
        "Change",
        "MirroredNode",
        "Namespace",
    ]) {
        schemas.insert(format!("{item}List"), list(item));
    }
    schemas
}

fn derived() -> Schemas {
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
        Operation,
        Event,
        Problem,
        Me,
        Namespace,
        MirroredNode,
        Credentials,
    )>();
    let mut schemas = generator.take_definitions(true);
    for (name, schema) in &mut schemas {
        schema::remove_keywords(
            schema,
            &["x-kubernetes-validations", "x-kubernetes-int-or-string"],
        );
        // A generated client sends every default that it knows. Some are the installation's to choose,
        // so defaults are told in words.
        for (field, property) in schema
            .get_mut("properties")
            .and_then(Value::as_object_mut)
            .into_iter()
            .flatten()
        {
            let default = property
                .as_object_mut()
                .and_then(|keywords| keywords.remove("default"));
            let is_told = !name.ends_with("Status") && field != "version";
            if let (Some(default), Some(Value::String(description))) = (
                default.filter(|default| is_told && !default.is_object()),
                property.get_mut("description"),
            ) {
                description.push_str(&format!(
                    " The default is `{}`.",
                    default.to_string().trim_matches('"')
                ));
            }
        }
        if name == "ClusterBindingSpec" {
            schema["required"] = json!(["mountNamespace"]);
        }
    }
    schemas
}

fn text(description: &str) -> Value {
    json!({"type": "string", "description": description})
}

fn resource(kind: Kind) -> Value {
    // A tenant sees a binding's name only.
    let required: &[_] = if kind.is_namespaced() {
        &["apiVersion", "kind", "metadata", "spec"]
    } else {
        &["apiVersion", "kind", "metadata"]
    };
    json!({
        "type": "object",
        "description": format!("One {kind}. It has no status until a controller has seen it."),
        "required": required,
        "properties": {
            "apiVersion": text(kind.api_version()),
            "kind": text(kind.name()),
            "metadata": reference("Metadata"),
            "spec": reference(&format!("{kind}Spec")),
            "status": reference(&format!("{kind}Status")),
        },
    })
}

fn manifest(kind: Kind) -> Value {
    let (name, spec) = match kind {
        Kind::ClusterBinding => (
            "edge",
            json!({"secretRef": {"name": "edge-kubeconfig", "namespace": "tapestry-system"}, "mountNamespace": "tapestry"}),
        ),
        Kind::EtcdCluster => ("orders", json!({"size": 3, "storage": {"size": "10Gi"}})),
        Kind::EtcdBackup => (
            "orders-nightly",
            json!({"clusterName": "orders", "storageType": "S3", "s3": {"bucket": "my-etcd-backups", "credentialsSecret": "s3-keys"}, "schedule": "0 2 * * *", "compression": true}),
        ),
        _ => (
            "orders-copy",
            json!({"clusterName": "orders-copy", "restoreType": "New", "backupName": "orders-nightly"}),
        ),
    };
    let mut properties = json!({
        "apiVersion": text(&format!("If given, {}.", kind.api_version())),
        "kind": text(&format!("If given, {kind}.")),
        "metadata": reference("MetadataInput"),
        "spec": reference(&format!("{kind}Spec")),
    });
    if kind == Kind::ClusterBinding {
        properties["kubeconfig"] = json!({"type": "string", "writeOnly": true, "description": "The text of a kubeconfig, in place of `spec.secretRef`. It is never given back."});
    }
    json!({
        "type": "object",
        "description": format!("The {kind} that is wanted. `status` and server-set metadata are ignored, so a reply can be sent back; any other unknown field is refused."),
        "required": ["spec"],
        "properties": properties,
        "example": {"metadata": {"name": name}, "spec": spec},
    })
}

/// Adds the schema of a merge patch of `of`: nothing is required, nothing has a default, and null removes.
fn add_patch(schemas: &mut Schemas, of: &str, name: &str) {
    let fields = schemas
        .get(of)
        .and_then(|schema| schema["properties"].as_object())
        .cloned()
        .unwrap_or_default();
    let nullable = |schema: Value| {
        let mut outer = if schema["anyOf"].is_array() {
            schema
        } else {
            json!({"description": schema["description"], "anyOf": [schema]})
        };
        outer["anyOf"]
            .as_array_mut()
            .into_iter()
            .for_each(|choices| choices.push(json!({"type": "null"})));
        outer
    };
    let mut properties = Map::new();
    for (field, mut schema) in fields {
        schema::remove_keywords(&mut schema, &["default"]);
        let target = schema["$ref"]
            .as_str()
            .and_then(|path| path.strip_prefix(ROOT))
            .map(String::from);
        if let Some(target) = target.filter(|target| {
            schemas
                .get(target)
                .is_some_and(|schema| schema["type"] == "object")
        }) {
            add_patch(schemas, &target, &format!("{target}Patch"));
            schema = reference(&format!("{target}Patch"));
        } else if let Some(values) = schema.get_mut("additionalProperties") {
            *values = nullable(values.take());
        }
        properties.insert(field, nullable(schema));
    }
    schemas.insert(name.into(), json!({"type": "object", "description": format!("Changes to one {of}."), "properties": properties}));
}

fn change() -> Value {
    let mut properties = json!({
        "type": text("Changed: the field named after the target's kind has the resource. Deleted: the resource is gone. Operation, Event: the field of that name has one. More may be added."),
        "target": reference("Target"),
        "operation": reference("Operation"),
        "event": reference("Event"),
    });
    for kind in Kind::ALL {
        properties[change_field(kind)] = reference(kind.name());
    }
    json!({"type": "object", "description": "Something that has changed, as it is now. It may be told more than once.", "required": ["type", "target"], "properties": properties})
}

fn list(item: &str) -> Value {
    let (paged, followed) = (
        !["Change", "Namespace"].contains(&item),
        !["MirroredNode", "Namespace"].contains(&item),
    );
    json!({
        "type": "object",
        "description": format!("{item}s."),
        "required": if followed { json!(["items", "cursor"]) } else { json!(["items"]) },
        "properties": {
            "items": {"type": "array", "items": reference(item)},
            "nextPageToken": paged.then(|| text("Asks for the next page. The last page has none.")),
            "cursor": followed.then(|| text("From here, the change feed has all that happened after this reply.")),
        },
    })
}
