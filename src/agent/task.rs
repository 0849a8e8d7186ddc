//! What a controller and the agent agree on: the task, the report, and where things are mounted.
//!
//! A Job can outlive the release that started it, so the serialized forms here must stay readable.

use std::{fs, path::Path};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{error::Error, recording::RecordingTask};
use crate::{
    dial::ClientTls,
    model::{
        cluster::EtcdClusterSpec,
        recovery::{MergedKeys, ReachedPoint, RecoveryTarget, RecoveryWindow},
        restore::RestoreSource,
        storage::Location,
    },
};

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
    /// The member that the `restore` step makes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<SeedTask>,
    /// Prune no object that is older than this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub written_since: Option<Timestamp>,
    /// The snapshot is to be a base of the log.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_base: bool,
    /// The point to restore. `location` is then a cluster's folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recovery: Option<RecoveryTarget>,
    /// Leave out the keys that have a lease.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub drops_leases: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub merge: Option<MergeTask>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recording: Option<RecordingTask>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub staging: Option<StagingTask>,
    /// The point that a staged object's data is of, for the report.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reached: Option<ReachedPoint>,
}

/// The first member of a restored cluster.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SeedTask {
    pub name: String,
    pub peer_url: String,
    /// A token of its own gives the restored cluster an ID of its own.
    pub cluster_token: String,
    /// How far to raise the revision, if this version of etcd can take that.
    pub revision_bump: Option<i64>,
}

/// Where the `stage` step leaves its object.
#[derive(Serialize, Deserialize)]
pub struct StagingTask {
    pub location: Location,
    /// The private key for the task's `recipient`. The controller reads it back, for the Job that comes next.
    pub identity: String,
}

impl Task {
    /// The task of reading a restore's source, with no keys yet.
    pub fn reading(source: &RestoreSource) -> Self {
        Self {
            location: source.location.clone(),
            sha256: source.sha256.clone(),
            skips_hash_check: source.skip_hash_check == Some(true),
            recovery: source.target.clone(),
            drops_leases: source.drops_leases == Some(true),
            ..Self::default()
        }
    }

    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::parse(&fs::read(path).map_err(Error::ReadTask)?)
    }

    pub fn parse(json: &[u8]) -> Result<Self, Error> {
        // Serde's error is left out, because it could quote a credential.
        serde_json::from_slice(json).map_err(|_| Error::UnknownTask)
    }
}

/// Which keys the `merge` step puts back into the cluster of `member`.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MergeTask {
    pub prefixes: Vec<String>,
    pub is_dry_run: bool,
    /// When the host is restored from a backup, Kubernetes runs old Jobs again. They must not write.
    pub begin_by: Timestamp,
}

/// What decides whether a cluster can run on a snapshot.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Target {
    pub version: String,
    pub has_tls: bool,
    pub volume_bytes: i64,
}

impl Target {
    pub fn of(spec: &EtcdClusterSpec) -> Self {
        Self {
            version: spec.version.clone(),
            has_tls: spec.security.tls.enabled,
            volume_bytes: spec.storage.size.bytes(),
        }
    }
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
    /// In place of keys: a URL that reads the task's one object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signed_url: Option<String>,
    /// The revisions of the Secrets that these are from. It stays with the controller.
    #[serde(skip)]
    pub revision: String,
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

/// The etcd members that a step talks to.
#[derive(Clone, Serialize, Deserialize)]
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

/// The result of a step. Each fills in only what it has learned.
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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reached: Option<ReachedPoint>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keys: Option<MergedKeys>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub windows: Option<Vec<RecoveryWindow>>,
}
