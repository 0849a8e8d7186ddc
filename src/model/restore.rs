//! EtcdRestore: brings a snapshot back, as a new cluster or in place of an existing one.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    action::Action,
    cel,
    cluster::EtcdClusterSpec,
    fault::Faults,
    kind::Kind,
    metadata::HasMetadata,
    object::{CustomResource, Spec},
    policy::Policy,
    status::{CommonStatus, Status},
    storage::Location,
    text,
};

pub type EtcdRestore = CustomResource<EtcdRestoreSpec>;

/// What to restore, and where to. It is fixed once made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    cel::RESTORE_IS_FIXED,
    cel::RESTORE_HAS_ONE_SOURCE,
    cel::TEMPLATE_NEEDS_TYPE_NEW,
]))]
pub struct EtcdRestoreSpec {
    /// The EtcdCluster to make, or to replace.
    #[schemars(transform = text::cluster_name)]
    pub cluster_name: String,
    /// New makes a cluster. Replace discards an existing cluster's data, and keeps its endpoints and certificates.
    pub restore_type: RestoreType,
    /// Restore this EtcdBackup; of a schedule, its newest good run.
    #[schemars(transform = text::resource_name)]
    pub backup_name: Option<String>,
    /// Restore this stored object.
    pub location: Option<Location>,
    /// Restore from a copy of this claim, which a member of one of this namespace's clusters wrote.
    #[schemars(transform = text::object_name)]
    pub claim_name: Option<String>,
    /// A Secret whose `identity` is the age private key. The default is the backup's.
    #[schemars(transform = text::object_name)]
    pub identity_secret: Option<String>,
    /// With `location`: take a file that does not end with its checksum, such as a copy of a member's `snap/db`.
    pub skip_hash_check: Option<bool>,
    /// Replace a cluster although its etcd version cannot keep the revision from going back. Watchers must then be restarted.
    #[serde(default)]
    pub allow_revision_rollback: bool,
    /// For New: the spec of the cluster. With none, it has the defaults, and the etcd version of the backup.
    pub cluster_template: Option<EtcdClusterSpec>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum RestoreType {
    New,
    Replace,
}

/// What a restore reads. It is resolved once.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RestoreSource {
    /// The backup; of a schedule, the run that was chosen.
    pub backup_name: Option<String>,
    /// The stored object.
    pub location: Option<Location>,
    /// The claim that is copied.
    pub claim_name: Option<String>,
    /// The checksum that the object must have.
    pub sha256: Option<String>,
    /// Whether the object may lack the checksum that ends a snapshot.
    pub skip_hash_check: Option<bool>,
    /// The version of etcd that wrote the data, where that is known beforehand.
    pub etcd_version: Option<String>,
    /// The Secret with the age key.
    pub identity_secret: Option<String>,
    /// etcd's ID of the cluster that was backed up.
    #[serde(rename = "clusterID")]
    pub cluster_id: Option<String>,
}

/// What became of a restore.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct EtcdRestoreStatus {
    #[serde(flatten)]
    pub common: CommonStatus,
    /// The cluster that holds the restored data.
    pub restored_cluster: Option<String>,
    pub source: Option<RestoreSource>,
    /// For Replace: etcd's ID of the cluster to replace. No other is ever replaced.
    #[serde(rename = "replacedClusterID")]
    pub replaced_cluster_id: Option<String>,
    /// Restore this claim to undo a Replace. The cluster's `retiredClaims` says how long it is kept.
    pub undo_claim: Option<String>,
    /// When the restore was asked for. Restores of one cluster run in this order.
    pub request_time: Option<Timestamp>,
    /// When the restore began.
    pub start_time: Option<Timestamp>,
    /// When it ended.
    pub completion_time: Option<Timestamp>,
}

impl EtcdRestoreSpec {
    /// Why this restore may not replace `cluster`.
    pub fn rollback_refusal(&self, cluster: &EtcdClusterSpec) -> Option<String> {
        if self.allow_revision_rollback || cluster.etcd_version().can_bump_revision() {
            return None;
        }
        Some(format!(
            "etcd {} cannot keep the revision from going back, so watchers would miss events; \
             upgrade to 3.5.10 or later, or set allowRevisionRollback and restart the clients",
            cluster.version
        ))
    }
}

impl EtcdRestoreStatus {
    /// Whether the restore has its source, and has neither switched nor ended.
    pub fn is_under_way(&self) -> bool {
        self.source.is_some() && self.restored_cluster.is_none() && !self.common.is_finished()
    }

    /// Which stages the restore has passed, the last one first, so that a later status is greater.
    fn stages_passed(&self) -> [bool; 5] {
        [
            self.common.is_finished(),
            self.restored_cluster.is_some(),
            self.source.is_some(),
            self.replaced_cluster_id.is_some(),
            self.request_time.is_some(),
        ]
    }
}

impl EtcdRestore {
    /// A resource that is made again gets a new creation time, and keeps its place in line.
    pub fn requested_at(&self) -> Option<Timestamp> {
        let created = self.metadata.creation_timestamp.as_ref();
        self.status.request_time.or(created.map(|time| time.0))
    }

    /// Why the restore must not switch any more, if someone has called it off.
    pub fn cancellation(&self) -> Option<String> {
        match self.request(Action::Cancel) {
            Some(why) => Some(format!("the restore was cancelled: {why:.200}")),
            None => self
                .is_delete_requested()
                .then(|| "the restore was cancelled".into()),
        }
    }
}

impl Spec for EtcdRestoreSpec {
    const KIND: Kind = Kind::EtcdRestore;
    type Status = EtcdRestoreStatus;

    fn check(&self, old: Option<&Self>, policy: &Policy, faults: &mut Faults) {
        let sources = [
            self.backup_name.is_some(),
            self.location.is_some(),
            self.claim_name.is_some(),
        ];
        let source_count = sources.into_iter().filter(|is_given| *is_given).count();
        faults.require(
            source_count == 1,
            "/spec",
            cel::RESTORE_HAS_ONE_SOURCE.message,
        );

        faults.require(
            self.skip_hash_check != Some(true) || self.location.is_some(),
            "/spec/skipHashCheck",
            "is only for a location",
        );
        if let Some(location) = &self.location {
            location.destination.check("/spec/location", faults);
        }
        if let Some(template) = &self.cluster_template {
            faults.require(
                self.restore_type == RestoreType::New,
                "/spec/clusterTemplate",
                cel::TEMPLATE_NEEDS_TYPE_NEW.message,
            );
            check_template(template, policy, faults);
        }
        if let Some(old) = old {
            faults.fixed(self, old, "/spec");
        }
    }
}

fn check_template(template: &EtcdClusterSpec, policy: &Policy, faults: &mut Faults) {
    faults.require(
        !template.paused,
        "/spec/clusterTemplate/paused",
        "a paused cluster cannot be restored; pause it afterwards",
    );

    // A cluster's rules point into `/spec`, so their faults are moved to where the template is.
    let mut cluster_faults = Faults::default();
    template.check(None, policy, &mut cluster_faults);
    for fault in cluster_faults.0 {
        let pointer = fault.pointer.replacen("/spec", "/spec/clusterTemplate", 1);
        faults.add(&pointer, fault.detail);
    }
}

impl Status for EtcdRestoreStatus {
    fn common(&mut self) -> &mut CommonStatus {
        &mut self.common
    }

    /// What the restore has decided, and how it ended.
    fn lasting_part(&self) -> Option<Self> {
        if self.common.is_finished() {
            return Some(self.clone());
        }
        let decided = Self {
            common: CommonStatus::default(),
            ..self.clone()
        };
        (decided != Self::default()).then_some(decided)
    }

    fn take_forward(&mut self, mut saved: Self) -> bool {
        if saved.stages_passed() <= self.stages_passed() {
            return false;
        }
        if !saved.common.is_finished() {
            saved.common = self.common.clone();
        }
        *self = saved;
        true
    }
}
