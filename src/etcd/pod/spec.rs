//! The parts that every pod spec starts from. They pass the `restricted` Pod Security level.

use k8s_openapi::api::core::v1::{
    Capabilities, Container, LocalObjectReference, PodSecurityContext, PodSpec, SeccompProfile,
    SecurityContext, Toleration, VolumeMount,
};

use crate::model::pod::PodSettings;

/// The `nonroot` user of distroless images.
const USER_ID: i64 = 65532;

/// A pod spec with no containers or volumes yet.
pub fn restricted_pod(settings: &PodSettings) -> PodSpec {
    let tolerations = settings.tolerations.iter().map(|toleration| Toleration {
        key: toleration.key.clone(),
        operator: toleration.operator.clone(),
        value: toleration.value.clone(),
        effect: toleration.effect.clone(),
        toleration_seconds: toleration.toleration_seconds.map(i64::from),
    });
    let pull_secrets = settings.image_pull_secrets.iter();
    let pull_secrets = pull_secrets.map(|secret| LocalObjectReference {
        name: secret.name.clone(),
    });
    PodSpec {
        automount_service_account_token: Some(false),
        // etcd would take the variable ETCD_PORT of a Service called `etcd` as a setting.
        enable_service_links: Some(false),
        security_context: Some(PodSecurityContext {
            run_as_non_root: Some(true),
            run_as_user: Some(USER_ID),
            run_as_group: Some(USER_ID),
            fs_group: Some(USER_ID),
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
