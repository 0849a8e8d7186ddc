//! EtcdBackup: one snapshot of a cluster, or a schedule of them.

use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    cel,
    cluster::DeletionPolicy,
    fault::Faults,
    jobs::JobSettings,
    kind::Kind,
    metadata::HasMetadata,
    object::{CustomResource, Spec},
    phase::Phase,
    policy::Policy,
    recovery::{Continuous, RecoveryGap, RecoveryWindow},
    schedule::{self, Schedule},
    status::{CommonStatus, Status},
    storage::{Destination, Location},
    text,
    units::duration,
};

pub type EtcdBackup = CustomResource<EtcdBackupSpec>;

#[expect(
    deprecated,
    reason = "the age that distributions ship reads no other kind of key, \
              and backups must open with it"
)]
pub type Recipient = age::x25519::Recipient;

/// What to back up, where to, and when.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    cel::SECTION_MATCHES_STORAGE_TYPE,
    cel::CLUSTER_NAME_IS_FIXED,
    cel::SCHEDULE_PRESENCE_IS_FIXED,
    cel::RETENTION_NEEDS_SCHEDULE,
    cel::VERIFY_NEEDS_IDENTITY,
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
    pub continuous: Option<Continuous>,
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
    pub jobs: Option<JobSettings>,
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
    /// With `continuous`: how far back a restore can go, such as `7d`. The runs that this needs are kept whatever the other limits say.
    #[schemars(transform = text::duration)]
    pub recovery_window: Option<String>,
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
    /// When the backup began.
    pub start_time: Option<Timestamp>,
    /// When it ended.
    pub completion_time: Option<Timestamp>,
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

impl EtcdBackupSpec {
    /// The spec of a run of this schedule.
    pub fn for_a_run(&self) -> Self {
        Self {
            schedule: None,
            time_zone: None,
            suspend: false,
            retention_policy: None,
            continuous: None,
            ..self.clone()
        }
    }

    pub fn recovery_window(&self) -> Option<SignedDuration> {
        let window = self.retention_policy.as_ref()?.recovery_window.as_deref();
        window.map(duration)
    }

    pub fn identity_secret(&self) -> Option<&str> {
        self.encryption.as_ref()?.identity_secret.as_deref()
    }
}

impl EtcdBackup {
    /// Where all that is stored of its cluster is.
    pub fn folder(&self) -> Location {
        Location {
            destination: self.spec.destination.clone(),
            object: format!("{}/{}", self.namespace(), self.spec.cluster_name),
        }
    }

    /// What the name of this backup's object begins with.
    pub fn object_stem(&self) -> String {
        let folder = self.folder().object;
        format!("{folder}/{}-{}.db", self.name(), self.instance())
    }

    /// False for a copy of a backup in another namespace, whose saved status names the original's.
    pub fn names_its_own_object(&self) -> bool {
        let location = self.status.location.as_ref();
        location.is_some_and(|location| location.object.starts_with(&self.object_stem()))
    }

    /// Whether it completed once, has lost its status since, and has yet to find its object again.
    pub fn is_being_taken_up(&self) -> bool {
        let status = &self.status;
        status.completion_time.is_some() && status.sha256.is_none() && !status.common.is_finished()
    }

    /// Whether this is a stored snapshot that can be relied on.
    pub fn is_good(&self) -> bool {
        self.status.common.phase == Phase::Completed && self.metadata.deletion_timestamp.is_none()
    }
}

impl Spec for EtcdBackupSpec {
    const KIND: Kind = Kind::EtcdBackup;
    type Status = EtcdBackupStatus;

    fn check(&self, old: Option<&Self>, _: &Policy, faults: &mut Faults) {
        self.destination.check("/spec", faults);
        check_schedule(self, faults);
        check_retention(self, faults);
        check_continuous(self, faults);
        check_encryption(self, faults);
        if let Some(jobs) = &self.jobs {
            jobs.check(faults);
        }

        if let Some(old) = old {
            faults.fixed(&self.cluster_name, &old.cluster_name, "/spec/clusterName");
            faults.require(
                self.schedule.is_some() == old.schedule.is_some(),
                "/spec/schedule",
                cel::SCHEDULE_PRESENCE_IS_FIXED.message,
            );
        }
    }
}

fn check_schedule(spec: &EtcdBackupSpec, faults: &mut Faults) {
    if let Err(error) = schedule::time_zone(spec.time_zone.as_deref()) {
        faults.add("/spec/timeZone", error.to_string());
    }
    // The line is checked in UTC, so that a bad time zone is not reported twice.
    if let Some(line) = &spec.schedule
        && let Err(error) = Schedule::new(line, None)
    {
        faults.add("/spec/schedule", error.to_string());
    }
}

fn check_retention(spec: &EtcdBackupSpec, faults: &mut Faults) {
    let Some(retention) = &spec.retention_policy else {
        return;
    };
    faults.require(
        spec.schedule.is_some(),
        "/spec/retentionPolicy",
        cel::RETENTION_NEEDS_SCHEDULE.message,
    );
    if let Some(max_age) = &retention.max_age {
        faults.require(
            duration(max_age).is_positive(),
            "/spec/retentionPolicy/maxAge",
            "must be more than zero, such as 30d",
        );
    }
}

fn check_continuous(spec: &EtcdBackupSpec, faults: &mut Faults) {
    if let Some(continuous) = &spec.continuous {
        continuous.check(faults);
        faults.require(
            spec.schedule.is_some(),
            "/spec/continuous",
            "needs a schedule, whose runs are the bases",
        );
    }
    if let Some(window) = spec.recovery_window() {
        let pointer = "/spec/retentionPolicy/recoveryWindow";
        faults.require(spec.continuous.is_some(), pointer, "needs continuous");
        faults.require(
            window.is_positive(),
            pointer,
            "must be more than zero, such as 7d",
        );
    }
}

fn check_encryption(spec: &EtcdBackupSpec, faults: &mut Faults) {
    let Some(encryption) = &spec.encryption else {
        return;
    };
    faults.require(
        encryption.recipient.parse::<Recipient>().is_ok(),
        "/spec/encryption/recipient",
        "is mistyped: its checksum is wrong; copy it from `age-keygen -y`",
    );
    if spec.verify {
        faults.require(
            encryption.identity_secret.is_some(),
            "/spec/verify",
            cel::VERIFY_NEEDS_IDENTITY.message,
        );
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
