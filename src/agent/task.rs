//! What a controller and the agent agree on: the task, the report, and where things are mounted.
//!
//! A Job can outlive the release that started it, so the serialized forms here must stay readable.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{dial::ClientTls, model::storage::Location};

/// Where the task's Secret is mounted.
pub const FOLDER: &str = "/etc/tapestry";
pub const FILE: &str = "/etc/tapestry/task.json";
/// The volume of Local storage.
pub const LOCAL_STORE: &str = "/backups";
/// The claim that a restore copies.
pub const SOURCE: &str = "/source";
/// A volume that the steps of one Job share.
pub const SCRATCH: &str = "/scratch";
/// The copy of the claim at [`SOURCE`].
pub const COPY: &str = "/scratch/copy";
/// The snapshot that was fetched or recovered.
pub const SNAPSHOT: &str = "/scratch/snapshot.db";
/// Where a member's claim is mounted, in its own pod and in the Job that restores it.
pub const DATA_VOLUME: &str = "/var/lib/etcd";
/// etcd's data directory on that claim.
pub const DATA_DIR: &str = "/var/lib/etcd/data";

/// The input of every step. It holds credentials, so it does not derive `Debug`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Task {
    /// The object to write, fetch or delete.
    pub location: Option<Location>,
    pub keys: Keys,
    /// The member to snapshot. With none, the step only takes up an object that is there.
    pub member: Option<SnapshotSource>,
    /// The cluster's namespace and name, for the manifest.
    pub source: String,
    pub compression: bool,
    /// The age public key to encrypt to.
    pub recipient: Option<String>,
    /// The age private key to decrypt with.
    pub identity: Option<String>,
    /// What the fetched object's checksum must be.
    pub sha256: Option<String>,
    /// The fetched file need not end with a checksum.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub skips_hash_check: bool,
    /// The cluster that the data is for. A verification has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<Target>,
    /// Prune no object that is older than this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub written_since: Option<Timestamp>,
}

/// What decides whether a cluster can run on a snapshot.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Target {
    pub version: String,
    pub has_tls: bool,
    pub volume_bytes: i64,
}

/// The credentials for object storage.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Keys {
    /// An S3 key's ID and its secret.
    pub access_key: Option<(String, String)>,
    pub session_token: Option<String>,
    /// A GCS service account's key, in JSON.
    pub service_account_key: Option<String>,
    /// The pod's service account is the credential.
    pub workload_identity: bool,
    /// More certificates to trust, in PEM.
    pub ca: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proxy: Option<ProxyAccess>,
}

/// The HTTP proxy on the way to object storage.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ProxyAccess {
    pub url: String,
    pub no_proxy: Vec<String>,
    /// A user name and its password.
    pub login: Option<(String, String)>,
}

/// The etcd member that a snapshot is taken from.
#[derive(Serialize, Deserialize)]
pub struct SnapshotSource {
    pub host: String,
    /// The members to try next, in order, if `host` has gone down since it was chosen.
    #[serde(default)]
    pub others: Vec<String>,
    pub tls: Option<ClientTls>,
    /// etcd's ID of the cluster, in hex. A member of any other is not used.
    #[serde(default, rename = "clusterID", skip_serializing_if = "Option::is_none")]
    pub cluster_id: Option<String>,
}

/// The result of a step. Only the `snapshot` step fills in the fields after `missing`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Report {
    pub error: Option<String>,
    /// Whether the error is the stored object's own fault.
    pub damaged: bool,
    /// Whether the error is that there is no object to take up.
    pub missing: bool,
    pub size: Option<i64>,
    pub sha256: Option<String>,
    pub etcd_version: Option<String>,
    pub etcd_revision: Option<i64>,
    #[serde(rename = "clusterID")]
    pub cluster_id: Option<String>,
    /// When the object was stored, if the step found it there.
    pub found_from: Option<Timestamp>,
}
