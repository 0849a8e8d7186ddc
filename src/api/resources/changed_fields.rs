//! Which fields of a spec a request changes. A later request takes its operation over only if it changes
//! one of them again: an upgrade goes on when the size is changed meanwhile.

use std::collections::BTreeSet;

use aws_lc_rs::constant_time::verify_slices_are_equal;
use serde_json::{Value, json};

use super::edit::Edit;
use crate::{
    model::{
        change::{self, FieldChange},
        kind::Kind,
        labels,
        operation::Verb,
    },
    store::{Row, Store},
};

/// `None` for a request that stands for the whole spec: one that makes the resource, sends a credential,
/// or repeats the spec.
pub fn changed_fields(edit: &Edit, old: Option<&Row>) -> Option<Vec<String>> {
    let old =
        old.filter(|old| edit.verb == Verb::Update && old.credential == edit.row.credential)?;
    let fields = differences(&old.spec, &edit.row.spec);
    (!fields.is_empty()).then_some(fields)
}

/// A spec's own fields, and those of its sections, such as `storage.size`.
fn differences(old: &Value, new: &Value) -> Vec<String> {
    let mut fields = Vec::new();
    for name in differing_keys(old, new) {
        let inner = differing_keys(&old[name], &new[name]);
        if inner.is_empty() {
            fields.push(name.to_owned());
        }
        fields.extend(inner.into_iter().map(|inner| format!("{name}.{inner}")));
    }
    fields
}

fn differing_keys<'a>(old: &'a Value, new: &'a Value) -> BTreeSet<&'a str> {
    let objects = [old, new].into_iter().filter_map(Value::as_object);
    let keys = objects.flat_map(|object| object.keys().map(String::as_str));
    keys.filter(|key| old[key] != new[key]).collect()
}

/// What a create or an update changes, for the audit trail.
pub fn changes(edit: &Edit, old: Option<&Row>) -> Option<Vec<FieldChange>> {
    if !matches!(edit.verb, Verb::Create | Verb::Update) {
        return None;
    }
    let row = &edit.row;
    let mut changes = Vec::new();
    // A credential is sealed anew each time. To say that it is the same would let a writer test guesses.
    if row.credential.is_some() && old.is_none_or(|old| old.credential != row.credential) {
        changes.push(FieldChange::hidden(match row.key.kind {
            Kind::ClusterBinding => "/kubeconfig",
            Kind::BackupStore => "/credentials",
            _ => "/stringData",
        }));
    }
    if row.key.kind == Kind::Secret {
        return Some(changes);
    }
    match old {
        Some(old) => change::compare("/spec", &old.spec, &row.spec, &mut changes),
        None => changes.push(FieldChange::of("/spec", &Value::Null, &row.spec)),
    }
    let before = old.map_or(json!({"labels": {}, "annotations": {}}), metadata_of);
    change::compare("/metadata", &before, &metadata_of(row), &mut changes);
    Some(changes)
}

/// Whether a PUT leaves all as it is. A credential that cannot be opened counts as changed.
pub fn is_unchanged(store: &Store, row: &Row, old: &Row) -> bool {
    if row.spec != old.spec || metadata_of(row) != metadata_of(old) {
        return false;
    }
    if row.credential == old.credential {
        return true;
    }
    let open = |row: &Row| store.cipher.open(&row.key, row.credential.as_ref()?).ok();
    match (open(row), open(old)) {
        (Some(new), Some(old)) => verify_slices_are_equal(&new, &old).is_ok(),
        _ => false,
    }
}

fn metadata_of(row: &Row) -> Value {
    let mut own_labels = row.labels.clone();
    own_labels.retain(|key, _| !labels::is_reserved(key));
    json!({"labels": own_labels, "annotations": row.annotations})
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_section_that_comes_or_goes_is_named_by_its_fields() {
        let old = json!({"size": 3, "storage": {"size": "1Gi"}, "tuning": {"maxTxnOps": 1}});
        let new = json!({"size": 5, "storage": {"size": "1Gi", "quota": "9Mi"}});
        let expected = ["size", "storage.quota", "tuning.maxTxnOps"];
        assert_eq!(differences(&old, &new), expected);
        assert_eq!(differences(&new, &old), expected);
    }
}
