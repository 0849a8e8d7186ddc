//! The CustomResourceDefinitions. They validate by schema and CEL alone, with no webhook, so
//! kubectl works while Tapestry is down.

use std::collections::BTreeMap;

use k8s_openapi::{
    apiextensions_apiserver::pkg::apis::apiextensions::v1::{
        CustomResourceColumnDefinition, CustomResourceDefinition, CustomResourceDefinitionNames,
        CustomResourceDefinitionSpec, CustomResourceDefinitionVersion,
        CustomResourceSubresourceStatus, CustomResourceSubresources, CustomResourceValidation,
        JSONSchemaProps, ValidationRule,
    },
    apimachinery::pkg::apis::meta::v1::ObjectMeta,
};
use serde_json::{Value, json};

use super::{
    cel::{self, CelRule},
    kind::Kind,
    object::to_json,
    policy::Policy,
    schema, status,
    text::{self, Form},
};

const ROOT_PROPERTIES: &str = "/spec/versions/0/schema/openAPIV3Schema/properties";
/// kubectl shows a column of this priority only with `-o wide`.
const WIDE_PRIORITY: i32 = 1;

/// The names that a resource of this kind may have.
pub fn name_form(kind: Kind) -> &'static Form {
    match kind {
        Kind::EtcdCluster => &text::CLUSTER_NAME,
        Kind::Secret => &text::OBJECT_NAME,
        _ => &text::RESOURCE_NAME,
    }
}

/// All definitions as one YAML stream.
pub fn manifest(policy: &Policy) -> Result<String, serde_saphyr::SerializeError> {
    let mut documents = Vec::new();
    for kind in Kind::CUSTOM {
        documents.push(serde_saphyr::to_string(&definition(kind, policy))?);
    }
    Ok(documents.join("---\n"))
}

pub fn definition(kind: Kind, policy: &Policy) -> Value {
    let mut definition = to_json(&without_spec_and_status(kind));

    // These two stay JSON, because `JSONSchemaProps` would turn their integer bounds into floats.
    let schemas = schema::structural(kind, policy);
    if let Some(Value::Object(properties)) = definition.pointer_mut(ROOT_PROPERTIES) {
        properties.insert("spec".into(), to_json(&schemas.spec));
        let mut status_schema = to_json(&schemas.status);
        status_schema["default"] = status::placeholder();
        properties.insert("status".into(), status_schema);
    }
    definition
}

fn without_spec_and_status(kind: Kind) -> CustomResourceDefinition {
    let (group, version) = kind.group_and_version();
    let scope = if kind.is_namespaced() {
        "Namespaced"
    } else {
        "Cluster"
    };
    let version = CustomResourceDefinitionVersion {
        name: version.into(),
        served: true,
        storage: true,
        subresources: Some(CustomResourceSubresources {
            status: Some(CustomResourceSubresourceStatus(json!({}))),
            scale: None,
        }),
        additional_printer_columns: Some(columns(kind)),
        schema: Some(CustomResourceValidation {
            open_api_v3_schema: Some(root_schema(kind)),
        }),
        ..Default::default()
    };

    CustomResourceDefinition {
        metadata: ObjectMeta {
            name: Some(format!("{}.{group}", kind.plural())),
            ..Default::default()
        },
        spec: CustomResourceDefinitionSpec {
            group: group.into(),
            scope: scope.into(),
            names: names(kind),
            versions: vec![version],
            ..Default::default()
        },
        status: None,
    }
}

fn names(kind: Kind) -> CustomResourceDefinitionNames {
    let short_names = kind.short_name().into_iter().map(String::from).collect();
    CustomResourceDefinitionNames {
        kind: kind.name().into(),
        plural: kind.plural().into(),
        singular: Some(kind.name().to_lowercase()),
        short_names: Some(short_names),
        categories: Some(vec!["tapestry".into()]),
        list_kind: None,
    }
}

fn root_schema(kind: Kind) -> JSONSchemaProps {
    let form = name_form(kind);
    let name = JSONSchemaProps {
        type_: Some("string".into()),
        pattern: Some(form.pattern.into()),
        max_length: i64::try_from(form.longest).ok(),
        ..Default::default()
    };
    let metadata = JSONSchemaProps {
        type_: Some("object".into()),
        properties: Some(BTreeMap::from([("name".into(), name)])),
        ..Default::default()
    };
    let rules = match kind {
        Kind::ClusterBinding => Some(vec![validation_rule(&cel::CLUSTER_ID_MATCHES_STATUS)]),
        Kind::EtcdCluster => Some(vec![
            validation_rule(&cel::VOLUME_ONLY_GROWS),
            validation_rule(&cel::STORAGE_CLASS_IS_FIXED),
        ]),
        _ => None,
    };

    JSONSchemaProps {
        type_: Some("object".into()),
        required: Some(vec!["spec".into()]),
        properties: Some(BTreeMap::from([("metadata".into(), metadata)])),
        x_kubernetes_validations: rules,
        ..Default::default()
    }
}

fn validation_rule(rule: &CelRule) -> ValidationRule {
    ValidationRule {
        rule: rule.rule.into(),
        field_path: rule.field_path.map(String::from),
        message: Some(rule.message.into()),
        ..Default::default()
    }
}

/// The columns of `kubectl get`.
pub fn columns(kind: Kind) -> Vec<CustomResourceColumnDefinition> {
    let ready_message = r#".status.conditions[?(@.type=="Ready")].message"#;

    let mut columns = vec![column("Phase", "string", ".status.phase")];
    columns.extend(own_columns(kind));
    columns.push(column("Age", "date", ".metadata.creationTimestamp"));
    columns.push(CustomResourceColumnDefinition {
        priority: Some(WIDE_PRIORITY),
        ..column("Message", "string", ready_message)
    });
    columns
}

fn own_columns(kind: Kind) -> Vec<CustomResourceColumnDefinition> {
    match kind {
        Kind::ClusterBinding => vec![
            column("Version", "string", ".status.kubernetesVersion"),
            column("Nodes", "integer", ".status.nodeCount"),
        ],
        Kind::EtcdCluster => vec![
            column("Size", "integer", ".spec.size"),
            column("Ready", "integer", ".status.readyReplicas"),
            column("Version", "string", ".spec.version"),
            column("Running", "string", ".status.version"),
        ],
        Kind::EtcdBackup => vec![
            column("Cluster", "string", ".spec.clusterName"),
            column("Schedule", "string", ".spec.schedule"),
            column("Bytes", "integer", ".status.backupSize"),
            column("Last", "date", ".status.lastSuccessTime"),
        ],
        Kind::EtcdRestore => vec![
            column("Cluster", "string", ".spec.clusterName"),
            column("Type", "string", ".spec.restoreType"),
        ],
        Kind::EtcdUser => vec![
            column("Cluster", "string", ".spec.clusterName"),
            column("Authentication", "string", ".spec.authentication"),
            column("Secret", "string", ".status.secretName"),
        ],
        Kind::BackupStore => vec![
            column("Type", "string", ".spec.storageType"),
            column("Checked", "date", ".status.lastCheckTime"),
        ],
        Kind::TenantPolicy => vec![
            column("Clusters", "integer", ".status.clusterCount"),
            column("Schedules", "integer", ".status.scheduleCount"),
        ],
        Kind::Secret => Vec::new(),
    }
}

fn column(name: &str, r#type: &str, json_path: &str) -> CustomResourceColumnDefinition {
    CustomResourceColumnDefinition {
        name: name.into(),
        type_: r#type.into(),
        json_path: json_path.into(),
        ..Default::default()
    }
}
