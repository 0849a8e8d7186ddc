//! Which side is right when a row and a resource differ. Absence alone never deletes anything:
//! a missing row is imported, and a missing resource is made again.

use kube::api::DynamicObject;

use crate::{
    model::{
        kind::Kind,
        marks::{self, Labels, Marked, Origin},
    },
    store::Row,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    /// Only status may have changed.
    Reflect,
    /// The resource is right, and the row becomes its copy.
    Import,
    /// The resource is gone, as was meant; so goes the row.
    Forget,
    Create,
    Update,
    Delete,
}

/// The generation of the row from which a resource was written; of one that kubectl owns, its own.
pub fn row_generation(resource: &DynamicObject) -> i64 {
    match resource.origin() {
        Origin::Api => resource
            .annotation(marks::GENERATION)
            .and_then(|text| text.parse().ok())
            .filter(|number| (1..1 << 53).contains(number))
            .unwrap_or(1),
        Origin::Kubernetes => resource.generation().max(1),
    }
}

pub fn user_annotations(resource: &DynamicObject) -> Labels {
    resource
        .metadata
        .annotations
        .clone()
        .into_iter()
        .flatten()
        .filter(|(key, _)| !marks::is_reserved(key))
        .collect()
}

pub fn step(kind: Kind, row: Option<&Row>, resource: Option<&DynamicObject>) -> Step {
    let (row, resource) = match (row, resource) {
        (None, None) => return Step::Reflect,
        (None, Some(_)) => return Step::Import,
        (Some(row), None) if row.origin == Origin::Kubernetes => return Step::Forget,
        // A resource that kubectl deleted left its objects behind; it is made again so that its finalizer can remove them.
        (Some(row), None)
            if row.deleted_at.is_some()
                && (row.uid.is_none() || row.applied_generation == row.generation) =>
        {
            return Step::Forget;
        }
        (Some(_), None) => return Step::Create,
        (Some(row), Some(resource)) => (row, resource),
    };
    // `kubectl replace` with a plain manifest strips the marks, but leaves the UID.
    let same = resource.id() == row.id || row.uid.as_deref() == Some(resource.uid());
    if kind == Kind::Secret && resource.label(marks::API_SECRET).is_none() && !same {
        return Step::Forget;
    }
    let ahead = resource.origin() == Origin::Api && row_generation(resource) > row.generation;
    match row.origin {
        Origin::Kubernetes if same && is_copy(row, resource) => Step::Reflect,
        Origin::Kubernetes => Step::Import,
        Origin::Api if !same || ahead => Step::Import,
        Origin::Api if row.deleted_at.is_some() => Step::Delete,
        Origin::Api if resource.is_terminating() || is_in_step(row, resource) => Step::Reflect,
        Origin::Api => Step::Update,
    }
}

fn is_copy(row: &Row, resource: &DynamicObject) -> bool {
    (resource.id(), resource.origin(), row_generation(resource))
        == (&row.id, row.origin, row.generation)
        && resource.metadata.labels.clone().unwrap_or_default() == row.labels
        && user_annotations(resource) == row.annotations
        && resource.data.get("spec") == Some(&row.spec)
}

fn is_in_step(row: &Row, resource: &DynamicObject) -> bool {
    let requested = |(action, token): (&String, &String)| {
        resource.annotation(&marks::request_annotation(action)) == Some(token)
    };
    match row.key.kind {
        Kind::Secret => {
            (resource.id(), resource.origin(), row_generation(resource))
                == (&row.id, Origin::Api, row.generation)
                && resource.label(marks::API_SECRET).is_some()
        }
        _ => is_copy(row, resource) && row.requests.iter().all(requested),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn pair() -> (Row, DynamicObject) {
        let row = Row {
            generation: 2,
            spec: json!({"size": 3}),
            ..Row::blank(Kind::EtcdCluster.key("a", "b"), "id".into())
        };
        let metadata = json!({"uid": "uid", "annotations": {marks::ID: "id", marks::ORIGIN: "api", marks::GENERATION: "2"}});
        (
            row,
            serde_json::from_value(json!({"metadata": metadata, "spec": {"size": 3}})).unwrap(),
        )
    }

    #[test]
    fn the_newer_side_wins_and_only_a_recorded_delete_deletes() {
        type Change = fn(&mut Row, &mut DynamicObject);
        let table: [(Change, Step, Step); 8] = [
            (
                |row, _| (row.deleted_at, row.uid) = (Some(Default::default()), Some("uid".into())),
                Step::Delete,
                Step::Create,
            ),
            (|_, _| {}, Step::Reflect, Step::Create),
            (|row, _| row.generation = 3, Step::Update, Step::Create),
            (|row, _| row.generation = 1, Step::Import, Step::Create),
            (|row, _| row.id = "other".into(), Step::Import, Step::Create),
            (
                |_, resource| resource.data["spec"]["size"] = 5.into(),
                Step::Update,
                Step::Create,
            ),
            (
                |row, resource| {
                    (row.uid, resource.metadata.annotations) = (Some("uid".into()), None)
                },
                Step::Update,
                Step::Create,
            ),
            (
                |row, _| row.deleted_at = Some(Default::default()),
                Step::Delete,
                Step::Forget,
            ),
        ];
        for (index, (change, with_resource, without)) in table.into_iter().enumerate() {
            let (mut row, mut resource) = pair();
            change(&mut row, &mut resource);
            assert_eq!(
                step(Kind::EtcdCluster, Some(&row), Some(&resource)),
                with_resource,
                "case {index}"
            );
            assert_eq!(
                step(Kind::EtcdCluster, Some(&row), None),
                without,
                "case {index}"
            );
            assert_eq!(
                step(Kind::EtcdCluster, None, Some(&resource)),
                Step::Import,
                "case {index}"
            );
        }
    }
}
