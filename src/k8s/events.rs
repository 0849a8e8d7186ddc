//! Kubernetes events. The bridge copies them to Postgres, where they last longer.

use jiff::Timestamp;
use k8s_openapi::{
    api::core::v1::{Event, EventSource, ObjectReference},
    apimachinery::pkg::apis::meta::v1::{ObjectMeta, Time},
};
use kube::{Api, api::PostParams};

use super::host::Host;
use crate::model::{
    marks::{self, Marked},
    object::{Object, Spec},
};

/// The label that names the installation which reported an event.
pub const REPORTER: &str = "tapestry.io/reporter";

#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Normal,
    Warning,
}

/// An event that cannot be written is logged; it never holds up the work that it tells of.
pub async fn publish<S: Spec>(
    host: &Host,
    about: &Object<S>,
    tone: Tone,
    reason: &str,
    message: &str,
) {
    tracing::info!(key = %about.key(), reason, "{message}");
    let (id, now) = (
        uuid::Uuid::now_v7().to_string(),
        Some(Time(Timestamp::now())),
    );
    let event = Event {
        metadata: ObjectMeta {
            name: Some(format!("{}.{id}", about.name())),
            labels: Some(marks::labels([
                (REPORTER, &host.policy.namespace),
                (marks::ID, &id),
            ])),
            ..Default::default()
        },
        involved_object: ObjectReference {
            api_version: Some(S::KIND.api_version().into()),
            kind: Some(S::KIND.name().into()),
            namespace: about.metadata.namespace.clone(),
            name: about.metadata.name.clone(),
            uid: about.metadata.uid.clone(),
            ..Default::default()
        },
        type_: Some(
            if tone == Tone::Warning {
                "Warning"
            } else {
                "Normal"
            }
            .into(),
        ),
        reason: Some(reason.into()),
        message: Some(message.into()),
        source: Some(EventSource {
            component: Some(marks::TAPESTRY.into()),
            host: None,
        }),
        first_timestamp: now.clone(),
        last_timestamp: now,
        count: Some(1),
        ..Default::default()
    };
    // Kubernetes keeps the events of cluster-scoped objects in `default`.
    let api = Api::namespaced(
        host.client.clone(),
        about.metadata.namespace.as_deref().unwrap_or("default"),
    );
    if let Err(error) = api.create(&PostParams::default(), &event).await {
        tracing::warn!(key = %about.key(), error = super::explain(&error), "cannot write an event");
    }
}
