//! The status of an EtcdCluster.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{AsRefStr, EnumString};

use super::{extensible::Extensible, object::Status, status::CommonStatus, version::Version};

#[derive(Clone, Copy, Debug, PartialEq, Eq, AsRefStr, EnumString)]
pub enum MemberRole {
    Leader,
    Follower,
    Learner,
    /// The member does not answer.
    Unknown,
}

/// The name of the Secret that a cluster's clients use.
pub fn client_secret_name(cluster: &str) -> String {
    format!("{cluster}-client-tls")
}

/// What Tapestry last saw of an etcd cluster.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct EtcdClusterStatus {
    #[serde(flatten)]
    pub common: CommonStatus,
    /// The members, oldest first.
    pub members: Vec<MemberStatus>,
    /// How many voting members serve.
    pub ready_replicas: i32,
    /// The leader's member ID, in hex.
    #[serde(rename = "leaderID")]
    pub leader_id: Option<String>,
    /// etcd's ID of the cluster, in hex. It is set once the cluster has formed, and a restore changes it.
    #[serde(rename = "clusterID")]
    pub cluster_id: Option<String>,
    /// The IDs of the clusters whose data this one carries on.
    pub restored_from: Vec<String>,
    /// Where clients in the same Kubernetes cluster connect.
    pub client_endpoints: Vec<String>,
    /// Where clients outside it connect, if `service` asks for that.
    pub external_endpoints: Vec<String>,
    /// etcd's active alarms: NOSPACE or CORRUPT.
    pub alarms: Vec<String>,
    /// The claims of members that a restore replaced. They are kept for 24 hours.
    pub retained_claims: Vec<String>,
    /// When the newest good backup was completed.
    pub last_backup_time: Option<Timestamp>,
    /// The database size, in bytes, at which etcd refuses writes.
    pub quota_bytes: Option<i64>,
    /// When the current certificates end.
    pub certificates_expire_at: Option<Timestamp>,
    /// etcd's revision at `lastSyncTime`.
    pub revision: Option<i64>,
    /// When the revision and the database sizes were read. They are refreshed every five minutes.
    pub last_sync_time: Option<Timestamp>,
}

/// One member of an etcd cluster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MemberStatus {
    /// The member's name. It is never used again.
    pub name: String,
    /// etcd's ID of the member, in hex.
    pub id: Option<String>,
    /// Leader, Follower, Learner, or Unknown while the member does not answer.
    pub role: Extensible<MemberRole>,
    /// Whether the member serves clients.
    pub ready: bool,
    /// Why the member is not ready.
    pub message: Option<String>,
    /// The version that the member last reported.
    pub version: Option<String>,
    /// The member's pod.
    pub pod_name: String,
    /// The claim that holds the member's data.
    pub claim_name: String,
    /// The node that the pod is on.
    pub node_name: Option<String>,
    /// Where this member serves clients.
    #[serde(rename = "clientURL")]
    pub client_url: String,
    /// Where this member serves its peers.
    #[serde(rename = "peerURL")]
    pub peer_url: String,
    /// The size of the database file, in bytes.
    pub db_size: Option<i64>,
    /// How much of that file holds data.
    pub db_size_in_use: Option<i64>,
}

impl EtcdClusterStatus {
    pub fn running_versions(&self) -> impl Iterator<Item = Version> {
        self.members
            .iter()
            .filter_map(|member| member.version.as_ref()?.parse().ok())
    }
}

impl Status for EtcdClusterStatus {
    fn common(&mut self) -> &mut CommonStatus {
        &mut self.common
    }
}
