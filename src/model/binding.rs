//! ClusterBinding: a Kubernetes cluster that is attached to the host.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    cel,
    condition::ConditionType,
    fault::Faults,
    kind::Kind,
    labels::{self, Labels},
    lending::{LendingSettings, LentCapacity},
    metadata::HasMetadata,
    mirror::MirrorSettings,
    object::{CustomResource, Spec},
    policy::Policy,
    status::{CommonStatus, Status},
    text,
};

/// The key of the kubeconfig in a binding's Secret.
pub const KUBECONFIG_KEY: &str = "kubeconfig";
/// On what the mirror makes: the binding's name, and its cluster's ID.
pub const BINDING_LABEL: &str = "tapestry.io/cluster-binding";
pub const VIRTUAL_NAME_PREFIX: &str = "vnode-";
pub const CLUSTER_ID_LABEL: &str = "tapestry.io/physical-cluster-id";
/// The key of the taint that every virtual Node has.
pub const VIRTUAL_NODE_TAINT: &str = "tapestry.io/vnode";
/// The physical node's name: a label, hashed if it is too long, and an annotation with all of it.
pub const NODE_NAME: &str = "tapestry.io/physical-node-name";

/// The fault of a `spec.clusterID` that is added with another value than the one in status.
pub const PINNED_ID: &str = cel::CLUSTER_ID_MATCHES_STATUS.message;

pub type ClusterBinding = CustomResource<ClusterBindingSpec>;

/// How to reach a cluster, and what may be done with it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [cel::CLUSTER_ID_IS_FIXED]))]
pub struct ClusterBindingSpec {
    /// The Secret whose key `kubeconfig` holds the credential. Over REST, a top-level `kubeconfig` may stand in for it.
    pub secret_ref: SecretRef,
    /// The namespace in the bound cluster where Tapestry puts workloads.
    #[schemars(transform = text::namespace)]
    pub mount_namespace: String,
    /// Mirror only the nodes that have these labels. None selects every node.
    #[serde(default)]
    #[schemars(transform = text::label_value)]
    pub node_selector: Labels,
    pub mirror: Option<MirrorSettings>,
    pub pods: Option<LendingSettings>,
    /// With `pods`, the host namespaces whose Services are copied to the bound cluster. It must lend them too.
    #[serde(default)]
    #[schemars(transform = text::namespace, length(max = 1000))]
    pub service_namespaces: Vec<String>,
    /// Names the cluster in labels. Fixed once set. The default is the UID of its `kube-system` namespace.
    #[serde(rename = "clusterID")]
    #[schemars(transform = text::identifier)]
    pub cluster_id: Option<String>,
    /// The kubeconfig's context to use. The default is its current or only one.
    #[schemars(length(min = 1, max = 512))]
    pub context: Option<String>,
    /// The host namespaces that may place etcd here; `*` stands for all.
    #[serde(default)]
    #[schemars(transform = text::namespace_or_all, length(max = 1000))]
    pub allowed_namespaces: Vec<String>,
}

/// A Secret in the host cluster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SecretRef {
    /// The Secret's name.
    #[schemars(transform = text::object_name)]
    pub name: String,
    /// The Secret's namespace.
    #[schemars(transform = text::namespace)]
    pub namespace: String,
}

impl SecretRef {
    /// Where a kubeconfig that was sent through REST is kept.
    pub fn for_inline_kubeconfig(binding: &str, policy: &Policy) -> Self {
        Self {
            name: format!("binding.{binding}.kubeconfig"),
            namespace: policy.namespace.clone(),
        }
    }
}

/// What Tapestry knows of a bound cluster.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ClusterBindingStatus {
    #[serde(flatten)]
    pub common: CommonStatus,
    /// When the cluster last answered, refreshed every five minutes.
    pub last_sync_time: Option<Timestamp>,
    /// The cluster's name in labels.
    #[serde(rename = "clusterID")]
    pub cluster_id: Option<String>,
    /// The UID of the cluster's `kube-system` namespace. A credential that leads elsewhere is refused.
    #[serde(rename = "clusterUID")]
    pub cluster_uid: Option<String>,
    /// The version of the cluster's API server.
    pub kubernetes_version: Option<String>,
    /// When the credential ends, where it says so.
    pub credential_expires_at: Option<Timestamp>,
    /// How many Nodes are mirrored.
    pub node_count: i64,
    /// How many CSINodes are mirrored.
    pub csi_node_count: i64,
    /// The settings in force: the last valid `spec.pods`. They outlast it until the last pod has gone.
    pub pods: Option<LendingSettings>,
    /// With `spec.pods`, how many of the host's pods run or start in the cluster.
    pub pod_count: Option<i64>,
    /// With `spec.pods`, how many of the host's volumes are in the cluster.
    pub volume_count: Option<i64>,
    pub capacity: Option<LentCapacity>,
    /// Claims in lent namespaces that no volume of the host stands for, as NAMESPACE/NAME; at most 20. Tapestry never deletes them.
    pub orphaned_claims: Option<Vec<String>>,
    /// When a binding that has never been Ready is tried again.
    pub next_retry_time: Option<Timestamp>,
    /// Identifies the spec and the revision of the Secret that were last tried.
    pub last_attempt: Option<String>,
}

pub fn is_virtual_node(name: &str) -> bool {
    name.starts_with(VIRTUAL_NAME_PREFIX)
}

impl ClusterBinding {
    /// Whether the binding runs pods. One that is deleted, or has lost `spec.pods`, does until it has none left.
    pub fn lends(&self) -> bool {
        let condition = self.status.common.condition(ConditionType::PodsReady);
        (self.spec.pods.is_some() && !self.is_terminating()) || condition.is_some()
    }

    /// Pods keep their virtual Nodes until they are gone.
    pub fn needs_mirror(&self) -> bool {
        self.spec.is_mirrored() || self.lends()
    }
}

impl ClusterBindingSpec {
    fn check_pods(&self, pods: &LendingSettings, policy: &Policy, faults: &mut Faults) {
        pods.check(faults);
        for (index, namespace) in pods.namespaces.iter().enumerate() {
            let pointer = format!("/spec/pods/namespaces/{index}");
            if let Some(refusal) = policy.tenant_refusal(namespace) {
                faults.add(&pointer, refusal);
            }
            faults.require(
                *namespace != self.mount_namespace,
                &pointer,
                "is the mountNamespace, where etcd keeps its volumes and keys",
            );
        }

        let mirror = self.mirror.clone().unwrap_or_default();
        let needed = "must be true for a binding that runs pods";
        faults.require(mirror.enabled, "/spec/mirror/enabled", needed);
        faults.require(
            mirror.copy_allocatable,
            "/spec/mirror/copyAllocatable",
            needed,
        );
        faults.require(
            mirror.copy_topology || pods.storage_classes.is_empty(),
            "/spec/mirror/copyTopology",
            "must be true for a binding that lends storage, since volumes are tied to zones",
        );
    }

    pub fn is_mirrored(&self) -> bool {
        self.mirror.as_ref().is_none_or(|mirror| mirror.enabled)
    }

    /// Whether the tenant `namespace` may place etcd on this cluster.
    pub fn allows(&self, namespace: &str) -> bool {
        self.allowed_namespaces
            .iter()
            .any(|allowed| allowed == "*" || allowed == namespace)
    }
}

impl Spec for ClusterBindingSpec {
    const KIND: Kind = Kind::ClusterBinding;
    type Status = ClusterBindingStatus;

    fn check(&self, old: Option<&Self>, policy: &Policy, faults: &mut Faults) {
        labels::check_keys(&self.node_selector, "/spec/nodeSelector", faults);
        if let Some(mirror) = &self.mirror {
            mirror.check(faults);
        }
        if let Some(pods) = &self.pods {
            self.check_pods(pods, policy, faults);
        }
        faults.require(
            policy.covers(&self.secret_ref.namespace),
            "/spec/secretRef/namespace",
            "is not among the namespaces that this installation serves",
        );
        if let Some(old) = old
            && old.cluster_id.is_some()
        {
            faults.fixed(&self.cluster_id, &old.cluster_id, "/spec/clusterID");
        }
    }
}

impl Status for ClusterBindingStatus {
    fn common(&mut self) -> &mut CommonStatus {
        &mut self.common
    }
}
