//! A work queue. One key is never worked on twice at once, a wake-up is never lost, and a failure is
//! tried again with backoff. A wake-up carries no data, so recovery is the normal path.
//!
//! kube-runtime's `Controller` is not used because its keys are Kubernetes objects of one kind. The
//! bridge's keys are rows that may have no object, and the mirror's are nodes of another cluster.
//! It also has no deadline for a reconcile, and one panic would end all its work.

use std::{
    collections::{BTreeSet, HashMap, HashSet, VecDeque},
    fmt::Display,
    hash::Hash,
    panic::AssertUnwindSafe,
    sync::Arc,
    time::Duration,
};

use futures::FutureExt;
use parking_lot::Mutex;
use smart_default::SmartDefault;
use tokio::{
    sync::Notify,
    task::JoinSet,
    time::{Instant, sleep_until, timeout},
};

use super::error::ReconcileError;
use crate::metrics::{METRICS, label_set};

const FIRST_BACKOFF: Duration = Duration::from_millis(50);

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
    /// The longest that one piece of work may take.
    pub deadline: Duration,
    pub longest_backoff: Duration,
}

#[derive(SmartDefault)]
pub struct Queue<K> {
    #[default(Arc::default())]
    state: Arc<Mutex<State<K>>>,
    woken: Arc<Notify>,
}

impl<K> Clone for Queue<K> {
    fn clone(&self) -> Self {
        Self {
            state: self.state.clone(),
            woken: self.woken.clone(),
        }
    }
}

#[derive(SmartDefault)]
struct State<K> {
    ready: VecDeque<K>,
    /// What is in `ready`, or is running and must run again.
    queued: HashSet<K>,
    running: HashSet<K>,
    timers: BTreeSet<(Instant, K)>,
    timer_of: HashMap<K, Instant>,
    /// How often in a row each key's work has failed.
    failures: HashMap<K, u32>,
}

/// How one piece of work ended.
enum Ending {
    Succeeded(Requeue),
    Conflict,
    Failed(String),
}

async fn run_guarded<E: ReconcileError>(
    work: impl Future<Output = Result<Requeue, E>>,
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
        Err(error) if error.is_conflict() => Ending::Conflict,
        Err(error) => Ending::Failed(error.to_string()),
    }
}

impl<K: Clone + Ord + Hash + Display + Send + 'static> Queue<K> {
    pub fn wake(&self, key: K) {
        self.state.lock().enqueue(key);
        self.woken.notify_one();
    }

    /// Whether nothing waits or runs.
    pub fn is_idle(&self) -> bool {
        let state = self.state.lock();
        state.queued.is_empty() && state.running.is_empty()
    }

    /// Never returns. Dropping it stops the work in hand.
    pub async fn run<F, E>(&self, limits: Limits, work: impl Fn(K) -> F)
    where
        F: Future<Output = Result<Requeue, E>> + Send + 'static,
        E: ReconcileError,
    {
        let mut tasks = JoinSet::new();
        loop {
            while tasks.len() < limits.concurrency {
                let Some(key) = self.state.lock().take(Instant::now()) else {
                    break;
                };
                let began = Instant::now();
                let guarded = run_guarded(work(key.clone()), limits.deadline);
                tasks.spawn(guarded.map(move |ending| (key, began, ending)));
            }

            let has_room = tasks.len() < limits.concurrency;
            let timer = self.state.lock().next_timer();
            tokio::select! {
                Some(Ok((key, began, ending))) = tasks.join_next() => {
                    report(&limits, &key, began, &ending);
                    self.state.lock().finish(key, &ending, limits.longest_backoff);
                }
                () = self.woken.notified() => {}
                () = sleep_until(timer.unwrap_or_else(Instant::now)),
                    if has_room && timer.is_some() => {}
            }
        }
    }
}

fn report(limits: &Limits, key: &impl Display, began: Instant, ending: &Ending) {
    let result = match ending {
        Ending::Succeeded(_) | Ending::Conflict => "ok",
        Ending::Failed(error) => {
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

impl<K: Clone + Ord + Hash> State<K> {
    fn enqueue(&mut self, key: K) {
        if let Some(at) = self.timer_of.remove(&key) {
            self.timers.remove(&(at, key.clone()));
        }
        let is_new = self.queued.insert(key.clone());
        if is_new && !self.running.contains(&key) {
            self.ready.push_back(key);
        }
    }

    fn next_timer(&self) -> Option<Instant> {
        self.timers.first().map(|(at, _)| *at)
    }

    fn take(&mut self, now: Instant) -> Option<K> {
        while let Some((at, key)) = self.timers.first()
            && *at <= now
        {
            self.enqueue(key.clone());
        }
        let key = self.ready.pop_front()?;
        self.queued.remove(&key);
        self.running.insert(key.clone());
        Some(key)
    }

    fn finish(&mut self, key: K, ending: &Ending, longest_backoff: Duration) {
        let failures = self.failures.remove(&key).unwrap_or(0);
        let delay = match ending {
            Ending::Succeeded(Requeue::Never) => None,
            Ending::Succeeded(Requeue::Now) => Some(Duration::ZERO),
            Ending::Succeeded(Requeue::After(delay)) => Some(*delay),
            Ending::Conflict | Ending::Failed(_) => {
                self.failures.insert(key.clone(), failures + 1);
                let backoff = FIRST_BACKOFF * 2_u32.pow(failures.min(16));
                Some(backoff.min(longest_backoff))
            }
        };

        self.running.remove(&key);
        if self.queued.contains(&key) {
            self.ready.push_back(key);
        } else if let Some(at) = delay.and_then(|delay| Instant::now().checked_add(delay)) {
            self.timer_of.insert(key.clone(), at);
            self.timers.insert((at, key));
        }
    }
}
