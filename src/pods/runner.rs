//! Runs one binding's pods as one task.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

use super::{
    bound_watch,
    context::Context,
    copies,
    error::Error,
    host_view::Listener,
    host_watch, pod,
    state::{self, RunnerState},
    volumes, warnings,
    work::{Subject, Work},
};
use crate::k8s::{
    error::ReconcileError,
    queue::{Limits, Requeue},
};

const LIMITS: Limits = Limits {
    name: "pods",
    concurrency: 32,
    per_tenant: 16,
    deadline: Duration::from_secs(60),
    longest_backoff: Duration::from_secs(10),
};
const RESYNC_EVERY: Duration = Duration::from_secs(300);
/// A quota or a name can come free with no word to the runner.
const RETRY_WHEN_REFUSED: Requeue = Requeue::after_seconds(10);
/// By then the list has come in, or has an error to show.
const RETRY_WHEN_NOT_LISTED: Requeue = Requeue::after_seconds(1);

/// Dropping it stops it, and leaves the pods running.
pub struct Runner {
    state: Arc<Mutex<RunnerState>>,
    task: AbortOnDropHandle<()>,
}

impl Runner {
    pub(super) fn start(
        context: Arc<Context>,
        on_state_change: impl Fn() + Send + Sync + 'static,
    ) -> Self {
        let state = Arc::new(Mutex::new(RunnerState::Starting));
        let shared_state = state.clone();
        let task = tokio::spawn(async move {
            let listening = context.clone();
            let listener: Arc<Listener> =
                Arc::new(move |change| host_watch::on_change(&listening, change));
            context.view.listen(&listener);

            let work_and_report = async {
                wait_until_listed(&context, &shared_state, &on_state_change).await;
                tokio::join!(
                    keep_working(&context),
                    state::keep_updated(&context, &shared_state, &on_state_change),
                );
            };
            tokio::join!(bound_watch::keep_filled(&context), work_and_report);
        });
        Self {
            state,
            task: AbortOnDropHandle::new(task),
        }
    }

    pub fn state(&self) -> RunnerState {
        self.state.lock().clone()
    }

    /// Returns once the task has ended.
    pub async fn stop(self) {
        self.task.abort();
        self.task.await.ok();
    }
}

async fn wait_until_listed(context: &Context, state: &Mutex<RunnerState>, on_change: &impl Fn()) {
    let listed = async {
        tokio::join!(
            context.view.wait_until_listed(),
            context.nodes.wait_until_listed(),
            bound_watch::wait_until_listed(context),
        )
    };
    tokio::select! {
        _ = listed => {}
        () = state::report_list_errors(context, state, on_change) => {}
    }

    context.lending.ledger.mark_complete();
    context.nodes.refresh_all();
    // This comes before any work, or a copy could seem to have no user.
    for work in host_watch::all_work(context) {
        context.queue.wake(work);
    }
}

async fn keep_working(context: &Arc<Context>) {
    let work = |work: Work| do_and_record(context.clone(), work);
    tokio::join!(context.queue.run(LIMITS, work), keep_resyncing(context));
}

async fn do_and_record(context: Arc<Context>, work: Work) -> Result<Requeue, Error> {
    let result = match work.subject {
        Subject::Pod => pod::sync(&context, &work).await,
        Subject::ConfigMap | Subject::Secret => copies::sync_source(&context, &work).await,
        Subject::Service => copies::sync_service(&context, &work).await,
        Subject::Claim => volumes::sync_claim(&context, &work).await,
        Subject::Volume => volumes::sync_volume(&context, &work.name).await,
        Subject::StorageClass => volumes::sync_class(&context, &work.name).await,
        Subject::Warning => warnings::copy_up(&context, &work).await,
    };

    let result = match result {
        Err(Error::Refused(_)) => Ok(RETRY_WHEN_REFUSED),
        Err(Error::NotListed) => Ok(RETRY_WHEN_NOT_LISTED),
        other => other,
    };
    let mut errors = context.errors.lock();
    match &result {
        Ok(_) => drop(errors.remove(&work)),
        Err(error) if error.is_conflict() => {}
        Err(error) => drop(errors.insert(work, error.to_string())),
    }
    result
}

/// Looks at everything from time to time, to catch what the watches missed.
async fn keep_resyncing(context: &Context) {
    loop {
        sleep(RESYNC_EVERY).await;
        for work in host_watch::all_work(context) {
            context.queue.add_routine(work);
        }
    }
}
