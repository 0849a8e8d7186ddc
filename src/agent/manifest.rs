//! The JSON file that is stored beside each snapshot, so that a bucket is enough on its own.
//!
//! Manifests outlive the release that wrote them, so no field may be renamed or removed.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::object::to_json;

pub const MANIFEST_FORMAT: u32 = 1;
pub const MAX_MANIFEST_BYTES: u64 = 64 << 10;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BackupManifest {
    pub format: u32,
    /// The cluster's namespace and name.
    pub cluster: String,
    /// etcd's ID of the cluster, in hex.
    #[serde(rename = "clusterID")]
    pub cluster_id: String,
    pub created_at: Timestamp,
    pub etcd_version: String,
    pub etcd_revision: i64,
    /// The size of the stored object, in bytes.
    pub size: i64,
    /// The SHA-256 of the stored object, in hex.
    pub sha256: String,
    pub compression: Option<Compression>,
    pub age_recipient: Option<String>,
    /// Only a run of a continuous schedule has this.
    pub base: Option<BaseFacts>,
}

/// What the log needs to know of a snapshot that it may be applied to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BaseFacts {
    /// Writes go on while a snapshot begins, so its revision is from `etcdRevision` up to this.
    pub last_revision: i64,
    /// It holds no write that was made after this.
    pub taken_at: Timestamp,
    pub auth_state: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Compression {
    Zstd,
}

impl BackupManifest {
    /// The file's text: indented JSON with sorted keys, without the fields that are not set.
    pub fn to_text(&self) -> String {
        format!("{:#}\n", to_json(self))
    }
}
