//! EtcdBackup: one snapshot of a cluster, or a schedule of them.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    cluster::DeletionPolicy,
    fault::Faults,
    kind::Kind,
    object::{Object, Spec, Status},
    policy::Policy,
    schedule::{self, Schedule},
    status::{Common, phase},
    storage::{Destination, Location, MATCHES_TYPE, MISMATCHED_TYPE},
    text,
    units::duration,
};

/// The condition that says whether a test restore worked.
pub const VERIFIED: &str = "Verified";

pub type EtcdBackup = Object<EtcdBackupSpec>;

#[expect(
    deprecated,
    reason = "the age that distributions ship reads no other kind of key, and backups must open with it"
)]
pub type Recipient = age::x25519::Recipient;

/// What to back up, where to, and when.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {"rule": MATCHES_TYPE, "fieldPath": ".storageType", "message": MISMATCHED_TYPE},
    {"rule": "self.clusterName == oldSelf.clusterName", "fieldPath": ".clusterName", "message": "cannot be changed"},
    {"rule": "has(self.schedule) == has(oldSelf.schedule)", "fieldPath": ".schedule", "message": "cannot be added or removed; make another backup"},
    {"rule": "has(self.schedule) || !has(self.retentionPolicy)", "fieldPath": ".retentionPolicy", "message": "needs a schedule"},
    {"rule": "!self.verify || !has(self.encryption) || has(self.encryption.identitySecret)", "fieldPath": ".verify", "message": "needs encryption.identitySecret to read an encrypted backup"},
]))]
pub struct EtcdBackupSpec {
    /// An EtcdCluster in the same namespace. Fixed once set.
    #[schemars(transform = text::cluster_name)]
    pub cluster_name: String,
    #[serde(flatten)]
    pub destination: Destination,
    /// A five-field cron line, or `@daily` and the like. Without one, the backup is taken once.
    #[schemars(length(min = 1, max = 200), extend("example" = "0 2 * * *"))]
    pub schedule: Option<String>,
    /// The time zone of the schedule. The default is UTC.
    #[schemars(length(min = 1, max = 64), extend("example" = "Europe/Paris"))]
    pub time_zone: Option<String>,
    /// Start no scheduled run.
    #[serde(default)]
    pub suspend: bool,
    pub retention_policy: Option<RetentionPolicy>,
    /// Compress with zstd.
    #[serde(default)]
    pub compression: bool,
    /// Test the backup by restoring it. It can be turned on for a backup that is already Completed.
    #[serde(default)]
    pub verify: bool,
    pub encryption: Option<Encryption>,
    /// Whether deleting this one backup deletes its object. Retention always does; deleting a schedule never does.
    #[serde(default)]
    pub deletion_policy: DeletionPolicy,
}

/// Which runs of a schedule are kept. The newest good one always is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RetentionPolicy {
    /// Keep at most this many good backups.
    #[schemars(range(min = 1, max = 10_000))]
    pub max_backups: Option<i32>,
    /// Keep none that is older than this, such as `30d`.
    #[schemars(transform = text::duration)]
    pub max_age: Option<String>,
}

/// Encryption with age.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Encryption {
    /// The public key to encrypt to.
    #[schemars(transform = text::recipient)]
    pub recipient: String,
    /// A Secret whose `identity` is the private key. It is needed only to verify and to restore.
    #[schemars(transform = text::object_name)]
    pub identity_secret: Option<String>,
}

/// What became of a backup, or how a schedule stands.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct EtcdBackupStatus {
    #[serde(flatten)]
    pub common: Common,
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
    /// The bound cluster on which the backup's Jobs run, if it is not the host.
    pub cluster_binding: Option<String>,
    /// When the backup began.
    pub start_time: Option<Timestamp>,
    /// When it ended.
    pub completion_time: Option<Timestamp>,
    /// On a schedule: the newest run that succeeded.
    pub last_successful_backup: Option<String>,
    /// On a schedule: when that run ended.
    pub last_success_time: Option<Timestamp>,
    /// On a schedule: the moment up to which its runs have been started or passed over.
    pub last_schedule_time: Option<Timestamp>,
    /// On a schedule: when it runs next.
    pub next_run_time: Option<Timestamp>,
    /// On a schedule: its next five runs.
    pub upcoming_runs: Vec<Timestamp>,
}

impl EtcdBackupSpec {
    pub fn identity_secret(&self) -> Option<&str> {
        self.encryption.as_ref()?.identity_secret.as_deref()
    }
}

impl EtcdBackup {
    /// Whether this is a stored snapshot that can be relied on.
    pub fn is_good(&self) -> bool {
        self.status.common.phase == phase::COMPLETED && self.metadata.deletion_timestamp.is_none()
    }
}

impl Spec for EtcdBackupSpec {
    const KIND: Kind = Kind::EtcdBackup;
    type Status = EtcdBackupStatus;

    fn check(&self, old: Option<&Self>, _: &Policy, faults: &mut Faults) {
        self.destination.check("/spec", faults);
        if let Err(error) = schedule::time_zone(self.time_zone.as_deref()) {
            faults.add("/spec/timeZone", error);
        }
        if let Some(Err(error)) = self
            .schedule
            .as_deref()
            .map(|line| Schedule::new(line, None))
        {
            faults.add("/spec/schedule", error);
        }
        if let Some(retention) = &self.retention_policy {
            faults.require(
                self.schedule.is_some(),
                "/spec/retentionPolicy",
                "needs a schedule",
            );
            let lasts = retention
                .max_age
                .as_deref()
                .is_none_or(|age| duration(age).is_positive());
            faults.require(
                lasts,
                "/spec/retentionPolicy/maxAge",
                "must be more than zero, such as 30d",
            );
        }
        if let Some(encryption) = &self.encryption {
            let valid = encryption.recipient.parse::<Recipient>().is_ok();
            faults.require(
                valid,
                "/spec/encryption/recipient",
                "is mistyped: its checksum is wrong; copy it from `age-keygen -y`",
            );
            faults.require(
                !self.verify || encryption.identity_secret.is_some(),
                "/spec/verify",
                "needs encryption.identitySecret to read an encrypted backup",
            );
        }
        if let Some(old) = old {
            faults.fixed(&self.cluster_name, &old.cluster_name, "/spec/clusterName");
            faults.require(
                self.schedule.is_some() == old.schedule.is_some(),
                "/spec/schedule",
                "cannot be added or removed; make another backup",
            );
        }
    }
}

impl Status for EtcdBackupStatus {
    fn common(&mut self) -> &mut Common {
        &mut self.common
    }
}
