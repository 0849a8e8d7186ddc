//! What a controller and the agent agree on: the task, the report, and where things are mounted.

use serde::{Deserialize, Serialize};

use crate::{etcd::dial::ClientTls, model::storage::Location};

pub const FOLDER: &str = "/etc/tapestry";
pub const FILE: &str = "/etc/tapestry/task.json";
/// The volume of Local storage.
pub const LOCAL_STORE: &str = "/backups";
/// The claim that a restore copies.
pub const SOURCE: &str = "/source";
pub const SCRATCH: &str = "/scratch";
pub const COPY: &str = "/scratch/copy";
pub const SNAPSHOT: &str = "/scratch/snapshot.db";

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Task {
    pub location: Option<Location>,
    pub keys: Keys,
    /// The member to snapshot.
    pub member: Option<Member>,
    /// The cluster's namespace and name, for the manifest.
    pub source: String,
    pub compression: bool,
    pub recipient: Option<String>,
    pub identity: Option<String>,
    /// What the fetched object's checksum must be.
    pub sha256: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Keys {
    /// An S3 key's ID and its secret.
    pub access_key: Option<(String, String)>,
    pub session_token: Option<String>,
    pub service_account_key: Option<String>,
    /// The pod's service account is the credential.
    pub workload_identity: bool,
    pub ca: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Member {
    pub host: String,
    /// The members to turn to, in order, if that one has gone down since.
    #[serde(default)]
    pub others: Vec<String>,
    pub tls: Option<ClientTls>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Report {
    pub error: Option<String>,
    pub damaged: bool,
    pub size: Option<i64>,
    pub sha256: Option<String>,
    pub etcd_version: Option<String>,
    pub etcd_revision: Option<i64>,
    #[serde(rename = "clusterID")]
    pub cluster_id: Option<String>,
}
