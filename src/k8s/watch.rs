//! Lists and watches objects, for ever.

use std::{fmt::Debug, time::Duration};

use futures::StreamExt;
use kube::{
    Api, Resource,
    runtime::watcher::{self, Event},
};
use serde::de::DeserializeOwned;

use super::error::explain;

const PAGE_SIZE: u32 = 100;
pub(super) const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(1);
/// A watch is interrupted now and then. One that keeps failing is logged at every so many errors.
const ERRORS_PER_WARNING: u32 = 30;

pub trait Watchable: Resource + Clone + DeserializeOwned + Debug + Send + Sync + 'static {}
impl<K: Resource + Clone + DeserializeOwned + Debug + Send + Sync + 'static> Watchable for K {}

/// The objects that a label selector matches, listed in pages.
pub fn selection(selector: &str) -> watcher::Config {
    watcher::Config::default()
        .labels(selector)
        .page_size(PAGE_SIZE)
}

/// Calls `on_event` for ever.
pub(super) async fn watch_events<K: Watchable>(
    api: Api<K>,
    selection: watcher::Config,
    mut on_event: impl FnMut(Result<Event<K>, &watcher::Error>),
) {
    let what = api.resource_url().to_owned();
    let mut events = watcher::watcher(api, selection).boxed();
    let mut errors_in_a_row = 0_u32;
    while let Some(event) = events.next().await {
        match event {
            Ok(event) => {
                // A list that fails begins with this event each time.
                if !matches!(event, Event::Init) {
                    errors_in_a_row = 0;
                }
                on_event(Ok(event));
            }
            Err(error) => {
                errors_in_a_row = errors_in_a_row.wrapping_add(1);
                if errors_in_a_row.is_multiple_of(ERRORS_PER_WARNING) {
                    tracing::warn!(what, error = explain(&error), "a watch keeps failing");
                } else {
                    tracing::debug!(what, error = explain(&error), "a watch was interrupted");
                }
                on_event(Err(&error));
                tokio::time::sleep(PAUSE_AFTER_ERROR).await;
            }
        }
    }
}

/// Calls `on_change` for each object that is listed, changed or deleted, and keeps none.
pub async fn watch_changes<K: Watchable>(api: Api<K>, selector: &str, on_change: impl Fn(K)) {
    watch_selection(api, selection(selector), on_change).await;
}

/// The same, for a selection by fields too.
pub async fn watch_selection<K: Watchable>(
    api: Api<K>,
    selection: watcher::Config,
    on_change: impl Fn(K),
) {
    watch_events(api, selection, |event| {
        if let Ok(Event::Apply(object) | Event::InitApply(object) | Event::Delete(object)) = event {
            on_change(object);
        }
    })
    .await;
}
