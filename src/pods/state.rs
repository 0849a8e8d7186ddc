//! What a runner tells its binding.

use std::{
    collections::HashSet,
    sync::Arc,
    time::{Duration, Instant},
};

use k8s_openapi::api::core::v1::PersistentVolume;
use parking_lot::Mutex;
use tokio::time::sleep;

use super::{
    bound_watch,
    context::Context,
    error::Error,
    host_watch, loads,
    marks::{HOST_NAME, HOST_UID},
    volumes::{self, claim_behind},
};
use crate::{
    capacity::{Amounts, ObjectPath},
    mirror::allocatable_of,
    model::{
        binding::NODE_NAME,
        lending::{LentCapacity, is_held_by},
        metadata::HasMetadata,
        reason::{Cause, Reason},
    },
};

const CHECK_WHILE_STARTING: Duration = Duration::from_millis(100);
/// However busy the bound cluster is, the binding's status is written no more often than this.
const CHECK_EVERY: Duration = Duration::from_secs(2);
/// After this, what the bound cluster does not let go of is left there.
const TIDYING_DEADLINE: Duration = Duration::from_secs(60);
const MAX_ORPHANS_SHOWN: usize = 20;

#[derive(Clone, Debug, PartialEq)]
pub enum RunnerState {
    Starting,
    /// One of the clusters cannot be listed, so nothing is done.
    CannotList(Cause),
    Running(LendingReport),
}

#[derive(Clone, Debug, PartialEq)]
pub struct LendingReport {
    pub pods: usize,
    pub volumes: usize,
    pub capacity: LentCapacity,
    pub orphaned_claims: Vec<String>,
    /// The first thing that an admin must mend.
    pub problem: Option<Cause>,
    /// The binding is closing, and all that can be removed from the bound cluster has been.
    pub is_closed: bool,
}

fn publish(state: &Mutex<RunnerState>, new: RunnerState, on_change: &impl Fn()) {
    let old = std::mem::replace(&mut *state.lock(), new.clone());
    if old != new {
        on_change();
    }
}

/// Never returns.
pub async fn report_list_errors(
    context: &Context,
    state: &Mutex<RunnerState>,
    on_change: &impl Fn(),
) {
    loop {
        sleep(CHECK_WHILE_STARTING).await;
        if let Some(cause) = watch_problem(context) {
            publish(state, RunnerState::CannotList(cause), on_change);
        }
    }
}

fn watch_problem(context: &Context) -> Option<Cause> {
    let message = match context.view.list_error() {
        Some(error) => format!("on the host, where the chart needs manager.pods.enabled: {error}"),
        None => format!(
            "in the bound cluster: {}",
            bound_watch::list_error(context)?
        ),
    };
    Some(Cause::new(Reason::MissingRights, message))
}

/// Never returns.
pub async fn keep_updated(context: &Context, state: &Mutex<RunnerState>, on_change: &impl Fn()) {
    loop {
        sleep(CHECK_WHILE_STARTING).await;
        let Some(report) = report(context) else {
            continue;
        };
        let is_empty = report.pods == 0 && report.volumes == 0;
        if context.terms.is_closing && is_empty && context.vacated.set(Instant::now()).is_ok() {
            for work in host_watch::all_work(context) {
                context.queue.wake(work);
            }
        }
        publish(state, RunnerState::Running(report), on_change);
        if !context.is_vacated() {
            sleep(CHECK_EVERY).await;
        }
    }
}

/// `None` while a lent namespace is being listed.
fn report(context: &Context) -> Option<LendingReport> {
    let namespaces = context.bound.namespaces.all();
    let mut listings = namespaces
        .iter()
        .map(|lent| context.lent_namespace(lent.name()));
    if listings.any(|listing| matches!(listing, Err(Error::NotListed))) {
        return None;
    }

    let volumes = context.host_volumes();
    let binding = context.binding();
    let being_made = context
        .view
        .claims
        .count_where(|claim| is_held_by(claim, binding));
    let pods = context.uses.lock().pod_count();
    Some(LendingReport {
        pods,
        volumes: volumes.len() + being_made,
        capacity: capacity(context),
        orphaned_claims: orphaned_claims(context, &volumes),
        problem: check(context).err(),
        is_closed: context.is_vacated() && pods == 0 && is_cleared_out(context),
    })
}

fn is_cleared_out(context: &Context) -> bool {
    let all_lent: Vec<_> = context.lent.lock().values().cloned().collect();
    let has_copies = all_lent.iter().any(|lent| !lent.copies().is_empty());
    let guests = context.bound.pods.count_where(|pod| {
        loads::is_guest(pod, context.binding()) && context.is_labelled_as_lent(pod.namespace())
    });
    let is_overdue = context
        .vacated
        .get()
        .is_some_and(|since| since.elapsed() > TIDYING_DEADLINE);
    context.queue.is_idle() && (is_overdue || (!has_copies && guests == 0))
}

fn capacity(context: &Context) -> LentCapacity {
    let mut lent = Amounts::default();
    let mut used = Amounts::default();
    for node in context.nodes.virtual_nodes() {
        lent.add(&allocatable_of(&node));
        let physical_name = node.annotation(NODE_NAME).unwrap_or_default();
        let node_use = context.lending.ledger.use_of(physical_name);
        used.add(&node_use.unwrap_or_default().guests);
    }
    LentCapacity {
        lent: lent.to_text(),
        used: used.to_text(),
    }
}

fn orphaned_claims(context: &Context, volumes: &[Arc<PersistentVolume>]) -> Vec<String> {
    let known: HashSet<_> = volumes
        .iter()
        .filter_map(|volume| claim_behind(volume))
        .collect();
    let is_being_made = |namespace: &str, name: Option<&str>, uid: Option<&str>| {
        let original = context.view.claims.get(namespace, name.unwrap_or_default());
        original.is_some_and(|original| Some(original.uid()) == uid)
    };

    let all_lent: Vec<_> = context.lent.lock().values().cloned().collect();
    let claims = all_lent.iter().flat_map(|lent| lent.claims.all());
    claims
        .filter(|claim| !claim.is_terminating() && !known.contains(&ObjectPath::of(&**claim)))
        .filter(|claim| {
            let (name, uid) = (claim.annotation(HOST_NAME), claim.annotation(HOST_UID));
            !is_being_made(claim.namespace(), name, uid)
        })
        .map(|claim| format!("{}/{}", claim.namespace(), claim.name()))
        .take(MAX_ORPHANS_SHOWN)
        .collect()
}

fn check(context: &Context) -> Result<(), Cause> {
    let terms = &context.terms;
    if let Some(cause) = watch_problem(context) {
        return Err(cause);
    }
    if terms.is_closing {
        let message =
            "no new pod or claim is taken; those that are there stay until they are deleted";
        return Err(Cause::new(Reason::Closing, message));
    }

    let unprotected = context.unprotected_clusters();
    if !unprotected.is_empty() {
        let clusters = unprotected.join(", ");
        let message = format!("no new pod is taken while etcd runs here without TLS: {clusters}");
        return Err(Cause::new(Reason::EtcdWithoutTls, message));
    }
    for namespace in terms
        .settings
        .namespaces
        .iter()
        .chain(&terms.service_namespaces)
    {
        context.check_namespace(namespace)?;
        let lent = context.lent.lock().get(namespace).cloned();
        if let Some(error) = lent.and_then(|lent| lent.list_error()) {
            return Err(Cause::new(Reason::MissingRights, error));
        }
    }
    for class in &terms.settings.storage_classes {
        volumes::check_class(context, class)?;
    }
    if let Some(problem) = context.kubelet_problem.lock().clone() {
        let message = format!("pods run, but their logs and exec are not served: {problem}");
        return Err(Cause::new(Reason::KubeletUnavailable, message));
    }
    match context.errors.lock().first_key_value() {
        Some((work, error)) => Err(Cause::new(
            Reason::ReconcileError,
            format!("{work}: {error}"),
        )),
        None => Ok(()),
    }
}
