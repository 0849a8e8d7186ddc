//! What is kept of a cluster between two looks, so that one at rest costs no call to Kubernetes.
//! Nothing is ever written on a memo's word: a plan that would write is made again from a fresh read.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use k8s_openapi::api::core::v1::ConfigMap;
use parking_lot::Mutex;

use super::{members::Connections, objects::Objects, record::Record};
use crate::{
    etcd::pki::Identity,
    model::{kind::Key, status::Cause},
};

/// The safety net for a lost watch event, and how soon a change to a user's Secret is seen.
const LIFETIME: Duration = Duration::from_secs(60);

/// What was read from Kubernetes.
pub struct Reading {
    pub stored: Option<(ConfigMap, Record)>,
    pub objects: Objects,
    pub users_ca: Option<Result<Identity, Cause>>,
}

struct Memo {
    /// Counts the changes that watches have told of.
    changes: u64,
    changed_at: Instant,
    reading: Option<(Instant, Arc<Reading>)>,
    connections: Connections,
    /// The last event, so that a step which is tried again is told once.
    told: String,
}

impl Default for Memo {
    fn default() -> Self {
        Self {
            changes: 0,
            changed_at: Instant::now(),
            reading: None,
            connections: Connections::default(),
            told: String::new(),
        }
    }
}

#[derive(Default)]
pub struct Memos(Mutex<HashMap<Key, Memo>>);

impl Memos {
    fn with<T>(&self, key: &Key, use_it: impl FnOnce(&mut Memo) -> T) -> T {
        use_it(self.0.lock().entry(key.clone()).or_default())
    }

    pub fn invalidate(&self, key: &Key) {
        if let Some(memo) = self.0.lock().get_mut(key) {
            (memo.changes, memo.changed_at, memo.reading) =
                (memo.changes + 1, Instant::now(), None);
        }
    }

    pub(super) fn reading(&self, key: &Key) -> Option<Arc<Reading>> {
        self.0
            .lock()
            .get(key)?
            .reading
            .clone()
            .filter(|(at, _)| at.elapsed() < LIFETIME)
            .map(|(_, reading)| reading)
    }

    pub(super) fn changes(&self, key: &Key) -> u64 {
        self.with(key, |memo| memo.changes)
    }

    /// Keeps a reading, unless something has changed since `changes` was read.
    pub(super) fn keep(&self, key: &Key, changes: u64, reading: Arc<Reading>) {
        self.with(key, |memo| {
            memo.reading = (memo.changes == changes).then(|| (Instant::now(), reading))
        });
    }

    pub(super) fn quiet_for(&self, key: &Key) -> Duration {
        self.with(key, |memo| memo.changed_at.elapsed())
    }

    pub(super) fn connections(&self, key: &Key) -> Connections {
        self.with(key, |memo| memo.connections.clone())
    }

    pub(super) fn keep_connections(&self, key: &Key, connections: Connections) {
        self.with(key, |memo| memo.connections = connections);
    }

    pub(super) fn is_news(&self, key: &Key, message: &str) -> bool {
        self.with(key, |memo| {
            std::mem::replace(&mut memo.told, message.into()) != message
        })
    }

    pub(super) fn forget(&self, key: &Key) {
        self.0.lock().remove(key);
    }
}
