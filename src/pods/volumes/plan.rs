//! The next step for a host claim, and whether a volume's data may be deleted. No I/O.

use k8s_openapi::api::core::v1::{ObjectReference, PersistentVolume, PersistentVolumeClaim};

use super::render::{SELECTED_NODE, claim_behind};
use crate::model::{binding::NODE_NAME, metadata::HasMetadata};

pub struct Observed<'a> {
    pub host: &'a PersistentVolumeClaim,
    pub bound: Option<&'a PersistentVolumeClaim>,
    pub has_host_volume: bool,
    /// The physical node behind the one that the host's scheduler has chosen.
    pub node: Option<&'a str>,
}

#[derive(Debug, PartialEq)]
pub enum Step<'a> {
    Wait,
    /// Hold the host claim, and make the bound one.
    Order {
        node: &'a str,
    },
    /// The host's scheduler has chosen another node.
    Move {
        bound: &'a PersistentVolumeClaim,
        node: &'a str,
    },
    /// The bound cluster cannot make the volume on that node, so the host's scheduler must choose again.
    Reschedule {
        bound: &'a PersistentVolumeClaim,
    },
    /// The chosen node has gone, and the host's scheduler chooses no other until it is told so.
    ForgetNode,
    /// Make the host's volume.
    Publish {
        bound: &'a PersistentVolumeClaim,
    },
    /// The host claim is deleted before the bound one has a volume, so there is no data to lose.
    Withdraw {
        bound: &'a PersistentVolumeClaim,
    },
    /// From here on the host's volume, if there is one, answers for the data.
    Release,
}

pub fn plan<'a>(observed: &Observed<'a>) -> Step<'a> {
    let host = observed.host;
    if observed.has_host_volume || volume_of(host).is_some() {
        return Step::Release;
    }
    let has_lost_its_node = observed.node.is_none() && host.annotation(SELECTED_NODE).is_some();
    let Some(bound) = observed.bound else {
        return match observed.node {
            _ if host.is_terminating() => Step::Release,
            Some(node) => Step::Order { node },
            None if has_lost_its_node => Step::ForgetNode,
            None => Step::Release,
        };
    };

    if bound.is_terminating() {
        return Step::Wait;
    }
    if volume_of(bound).is_some() {
        return Step::Publish { bound };
    }
    if host.is_terminating() {
        return Step::Withdraw { bound };
    }
    match observed.node {
        Some(node) if bound.annotation(NODE_NAME) != Some(node) => Step::Move { bound, node },
        Some(_) if bound.annotation(SELECTED_NODE).is_none() => Step::Reschedule { bound },
        None if has_lost_its_node => Step::ForgetNode,
        _ => Step::Wait,
    }
}

pub fn volume_of(claim: &PersistentVolumeClaim) -> Option<&str> {
    let name = claim.spec.as_ref()?.volume_name.as_deref();
    name.filter(|name| !name.is_empty())
}

/// The host claim that a volume is for, if it is in the namespace that holds the data.
pub fn claim_ref(volume: &PersistentVolume) -> Option<&ObjectReference> {
    let reference = volume.spec.as_ref()?.claim_ref.as_ref()?;
    let behind = claim_behind(volume)?;
    (reference.namespace.as_ref() == Some(&behind.namespace)).then_some(reference)
}

/// `namesake` is the host claim that now has the name of the volume's. A host that is restored from
/// manifests gives its claims new UIDs, and takes their volumes for Released.
pub fn may_delete_data(
    volume: &PersistentVolume,
    namesake: Option<&PersistentVolumeClaim>,
) -> bool {
    let spec = volume.spec.as_ref();
    let policy = spec.and_then(|spec| spec.persistent_volume_reclaim_policy.as_deref());
    let phase = volume
        .status
        .as_ref()
        .and_then(|status| status.phase.as_deref());
    let Some(reference) = claim_ref(volume) else {
        return false;
    };
    let is_still_wanted = namesake.is_some_and(|claim| {
        volume_of(claim) == Some(volume.name()) || Some(claim.uid()) == reference.uid.as_deref()
    });
    policy == Some("Delete") && phase == Some("Released") && !is_still_wanted
}
