//! The parts that every pod spec starts from. They pass the `restricted` Pod Security level.

use std::collections::BTreeMap;

use k8s_openapi::{
    api::core::v1::{
        Affinity, Capabilities, Container, LocalObjectReference, NodeAffinity, NodeSelector,
        NodeSelectorRequirement, NodeSelectorTerm, PodSecurityContext, PodSpec,
        ResourceRequirements, SeccompProfile, SecurityContext, Toleration, VolumeMount,
    },
    apimachinery::pkg::api::resource::Quantity,
};

use crate::model::{
    binding::{BINDING_LABEL, VIRTUAL_NODE_TAINT},
    pod::{Amounts, PodSettings, PodUser, Resources},
};

/// The `nonroot` user of distroless images.
const USER_ID: i64 = 65532;

/// A pod spec with no containers or volumes yet.
pub fn restricted_pod(settings: &PodSettings) -> PodSpec {
    let tolerations = settings.tolerations.iter().map(Toleration::from);
    let pull_secrets = settings.image_pull_secrets.iter();
    let pull_secrets = pull_secrets.map(|secret| LocalObjectReference {
        name: secret.name.clone(),
    });
    let user = match settings.user {
        None | Some(PodUser::Fixed) => Some(USER_ID),
        Some(PodUser::Assigned) => None,
    };
    PodSpec {
        affinity: off_virtual_nodes(settings),
        automount_service_account_token: Some(false),
        // etcd would take the variable ETCD_PORT of a Service called `etcd` as a setting.
        enable_service_links: Some(false),
        security_context: Some(PodSecurityContext {
            run_as_non_root: Some(true),
            run_as_user: user,
            run_as_group: user,
            fs_group: user,
            fs_group_change_policy: Some("OnRootMismatch".into()),
            seccomp_profile: Some(SeccompProfile {
                type_: "RuntimeDefault".into(),
                localhost_profile: None,
            }),
            ..PodSecurityContext::default()
        }),
        node_selector: Some(settings.node_selector.clone()),
        tolerations: Some(tolerations.collect()),
        priority_class_name: settings.priority_class_name.clone(),
        image_pull_secrets: Some(pull_secrets.collect()),
        ..PodSpec::default()
    }
}

/// No pod starts on a virtual Node. Its taint keeps pods off, unless they tolerate it.
fn off_virtual_nodes(settings: &PodSettings) -> Option<Affinity> {
    let mut tolerations = settings.tolerations.iter();
    let tolerates_taint = tolerations.any(|toleration| {
        let (key, effect) = (toleration.key.as_deref(), toleration.effect.as_deref());
        matches!(key, None | Some(VIRTUAL_NODE_TAINT))
            && matches!(effect, None | Some("NoSchedule"))
    });
    if !tolerates_taint {
        return None;
    }
    let is_not_virtual = NodeSelectorTerm {
        match_expressions: Some(vec![NodeSelectorRequirement {
            key: BINDING_LABEL.into(),
            operator: "DoesNotExist".into(),
            values: None,
        }]),
        match_fields: None,
    };
    Some(Affinity {
        node_affinity: Some(NodeAffinity {
            required_during_scheduling_ignored_during_execution: Some(NodeSelector {
                node_selector_terms: vec![is_not_virtual],
            }),
            ..NodeAffinity::default()
        }),
        ..Affinity::default()
    })
}

/// A container with no command or mounts yet.
pub fn restricted_container(name: &str, image: &str) -> Container {
    Container {
        name: name.into(),
        image: Some(image.into()),
        termination_message_policy: Some("FallbackToLogsOnError".into()),
        security_context: Some(SecurityContext {
            allow_privilege_escalation: Some(false),
            read_only_root_filesystem: Some(true),
            capabilities: Some(Capabilities {
                add: None,
                drop: Some(vec!["ALL".into()]),
            }),
            ..SecurityContext::default()
        }),
        ..Container::default()
    }
}

pub fn mount(volume: &str, path: &str) -> VolumeMount {
    VolumeMount {
        name: volume.into(),
        mount_path: path.into(),
        ..VolumeMount::default()
    }
}

pub fn requirements(resources: &Resources) -> ResourceRequirements {
    let quantities_of = |amounts: &Option<Amounts>| amounts.as_ref().map(quantities);
    ResourceRequirements {
        requests: quantities_of(&resources.requests),
        limits: quantities_of(&resources.limits),
        ..ResourceRequirements::default()
    }
}

fn quantities(amounts: &Amounts) -> BTreeMap<String, Quantity> {
    let named = [
        ("cpu", &amounts.cpu),
        ("memory", &amounts.memory),
        ("ephemeral-storage", &amounts.ephemeral_storage),
    ];
    let mut quantities = BTreeMap::new();
    for (name, amount) in named {
        if let Some(amount) = amount {
            quantities.insert(name.into(), Quantity(amount.to_string()));
        }
    }
    quantities
}
