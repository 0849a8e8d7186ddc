//! A virtual Node's CSINode, which lists the physical node's storage drivers.

use jiff::Timestamp;
use k8s_openapi::api::{
    core::v1::Node,
    storage::v1::{CSINode, CSINodeDriver},
};

use super::metadata::{annotate, identify_dependent};
use crate::{mirror::source::MirrorSource, model::metadata::HasMetadata};

const PHYSICAL_CLUSTER_NAME: &str = "tapestry.io/physical-cluster-name";
const PHYSICAL_CSI_NODE_UID: &str = "tapestry.io/physical-csinode-uid";
/// When the CSINode last really changed.
const LAST_SYNC_TIME: &str = "tapestry.io/last-sync-time";

/// The next write of the CSINode of the virtual Node `owner`, or `None` if none is needed.
///
/// A driver's entry is immutable, so one that has changed is left out first, and is added by the
/// write after.
pub fn build(
    source: &MirrorSource,
    owner: &Node,
    physical: &CSINode,
    observed: Option<&CSINode>,
    now: Timestamp,
) -> Option<CSINode> {
    let mut desired = observed.cloned().unwrap_or_default();

    let metadata = &mut desired.metadata;
    identify_dependent(metadata, source, owner, physical.name());
    annotate(metadata, PHYSICAL_CLUSTER_NAME, &source.binding);
    annotate(metadata, PHYSICAL_CSI_NODE_UID, physical.uid());

    desired.spec.drivers = physical
        .spec
        .drivers
        .iter()
        .filter(|driver| !has_changed(driver, &desired.spec.drivers))
        .cloned()
        .collect();

    if observed == Some(&desired) && desired.annotation(LAST_SYNC_TIME).is_some() {
        return None;
    }
    annotate(&mut desired.metadata, LAST_SYNC_TIME, now.to_string());
    Some(desired)
}

fn has_changed(driver: &CSINodeDriver, observed: &[CSINodeDriver]) -> bool {
    observed
        .iter()
        .any(|old| old.name == driver.name && old != driver)
}
