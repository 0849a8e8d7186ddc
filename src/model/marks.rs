//! The labels and annotations through which Tapestry's parts speak to each other.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
/// On a Secret that was put through REST.
pub const API_SECRET: &str = "tapestry.io/api-secret";
/// On a run of a schedule: the schedule's name, and its ID.
pub const SCHEDULE: &str = "tapestry.io/schedule";
pub const SCHEDULE_ID: &str = "tapestry.io/schedule-id";
/// On a cluster that a restore made: the restore's ID.
pub const RESTORED_BY: &str = "tapestry.io/restored-by";

/// Whether a label or annotation is set by a server rather than by the user.
pub fn is_reserved(key: &str) -> bool {
    key.starts_with("tapestry.io/") || key == "kubectl.kubernetes.io/last-applied-configuration"
}

pub fn labels<const N: usize>(pairs: [(&str, &str); N]) -> Labels {
    pairs
        .into_iter()
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
        .collect()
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

/// Something to do once. It travels as an annotation whose value, the token, status acknowledges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Retry,
    Defragment,
    Restart,
    RotateCa,
    /// The token is the member's name.
    Replace,
    Run,
}

impl Action {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Retry => "retry",
            Self::Defragment => "defragment",
            Self::Restart => "restart",
            Self::RotateCa => "rotate-ca",
            Self::Replace => "replace",
            Self::Run => "run",
        }
    }
}

pub fn request_annotation(action: &str) -> String {
    format!("tapestry.io/request-{action}")
}

/// Reads Tapestry's marks on any object.
pub trait Marked {
    fn metadata(&self) -> &ObjectMeta;

    fn name(&self) -> &str {
        self.metadata().name.as_deref().unwrap_or_default()
    }

    fn namespace(&self) -> &str {
        self.metadata().namespace.as_deref().unwrap_or_default()
    }

    fn uid(&self) -> &str {
        self.metadata().uid.as_deref().unwrap_or_default()
    }

    fn generation(&self) -> i64 {
        self.metadata().generation.unwrap_or_default()
    }

    fn label(&self, key: &str) -> Option<&str> {
        self.metadata()
            .labels
            .as_ref()?
            .get(key)
            .map(String::as_str)
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        self.metadata()
            .annotations
            .as_ref()?
            .get(key)
            .map(String::as_str)
    }

    fn id(&self) -> &str {
        self.annotation(ID).unwrap_or(self.uid())
    }

    fn origin(&self) -> Origin {
        Origin::named(self.annotation(ORIGIN).unwrap_or_default())
    }

    fn request(&self, action: Action) -> Option<&str> {
        self.annotation(&request_annotation(action.name()))
    }

    fn is_terminating(&self) -> bool {
        self.metadata().deletion_timestamp.is_some()
    }

    /// Whether the resource's owner deleted it. A resource that Postgres owns and kubectl deleted
    /// is only terminating: it is about to be made again.
    fn is_deleted(&self) -> bool {
        self.is_terminating()
            && (self.origin() == Origin::Kubernetes || self.annotation(DELETE).is_some())
    }
}

impl<K: kube::Resource> Marked for K {
    fn metadata(&self) -> &ObjectMeta {
        self.meta()
    }
}
