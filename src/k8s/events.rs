//! Publishes Kubernetes events. The bridge copies them to Postgres, where they last longer.
//!
//! kube-runtime's `Recorder` is not used because it cannot label an event, and folds repeats into a
//! series. The bridge selects events by a label, and copies each once by its ID.

use jiff::Timestamp;
use k8s_openapi::{
    api::core::v1::{Event, EventSource},
    apimachinery::pkg::apis::meta::v1::{ObjectMeta, Time},
};
use kube::{Api, Resource, api::PostParams};
use strum::AsRefStr;
use uuid::Uuid;

use super::{error::explain, host::Host};
use crate::model::{
    labels,
    metadata::HasMetadata,
    object::{CustomResource, Spec},
};

/// The label that names the installation which reported an event.
pub const REPORTER: &str = "tapestry.io/reporter";

#[derive(Clone, Copy, Debug, PartialEq, AsRefStr)]
pub enum EventType {
    Normal,
    Warning,
}

/// An event that cannot be written is logged; it never holds up the work that it tells of.
pub async fn publish<S: Spec>(
    host: &Host,
    about: &CustomResource<S>,
    event_type: EventType,
    reason: &str,
    message: &str,
) {
    tracing::info!(key = %about.key(), reason, "{message}");
    let event = Event {
        type_: Some(event_type.as_ref().into()),
        reason: Some(reason.into()),
        message: Some(message.into()),
        ..event_about(about, &host.policy.namespace)
    };
    // Kubernetes keeps the events of cluster-scoped objects in `default`.
    let namespace = about.metadata.namespace.as_deref().unwrap_or("default");
    let api = Api::namespaced(host.client.clone(), namespace);
    if let Err(error) = api.create(&PostParams::default(), &event).await {
        tracing::warn!(key = %about.key(), error = explain(&error), "cannot write an event");
    }
}

fn event_about<S: Spec>(about: &CustomResource<S>, reporter: &str) -> Event {
    let id = Uuid::now_v7().to_string();
    let now = Time(Timestamp::now());
    Event {
        metadata: ObjectMeta {
            name: Some(format!("{}.{id}", about.name())),
            labels: Some(labels::from_pairs([
                (REPORTER, reporter),
                (labels::ID, &id),
            ])),
            ..ObjectMeta::default()
        },
        involved_object: about.object_ref(&()),
        source: Some(EventSource {
            component: Some(labels::TAPESTRY.into()),
            host: None,
        }),
        first_timestamp: Some(now.clone()),
        last_timestamp: Some(now),
        count: Some(1),
        ..Event::default()
    }
}
