//! Warning events on the host's pods, claims and Services: the bound cluster's, and Tapestry's own refusals.

use k8s_openapi::{
    api::core::v1::{Event, EventSource, ObjectReference},
    apimachinery::pkg::apis::meta::v1::{ObjectMeta, Time},
};
use kube::api::{Patch, PatchParams};

use super::{
    context::Context,
    error::Error,
    marks::{HOST_NAME, HOST_UID, in_host_names},
    work::Work,
};
use crate::{
    k8s::{
        error::{FORBIDDEN, NOT_FOUND, none_if},
        host::FIELD_MANAGER,
        owner::Namespaced,
        queue::Requeue,
    },
    model::{labels::TAPESTRY, metadata::HasMetadata, reason::Cause, status::now, text},
};

/// Repeats an event of the bound cluster on the host object that it is about.
pub async fn copy_up(context: &Context, work: &Work) -> Result<Requeue, Error> {
    let lent = context.lent.lock().get(&work.namespace).cloned();
    let Some(lent) = lent else {
        return Ok(Requeue::Never);
    };
    let Some(event) = lent.warnings.get(&work.namespace, &work.name) else {
        return Ok(Requeue::Never);
    };

    let about = &event.involved_object;
    let name = about.name.as_deref().unwrap_or_default();
    let original = match about.kind.as_deref() {
        Some("Pod") => context
            .guest(&work.namespace, name)
            .and_then(|pod| original_of(&*pod, about)),
        Some("PersistentVolumeClaim") => lent
            .claims
            .get(&work.namespace, name)
            .and_then(|claim| original_of(&*claim, about)),
        _ => None,
    };
    let Some(original) = original else {
        return Ok(Requeue::Never);
    };

    // The scheduler writes events of the newer form, which have other fields for these.
    let series = event.series.as_ref();
    let first = event.first_timestamp.clone();
    let first = first.or(event.metadata.creation_timestamp.clone());
    let last_in_series = series.and_then(|series| series.last_observed_time.as_ref());
    let last = last_in_series.map(|time| Time(time.0));
    let copy = Event {
        reason: event.reason.clone(),
        message: event.message.as_deref().map(in_host_names),
        count: event.count.or(series.and_then(|series| series.count)),
        last_timestamp: event.last_timestamp.clone().or(last).or(first.clone()),
        first_timestamp: first,
        ..warning_about(original, event.uid())
    };
    write(context, &copy).await?;
    Ok(Requeue::Never)
}

/// `None` if the event is about an earlier object of the copy's name.
fn original_of(copy: &impl HasMetadata, about: &ObjectReference) -> Option<ObjectReference> {
    if about.uid.as_deref() != Some(copy.uid()) {
        return None;
    }
    Some(ObjectReference {
        name: Some(copy.annotation(HOST_NAME)?.into()),
        uid: Some(copy.annotation(HOST_UID)?.into()),
        namespace: Some(copy.namespace().into()),
        resource_version: None,
        ..about.clone()
    })
}

/// Says on an object why it is refused, unless an event says so already.
pub async fn explain<K: Namespaced>(
    context: &Context,
    object: &K,
    cause: &Cause,
) -> Result<(), Error> {
    let identity = format!("{}/{}", object.uid(), cause.reason.as_ref());
    let event = Event {
        reason: Some(cause.reason.as_ref().into()),
        message: Some(cause.message.clone()),
        count: Some(1),
        first_timestamp: Some(Time(now())),
        last_timestamp: Some(Time(now())),
        ..warning_about(object.object_ref(&()), &identity)
    };
    let api = context.on_host::<Event>(object.namespace());
    let existing = api.get_opt(event.name()).await?;
    if existing.is_some_and(|existing| existing.message == event.message) {
        return Ok(());
    }
    write(context, &event).await
}

/// The same `identity` gives the same event, so writing it twice changes nothing.
fn warning_about(object: ObjectReference, identity: &str) -> Event {
    let name = object.name.as_deref().unwrap_or_default();
    Event {
        metadata: ObjectMeta {
            name: Some(text::suffixed(name, &text::digest(identity, 16))),
            namespace: object.namespace.clone(),
            ..ObjectMeta::default()
        },
        involved_object: object,
        type_: Some("Warning".into()),
        source: Some(EventSource {
            component: Some(TAPESTRY.into()),
            host: None,
        }),
        ..Event::default()
    }
}

/// A namespace that is being deleted, or has gone, takes no event.
async fn write(context: &Context, event: &Event) -> Result<(), Error> {
    let api = context.on_host::<Event>(event.namespace());
    let params = PatchParams::apply(FIELD_MANAGER).force();
    let written = api.patch(event.name(), &params, &Patch::Apply(event)).await;
    none_if(FORBIDDEN, none_if(NOT_FOUND, written))?;
    Ok(())
}
