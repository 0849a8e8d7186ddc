//! Copies the controllers' events to Postgres, each once. Kubernetes keeps them for an hour, which
//! bridges an outage.

use std::time::Duration;

use k8s_openapi::api::core::v1::Event as KubernetesEvent;
use kube::Api;
use tokio::{sync::mpsc, time::sleep};
use uuid::Uuid;

use crate::{
    k8s::{cache::watch_changes, events::REPORTER, host::Host},
    model::{
        kind::{Key, Kind},
        labels,
        metadata::HasMetadata,
        operation::{Event, Target},
    },
    store::Store,
};

/// How many events are held while Postgres is down. Any more are dropped.
const BUFFER: usize = 20_000;
const RETRY_INTERVAL: Duration = Duration::from_secs(2);
/// Postgres refuses this character in text, and a refused event would hold up all later ones.
const NUL: char = '\0';

/// An event on its way to Postgres.
struct BufferedEvent {
    key: Key,
    event: Event,
}

/// Never returns.
pub async fn copy(host: &Host, store: &Store) {
    let (sender, receiver) = mpsc::channel(BUFFER);
    let api = Api::<KubernetesEvent>::all(host.client.clone());
    let selector = format!("{REPORTER}={}", host.policy.namespace);
    let watch = watch_changes(api, &selector, |event| {
        if let Some(converted) = convert(event) {
            sender.try_send(converted).ok();
        }
    });
    tokio::join!(watch, save_in_order(store, receiver));
}

async fn save_in_order(store: &Store, mut receiver: mpsc::Receiver<BufferedEvent>) {
    while let Some(BufferedEvent { key, event }) = receiver.recv().await {
        while store.record_event(&key, &event).await.is_err() {
            sleep(RETRY_INTERVAL).await;
        }
    }
}

/// `None` for an event that lacks what Tapestry's own events have.
fn convert(source: KubernetesEvent) -> Option<BufferedEvent> {
    let id: Uuid = source.label(labels::ID)?.parse().ok()?;
    let key = involved_key(&source)?;
    let event = Event {
        id,
        target: Target::from(&key),
        r#type: storable_text(source.type_),
        reason: storable_text(source.reason),
        message: storable_text(source.message),
        created_at: source.first_timestamp?.0,
    };
    Some(BufferedEvent { key, event })
}

fn involved_key(event: &KubernetesEvent) -> Option<Key> {
    let object = &event.involved_object;
    let kind = Kind::named(object.kind.as_deref()?)?;
    let namespace = object.namespace.as_deref().unwrap_or_default();
    let key = kind.key(namespace, object.name.as_deref()?);
    if key.path().contains(NUL) {
        return None;
    }
    Some(key)
}

fn storable_text(text: Option<String>) -> String {
    text.unwrap_or_default().replace(NUL, "")
}
