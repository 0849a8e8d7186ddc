//! A watched copy of some objects. It is complete only once a whole list has come in, and a list
//! that breaks off removes nothing from it.
//!
//! kube-runtime's reflector is not used because it cannot take in the answer to a write, so a
//! controller would not see its own change; nor can it find objects by a prefix of their name.

use std::{collections::BTreeMap, sync::Arc};

use kube::{
    Api,
    runtime::watcher::{self, Event},
};
use parking_lot::RwLock;
use serde::Serialize;
use smart_default::SmartDefault;
use tokio::{sync::watch, time::Instant};

use super::{
    error::{FORBIDDEN, explain, has_code},
    held::{Held, version_of},
    watch::{PAUSE_AFTER_ERROR, Watchable, watch_events},
};
use crate::model::metadata::HasMetadata;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct ObjectName {
    namespace: String,
    name: String,
}

impl ObjectName {
    fn new(namespace: &str, name: &str) -> Self {
        Self {
            namespace: namespace.into(),
            name: name.into(),
        }
    }

    fn of(object: &impl HasMetadata) -> Self {
        Self::new(object.namespace(), object.name())
    }
}

type ByName<K> = BTreeMap<ObjectName, Held<K>>;

pub struct Cache<K> {
    contents: RwLock<Contents<K>>,
    complete: watch::Sender<bool>,
    hold: fn(&Arc<K>) -> Held<K>,
}

impl<K: Watchable> Default for Cache<K> {
    fn default() -> Self {
        Self {
            contents: RwLock::default(),
            complete: watch::Sender::new(false),
            hold: Held::whole,
        }
    }
}

#[derive(SmartDefault)]
struct Contents<K> {
    objects: ByName<K>,
    /// The newest resource version that the watch has delivered.
    watched_version: u64,
    last_error: Option<String>,
    last_forbidden_at: Option<Instant>,
}

fn is_forbidden(error: &watcher::Error) -> bool {
    match error {
        watcher::Error::InitialListFailed(error) | watcher::Error::WatchStartFailed(error) => {
            has_code(error, FORBIDDEN)
        }
        watcher::Error::WatchError(status) => status.code == FORBIDDEN,
        _ => false,
    }
}

impl<K: Watchable> Cache<K> {
    /// A cache that takes far less memory, and parses an object for each read of it.
    pub fn packed() -> Self
    where
        K: Serialize,
    {
        Self {
            hold: Held::packed,
            ..Self::default()
        }
    }

    pub fn get(&self, namespace: &str, name: &str) -> Option<Arc<K>> {
        let name = ObjectName::new(namespace, name);
        self.contents.read().objects.get(&name)?.object()
    }

    /// In order, without their namespaces.
    pub fn names(&self) -> Vec<String> {
        let contents = self.contents.read();
        contents
            .objects
            .keys()
            .map(|key| key.name.clone())
            .collect()
    }

    pub fn all(&self) -> Vec<Arc<K>> {
        let contents = self.contents.read();
        contents.objects.values().filter_map(Held::object).collect()
    }

    /// The objects of a namespace whose names begin with `prefix`.
    pub fn within(&self, namespace: &str, prefix: &str) -> Vec<Arc<K>> {
        let contents = self.contents.read();
        contents
            .objects
            .range(ObjectName::new(namespace, prefix)..)
            .take_while(|(key, _)| key.namespace == namespace && key.name.starts_with(prefix))
            .filter_map(|(_, held)| held.object())
            .collect()
    }

    pub fn count(&self) -> usize {
        self.contents.read().objects.len()
    }

    pub fn count_where(&self, test: impl Fn(&K) -> bool) -> usize {
        let contents = self.contents.read();
        contents
            .objects
            .values()
            .filter_map(Held::object)
            .filter(|object| test(object))
            .count()
    }

    pub fn is_complete(&self) -> bool {
        *self.complete.borrow()
    }

    pub async fn wait_until_complete(&self) {
        let mut complete = self.complete.subscribe();
        complete.wait_for(|is_complete| *is_complete).await.ok();
    }

    /// Why the first list has not come in.
    pub fn error(&self) -> Option<String> {
        if self.is_complete() {
            return None;
        }
        self.contents.read().last_error.clone()
    }

    /// The same, or why the watch has been forbidden since. Such a watch is tried again every second.
    pub fn problem(&self) -> Option<String> {
        let contents = self.contents.read();
        let is_recent = |time: Instant| time.elapsed() < 5 * PAUSE_AFTER_ERROR;
        let is_failing = !self.is_complete() || contents.last_forbidden_at.is_some_and(is_recent);
        contents.last_error.clone().filter(|_| is_failing)
    }

    /// Takes in the answer to a write, so that the next read need not wait for the watch.
    pub fn remember(&self, mut object: K) -> Arc<K> {
        object.meta_mut().managed_fields = None;
        let object = Arc::new(object);
        let name = ObjectName::of(&*object);
        let version = version_of(&*object);
        let mut contents = self.contents.write();
        if version > contents.watched_version && !contents.knows_later(&name, version) {
            contents.objects.insert(name, (self.hold)(&object));
        }
        object
    }

    /// Takes in what a watch would report. With no object, it was deleted.
    #[cfg(test)]
    pub fn deliver(&self, namespace: &str, name: &str, version: u64, object: Option<K>) {
        let name = ObjectName::new(namespace, name);
        let held = object.map(|object| (self.hold)(&Arc::new(object)));
        self.contents.write().change(name, version, held);
    }

    /// Keeps the cache filled, for ever. `keep` may trim an object, or leave it out.
    /// `on_change` hears of an object as it was and as it is.
    pub async fn fill(
        &self,
        api: Api<K>,
        selection: watcher::Config,
        keep: impl Fn(&mut K) -> bool,
        on_change: impl Fn(&K),
    ) {
        let admit = |mut object: K| {
            object.meta_mut().managed_fields = None;
            keep(&mut object).then(|| (self.hold)(&Arc::new(object)))
        };
        let mut listed = ByName::new();

        watch_events(api, selection, |event| {
            let changed = match event {
                Err(error) => {
                    let mut contents = self.contents.write();
                    contents.last_error = Some(explain(error));
                    contents.last_forbidden_at = is_forbidden(error).then(Instant::now);
                    return;
                }
                Ok(Event::Init) => {
                    listed.clear();
                    return;
                }
                Ok(Event::InitApply(object)) => {
                    let name = ObjectName::of(&object);
                    listed.extend(admit(object).map(|held| (name, held)));
                    return;
                }
                Ok(Event::InitDone) => self.contents.write().replace(std::mem::take(&mut listed)),
                Ok(Event::Apply(object)) => {
                    let name = ObjectName::of(&object);
                    let version = version_of(&object);
                    let admitted = admit(object);
                    self.contents.write().change(name, version, admitted)
                }
                Ok(Event::Delete(object)) => {
                    let name = ObjectName::of(&object);
                    self.contents
                        .write()
                        .change(name, version_of(&object), None)
                }
            };
            if !self.is_complete() {
                self.complete.send_replace(true);
            }
            for object in changed.iter().filter_map(Held::object) {
                on_change(&object);
            }
        })
        .await;
    }
}

impl<K: Watchable> Contents<K> {
    /// Whether the answer to a later write has been remembered already.
    fn knows_later(&self, name: &ObjectName, version: u64) -> bool {
        let known = self.objects.get(name);
        known.is_some_and(|known| known.version() > version)
    }

    /// Takes in a whole list, and gives the old objects and the new.
    fn replace(&mut self, listed: ByName<K>) -> Vec<Held<K>> {
        let versions = listed.values().map(Held::version);
        self.watched_version = versions.max().unwrap_or(0);
        let old = std::mem::replace(&mut self.objects, listed);
        let new = self.objects.values().cloned();
        old.into_values().chain(new).collect()
    }

    /// Takes in one event, and gives the old object and the new.
    fn change(&mut self, name: ObjectName, version: u64, new: Option<Held<K>>) -> Vec<Held<K>> {
        self.watched_version = version;
        if self.knows_later(&name, version) {
            return Vec::new();
        }
        let old = match &new {
            Some(new) => self.objects.insert(name, new.clone()),
            None => self.objects.remove(&name),
        };
        old.into_iter().chain(new).collect()
    }
}

#[cfg(test)]
mod tests {
    use k8s_openapi::api::core::v1::Node;

    use super::*;

    fn node(version: u64) -> Node {
        let mut node = Node::default();
        node.metadata.name = Some("a".into());
        node.metadata.resource_version = Some(version.to_string());
        node
    }

    #[test]
    fn an_object_never_goes_back_in_whatever_order_answers_and_events_arrive() {
        for seed in 0..100 {
            let mut random = fastrand::Rng::with_seed(seed);
            let cache = if random.bool() {
                Cache::default()
            } else {
                Cache::packed()
            };
            let (mut watched, mut newest) = (0, 0);
            for _ in 0..20 {
                if random.bool() {
                    watched += 1;
                    cache.deliver("", "a", watched, Some(node(watched)));
                    newest = newest.max(watched);
                } else {
                    let answered = random.u64(1..20);
                    cache.remember(node(answered));
                    newest = newest.max(answered);
                }
                let cached = cache.get("", "a").unwrap();
                assert_eq!(version_of(&*cached), newest, "seed {seed}");
            }
        }
    }
}
