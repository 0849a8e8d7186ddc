//! The phases of all kinds. A variant's name is what users see, so none may be renamed.

use kube::api::DynamicObject;
use strum::{AsRefStr, EnumString};

#[derive(Clone, Copy, Debug, PartialEq, Eq, AsRefStr, EnumString)]
pub enum Phase {
    Pending,
    Ready,
    Creating,
    Running,
    Scaling,
    Upgrading,
    Restoring,
    Scheduled,
    Completed,
    Failed,
    Deleting,
}

impl Phase {
    /// The phase of a resource that has not been parsed.
    pub fn of(resource: &DynamicObject) -> Option<Self> {
        resource.data["status"]["phase"].as_str()?.parse().ok()
    }

    /// Whether a backup or a restore in this phase has ended.
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Completed | Self::Failed)
    }
}
