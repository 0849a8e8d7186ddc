//! Copies the controllers' events to Postgres. Kubernetes keeps them for an hour, which bridges an outage.

use std::time::Duration;

use k8s_openapi::api::core::v1::Event as KubernetesEvent;
use kube::Api;
use tokio::sync::mpsc;

use crate::{
    k8s::{cache::notice, events::REPORTER, host::Host},
    model::{
        kind::{Key, Kind},
        marks::{self, Marked},
        operation::Event,
    },
    store::Store,
};

/// How many events are held while Postgres is down.
const BACKLOG: usize = 20_000;

/// Never returns.
pub async fn copy(host: &Host, store: &Store) {
    let (sender, mut receiver) = mpsc::channel(BACKLOG);
    let selector = format!("{REPORTER}={}", host.policy.namespace);
    let watch = notice(Api::all(host.client.clone()), &selector, |event| {
        if let Some(converted) = convert(event) {
            sender.try_send(converted).ok();
        }
    });
    let record = async {
        while let Some((key, event)) = receiver.recv().await {
            while store.record_event(&key, &event).await.is_err() {
                tokio::time::sleep(Duration::from_secs(2)).await;
            }
        }
    };
    tokio::join!(watch, record);
}

fn convert(event: KubernetesEvent) -> Option<(Key, Event)> {
    let (id, about) = (
        event.label(marks::ID)?.parse().ok()?,
        &event.involved_object,
    );
    let key = Kind::named(about.kind.as_ref()?)?.key(
        about.namespace.as_deref().unwrap_or_default(),
        about.name.as_ref()?,
    );
    let plain = |text: Option<String>| text.unwrap_or_default().replace('\0', "");
    let (r#type, reason, message) = (
        plain(event.type_),
        plain(event.reason),
        plain(event.message),
    );
    let converted = Event {
        id,
        target: (&key).into(),
        r#type,
        reason,
        message,
        created_at: event.first_timestamp?.0,
    };
    (!key.path().contains('\0')).then_some((key, converted))
}
