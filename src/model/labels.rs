//! The labels and annotations through which Tapestry's parts communicate. They are stored on
//! live objects and users select on them, so none may be renamed.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    fault::{Faults, child},
    text::LABEL_KEY,
};

pub type Labels = BTreeMap<String, String>;

pub const MANAGED_BY: &str = "tapestry.io/managed-by";
pub const TAPESTRY: &str = "tapestry";
/// On an object that Tapestry made: the resource it was made for, as `KIND/NAMESPACE/NAME`.
pub const OWNER: &str = "tapestry.io/owner";
/// On an object that Tapestry made: a hash of its owner's namespace, name and ID.
pub const INSTANCE: &str = "tapestry.io/instance";
/// A resource's identity, which outlives its UID.
pub const ID: &str = "tapestry.io/id";
pub const ORIGIN: &str = "tapestry.io/origin";
/// The generation of the row from which the resource was last written.
pub const GENERATION: &str = "tapestry.io/generation";
/// Says that a delete was meant, so that the finalizer may clean up.
pub const DELETE: &str = "tapestry.io/delete";
/// Lets a deleted resource go although what it owns cannot be reached.
pub const ABANDON: &str = "tapestry.io/abandon";
/// On a resource that was made again: the status that its row remembered.
pub const REMEMBERED_STATUS: &str = "tapestry.io/remembered-status";
/// On a resource: the part of its status that must outlive a backup tool's copy.
pub const SAVED_STATUS: &str = "tapestry.io/saved-status";
/// On a Secret that was put through REST.
pub const API_SECRET: &str = "tapestry.io/api-secret";
/// On a run of a schedule: the schedule's name, and its ID.
pub const SCHEDULE: &str = "tapestry.io/schedule";
pub const SCHEDULE_ID: &str = "tapestry.io/schedule-id";
/// On a run of a continuous schedule: the log can be applied to its snapshot.
pub const BASE: &str = "tapestry.io/base";
/// On a cluster that a restore made: the restore's ID.
pub const RESTORED_BY: &str = "tapestry.io/restored-by";

/// On a schedule that a TenantPolicy made, and on its runs: the policy's name.
pub const POLICY: &str = "tapestry.io/policy";
/// On a BackupStore or a TenantPolicy: the namespace of the installation that it is for.
pub const INSTALLATION: &str = "tapestry.io/installation";
/// On the pod of a Job or a recorder: the namespace of the resource that it works for.
pub const TENANT: &str = "tapestry.io/tenant";
/// On a member's pod: the member's name.
pub const MEMBER_LABEL: &str = "tapestry.io/member";
/// The container of that pod which runs etcd.
pub const ETCD_CONTAINER: &str = "etcd";
pub fn is_own(key: &str) -> bool {
    key.starts_with("tapestry.io/")
}

/// Whether a label or annotation is set by a server rather than by the user.
pub fn is_reserved(key: &str) -> bool {
    is_own(key) || key == "kubectl.kubernetes.io/last-applied-configuration"
}

pub fn from_pairs<const N: usize>(pairs: [(&str, &str); N]) -> Labels {
    pairs
        .into_iter()
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
        .collect()
}

/// The size of all keys and values together.
pub fn total_bytes(map: &Labels) -> usize {
    map.iter().map(|(key, value)| key.len() + value.len()).sum()
}

/// Adds a fault for each key that Kubernetes would refuse. A CRD's schema cannot constrain keys.
pub fn check_keys<T>(map: &BTreeMap<String, T>, pointer: &str, faults: &mut Faults) {
    for key in map.keys() {
        if !LABEL_KEY.fits(key) {
            let detail = format!("is not a valid key; a good one is {}", LABEL_KEY.example);
            faults.add(&child(pointer, key), detail);
        }
    }
}

/// Who owns a resource's spec: Postgres (`api`), or whoever applied it with kubectl (`kubernetes`).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Api,
    Kubernetes,
}

impl Origin {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Api => "api",
            Self::Kubernetes => "kubernetes",
        }
    }

    pub fn named(name: &str) -> Self {
        if name == Self::Api.name() {
            Self::Api
        } else {
            Self::Kubernetes
        }
    }
}
