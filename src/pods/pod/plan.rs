//! The next step for a host pod and the bound pod of its name. No I/O.
//!
//! A pod is handed over in three writes. The bound pod is made with a gate, the host pod gets a
//! finalizer and that pod's UID, and the gate is lifted. So wherever Tapestry is killed:
//!
//! - a pod that may have run is known to have, and is never made again;
//! - a pod that has not run is not taken for lost;
//! - the host pod outlasts the bound one, so a StatefulSet does not replace a pod that still runs.

use k8s_openapi::api::core::v1::Pod;

use crate::{
    model::{lending::is_held_by, metadata::HasMetadata},
    pods::{
        marks::{GATE, HANDED_OVER, HOST_UID, SHORTEST_GRACE},
        translate::{has_started, is_finished},
    },
};

pub struct Observed<'a> {
    pub binding: &'a str,
    pub host: Option<&'a Pod>,
    /// Only a pod that the binding made.
    pub bound: Option<&'a Pod>,
    /// Whether the host pod is on one of the binding's virtual Nodes.
    pub is_on_own_node: bool,
    /// The binding is about to go, so finished pods are not kept for their logs.
    pub is_vacated: bool,
}

#[derive(Debug, PartialEq)]
pub enum Step<'a> {
    Rest,
    Create {
        host: &'a Pod,
    },
    /// An earlier pod of this name is still stopping.
    AwaitName {
        host: &'a Pod,
    },
    HandOver {
        host: &'a Pod,
        bound: &'a Pod,
    },
    /// Pass changes down and status up.
    Follow {
        host: &'a Pod,
        bound: &'a Pod,
    },
    /// Without a grace period, the pod has its own.
    Stop {
        bound: &'a Pod,
        grace: Option<i64>,
    },
    /// Nothing runs any more: say how it ended, and let the host pod go.
    End {
        host: &'a Pod,
    },
}

impl Step<'_> {
    /// Whether the step follows from a pod's absence, which a cache may only seem to show.
    pub fn needs_fresh_read(&self) -> bool {
        matches!(
            self,
            Self::Create { .. } | Self::End { .. } | Self::Stop { grace: None, .. }
        )
    }
}

pub fn plan<'a>(observed: &Observed<'a>) -> Step<'a> {
    let Some(host) = observed.host else {
        return observed.bound.map_or(Step::Rest, stop);
    };
    match observed.bound {
        Some(bound) if is_bound_pod_of(bound, host) => with_bound_pod(observed, host, bound),
        Some(stranger) if !stranger.is_terminating() => stop(stranger),
        _ => without_bound_pod(observed, host),
    }
}

fn stop(bound: &Pod) -> Step<'_> {
    if bound.is_terminating() {
        return Step::Rest;
    }
    Step::Stop { bound, grace: None }
}

fn with_bound_pod<'a>(observed: &Observed<'a>, host: &'a Pod, bound: &'a Pod) -> Step<'a> {
    let is_held = is_held_by(host, observed.binding);

    if let Some(grace) = host.metadata.deletion_grace_period_seconds {
        let grace = Some(grace.max(SHORTEST_GRACE));
        let given = bound.metadata.deletion_grace_period_seconds;
        if given.is_none() || given > grace {
            return Step::Stop { bound, grace };
        }
    }
    if is_finished(host) {
        return match is_finished(bound) {
            true if is_held => Step::End { host },
            true if !observed.is_vacated => Step::Rest,
            _ => stop(bound),
        };
    }
    // Only a bound cluster that was restored can have put the gate back.
    if is_gated(bound) && has_started(host) {
        return stop(bound);
    }
    let is_handed_over = is_held && handed_over_to(host).is_some();
    match (is_handed_over, host.is_terminating()) {
        (false, false) => Step::HandOver { host, bound },
        (_, true) if is_gated(bound) => Step::Rest,
        _ => Step::Follow { host, bound },
    }
}

fn without_bound_pod<'a>(observed: &Observed<'a>, host: &'a Pod) -> Step<'a> {
    let is_held = is_held_by(host, observed.binding);
    if !is_held && !observed.is_on_own_node {
        return Step::Rest;
    }

    let awaits_kubelet = host.metadata.deletion_grace_period_seconds > Some(0);
    if is_finished(host) && !is_held && !awaits_kubelet {
        return Step::Rest;
    }
    let may_have_run = handed_over_to(host).is_some() || has_started(host);
    if host.is_terminating() || may_have_run {
        // A copy that the lender's own restore brought back may be running under this name.
        let is_twin = observed.bound.is_some_and(|other| is_made_for(other, host));
        return if is_twin {
            Step::Rest
        } else {
            Step::End { host }
        };
    }

    if !observed.is_on_own_node {
        Step::Rest
    } else if observed.bound.is_some() {
        Step::AwaitName { host }
    } else {
        Step::Create { host }
    }
}

fn is_made_for(bound: &Pod, host: &Pod) -> bool {
    bound.annotation(HOST_UID) == Some(host.uid())
}

/// Whether `bound` is the one pod that stands for `host`.
pub fn is_bound_pod_of(bound: &Pod, host: &Pod) -> bool {
    is_made_for(bound, host) && handed_over_to(host).is_none_or(|uid| uid == bound.uid())
}

/// The value of [`HANDED_OVER`].
pub fn hand_over_mark(host: &Pod, bound: &Pod) -> String {
    format!("{}/{}", host.uid(), bound.uid())
}

/// A mark with another host UID came from a backup of the pod, or from its template.
fn handed_over_to(host: &Pod) -> Option<&str> {
    let (host_uid, bound_uid) = host.annotation(HANDED_OVER)?.split_once('/')?;
    (host_uid == host.uid()).then_some(bound_uid)
}

pub fn is_gated(bound: &Pod) -> bool {
    let spec = bound.spec.iter();
    let mut gates = spec.flat_map(|spec| spec.scheduling_gates.iter().flatten());
    gates.any(|gate| gate.name == GATE)
}
