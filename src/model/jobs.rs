//! The settings of the Jobs that take, verify, delete and restore snapshots.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    cel,
    fault::Faults,
    labels::Labels,
    pod::{PodSettings, Resources, Toleration},
    pod_rules, text,
};

/// How Jobs run. What is not set is as `pod` has it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [cel::NO_SYSTEM_PRIORITY]))]
pub struct JobSettings {
    pub resources: Option<Resources>,
    /// Run only on nodes with these labels. A Job that writes a member's volume runs where members may.
    #[schemars(transform = text::label_value)]
    pub node_selector: Option<Labels>,
    /// Taints that the pods tolerate. A Job that writes a member's volume has the members' tolerations.
    #[schemars(length(max = 32))]
    pub tolerations: Option<Vec<Toleration>>,
    /// Any PriorityClass but `system-*`.
    #[schemars(transform = text::object_name)]
    pub priority_class_name: Option<String>,
    /// Labels of the pods, besides those in `pod`.
    #[schemars(transform = text::label_value)]
    pub labels: Option<Labels>,
    /// Annotations of the pods, besides those in `pod`.
    pub annotations: Option<Labels>,
    pub proxy: Option<Proxy>,
}

/// The HTTP proxy through which object storage is reached. etcd is always reached directly.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Proxy {
    /// The proxy's URL.
    #[schemars(transform = text::endpoint)]
    pub url: String,
    /// The domains, addresses and networks that are reached directly.
    #[serde(default)]
    #[schemars(transform = text::no_proxy, length(max = 64))]
    pub no_proxy: Vec<String>,
    /// A Secret with the `username` and `password` that the proxy asks for.
    #[schemars(transform = text::object_name)]
    pub credentials_secret: Option<String>,
}

impl JobSettings {
    /// `members`, with what is set here in its place.
    pub fn applied_to(&self, members: &PodSettings) -> PodSettings {
        let mut pod = members.clone();
        if let Some(node_selector) = &self.node_selector {
            pod.node_selector = node_selector.clone();
        }
        if let Some(tolerations) = &self.tolerations {
            pod.tolerations = tolerations.clone();
        }
        if let Some(class) = &self.priority_class_name {
            pod.priority_class_name = Some(class.clone());
        }
        if let Some(labels) = &self.labels {
            pod.labels.get_or_insert_default().extend(labels.clone());
        }
        pod.annotations
            .extend(self.annotations.clone().unwrap_or_default());
        pod
    }

    pub fn check(&self, faults: &mut Faults) {
        let pod = self.applied_to(&PodSettings::default());
        pod_rules::check_pod(&pod, "/spec/jobs", faults);
        pod_rules::check_priority(&pod, "/spec/jobs", faults);
        pod_rules::check_confinement(&pod, None, "/spec/jobs", faults);
        if let Some(resources) = &self.resources {
            pod_rules::check_resources(resources, "/spec/jobs/resources", faults);
        }
        if let Some(proxy) = &self.proxy {
            faults.require(
                url::Url::parse(&proxy.url).is_ok(),
                "/spec/jobs/proxy/url",
                "must be a URL such as http://proxy.example.com:3128",
            );
        }
    }
}
