//! What a tenant's folder in a BackupStore holds, by the store's own word.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{recovery::RecoveryWindow, storage::Location};

/// A page of a tenant's snapshots, by key.
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StoredObjectList {
    /// The snapshots that are there, and have the size that their manifests say.
    pub items: Vec<StoredSnapshot>,
    /// The windows of the clusters whose folders begin on this page.
    pub windows: Vec<StoredWindow>,
    /// Asks for the next page. The last page has none.
    pub next_page_token: Option<String>,
}

/// A snapshot, as its manifest describes it.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StoredSnapshot {
    /// The name of the cluster that was backed up.
    pub cluster_name: String,
    pub location: Location,
    /// When the snapshot was stored.
    pub created_at: Timestamp,
    /// etcd's ID of the cluster, in hex.
    #[serde(rename = "clusterID")]
    pub cluster_id: String,
    /// The version of the member that gave it.
    pub etcd_version: String,
    /// It holds every write up to this revision.
    pub etcd_revision: i64,
    /// The size of the object, in bytes.
    pub size: i64,
    /// The SHA-256 of the object, in hex.
    pub sha256: String,
    /// Whether it is encrypted.
    pub encrypted: bool,
}

/// A stretch of history that a restore with this `location` and a `target` can go to.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StoredWindow {
    /// The name of the cluster that was recorded.
    pub cluster_name: String,
    pub location: Location,
    #[serde(flatten)]
    pub window: RecoveryWindow,
}
