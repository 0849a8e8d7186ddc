//! The part of an EtcdCluster's spec that is passed on to its pods.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    cel,
    labels::{self, Labels},
    text,
    units::Quantity,
};

/// How the annotations begin that Kubernetes or a container runtime reads as security settings.
const CONFINEMENT_ANNOTATIONS: [&str; 9] = [
    "container.apparmor.security.beta.kubernetes.io/",
    "container.seccomp.security.alpha.kubernetes.io/",
    "seccomp.security.alpha.kubernetes.io/",
    "security.alpha.kubernetes.io/",
    "io.kubernetes.cri-o.",
    "io.katacontainers.",
    "dev.gvisor.",
    "cdi.k8s.io/",
    "seccomp-profile.kubernetes.cri-o.io/",
];

/// Whether a pod's annotation could give it more than the `restricted` level does.
pub fn weakens_confinement(key: &str, value: &str) -> bool {
    let is_about_confinement = CONFINEMENT_ANNOTATIONS
        .iter()
        .any(|start| key.starts_with(start));
    let is_allowed_profile =
        matches!(value, "runtime/default" | "docker/default") || value.starts_with("localhost/");
    is_about_confinement && !is_allowed_profile
}

/// What a container may use.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Resources {
    /// What is reserved.
    pub requests: Option<Amounts>,
    /// What may not be exceeded.
    pub limits: Option<Amounts>,
}

/// Amounts of compute resources.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Amounts {
    /// Processor cores, such as `500m`.
    #[schemars(extend("example" = "500m"))]
    pub cpu: Option<Quantity>,
    /// Memory, such as `1Gi`.
    pub memory: Option<Quantity>,
    /// Space on the node, for logs.
    pub ephemeral_storage: Option<Quantity>,
}

/// Where the pods of members and Jobs run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [cel::NO_SYSTEM_PRIORITY]))]
pub struct PodSettings {
    /// Run only on nodes with these labels.
    #[schemars(transform = text::label_value)]
    pub node_selector: Labels,
    /// Taints that the pods tolerate.
    #[schemars(length(max = 32))]
    pub tolerations: Vec<Toleration>,
    /// Any PriorityClass but `system-*`.
    #[schemars(transform = text::object_name)]
    pub priority_class_name: Option<String>,
    /// Whether two members may share a node when there is no other.
    pub anti_affinity: AntiAffinity,
    /// Annotations of the pods.
    pub annotations: Labels,
    /// More labels of the pods. Those under `tapestry.io/` are ignored.
    #[schemars(transform = text::label_value)]
    pub labels: Option<Labels>,
    pub user: Option<PodUser>,
    /// Secrets for pulling images.
    #[schemars(length(max = 8))]
    pub image_pull_secrets: Vec<PullSecret>,
}

impl PodSettings {
    /// The annotations that a pod is given.
    pub fn safe_annotations(&self) -> Labels {
        let mut annotations = self.annotations.clone();
        annotations.retain(|key, value| !weakens_confinement(key, value));
        annotations
    }

    /// The labels that a pod is given. Tapestry's own say whose a pod is, so none can be set.
    pub fn safe_labels(&self) -> Labels {
        let mut safe = self.labels.clone().unwrap_or_default();
        safe.retain(|key, _| !labels::is_reserved(key));
        safe
    }
}

/// Whom the pods run as: the user 65532 (Fixed), or one that the platform gives them, as OpenShift does (Assigned). The default is the installation's on the host, and Fixed on a bound cluster.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum PodUser {
    Fixed,
    Assigned,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum AntiAffinity {
    #[default]
    Preferred,
    Required,
}

/// A Kubernetes toleration.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Toleration {
    /// The taint's key. None, with the operator Exists, matches every taint.
    #[schemars(transform = text::label_key)]
    pub key: Option<String>,
    /// Equal (the default) or Exists.
    #[schemars(transform = text::toleration_operator)]
    pub operator: Option<String>,
    /// The taint's value.
    #[schemars(transform = text::label_value)]
    pub value: Option<String>,
    /// NoSchedule, PreferNoSchedule or NoExecute. None matches all three.
    #[schemars(transform = text::taint_effect)]
    pub effect: Option<String>,
    /// How long a NoExecute taint is tolerated.
    #[schemars(range(min = 0, max = 2_000_000_000))]
    pub toleration_seconds: Option<i32>,
}

impl From<&Toleration> for k8s_openapi::api::core::v1::Toleration {
    fn from(toleration: &Toleration) -> Self {
        Self {
            key: toleration.key.clone(),
            operator: toleration.operator.clone(),
            value: toleration.value.clone(),
            effect: toleration.effect.clone(),
            toleration_seconds: toleration.toleration_seconds.map(i64::from),
        }
    }
}

/// A Secret in the cluster's namespace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PullSecret {
    /// The Secret's name.
    #[schemars(transform = text::object_name)]
    pub name: String,
}
