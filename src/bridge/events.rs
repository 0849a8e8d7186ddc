//! Copies the controllers' events to Postgres, each once. Kubernetes keeps them for an hour, which
//! bridges an outage.
//!
//! A tenant can write an event with Tapestry's labels. So one that cannot be stored is set aside, and
//! the tenants take turns.

use std::{
    collections::{HashMap, VecDeque},
    iter,
    time::Duration,
};

use futures::future::join_all;
use k8s_openapi::api::core::v1::Event as KubernetesEvent;
use kube::Api;
use parking_lot::Mutex;
use tokio::{sync::Notify, time::sleep};

use crate::{
    k8s::{
        events::REPORTER,
        host::Host,
        watch::{selection, watch_selection},
    },
    metrics::note_set_aside,
    model::{
        crd::name_form,
        kind::{Key, Kind},
        labels,
        metadata::HasMetadata,
        operation::{Event, Target},
        policy::Policy,
        text::without_nul,
    },
    store::Store,
};

/// How many events are held while Postgres is down.
const MOST_HELD: usize = 20_000;
const MOST_HELD_PER_TENANT: usize = 5_000;
const SAVED_AT_ONCE: usize = 256;
const RETRY_INTERVAL: Duration = Duration::from_secs(2);
/// A page of a list is in memory whole, and a forged event can have a mebibyte.
const EVENTS_PER_PAGE: u32 = 16;
const LONGEST_WORD: usize = 128;
const LONGEST_MESSAGE: usize = 2 << 10;

/// An event on its way to Postgres.
struct HeldEvent {
    key: Key,
    event: Event,
}

#[derive(Default)]
struct Backlog {
    by_tenant: HashMap<String, VecDeque<HeldEvent>>,
    turns: VecDeque<String>,
    length: usize,
}

impl Backlog {
    fn push(&mut self, held: HeldEvent) -> Result<(), &'static str> {
        let tenant = &held.key.namespace;
        let own = self.by_tenant.get(tenant).map_or(0, VecDeque::len);
        if own >= MOST_HELD_PER_TENANT || self.length >= MOST_HELD {
            return Err("too many events are waiting for Postgres");
        }

        if own == 0 {
            self.turns.push_back(tenant.clone());
        }
        self.length += 1;
        self.by_tenant
            .entry(tenant.clone())
            .or_default()
            .push_back(held);
        Ok(())
    }

    fn pop_some(&mut self) -> Vec<HeldEvent> {
        iter::from_fn(|| self.pop()).take(SAVED_AT_ONCE).collect()
    }

    fn pop(&mut self) -> Option<HeldEvent> {
        let tenant = self.turns.pop_front()?;
        let own = self.by_tenant.get_mut(&tenant)?;
        let held = own.pop_front();
        self.length -= 1;
        if own.is_empty() {
            self.by_tenant.remove(&tenant);
        } else {
            self.turns.push_back(tenant);
        }
        held
    }
}

/// Never returns.
pub async fn copy(host: &Host, store: &Store) {
    let backlog = Mutex::new(Backlog::default());
    let arrived = Notify::new();

    let api = Api::<KubernetesEvent>::all(host.client.clone());
    let selector = format!("{REPORTER}={}", host.policy.namespace);
    let watch = watch_selection(
        api,
        selection(&selector).page_size(EVENTS_PER_PAGE),
        |source| {
            let held =
                convert(&source, &host.policy).ok_or("it is not as Tapestry writes its events");
            if let Err(why) = held.and_then(|held| backlog.lock().push(held)) {
                note_set_aside(
                    "event",
                    format!("{}/{:.253}", source.namespace(), source.name()),
                    why,
                );
            }
            arrived.notify_one();
        },
    );

    let save_all = async {
        loop {
            let next = backlog.lock().pop_some();
            if next.is_empty() {
                arrived.notified().await;
            }
            join_all(next.iter().map(|held| save(store, held))).await;
        }
    };
    tokio::join!(watch, save_all);
}

async fn save(store: &Store, held: &HeldEvent) {
    while let Err(error) = store.record_event(&held.key, &held.event).await {
        if !error.may_pass() {
            return note_set_aside("event", &held.key, error);
        }
        sleep(RETRY_INTERVAL).await;
    }
}

fn convert(source: &KubernetesEvent, policy: &Policy) -> Option<HeldEvent> {
    let key = involved_key(source, policy)?;
    let event = Event {
        id: source.label(labels::ID)?.parse().ok()?,
        target: Target::from(&key),
        r#type: storable_text(&source.type_, LONGEST_WORD),
        reason: storable_text(&source.reason, LONGEST_WORD),
        message: storable_text(&source.message, LONGEST_MESSAGE),
        created_at: source.first_timestamp.as_ref()?.0,
    };
    Some(HeldEvent { key, event })
}

/// An event speaks only for its own namespace, so no tenant can write to another's history.
fn involved_key(event: &KubernetesEvent, policy: &Policy) -> Option<Key> {
    let object = &event.involved_object;
    let kind = Kind::named(object.kind.as_deref()?)?;
    let name = object.name.as_deref()?;

    let is_in_its_place = if kind.is_namespaced() {
        policy.covers(event.namespace())
    } else {
        event.namespace() == "default"
    };
    (is_in_its_place && name_form(kind).fits(name)).then(|| kind.key(event.namespace(), name))
}

fn storable_text(text: &Option<String>, longest: usize) -> String {
    let text = text.as_deref().unwrap_or_default();
    without_nul(&text[..text.floor_char_boundary(longest)])
}
