//! What a cache holds, and how a list or an event changes it. No I/O.

use std::{collections::BTreeMap, sync::Arc};

use smart_default::SmartDefault;
use tokio::time::Instant;

use crate::{
    k8s::{held::Held, watch::Watchable},
    model::metadata::HasMetadata,
};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ObjectName {
    namespace: String,
    pub name: String,
}

impl ObjectName {
    pub fn new(namespace: &str, name: &str) -> Self {
        Self {
            namespace: namespace.into(),
            name: name.into(),
        }
    }

    pub fn of(object: &impl HasMetadata) -> Self {
        Self::new(object.namespace(), object.name())
    }
}

pub struct Entry<K, O> {
    pub held: Held<K>,
    pub outline: O,
}

impl<K: Watchable, O> Entry<K, O> {
    pub fn object(&self) -> Option<Arc<K>> {
        self.held.object()
    }
}

pub type ByName<K, O> = BTreeMap<ObjectName, Entry<K, O>>;

#[derive(SmartDefault)]
pub struct Contents<K, O> {
    pub objects: ByName<K, O>,
    /// The newest resource version that the watch has delivered.
    pub watched_version: u64,
    pub last_error: Option<String>,
    pub last_forbidden_at: Option<Instant>,
}

impl<K: Watchable, O> Contents<K, O> {
    /// The entries of a namespace whose names begin with `prefix`.
    pub fn within(&self, namespace: &str, prefix: &str) -> impl Iterator<Item = &Entry<K, O>> {
        self.objects
            .range(ObjectName::new(namespace, prefix)..)
            .take_while(move |(key, _)| key.namespace == namespace && key.name.starts_with(prefix))
            .map(|(_, entry)| entry)
    }

    /// Whether the answer to a later write is held already.
    pub fn knows_later(&self, name: &ObjectName, version: u64) -> bool {
        let known = self.objects.get(name);
        known.is_some_and(|known| known.held.version() > version)
    }

    /// Takes in a whole list, and gives the old objects and the new.
    pub fn replace(&mut self, listed: ByName<K, O>) -> Vec<Held<K>> {
        let versions = listed.values().map(|entry| entry.held.version());
        self.watched_version = versions.max().unwrap_or(0);
        let old = std::mem::replace(&mut self.objects, listed);
        let old = old.into_values().map(|entry| entry.held);
        let new = self.objects.values().map(|entry| entry.held.clone());
        old.chain(new).collect()
    }

    /// Takes in one event, and gives the old object and the new.
    pub fn change(
        &mut self,
        name: ObjectName,
        version: u64,
        entry: Option<Entry<K, O>>,
    ) -> Vec<Held<K>> {
        self.watched_version = version;
        if self.knows_later(&name, version) {
            return Vec::new();
        }
        let new = entry.as_ref().map(|entry| entry.held.clone());
        let replaced = match entry {
            Some(entry) => self.objects.insert(name, entry),
            None => self.objects.remove(&name),
        };
        let old = replaced.map(|entry| entry.held);
        old.into_iter().chain(new).collect()
    }
}
