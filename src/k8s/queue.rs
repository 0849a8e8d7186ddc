//! A work queue. One key is never worked on twice at once, a wake-up is never lost, and a failure is
//! tried again with backoff. A wake-up carries no data, so recovery is the normal path.
//! `agenda` decides what comes next.
//!
//! kube-runtime's `Controller` is not used because its keys are Kubernetes objects of one kind. The
//! bridge's keys are rows that may have no object, and the mirror's are nodes of another cluster.
//! It also has no deadline for a reconcile and no fairness, and one panic would end all its work.

use std::{fmt::Display, panic::AssertUnwindSafe, pin::Pin, sync::Arc, time::Duration};

use futures::FutureExt;
use parking_lot::Mutex;
use smart_default::SmartDefault;
use tokio::{
    sync::Notify,
    task::JoinSet,
    time::{Instant, sleep_until, timeout},
};

pub use super::agenda::WorkKey;
use super::{
    agenda::{Agenda, FollowUp},
    error::ReconcileError,
};
use crate::metrics::{METRICS, label_set};

/// So many conflicts in a row are no race any more.
const CONFLICTS_BEFORE_LOGGING: u32 = 8;

/// When to work on a key again, if nothing wakes it sooner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Requeue {
    Never,
    Now,
    After(Duration),
}

impl Requeue {
    pub const fn after_seconds(seconds: u64) -> Self {
        Self::After(Duration::from_secs(seconds))
    }
}

pub struct Limits {
    /// Names the queue in logs and metrics.
    pub name: &'static str,
    pub concurrency: usize,
    /// How much of that one tenant may use.
    pub per_tenant: usize,
    /// The longest that one piece of work may take.
    pub deadline: Duration,
    pub longest_backoff: Duration,
}

#[derive(SmartDefault)]
pub struct Queue<K> {
    #[default(Arc::default())]
    agenda: Arc<Mutex<Agenda<K>>>,
    woken: Arc<Notify>,
    finished: Arc<Notify>,
}

impl<K> Clone for Queue<K> {
    fn clone(&self) -> Self {
        Self {
            agenda: self.agenda.clone(),
            woken: self.woken.clone(),
            finished: self.finished.clone(),
        }
    }
}

/// How one piece of work ended.
enum Ending {
    Succeeded(Requeue),
    Conflict(String),
    Failed(String),
}

impl Ending {
    fn follow_up(&self, longest_backoff: Duration) -> FollowUp {
        match self {
            Self::Succeeded(Requeue::Never) => FollowUp::Nothing,
            Self::Succeeded(Requeue::Now) => FollowUp::After(Duration::ZERO),
            Self::Succeeded(Requeue::After(delay)) => FollowUp::After(*delay),
            Self::Conflict(_) | Self::Failed(_) => FollowUp::Retry {
                longest_backoff,
                is_lost_race: matches!(self, Self::Conflict(_)),
            },
        }
    }
}

/// The work is boxed, since this future would otherwise hold it twice.
async fn run_guarded<E: ReconcileError>(
    work: Pin<Box<impl Future<Output = Result<Requeue, E>>>>,
    deadline: Duration,
) -> Ending {
    let Ok(unwound) = timeout(deadline, AssertUnwindSafe(work).catch_unwind()).await else {
        return Ending::Failed("it took too long".into());
    };
    let Ok(result) = unwound else {
        return Ending::Failed("it panicked".into());
    };
    match result {
        Ok(requeue) => Ending::Succeeded(requeue),
        Err(error) if error.is_conflict() => Ending::Conflict(error.to_string()),
        Err(error) => Ending::Failed(error.to_string()),
    }
}

impl<K: WorkKey + Display + Send + 'static> Queue<K> {
    pub fn wake(&self, key: K) {
        self.agenda.lock().wake(key, Instant::now());
        self.woken.notify_one();
    }

    /// For a rescan: the key goes behind other work, and one that is backing off goes on with that.
    pub fn add_routine(&self, key: K) {
        self.agenda.lock().add_routine(key, Instant::now());
        self.woken.notify_one();
    }

    /// While this is set, the key goes ahead of its tenant's other work.
    pub fn set_needs_repair(&self, key: &K, needs_repair: bool) {
        self.agenda.lock().set_needs_repair(key, needs_repair);
    }

    /// Whether nothing waits or runs.
    pub fn is_idle(&self) -> bool {
        self.agenda.lock().is_idle()
    }

    pub async fn until_idle(&self) {
        loop {
            let finished = self.finished.notified();
            if self.is_idle() {
                return;
            }
            finished.await;
        }
    }

    /// Never returns. Dropping it stops the work in hand.
    pub async fn run<F, E>(&self, limits: Limits, work: impl Fn(K) -> F)
    where
        F: Future<Output = Result<Requeue, E>> + Send + 'static,
        E: ReconcileError,
    {
        let mut tasks = JoinSet::new();
        loop {
            let now = Instant::now();
            while tasks.len() < limits.concurrency {
                let began = Instant::now();
                let Some(key) = self.agenda.lock().take(limits.per_tenant, began) else {
                    break;
                };
                let guarded = run_guarded(Box::pin(work(key.clone())), limits.deadline);
                tasks.spawn(guarded.map(move |ending| (key, began, ending)));
            }

            let has_room = tasks.len() < limits.concurrency;
            let timer = self.agenda.lock().next_timer(now);
            tokio::select! {
                Some(Ok((key, began, ending))) = tasks.join_next() => self.finish(&limits, key, began, &ending),
                () = self.woken.notified() => {}
                () = sleep_until(timer.unwrap_or_else(Instant::now)), if has_room && timer.is_some() => {}
            }
        }
    }

    fn finish(&self, limits: &Limits, key: K, began: Instant, ending: &Ending) {
        let follow_up = ending.follow_up(limits.longest_backoff);
        let failures = self
            .agenda
            .lock()
            .finish(key.clone(), follow_up, Instant::now());
        self.finished.notify_waiters();

        let error = match ending {
            Ending::Succeeded(_) => None,
            Ending::Conflict(_) if failures < CONFLICTS_BEFORE_LOGGING => None,
            Ending::Conflict(error) | Ending::Failed(error) => Some(error.as_str()),
        };
        report(limits, &key, began, error);
    }
}

fn report(limits: &Limits, key: &impl Display, began: Instant, error: Option<&str>) {
    let result = match error {
        None => "ok",
        Some(error) => {
            tracing::warn!(controller = limits.name, %key, error, "will try again");
            "error"
        }
    };
    let controller = ("controller", limits.name);
    METRICS
        .reconciles
        .get_or_create(&label_set([controller, ("result", result)]))
        .inc();
    METRICS
        .reconcile_duration_seconds
        .get_or_create(&label_set([controller]))
        .observe(began.elapsed().as_secs_f64());
}
