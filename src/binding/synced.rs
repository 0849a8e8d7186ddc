//! The `Synced` condition and the node counts, from what the mirror is doing. A tolerated miss or a
//! restart of the mirror leaves them as they are. No I/O.

use jiff::Timestamp;

use crate::{
    mirror::MirrorState,
    model::{
        binding::ClusterBindingStatus,
        condition::ConditionType::{Connected, HostAdvisory, Synced},
        reason::{Cause, Reason},
    },
};

/// The state of a binding's mirror, or why it has none.
pub enum ObservedMirror {
    Started(MirrorState),
    MissingRights(Cause),
    NotConnected,
    /// Its objects have been removed.
    TurnedOff,
}

pub fn update_status(
    status: &mut ClusterBindingStatus,
    mirror: ObservedMirror,
    generation: i64,
    now: Timestamp,
) {
    let is_connected = status.common.is_true(Connected);
    let was_synced = status.common.is_true(Synced);
    let mut update = status.common.update(generation, now);

    match mirror {
        // A probe has missed, but not often enough to fail the binding.
        ObservedMirror::NotConnected if is_connected => {}
        ObservedMirror::NotConnected => {
            let message =
                "the mirror is stopped, and nothing is removed from it, until the cluster answers";
            update.set(Synced, false, &Cause::new(Reason::NotConnected, message));
        }
        ObservedMirror::TurnedOff => {
            let cause = Cause::new(Reason::MirrorOff, "the mirror is turned off");
            update.set(Synced, true, &cause).remove(HostAdvisory);
            status.node_count = 0;
            status.csi_node_count = 0;
        }
        ObservedMirror::MissingRights(cause) => {
            update.set(Synced, false, &cause);
        }
        // The mirror has restarted, and its objects are still there.
        ObservedMirror::Started(MirrorState::Starting) if was_synced => {}
        ObservedMirror::Started(MirrorState::Starting) => {
            let cause = Cause::new(Reason::Syncing, "the nodes are being mirrored");
            update.set(Synced, false, &cause);
        }
        ObservedMirror::Started(MirrorState::Running {
            nodes,
            csi_nodes,
            pod_cidrs,
            error,
        }) => {
            let is_synced = error.is_none();
            let cause = match error {
                None => Cause::new(Reason::Mirrored, "every selected node is mirrored"),
                Some(message) => Cause::new(Reason::MirrorFailed, message),
            };
            update.set(Synced, is_synced, &cause);
            update.set_or_remove(HostAdvisory, pod_cidr_advisory(pod_cidrs).as_ref());
            status.node_count = nodes as i64;
            status.csi_node_count = csi_nodes as i64;
        }
    }
}

fn pod_cidr_advisory(taken: usize) -> Option<Cause> {
    let message = format!(
        "the host has given {taken} virtual Nodes a pod CIDR each, which its real nodes then lack; \
         set mirror.maxNodes to what its range can spare"
    );
    (taken > 0).then(|| Cause::new(Reason::TakesPodCidrs, message))
}
