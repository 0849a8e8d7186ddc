//! The spec of an EtcdCluster. `cluster_rules` holds the Rust twin of each CEL rule here.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use super::{
    marks::{self, Labels, Marked},
    object::Object,
    pod::{PodSettings, Resources},
    policy::{DEFAULT_ETCD_VERSION, OFFICIAL_REPOSITORIES},
    text,
    units::Quantity,
    version::Version,
};

pub type EtcdCluster = Object<EtcdClusterSpec>;

/// The etcd cluster that is wanted.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {"rule": "self.size % 2 == 1", "fieldPath": ".size", "message": "must be odd: 1, 3, 5, 7 or 9"},
    {"rule": "has(self.placement) == has(oldSelf.placement) && (!has(self.placement) || self.placement == oldSelf.placement)", "fieldPath": ".placement", "message": "cannot be changed"},
]))]
pub struct EtcdClusterSpec {
    /// The number of voting members: 1, 3, 5, 7 or 9.
    #[default(3)]
    #[schemars(range(min = 1, max = 9))]
    pub size: i32,
    /// The etcd version. The image is `REPOSITORY:vVERSION`.
    #[default(DEFAULT_ETCD_VERSION.into())]
    #[schemars(transform = text::version)]
    pub version: String,
    /// The image repository. It must be one that the installation allows.
    #[default(OFFICIAL_REPOSITORIES[0].into())]
    #[schemars(transform = text::repository)]
    pub repository: String,
    pub storage: Storage,
    pub security: Security,
    pub service: Option<ClientService>,
    pub compaction: Compaction,
    pub tuning: Option<Tuning>,
    pub resources: Option<Resources>,
    pub pod: PodSettings,
    pub placement: Option<Placement>,
    pub healing: Healing,
    /// Whether the volumes are deleted or kept when the cluster is deleted.
    #[default(DeletionPolicy::Delete)]
    pub deletion_policy: DeletionPolicy,
    /// Refuse to delete the cluster.
    pub deletion_protection: bool,
    /// Change nothing, but go on reporting.
    pub paused: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum DeletionPolicy {
    Delete,
    #[default]
    Retain,
}

/// Each member's volume.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {"rule": "!quantity(string(self.size)).isLessThan(quantity('64Mi'))", "fieldPath": ".size", "message": "must be at least 64Mi"},
    {"rule": "!quantity(string(self.size)).isLessThan(quantity(string(oldSelf.size)))", "fieldPath": ".size", "message": "can only grow"},
    {"rule": "!has(self.quota) || (!quantity(string(self.quota)).isLessThan(quantity('1Mi')) && quantity(string(self.quota)).isLessThan(quantity(string(self.size))))", "fieldPath": ".quota", "message": "must be at least 1Mi, and less than size"},
    {"rule": "!has(oldSelf.storageClassName) || (has(self.storageClassName) && self.storageClassName == oldSelf.storageClassName)", "fieldPath": ".storageClassName", "message": "cannot be changed"},
]))]
pub struct Storage {
    /// The size of the volume. It can only grow.
    #[default("10Gi".into())]
    pub size: Quantity,
    /// Fixed once set. The default is the Kubernetes cluster's.
    #[schemars(transform = text::object_name)]
    pub storage_class_name: Option<String>,
    /// The database size at which etcd refuses writes. The default is 40% of `size`, at most 8Gi.
    pub quota: Option<Quantity>,
}

/// How connections are protected.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Security {
    pub tls: Tls,
}

/// Mutual TLS between members, and with clients.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {"rule": "self.enabled == oldSelf.enabled", "fieldPath": ".enabled", "message": "cannot be changed"},
    {"rule": "self.autoTLS == oldSelf.autoTLS", "fieldPath": ".autoTLS", "message": "cannot be changed"},
    {"rule": "has(self.caSecret) == (self.enabled && !self.autoTLS)", "fieldPath": ".caSecret", "message": "must be set when TLS is enabled and autoTLS is false, and only then"},
]))]
pub struct Tls {
    /// Fixed once set.
    #[default(true)]
    pub enabled: bool,
    /// Issue certificates from CAs that Tapestry makes. Fixed once set.
    #[default(true)]
    #[serde(rename = "autoTLS")]
    pub auto_tls: bool,
    /// With `autoTLS` false: a Secret whose `tls.crt` and `tls.key` are the CA to issue server and client certificates from.
    #[schemars(transform = text::object_name)]
    pub ca_secret: Option<String>,
    /// More names and addresses for the server certificate.
    #[serde(rename = "extraSANs")]
    #[schemars(transform = text::host, length(max = 64))]
    pub extra_sans: Vec<String>,
    /// How long a certificate lasts. It is renewed at two thirds of that.
    #[default("365d".into())]
    #[schemars(transform = text::duration)]
    pub validity: String,
}

/// The client Service, for clients outside the Kubernetes cluster.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {"rule": "!has(self.loadBalancerSourceRanges) || size(self.loadBalancerSourceRanges) == 0 || self.type == 'LoadBalancer'", "fieldPath": ".loadBalancerSourceRanges", "message": "needs the type LoadBalancer"},
]))]
pub struct ClientService {
    /// The type of the Service.
    pub r#type: ServiceType,
    /// Annotations of the Service.
    pub annotations: Labels,
    /// The networks that a load balancer lets in.
    #[schemars(transform = text::cidr, length(max = 64))]
    pub load_balancer_source_ranges: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum ServiceType {
    #[default]
    ClusterIP,
    NodePort,
    LoadBalancer,
}

/// How etcd discards old revisions.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Compaction {
    /// Keep a span of time (Periodic), a number of revisions (Revision), or everything (Off).
    pub mode: CompactionMode,
    /// A duration such as `1h` for Periodic; a number such as `"10000"` for Revision, which needs it set.
    #[default("1h".into())]
    #[schemars(length(max = 30))]
    pub retention: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum CompactionMode {
    #[default]
    Periodic,
    Revision,
    Off,
}

/// etcd's own settings. What is not set keeps etcd's default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {"rule": "(has(self.electionTimeout) ? self.electionTimeout : 1000) >= 5 * (has(self.heartbeatInterval) ? self.heartbeatInterval : 100)", "fieldPath": ".electionTimeout", "message": "must be at least five times heartbeatInterval"},
]))]
pub struct Tuning {
    /// Milliseconds between the leader's heartbeats.
    #[schemars(range(min = 10, max = 10_000))]
    pub heartbeat_interval: Option<i32>,
    /// Milliseconds of silence after which a follower calls an election.
    #[schemars(range(min = 50, max = 50_000))]
    pub election_timeout: Option<i32>,
    /// Writes between two of etcd's internal snapshots.
    #[schemars(range(min = 1, max = 10_000_000))]
    pub snapshot_count: Option<i32>,
    /// The largest request that is accepted.
    #[schemars(range(min = 1024, max = 104_857_600))]
    pub max_request_bytes: Option<i32>,
    /// The most operations in one transaction.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub max_txn_ops: Option<i32>,
}

/// Runs the cluster on a bound Kubernetes cluster instead of the host. Fixed once set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Placement {
    /// A ClusterBinding whose `allowedNamespaces` has this namespace.
    #[schemars(transform = text::resource_name)]
    pub cluster_binding: String,
}

/// How failed members are repaired.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Healing {
    /// How long a member may be down before it is replaced.
    #[default("5m".into())]
    #[schemars(transform = text::duration)]
    pub replace_after: String,
}

impl EtcdCluster {
    /// Whether it runs on when it is deleted. One that a restore made and never filled has nothing to protect.
    pub fn is_protected(&self) -> bool {
        self.spec.deletion_protection
            && (self.status.cluster_id.is_some() || self.label(marks::RESTORED_BY).is_none())
    }
}

impl EtcdClusterSpec {
    pub fn etcd_version(&self) -> Version {
        self.version.parse().unwrap_or_default()
    }

    pub fn image(&self) -> String {
        format!("{}:v{}", self.repository, self.version)
    }

    pub fn binding(&self) -> Option<&str> {
        self.placement
            .as_ref()
            .map(|placement| placement.cluster_binding.as_str())
    }

    /// The quota leaves room on the volume for the log, and for the copy that defragmentation makes.
    pub fn quota_bytes(&self) -> i64 {
        self.storage.quota.as_ref().map_or_else(
            || (self.storage.size.bytes() / 5 * 2).min(8 << 30),
            Quantity::bytes,
        )
    }
}
