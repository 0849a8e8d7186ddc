//! What an API server does with a pod.

use jiff::Timestamp;
use k8s_openapi::{api::core::v1::Pod, apimachinery::pkg::apis::meta::v1::Time};

use crate::{model::metadata::HasMetadata, pods::translate::is_finished};

pub const NOW: Timestamp = Timestamp::UNIX_EPOCH;

/// One cluster's pod of the name, with every version that it has had.
#[derive(Default)]
pub struct Stored {
    pub versions: Vec<Option<Pod>>,
    /// How many of those Tapestry's cache has heard of.
    pub heard: usize,
}

impl Stored {
    pub fn now(&self) -> Option<Pod> {
        self.versions.last().cloned().flatten()
    }

    pub fn cached(&self) -> Option<Pod> {
        self.versions[..self.heard].last().cloned().flatten()
    }

    pub fn put(&mut self, mut pod: Pod) -> Pod {
        let version = self.versions.len().to_string();
        pod.metadata.uid.get_or_insert(version.clone());
        pod.metadata.resource_version = Some(version);
        let is_gone = pod.metadata.deletion_grace_period_seconds == Some(0)
            && pod.metadata.finalizers.is_none();
        self.versions.push((!is_gone).then(|| pod.clone()));
        pod
    }

    pub fn delete(&mut self, grace: i64) {
        let Some(mut pod) = self.now() else { return };
        let given = pod.metadata.deletion_grace_period_seconds.unwrap_or(grace);
        let grace = if is_finished(&pod) {
            0
        } else {
            grace.min(given)
        };
        pod.metadata.deletion_grace_period_seconds = Some(grace);
        pod.metadata.deletion_timestamp = Some(Time(NOW));
        self.put(pod);
    }

    pub fn is_still(&self, read: &Pod) -> bool {
        self.now().is_some_and(|pod| pod.uid() == read.uid())
    }
}
