//! What is kept of a cluster between two reconciles, so that one at rest costs no call to Kubernetes.
//!
//! Nothing is ever written on the cache's word: a plan that would write is made again from a fresh
//! read.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use parking_lot::Mutex;
use smart_default::SmartDefault;

use super::{
    background::Background,
    connections::Connections,
    etcd_calls::{CallUnderWay, FailedCall},
    hash_check::HashCheck,
    objects::KubernetesState,
};
use crate::{
    k8s::{drift::Answers, warnings::Warnings},
    model::{high_water::HighWaterMark, kind::Key},
};

/// The safety net for a lost watch event, and how soon a change to a user's Secret is seen.
const LIFETIME: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct ObservationCache(Mutex<HashMap<Key, Entry>>);

#[derive(SmartDefault)]
struct Entry {
    /// Counts the changes that watches have reported.
    change_count: u64,
    #[default(Instant::now())]
    changed_at: Instant,
    cached: Option<CachedState>,
    connections: Connections,
    memory: Memory,
    answers: Answers,
    background: BackgroundWork,
    /// The message of the last event, so that a step which is tried again is published once.
    last_event: String,
}

/// What earlier passes saw that is not worth a write each time.
#[derive(Clone, Default)]
pub(super) struct Memory {
    /// The ID of the EtcdCluster that this is about.
    pub resource_id: String,
    /// Status has it too, but up to five minutes behind.
    pub high_water_mark: Option<HighWaterMark>,
    pub hash_check: Option<HashCheck>,
    pub is_over_storage_quota: bool,
    pub was_trial_refused: bool,
    pub nudged_at: Option<Timestamp>,
    /// When status was last worked out from the members.
    pub reported_at: Option<Timestamp>,
    /// While an object waits: Kubernetes' warnings, and when they were read or the wait began.
    pub warnings: Arc<Warnings>,
    pub warnings_read_at: Option<Timestamp>,
}

/// A pass takes the work out to look at it, and puts back what still runs.
#[derive(Default)]
pub(super) struct BackgroundWork {
    pub call: Option<CallUnderWay>,
    pub failed_call: Option<FailedCall>,
    pub hash_check: Option<Background<HashCheck>>,
}

struct CachedState {
    read_at: Instant,
    state: Arc<KubernetesState>,
}

impl ObservationCache {
    fn with_entry<T>(&self, key: &Key, use_entry: impl FnOnce(&mut Entry) -> T) -> T {
        use_entry(self.0.lock().entry(key.clone()).or_default())
    }

    pub fn invalidate(&self, key: &Key) {
        if let Some(entry) = self.0.lock().get_mut(key) {
            entry.change_count += 1;
            entry.changed_at = Instant::now();
            entry.cached = None;
        }
    }

    pub(super) fn state(&self, key: &Key) -> Option<Arc<KubernetesState>> {
        let entries = self.0.lock();
        let cached = entries.get(key)?.cached.as_ref()?;
        (cached.read_at.elapsed() < LIFETIME).then(|| cached.state.clone())
    }

    pub(super) fn change_count(&self, key: &Key) -> u64 {
        self.with_entry(key, |entry| entry.change_count)
    }

    /// Keeps what was read, unless something has changed since `change_count` was taken.
    pub(super) fn keep_state(&self, key: &Key, change_count: u64, state: Arc<KubernetesState>) {
        self.with_entry(key, |entry| {
            if entry.change_count == change_count {
                let read_at = Instant::now();
                entry.cached = Some(CachedState { read_at, state });
            }
        });
    }

    pub(super) fn unchanged_for(&self, key: &Key) -> Duration {
        self.with_entry(key, |entry| entry.changed_at.elapsed())
    }

    pub(super) fn connections(&self, key: &Key) -> Connections {
        self.with_entry(key, |entry| entry.connections.clone())
    }

    pub(super) fn keep_connections(&self, key: &Key, connections: Connections) {
        self.with_entry(key, |entry| entry.connections = connections);
    }

    pub(super) fn answers(&self, key: &Key) -> Answers {
        self.with_entry(key, |entry| entry.answers.clone())
    }

    pub(super) fn with_background<T>(
        &self,
        key: &Key,
        use_work: impl FnOnce(&mut BackgroundWork) -> T,
    ) -> T {
        self.with_entry(key, |entry| use_work(&mut entry.background))
    }

    /// Nothing is remembered of an earlier cluster of the same name.
    pub(super) fn with_memory<T>(
        &self,
        key: &Key,
        resource_id: &str,
        use_memory: impl FnOnce(&mut Memory) -> T,
    ) -> T {
        self.with_entry(key, |entry| {
            if entry.memory.resource_id != resource_id {
                entry.memory = Memory {
                    resource_id: resource_id.into(),
                    ..Memory::default()
                };
            }
            use_memory(&mut entry.memory)
        })
    }

    /// Notes an event. False if it is the same as the last one.
    pub(super) fn note_event(&self, key: &Key, message: &str) -> bool {
        self.with_entry(key, |entry| {
            let is_new = entry.last_event != message;
            entry.last_event = message.into();
            is_new
        })
    }

    pub(super) fn forget(&self, key: &Key) {
        self.0.lock().remove(key);
    }
}
