//! Resources to rows.

use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::Timestamp;
use kube::api::DynamicObject;
use serde_json::{Value, json};

use super::decide::{row_generation, user_annotations};
use crate::{
    model::{
        kind::{Key, Kind},
        marks::{self, Labels, Marked, Origin},
        object::drop_nulls,
    },
    store::{Row, cipher::Cipher},
};

/// The row that copies `resource`. A kubeconfig is not carried over: its Secret is newer than any row.
pub fn imported(
    key: &Key,
    old: Option<&Row>,
    resource: &DynamicObject,
    cipher: &Cipher,
) -> anyhow::Result<Row> {
    let mut row = Row {
        origin: resource.origin(),
        generation: row_generation(resource),
        labels: resource.metadata.labels.clone().unwrap_or_default(),
        annotations: user_annotations(resource),
        spec: resource.data.get("spec").cloned().unwrap_or(json!({})),
        status: old
            .filter(|old| old.id == resource.id())
            .and_then(|old| old.status.clone()),
        created_at: resource
            .metadata
            .creation_timestamp
            .as_ref()
            .map_or_else(Timestamp::now, |time| time.0),
        ..Row::blank(key.clone(), resource.id().into())
    };
    if key.kind == Kind::Secret {
        let decode = |value: &Value| {
            String::from_utf8_lossy(
                &BASE64_STANDARD
                    .decode(value.as_str().unwrap_or_default())
                    .unwrap_or_default(),
            )
            .into_owned()
        };
        let values: Labels = resource.data["data"]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, value)| (key.clone(), decode(value)))
            .collect();
        (row.spec, row.labels, row.annotations) = (
            values.keys().cloned().collect(),
            Labels::new(),
            Labels::new(),
        );
        row.credential = Some(cipher.seal(key, &serde_json::to_vec(&values)?)?);
    }
    Ok(refreshed(&row, resource))
}

/// `row`, with what its resource now says.
pub fn refreshed(row: &Row, resource: &DynamicObject) -> Row {
    let mut row = row.clone();
    row.uid = Some(resource.uid().into());
    row.applied_generation = if row.origin == Origin::Kubernetes
        || (row.deleted_at.is_some() && resource.is_deleted())
    {
        row.generation
    } else if row.deleted_at.is_some() {
        row.applied_generation
    } else {
        row_generation(resource).min(row.generation)
    };
    // A stamp on a live resource is a controller's request to delete it.
    if resource.is_deleted()
        || (row.origin == Origin::Api && resource.annotation(marks::DELETE).is_some())
    {
        row.deleted_at.get_or_insert_with(Timestamp::now);
    }
    if let Some(mut status) = resource
        .data
        .get("status")
        .filter(|status| status.is_object())
        .cloned()
    {
        row.requests
            .retain(|action, token| status["requests"][action]["token"] != **token);
        // The resource counts its own generations, and starts again when it is made again.
        let translate = |own: &Value| {
            (*own == resource.generation() && resource.data["spec"] == row.spec)
                .then_some(row.applied_generation)
        };
        let earlier = row
            .status
            .as_ref()
            .and_then(|status| status["observedGeneration"].as_i64());
        status["observedGeneration"] = json!(
            translate(&status["observedGeneration"])
                .filter(|_| row.requests.is_empty())
                .or(earlier)
        );
        for condition in status
            .get_mut("conditions")
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten()
            .filter(|condition| condition.is_object())
        {
            condition["observedGeneration"] = json!(translate(&condition["observedGeneration"]));
        }
        drop_nulls(&mut status);
        row.status = Some(status);
    }
    row
}
