//! Runs one binding's mirror as one task. Nothing is written until all four caches are complete.

use std::{sync::Arc, time::Duration};

use kube::Client;
use parking_lot::Mutex;
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::{
    concurrency::Concurrency,
    context::MirrorContext,
    error::Error,
    heartbeat,
    nodes::MirroredNodes,
    source::MirrorSource,
    state::{self, MirrorState},
    sync::sync_node,
    watch::fill_caches,
};
use crate::k8s::{
    error::ReconcileError,
    queue::{Limits, Requeue},
};

const SYNC_DEADLINE: Duration = Duration::from_secs(60);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
const RESYNC_EVERY: Duration = Duration::from_secs(300);

/// A running mirror. Dropping it stops it, and leaves its objects.
pub struct Mirror {
    pub nodes: MirroredNodes,
    state: Arc<Mutex<MirrorState>>,
    task: AbortOnDropHandle<()>,
}

impl Mirror {
    pub fn start(
        host: Client,
        bound_cluster: Client,
        source: MirrorSource,
        concurrency: Concurrency,
        on_state_change: impl Fn() + Send + Sync + 'static,
    ) -> Self {
        let context = Arc::new(MirrorContext::new(host, source));
        let state = Arc::new(Mutex::new(MirrorState::Starting));

        let nodes = MirroredNodes(context.clone());
        let shared_state = state.clone();
        let task = tokio::spawn(async move {
            tokio::join!(
                fill_caches(&context, bound_cluster),
                keep_synced(context.clone(), concurrency),
                state::keep_updated(&context, &shared_state, on_state_change),
            );
        });
        Self {
            nodes,
            state,
            task: AbortOnDropHandle::new(task),
        }
    }

    pub fn state(&self) -> MirrorState {
        self.state.lock().clone()
    }

    /// Returns once the task has ended.
    pub async fn stop(self) {
        self.task.abort();
        self.task.await.ok();
    }
}

async fn keep_synced(context: Arc<MirrorContext>, concurrency: Concurrency) {
    context.wait_for_caches().await;

    let limits = Limits {
        name: "mirror",
        concurrency: concurrency.per_binding,
        per_tenant: concurrency.per_binding,
        // A sync has a deadline of its own, which begins with its turn.
        deadline: Duration::MAX,
        longest_backoff: LONGEST_BACKOFF,
    };
    let work = |physical_name| sync_and_record(context.clone(), concurrency.clone(), physical_name);
    tokio::join!(
        context.queue.run(limits, work),
        heartbeat::keep_renewing(&context, concurrency.per_binding),
        keep_resyncing(&context),
    );
}

async fn sync_and_record(
    context: Arc<MirrorContext>,
    concurrency: Concurrency,
    physical_name: String,
) -> Result<Requeue, Error> {
    let sync = || timeout(SYNC_DEADLINE, sync_node(&context, &physical_name));
    let result = concurrency.in_turn(sync).await;
    match result.unwrap_or(Err(Error::TookTooLong)) {
        Ok(()) => {
            context.sync_errors.lock().remove(&physical_name);
            Ok(Requeue::Never)
        }
        Err(error) => {
            if !error.is_conflict() {
                let message = error.to_string();
                context.sync_errors.lock().insert(physical_name, message);
            }
            Err(error)
        }
    }
}

/// Wakes every node from time to time, to catch what the watches missed.
async fn keep_resyncing(context: &MirrorContext) {
    loop {
        sleep(RESYNC_EVERY).await;
        wake_all(context);
    }
}

fn wake_all(context: &MirrorContext) {
    let mirrored: Vec<String> = context.virtual_names.lock().keys().cloned().collect();
    for physical_name in mirrored {
        context.queue.wake(physical_name);
    }
    for physical_name in context.physical_nodes.names() {
        context.queue.wake(physical_name);
    }
}
