//! The status of an EtcdBackup.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    jobs::JobSettings,
    phase::Phase,
    recovery::{RecoveryGap, RecoveryWindow},
    status::{CommonStatus, Status},
    storage::{Location, STORE_SCHEME},
};

/// What became of a backup, or how a schedule stands.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct EtcdBackupStatus {
    #[serde(flatten)]
    pub common: CommonStatus,
    /// The stored object, as a URL.
    pub storage_path: Option<String>,
    /// The stored object, in the form that a restore's `location` takes.
    pub location: Option<Location>,
    /// The size of the stored object, in bytes.
    pub backup_size: Option<i64>,
    /// The SHA-256 of the stored object, in hex.
    pub sha256: Option<String>,
    /// The version of the member that gave the snapshot.
    pub etcd_version: Option<String>,
    /// The backup holds every write up to this revision.
    pub etcd_revision: Option<i64>,
    /// etcd's ID of the cluster, in hex.
    #[serde(rename = "clusterID")]
    pub cluster_id: Option<String>,
    /// The IDs of the clusters whose data that cluster carried on.
    pub restored_from: Vec<String>,
    /// The bound cluster on which the backup's Jobs run, if it is not the host.
    pub cluster_binding: Option<String>,
    pub cluster_jobs: Option<JobSettings>,
    /// The cluster's `size` when the backup began.
    pub cluster_size: Option<i32>,
    /// The cluster's `storage.size` when the backup began.
    pub cluster_volume_size: Option<String>,
    /// When the backup began.
    pub start_time: Option<Timestamp>,
    /// When it ended.
    pub completion_time: Option<Timestamp>,
    /// On a schedule: the label `tapestry.io/schedule-id` of its runs. An earlier schedule of its name had another.
    #[serde(rename = "scheduleID")]
    pub schedule_id: Option<String>,
    /// On a schedule: the newest run that succeeded, and still exists.
    pub last_successful_backup: Option<String>,
    /// On a schedule: when that run ended.
    pub last_success_time: Option<Timestamp>,
    /// On a schedule: the moment up to which its runs have been started or passed over.
    pub last_schedule_time: Option<Timestamp>,
    /// On a schedule: when it runs next.
    pub next_run_time: Option<Timestamp>,
    /// On a schedule: its next five runs.
    pub upcoming_runs: Vec<Timestamp>,
    pub store_check: Option<StoreCheck>,
    /// With `continuous`: what a restore's `target` can name, the oldest first.
    pub windows: Option<Vec<RecoveryWindow>>,
    /// With `continuous`: what is missing between the windows.
    pub gaps: Option<Vec<RecoveryGap>>,
    pub recorder: Option<RecorderPlace>,
}

/// On a schedule that has no good run in its store yet: the check that the store takes an upload.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct StoreCheck {
    /// A hash of the settings that are checked.
    pub settings: String,
    /// Whether a Job is checking them now.
    pub running: bool,
    /// When the last check ended.
    pub time: Option<Timestamp>,
    /// Why it failed, if it did.
    pub error: Option<String>,
    /// How many checks in a row have failed.
    pub failures: i32,
}

/// With `continuous`: where the recorder runs, and what it writes to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct RecorderPlace {
    /// The bound cluster, if it is not the host.
    pub cluster_binding: Option<String>,
    /// The cluster's folder in the store, as a URL.
    pub folder: String,
}

impl RecorderPlace {
    /// The BackupStore that the folder is in.
    pub fn store_name(&self) -> Option<&str> {
        let (name, _) = self.folder.strip_prefix(STORE_SCHEME)?.split_once('/')?;
        Some(name)
    }
}

impl Status for EtcdBackupStatus {
    fn common(&mut self) -> &mut CommonStatus {
        &mut self.common
    }

    fn lasting_part(&self) -> Option<Self> {
        self.common.is_finished().then(|| Self {
            common: self.common.ending(),
            storage_path: self.storage_path.clone(),
            location: self.location.clone(),
            restored_from: self.restored_from.clone(),
            cluster_binding: self.cluster_binding.clone(),
            cluster_jobs: self.cluster_jobs.clone(),
            cluster_size: self.cluster_size,
            cluster_volume_size: self.cluster_volume_size.clone(),
            start_time: self.start_time,
            completion_time: self.completion_time,
            ..Self::default()
        })
    }

    /// A backup that failed stays so. One that completed does not run again, but only the store can
    /// say whether its object is still there, so it is not Completed until that has been asked.
    fn take_forward(&mut self, mut saved: Self) -> bool {
        if self.completion_time.is_some() || saved.completion_time.is_none() {
            return false;
        }
        if saved.common.phase != Phase::Failed {
            saved.common = self.common.clone();
        }
        *self = saved;
        true
    }
}
