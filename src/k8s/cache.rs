//! A watched copy of some objects. It is complete only once a whole list has come in, and a list
//! that breaks off removes nothing from it.
//!
//! kube-runtime's reflector is not used because it cannot take in the answer to a write, so a
//! controller would not see its own change; nor can it find objects by a prefix of their name.

mod contents;

use std::sync::Arc;

use kube::{
    Api,
    runtime::watcher::{self, Event},
};
use parking_lot::RwLock;
use serde::Serialize;
use tokio::{sync::watch, time::Instant};

use self::contents::{ByName, Contents, Entry, ObjectName};
use super::{
    error::{FORBIDDEN, explain, has_code},
    held::{Held, version_of},
    watch::{PAUSE_AFTER_ERROR, Watchable, watch_events},
};

/// `O` is an object's outline: what a search can know of it without parsing it.
pub struct Cache<K, O = ()> {
    contents: RwLock<Contents<K, O>>,
    complete: watch::Sender<bool>,
    hold: fn(&Arc<K>) -> Held<K>,
    outline: fn(&K) -> O,
}

impl<K: Watchable> Default for Cache<K> {
    fn default() -> Self {
        Self::new(Held::whole, |_| ())
    }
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

impl<K: Watchable + Serialize> Cache<K> {
    /// A cache that takes far less memory, and parses an object for each read of it.
    pub fn packed() -> Self {
        Self::new(Held::packed, |_| ())
    }
}

impl<K: Watchable, O: Clone> Cache<K, O> {
    pub(super) fn new(hold: fn(&Arc<K>) -> Held<K>, outline: fn(&K) -> O) -> Self {
        Self {
            contents: RwLock::default(),
            complete: watch::Sender::new(false),
            hold,
            outline,
        }
    }

    fn entry(&self, object: &Arc<K>) -> Entry<K, O> {
        Entry {
            held: (self.hold)(object),
            outline: (self.outline)(object),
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
        contents
            .objects
            .values()
            .filter_map(Entry::object)
            .collect()
    }

    /// The objects of a namespace whose names begin with `prefix`.
    pub fn within(&self, namespace: &str, prefix: &str) -> Vec<Arc<K>> {
        self.select(namespace, prefix, |_| true)
    }

    /// Like [`Self::within`], but gives only the objects whose outline is `wanted`.
    pub fn select(
        &self,
        namespace: &str,
        prefix: &str,
        wanted: impl Fn(&O) -> bool,
    ) -> Vec<Arc<K>> {
        let contents = self.contents.read();
        let found: Vec<_> = contents
            .within(namespace, prefix)
            .filter(|entry| wanted(&entry.outline))
            .map(|entry| entry.held.clone())
            .collect();
        // The watch need not wait while they are parsed.
        drop(contents);
        found.iter().filter_map(Held::object).collect()
    }

    pub fn outlines(&self) -> Vec<O> {
        let contents = self.contents.read();
        let entries = contents.objects.values();
        entries.map(|entry| entry.outline.clone()).collect()
    }

    pub fn outlines_within(&self, namespace: &str) -> Vec<O> {
        let contents = self.contents.read();
        let entries = contents.within(namespace, "");
        entries.map(|entry| entry.outline.clone()).collect()
    }

    pub fn count(&self) -> usize {
        self.contents.read().objects.len()
    }

    pub fn count_where(&self, test: impl Fn(&K) -> bool) -> usize {
        let contents = self.contents.read();
        contents
            .objects
            .values()
            .filter_map(Entry::object)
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
            contents.objects.insert(name, self.entry(&object));
        }
        object
    }

    /// Takes in what a watch would report. With no object, it was deleted.
    #[cfg(test)]
    pub fn deliver(&self, namespace: &str, name: &str, version: u64, object: Option<K>) {
        let name = ObjectName::new(namespace, name);
        let entry = object.map(|object| self.entry(&Arc::new(object)));
        self.contents.write().change(name, version, entry);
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
        self.fill_from(api, selection, keep, on_change).await;
    }

    /// The same, for objects that are read as another type than they are held.
    pub async fn fill_from<Sent: Watchable + Into<K>>(
        &self,
        api: Api<Sent>,
        selection: watcher::Config,
        keep: impl Fn(&mut K) -> bool,
        on_change: impl Fn(&K),
    ) {
        let admit = |sent: Sent| {
            let mut object: K = sent.into();
            object.meta_mut().managed_fields = None;
            keep(&mut object).then(|| self.entry(&Arc::new(object)))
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
                    listed.extend(admit(object).map(|entry| (name, entry)));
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

#[cfg(test)]
mod tests;
