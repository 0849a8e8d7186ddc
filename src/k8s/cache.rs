//! A watched copy of some objects. It is complete only once a whole list has come in, and a list
//! that breaks off removes nothing from it.

use std::{collections::BTreeMap, fmt::Debug, sync::Arc, time::Duration};

use futures::StreamExt;
use kube::{
    Api, Resource,
    runtime::watcher::{self, Event},
};
use parking_lot::RwLock;
use serde::de::DeserializeOwned;
use tokio::sync::watch;

use crate::model::marks::Marked;

pub trait Watchable: Resource + Clone + DeserializeOwned + Debug + Send + Sync + 'static {}
impl<K: Resource + Clone + DeserializeOwned + Debug + Send + Sync + 'static> Watchable for K {}

/// Calls `on_event` for ever, pausing for a second after an error.
pub async fn follow<K: Watchable>(
    api: Api<K>,
    selector: &str,
    mut on_event: impl FnMut(Result<Event<K>, &watcher::Error>),
) {
    let what = api.resource_url().to_owned();
    let mut events = watcher::watcher(
        api,
        watcher::Config::default().labels(selector).page_size(250),
    )
    .boxed();
    while let Some(event) = events.next().await {
        match event {
            Ok(event) => on_event(Ok(event)),
            Err(error) => {
                tracing::debug!(
                    what,
                    error = super::explain(&error),
                    "a watch was interrupted"
                );
                on_event(Err(&error));
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        }
    }
}

/// Calls `on_change` for each object that is listed, changed or deleted, and keeps none.
pub async fn notice<K: Watchable>(api: Api<K>, selector: &str, on_change: impl Fn(K)) {
    follow(api, selector, |event| {
        if let Ok(Event::Apply(object) | Event::InitApply(object) | Event::Delete(object)) = event {
            on_change(object);
        }
    })
    .await;
}

type Objects<K> = BTreeMap<(String, String), Arc<K>>;

pub struct Cache<K> {
    state: RwLock<State<K>>,
    complete: watch::Sender<bool>,
}

struct State<K> {
    objects: Objects<K>,
    /// The newest resource version that the watch has told of.
    seen: u64,
    error: Option<String>,
}

impl<K> Default for Cache<K> {
    fn default() -> Self {
        Self {
            state: RwLock::new(State {
                objects: Objects::new(),
                seen: 0,
                error: None,
            }),
            complete: watch::Sender::new(false),
        }
    }
}

fn place(object: &impl Marked) -> (String, String) {
    (object.namespace().into(), object.name().into())
}

fn version(object: &impl Marked) -> u64 {
    object
        .metadata()
        .resource_version
        .as_ref()
        .and_then(|version| version.parse().ok())
        .unwrap_or(0)
}

impl<K: Watchable> Cache<K> {
    pub fn get(&self, namespace: &str, name: &str) -> Option<Arc<K>> {
        self.state
            .read()
            .objects
            .get(&(namespace.into(), name.into()))
            .cloned()
    }

    pub fn all(&self) -> Vec<Arc<K>> {
        self.state.read().objects.values().cloned().collect()
    }

    /// The objects of a namespace whose names begin with `prefix`.
    pub fn within(&self, namespace: &str, prefix: &str) -> Vec<Arc<K>> {
        let state = self.state.read();
        let from = state
            .objects
            .range((namespace.to_owned(), prefix.to_owned())..);
        from.take_while(|((own, name), _)| own == namespace && name.starts_with(prefix))
            .map(|(_, object)| object.clone())
            .collect()
    }

    pub fn count(&self) -> usize {
        self.state.read().objects.len()
    }

    pub fn is_complete(&self) -> bool {
        *self.complete.borrow()
    }

    pub async fn completed(&self) {
        self.complete
            .subscribe()
            .wait_for(|complete| *complete)
            .await
            .ok();
    }

    /// Why the first list has not come in.
    pub fn error(&self) -> Option<String> {
        self.state
            .read()
            .error
            .clone()
            .filter(|_| !self.is_complete())
    }

    /// Takes in the answer to a write, so that the next read need not wait for the watch.
    pub fn learn(&self, mut object: K) -> Arc<K> {
        object.meta_mut().managed_fields = None;
        let object = Arc::new(object);
        let mut state = self.state.write();
        if version(&*object) > state.seen {
            state.objects.insert(place(&*object), object.clone());
        }
        object
    }

    /// Keeps the cache filled, for ever. `keep` may trim an object, or leave it out.
    /// `on_change` hears of an object as it was and as it is.
    pub async fn fill(
        &self,
        api: Api<K>,
        selector: &str,
        keep: impl Fn(&mut K) -> bool,
        on_change: impl Fn(&K),
    ) {
        let admit = |mut object: K| {
            object.meta_mut().managed_fields = None;
            keep(&mut object).then(|| Arc::new(object))
        };
        let mut listed = Objects::new();
        follow(api, selector, |event| {
            let mut state = self.state.write();
            let changed: Vec<Arc<K>> = match event {
                Err(error) => return state.error = Some(super::explain(error)),
                Ok(Event::Init) => return listed.clear(),
                Ok(Event::InitApply(object)) => {
                    return listed.extend(admit(object).map(|object| (place(&*object), object)));
                }
                Ok(Event::InitDone) => {
                    let old = std::mem::replace(&mut state.objects, std::mem::take(&mut listed));
                    state.seen = state
                        .objects
                        .values()
                        .map(|object| version(&**object))
                        .max()
                        .unwrap_or(0);
                    old.into_values()
                        .chain(state.objects.values().cloned())
                        .collect()
                }
                Ok(Event::Apply(object)) => {
                    state.change(place(&object), version(&object), admit(object))
                }
                Ok(Event::Delete(object)) => state.change(place(&object), version(&object), None),
            };
            drop(state);
            self.complete
                .send_if_modified(|complete| !std::mem::replace(complete, true));
            changed.iter().for_each(|object| on_change(object));
        })
        .await;
    }
}

impl<K: Watchable> State<K> {
    fn change(&mut self, place: (String, String), at: u64, new: Option<Arc<K>>) -> Vec<Arc<K>> {
        self.seen = at;
        if self
            .objects
            .get(&place)
            .is_some_and(|known| version(&**known) > at)
        {
            return Vec::new();
        }
        let old = match &new {
            Some(new) => self.objects.insert(place, new.clone()),
            None => self.objects.remove(&place),
        };
        old.into_iter().chain(new).collect()
    }
}
