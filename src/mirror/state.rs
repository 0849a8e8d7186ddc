//! What a mirror tells its binding. The state changes only when no work is in hand or a list fails,
//! so a burst of changes causes one write of the binding's status.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{sleep, timeout};

use super::context::MirrorContext;

const CHECK_EVERY: Duration = Duration::from_millis(250);

#[derive(Clone, Debug, PartialEq)]
pub enum MirrorState {
    /// The first pass over the nodes has not ended.
    Starting,
    Running {
        nodes: usize,
        csi_nodes: usize,
        /// How many of the virtual Nodes the host has given a pod CIDR.
        pod_cidrs: usize,
        /// Why a list fails, or else why the first of the failing nodes does.
        error: Option<String>,
    },
}

/// Never returns.
pub async fn keep_updated(
    context: &MirrorContext,
    state: &Mutex<MirrorState>,
    on_change: impl Fn(),
) {
    loop {
        let is_starting = *state.lock() == MirrorState::Starting;
        if is_starting {
            // Somebody waits for the first pass, so its end is told at once.
            timeout(CHECK_EVERY, until_settled(context)).await.ok();
        } else {
            sleep(CHECK_EVERY).await;
        }
        let Some(new) = settled_state(context) else {
            continue;
        };
        let old = std::mem::replace(&mut *state.lock(), new.clone());
        if old != new {
            on_change();
        }
    }
}

async fn until_settled(context: &MirrorContext) {
    context.wait_for_caches().await;
    context.queue.until_idle().await;
}

/// `None` while the mirror is listing or syncing.
fn settled_state(context: &MirrorContext) -> Option<MirrorState> {
    let list_error = context.list_error();
    let is_idle = context.are_caches_complete() && context.queue.is_idle();
    if list_error.is_none() && !is_idle {
        return None;
    }

    let error = list_error.or_else(|| first_sync_error(context));
    Some(MirrorState::Running {
        nodes: context.virtual_nodes.count(),
        csi_nodes: context.virtual_csi_nodes.count(),
        pod_cidrs: context.with_pod_cidr.lock().len(),
        error,
    })
}

fn first_sync_error(context: &MirrorContext) -> Option<String> {
    let errors = context.sync_errors.lock();
    let (node, error) = errors.first_key_value()?;
    Some(format!("node {node}: {error}"))
}
