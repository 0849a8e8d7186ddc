//! Decides which side is right when a row and a resource differ. No I/O.
//!
//! Absence alone never deletes anything: a missing row is imported, and a missing resource is made
//! again.

use std::{ops::Range, sync::Arc};

use kube::api::DynamicObject;

use crate::{
    model::{
        action::request_annotation,
        defaults::is_same_spec,
        kind::{Key, Kind},
        labels::{self, Labels, Origin},
        metadata::HasMetadata,
    },
    store::Row,
};

/// Anyone can edit the annotation that holds a generation, so it is believed only within the range
/// that every JSON client can represent.
const VALID_GENERATIONS: Range<i64> = 1..(1 << 53);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SyncStep {
    /// Only status may have changed.
    Reflect,
    /// The resource is right, and the row becomes its copy.
    Import,
    /// The resource is gone as was meant, or the name is someone else's. The row is deleted.
    Forget,
    /// The row is right, and the resource is missing.
    Create,
    /// The row is right, and the resource differs.
    Update,
    /// The row records a delete, and the resource is still there.
    Delete,
}

/// What one sync found under a name, and the step that follows from it.
pub struct Comparison<'a> {
    pub key: &'a Key,
    pub row: Option<&'a Row>,
    pub resource: Option<Arc<DynamicObject>>,
    pub step: SyncStep,
}

pub fn step(kind: Kind, row: Option<&Row>, resource: Option<&DynamicObject>) -> SyncStep {
    match (row, resource) {
        (None, None) => SyncStep::Reflect,
        (None, Some(_)) => SyncStep::Import,
        (Some(row), None) => step_without_resource(row),
        (Some(row), Some(resource)) => step_with_both(kind, row, resource),
    }
}

fn step_without_resource(row: &Row) -> SyncStep {
    if row.origin == Origin::Kubernetes {
        return SyncStep::Forget;
    }
    let was_never_created = row.uid.is_none();
    let is_applied = row.applied_generation == row.generation;
    if row.deleted_at.is_some() && (was_never_created || is_applied) {
        return SyncStep::Forget;
    }
    // Even if the row is being deleted. A resource that kubectl deleted left its objects behind, so
    // it is made again for its finalizer to remove them.
    SyncStep::Create
}

fn step_with_both(kind: Kind, row: &Row, resource: &DynamicObject) -> SyncStep {
    // `kubectl replace` with a plain manifest strips the ID annotation, but leaves the UID.
    let is_same_resource = resource.id() == row.id || row.uid.as_deref() == Some(resource.uid());
    if !is_same_resource {
        // A Secret that did not come through REST is never copied to Postgres.
        if kind == Kind::Secret && !is_api_secret(resource) {
            return SyncStep::Forget;
        }
        return SyncStep::Import;
    }

    match row.origin {
        Origin::Kubernetes if is_copy(row, resource) => SyncStep::Reflect,
        Origin::Kubernetes => SyncStep::Import,
        Origin::Api => step_for_api_row(row, resource),
    }
}

fn step_for_api_row(row: &Row, resource: &DynamicObject) -> SyncStep {
    // The database has been restored from a dump that is older than the resource.
    if resource.origin() == Origin::Api && row_generation(resource) > row.generation {
        return SyncStep::Import;
    }
    if row.deleted_at.is_some() {
        return SyncStep::Delete;
    }
    if resource.is_terminating() || is_up_to_date(row, resource) {
        return SyncStep::Reflect;
    }
    SyncStep::Update
}

/// Whether the resource has all that the row asks for. A Secret's values are encrypted in the row,
/// so the caller compares those.
fn is_up_to_date(row: &Row, resource: &DynamicObject) -> bool {
    if row.key.kind == Kind::Secret {
        return has_same_version(row, resource) && is_api_secret(resource);
    }
    is_copy(row, resource) && has_all_requests(row, resource)
}

fn is_copy(row: &Row, resource: &DynamicObject) -> bool {
    has_same_version(row, resource)
        && resource.metadata.labels.clone().unwrap_or_default() == row.labels
        && user_annotations(resource) == row.annotations
        && has_spec_of(row, resource)
}

pub fn has_spec_of(row: &Row, resource: &DynamicObject) -> bool {
    is_same_spec(row.key.kind, &row.spec, &resource.data["spec"])
}

fn has_same_version(row: &Row, resource: &DynamicObject) -> bool {
    resource.id() == row.id
        && resource.origin() == row.origin
        && row_generation(resource) == row.generation
}

fn has_all_requests(row: &Row, resource: &DynamicObject) -> bool {
    row.requests.iter().all(|(action, token)| {
        let annotation = request_annotation(action);
        resource.annotation(&annotation) == Some(token.as_str())
    })
}

fn is_api_secret(resource: &DynamicObject) -> bool {
    resource.label(labels::API_SECRET).is_some()
}

/// The generation of the row from which a resource was written; of one that kubectl owns, its own.
pub fn row_generation(resource: &DynamicObject) -> i64 {
    if resource.origin() == Origin::Kubernetes {
        return resource.generation().max(1);
    }
    let annotation = resource.annotation(labels::GENERATION).unwrap_or_default();
    match annotation.parse::<i64>() {
        Ok(generation) if VALID_GENERATIONS.contains(&generation) => generation,
        _ => 1,
    }
}

pub fn user_annotations(resource: &DynamicObject) -> Labels {
    let mut annotations = resource.metadata.annotations.clone().unwrap_or_default();
    annotations.retain(|key, _| !labels::is_reserved(key));
    annotations
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;
    use serde_json::json;

    use super::*;

    struct StepCase {
        name: &'static str,
        /// Changes a row and a resource that are in step.
        change: fn(&mut Row, &mut DynamicObject),
        with_resource: SyncStep,
        without_resource: SyncStep,
    }

    fn row_in_step() -> Row {
        Row {
            generation: 2,
            spec: json!({"size": 3}),
            ..Row::blank(Kind::EtcdCluster.key("a", "b"), "id".into())
        }
    }

    fn resource_in_step() -> DynamicObject {
        let resource = json!({
            "metadata": {
                "uid": "uid",
                "annotations": {labels::ID: "id", labels::ORIGIN: "api", labels::GENERATION: "2"},
            },
            "spec": {"size": 3},
        });
        serde_json::from_value(resource).unwrap()
    }

    #[test]
    fn the_newer_side_wins_and_only_a_recorded_delete_deletes() {
        let cases = [
            StepCase {
                name: "nothing differs",
                change: |_, _| {},
                with_resource: SyncStep::Reflect,
                without_resource: SyncStep::Create,
            },
            StepCase {
                name: "the row is newer",
                change: |row, _| row.generation = 3,
                with_resource: SyncStep::Update,
                without_resource: SyncStep::Create,
            },
            StepCase {
                name: "the resource is newer",
                change: |row, _| row.generation = 1,
                with_resource: SyncStep::Import,
                without_resource: SyncStep::Create,
            },
            StepCase {
                name: "the row is another resource's",
                change: |row, _| row.id = "other".into(),
                with_resource: SyncStep::Import,
                without_resource: SyncStep::Create,
            },
            StepCase {
                name: "kubectl edited the spec",
                change: |_, resource| resource.data["spec"]["size"] = 5.into(),
                with_resource: SyncStep::Update,
                without_resource: SyncStep::Create,
            },
            StepCase {
                name: "kubectl stripped the annotations",
                change: |row, resource| {
                    row.uid = Some("uid".into());
                    resource.metadata.annotations = None;
                },
                with_resource: SyncStep::Update,
                without_resource: SyncStep::Create,
            },
            StepCase {
                name: "deleted after the resource was seen",
                change: |row, _| {
                    row.deleted_at = Some(Timestamp::UNIX_EPOCH);
                    row.uid = Some("uid".into());
                },
                with_resource: SyncStep::Delete,
                without_resource: SyncStep::Create,
            },
            StepCase {
                name: "deleted before the resource was seen",
                change: |row, _| row.deleted_at = Some(Timestamp::UNIX_EPOCH),
                with_resource: SyncStep::Delete,
                without_resource: SyncStep::Forget,
            },
        ];

        for case in cases {
            let name = case.name;
            let mut row = row_in_step();
            let mut resource = resource_in_step();
            (case.change)(&mut row, &mut resource);

            let with_both = step(Kind::EtcdCluster, Some(&row), Some(&resource));
            assert_eq!(with_both, case.with_resource, "{name}");
            let with_row_only = step(Kind::EtcdCluster, Some(&row), None);
            assert_eq!(with_row_only, case.without_resource, "{name}");
            let with_resource_only = step(Kind::EtcdCluster, None, Some(&resource));
            assert_eq!(with_resource_only, SyncStep::Import, "{name}");
        }
    }
}
