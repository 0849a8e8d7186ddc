//! Writes a resource's status, only over the version that was read, and publishes an event for each
//! condition that has changed in a way worth telling.

use jiff::Timestamp;
use kube::api::{DynamicObject, PostParams};
use serde_json::json;

use super::{
    error::Error,
    events::{self, EventType},
    host::Host,
    untyped::Untyped,
};
use crate::model::{
    condition::{Condition, ConditionType},
    kind::{Key, Kind},
    metadata::HasMetadata,
    object::{CustomResource, Spec, to_json},
    phase::Phase,
    reason::{Cause, Reason},
    status::{CommonStatus, Status},
};

pub async fn save_status<S: Spec>(
    host: &Host,
    resource: &CustomResource<S>,
    mut status: S::Status,
) -> Result<DynamicObject, Error> {
    let mut raw = DynamicObject::new(resource.name(), &S::KIND.api_resource());
    raw.data = json!({"status": to_json(&status)});
    raw.metadata.resource_version = resource.metadata.resource_version.clone();
    let key = resource.key();
    let written = host
        .slow_lane
        .write(&resource.metadata, replace_status(host, &key, raw))
        .await?;

    let mut before = resource.status.clone();
    let after = &*status.common();
    let mut published = Vec::new();
    for condition in &after.conditions {
        let Some(event_type) = event_for(S::KIND, before.common(), after, condition) else {
            continue;
        };
        if published.contains(&&condition.reason) {
            continue;
        }
        published.push(&condition.reason);
        let reason = condition.reason.as_str();
        events::publish(host, resource, event_type, reason, &condition.message).await;
    }
    Ok(written)
}

/// The event that a condition of the new status deserves, if any.
fn event_for(
    kind: Kind,
    before: &CommonStatus,
    after: &CommonStatus,
    condition: &Condition,
) -> Option<EventType> {
    use ConditionType::{
        BackedUp, Blocked, Degraded, Progressing, Stalled, StorageAdvisory, VersionAdvisory,
    };

    let mut earlier = before.conditions.iter();
    let old = earlier.find(|old| old.r#type == condition.r#type);
    if old.is_some_and(|old| old.status == condition.status && old.reason == condition.reason) {
        return None;
    }
    match condition.r#type.known() {
        Some(Progressing | BackedUp) => None,
        Some(Blocked | Stalled | Degraded | StorageAdvisory | VersionAdvisory) => {
            condition.is_true().then_some(EventType::Warning)
        }
        _ if condition.is_true() => Some(EventType::Normal),
        _ if after.phase == Phase::Failed => Some(EventType::Warning),
        // A cluster is not Ready during each of its steps, and publishes those itself.
        _ if kind == Kind::EtcdCluster => None,
        _ if old.is_some_and(Condition::is_true) => Some(EventType::Warning),
        _ => Some(EventType::Normal),
    }
}

/// Shows the error that a controller keeps retrying, or removes the last one. A resource that has
/// no phase yet gets its first.
pub(super) fn set_blocked<S: Spec>(
    status: &mut S::Status,
    generation: i64,
    error: Option<&Cause>,
    now: Timestamp,
) {
    let common = status.common();
    let is_unready = !common.is_true(ConditionType::Ready);
    let is_stalled = common.is_true(ConditionType::Stalled);
    let is_progressing = common.is_true(ConditionType::Progressing);
    let has_no_phase = common.phase.is_unset();

    let mut update = common.update(generation, now);
    update.set_or_remove(ConditionType::Blocked, error);
    if has_no_phase {
        update.phase(match S::KIND {
            Kind::EtcdCluster => Phase::Creating,
            _ => Phase::Pending,
        });
    }
    if let Some(error) = error
        && is_unready
        && !is_stalled
    {
        update.set(ConditionType::Ready, false, error);
    }
    if let Some(error) = error
        && is_progressing
    {
        update.set(ConditionType::Progressing, false, error);
    }
}

/// Says that a resource cannot be parsed, and leaves the rest of its status as it is.
pub(super) async fn report_malformed(
    host: &Host,
    key: &Key,
    mut raw: DynamicObject,
    error: &serde_json::Error,
) -> Result<(), Error> {
    let before = CommonStatus::of(&raw);
    let message = format!("the resource cannot be read: {error}");
    let cause = Cause::new(Reason::Malformed, message);

    let mut after = before.clone();
    let mut update = after.update(raw.generation(), host.now());
    update.set(ConditionType::Stalled, true, &cause);
    after.let_stall_show(raw.generation());
    if after != before {
        let patch = json!({"status": {
            "conditions": after.conditions,
            "observedGeneration": after.observed_generation,
        }});
        json_patch::merge(&mut raw.data, &patch);
        replace_status(host, key, raw).await?;
    }
    Ok(())
}

async fn replace_status(host: &Host, key: &Key, raw: DynamicObject) -> kube::Result<DynamicObject> {
    let api = host.api(key.kind, &key.namespace);
    let params = PostParams::default();
    let Untyped(written) = api
        .replace_status(&key.name, &params, &Untyped(raw))
        .await?;
    host.remember(key.kind, &written);
    Ok(written)
}
