//! A work queue. One key is never worked on twice at once, a wake-up is never lost, and a failure is
//! tried again with backoff. A wake-up carries no data, so recovery is the normal path.

use std::{
    collections::{BTreeSet, HashMap, HashSet, VecDeque},
    fmt::Display,
    hash::Hash,
    sync::Arc,
    time::Duration,
};

use futures::FutureExt;
use parking_lot::Mutex;
use tokio::{
    sync::Notify,
    task::JoinSet,
    time::{Instant, sleep_until, timeout},
};

use crate::metrics::{METRICS, labels};

/// When to look again, if nothing else happens.
pub type Requeue = anyhow::Result<Option<Duration>>;

pub const fn after(seconds: u64) -> Requeue {
    Ok(Some(Duration::from_secs(seconds)))
}

pub const AT_ONCE: Option<Duration> = Some(Duration::ZERO);

pub struct Limits {
    pub name: &'static str,
    pub concurrency: usize,
    /// The longest that one piece of work may take.
    pub deadline: Duration,
    pub longest_backoff: Duration,
}

pub struct Queue<K>(Arc<(Mutex<State<K>>, Notify)>);

struct State<K> {
    order: VecDeque<K>,
    /// What is in `order`, or is running and must run again.
    wanted: HashSet<K>,
    running: HashSet<K>,
    timers: BTreeSet<(Instant, K)>,
    timer_of: HashMap<K, Instant>,
    failures: HashMap<K, u32>,
}

impl<K> Clone for Queue<K> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<K> Default for Queue<K> {
    fn default() -> Self {
        let (order, wanted, running, timers, timer_of, failures) = Default::default();
        Self(Arc::new((
            Mutex::new(State {
                order,
                wanted,
                running,
                timers,
                timer_of,
                failures,
            }),
            Notify::new(),
        )))
    }
}

impl<K: Clone + Ord + Hash + Display + Send + 'static> Queue<K> {
    pub fn wake(&self, key: K) {
        self.0.0.lock().want(key);
        self.0.1.notify_one();
    }

    /// Whether nothing waits or runs.
    pub fn is_idle(&self) -> bool {
        let state = self.0.0.lock();
        state.wanted.is_empty() && state.running.is_empty()
    }

    /// Never returns. Dropping it stops the work in hand.
    pub async fn run<F: Future<Output = Requeue> + Send + 'static>(
        &self,
        limits: Limits,
        work: impl Fn(K) -> F,
    ) {
        let mut tasks = JoinSet::new();
        loop {
            while tasks.len() < limits.concurrency {
                let Some(key) = self.0.0.lock().take(Instant::now()) else {
                    break;
                };
                let bounded = timeout(
                    limits.deadline,
                    std::panic::AssertUnwindSafe(work(key.clone())).catch_unwind(),
                );
                let began = Instant::now();
                tasks.spawn(bounded.map(move |outcome| {
                    let outcome = outcome
                        .map_err(|_| anyhow::anyhow!("it took too long"))
                        .and_then(|done| done.map_err(|_| anyhow::anyhow!("it panicked")));
                    (key, began, outcome.flatten())
                }));
            }
            let timer = self
                .0
                .0
                .lock()
                .timers
                .first()
                .map(|(at, _)| *at)
                .filter(|_| tasks.len() < limits.concurrency);
            tokio::select! {
                Some(Ok((key, began, outcome))) = tasks.join_next() => self.finish(&limits, key, began, outcome),
                () = self.0.1.notified() => {}
                () = sleep_until(timer.unwrap_or_else(Instant::now)), if timer.is_some() => {}
            }
        }
    }

    fn finish(&self, limits: &Limits, key: K, began: Instant, outcome: Requeue) {
        let controller = ("controller", limits.name);
        let failed = outcome
            .as_ref()
            .err()
            .filter(|error| !super::is_race(error));
        METRICS
            .reconciles
            .get_or_create(&labels([
                controller,
                ("result", if failed.is_some() { "error" } else { "ok" }),
            ]))
            .inc();
        METRICS
            .reconcile_duration_seconds
            .get_or_create(&labels([controller]))
            .observe(began.elapsed().as_secs_f64());
        if let Some(error) = failed {
            tracing::warn!(controller = limits.name, %key, error = super::explain(error.as_ref()), "will try again");
        }
        let mut state = self.0.0.lock();
        let failures = state.failures.remove(&key).unwrap_or(0);
        let delay = outcome.unwrap_or_else(|_| {
            state.failures.insert(key.clone(), failures + 1);
            Some(
                (Duration::from_millis(50) * 2_u32.pow(failures.min(16)))
                    .min(limits.longest_backoff),
            )
        });
        state.running.remove(&key);
        if state.wanted.contains(&key) {
            state.order.push_back(key);
        } else if let Some(at) = delay.and_then(|delay| Instant::now().checked_add(delay)) {
            state.timer_of.insert(key.clone(), at);
            state.timers.insert((at, key));
        }
    }
}

impl<K: Clone + Ord + Hash> State<K> {
    fn want(&mut self, key: K) {
        if let Some(at) = self.timer_of.remove(&key) {
            self.timers.remove(&(at, key.clone()));
        }
        if self.wanted.insert(key.clone()) && !self.running.contains(&key) {
            self.order.push_back(key);
        }
    }

    fn take(&mut self, now: Instant) -> Option<K> {
        while let Some((_, key)) = self.timers.first().filter(|(at, _)| *at <= now).cloned() {
            self.want(key);
        }
        let key = self.order.pop_front()?;
        self.wanted.remove(&key);
        self.running.insert(key.clone());
        Some(key)
    }
}
