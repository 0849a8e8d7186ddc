//! What a request would destroy, in words. No words means that nothing is lost. No I/O.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::{format, resource::Resource};
use crate::model::{
    backup::{EtcdBackupSpec, RetentionPolicy},
    cluster::{DeletionPolicy, EtcdClusterSpec},
    cluster_status::EtcdClusterStatus,
    kind::{Key, Kind},
    recovery::RecoveryTarget,
    restore::{EtcdRestoreSpec, RestoreType},
    units::duration,
};

pub fn of_delete(resource: &Resource, now: Timestamp) -> Option<String> {
    let loss = match resource.key.kind {
        Kind::EtcdCluster => of_deleting_cluster(resource, now),
        Kind::EtcdBackup => of_deleting_backup(resource)?,
        Kind::EtcdUser => "ends its credentials, and locks its clients out. Its keys stay.".into(),
        Kind::Secret => "destroys its values, which cannot be read back. \
            If one is an age key, the backups that need it cannot be opened without a copy."
            .into(),
        Kind::BackupStore => "stops all backups to it, and destroys any credentials and age key \
            that were sent with it. What is in the bucket stays."
            .into(),
        Kind::ClusterBinding => "removes its virtual Nodes, and destroys any kubeconfig that was \
            sent with it."
            .into(),
        Kind::TenantPolicy => "lifts its limits, and ends the backups that it schedules. \
            Those that were taken stay."
            .into(),
        Kind::EtcdRestore => return None,
    };
    Some(format!("Deleting {} {loss}", resource.key))
}

fn of_deleting_cluster(resource: &Resource, now: Timestamp) -> String {
    let Ok(cluster) = resource.typed::<EtcdClusterSpec>() else {
        return "may destroy all its data.".into();
    };
    if cluster.spec.deletion_policy == DeletionPolicy::Retain {
        return "stops its members, and ends its certificates. Its volumes are kept.".into();
    }
    let mut loss = "destroys all its keys".to_owned();
    if let Some(bytes) = cluster.status.storage_in_use().database_bytes {
        loss += &format!(" ({})", format::bytes(bytes));
    }
    loss += ", its volumes and its certificates. ";
    loss + &last_backup(&cluster.status, now)
}

fn last_backup(status: &EtcdClusterStatus, now: Timestamp) -> String {
    match (&status.last_backup, status.last_backup_time) {
        (Some(name), Some(time)) => {
            let time = format::time_and_distance(time, now);
            format!("Its backups stay; the newest is {name}, of {time}.")
        }
        _ => "It has no backup.".into(),
    }
}

fn of_deleting_backup(resource: &Resource) -> Option<String> {
    let Ok(backup) = resource.typed::<EtcdBackupSpec>() else {
        return Some("may delete its stored snapshot.".into());
    };
    let cluster = &backup.spec.cluster_name;
    if backup.spec.continuous.is_some() {
        return Some(format!(
            "stops recording {cluster}, so later writes cannot be restored. What is stored stays."
        ));
    }
    if backup.spec.schedule.is_some() || backup.spec.deletion_policy == DeletionPolicy::Retain {
        return None;
    }
    let path = backup.status.storage_path.as_deref();
    let path = path.unwrap_or("its store");
    Some(format!("deletes the snapshot of {cluster} from {path}."))
}

/// `source` says where the data comes from, such as `the backup nightly`.
pub fn of_restore(namespace: &str, spec: &EtcdRestoreSpec, source: &str) -> Option<String> {
    let cluster = Kind::EtcdCluster.key(namespace, &spec.cluster_name);
    match spec.restore_type {
        _ if spec.is_dry_run() => None,
        RestoreType::New => None,
        RestoreType::Replace => Some(format!(
            "This replaces all the data of {cluster} with {source}. Every later write is lost \
             from it, and clients see a short outage. The old volumes are kept for a while, \
             by default a day, so that it can be undone."
        )),
        RestoreType::Merge => Some(format!(
            "This writes the keys under {} from {source} into {cluster}. Where one has another \
             value now, that value is lost. No key is deleted.",
            spec.prefixes.clone().unwrap_or_default().join(", ")
        )),
    }
}

pub fn source_of(spec: &EtcdRestoreSpec) -> String {
    let source = match (&spec.backup_name, &spec.claim_name, &spec.location) {
        (Some(backup), ..) => format!("the backup {backup}"),
        (_, Some(claim), _) => format!("the claim {claim}"),
        (.., Some(location)) => format!("the stored {}", location.object),
        _ => "its source".into(),
    };
    match spec.target.as_ref().and_then(RecoveryTarget::goal) {
        Some(goal) => format!("{source}, as of {goal}"),
        None => source,
    }
}

/// What is lost if a resource whose spec is `old`, or that does not exist, gets the spec `new`.
pub fn of_apply(key: &Key, old: Option<&Value>, new: &Value) -> Option<String> {
    match (key.kind, old) {
        (Kind::EtcdRestore, None) => {
            let spec = EtcdRestoreSpec::deserialize(new).ok()?;
            of_restore(&key.namespace, &spec, &source_of(&spec))
        }
        (Kind::EtcdBackup, Some(old)) => of_retention(key, old, new),
        (Kind::TenantPolicy, Some(old)) => of_retention(key, &old["backup"], &new["backup"]),
        _ => None,
    }
}

/// `values` is the body that replaces the Secret.
pub fn of_replacing_secret(secret: &Resource, values: &Value) -> Option<String> {
    let keys = secret.json["keys"]
        .as_array()?
        .iter()
        .filter_map(Value::as_str);
    let dropped: Vec<_> = keys
        .filter(|key| values["stringData"].get(key).is_none())
        .collect();
    if dropped.is_empty() {
        return None;
    }
    let dropped = dropped.join(", ");
    Some(format!(
        "{} loses the values of {dropped}, which cannot be read back.",
        secret.key
    ))
}

fn of_retention(key: &Key, old: &Value, new: &Value) -> Option<String> {
    // A policy that had no backups has none to lose.
    if old.is_null() {
        return None;
    }
    let policy = |spec: &Value| RetentionPolicy::deserialize(&spec["retentionPolicy"]);
    let (old, new) = (policy(old).unwrap_or_default(), policy(new).ok()?);
    let seconds = |text: &Option<String>| text.as_deref().map(|text| duration(text).as_secs());
    let count = |policy: &RetentionPolicy| policy.max_backups.map(i64::from);

    // With no limit everything is kept, but a window keeps what the limits would not.
    let is_lower =
        |old: Option<i64>, new: Option<i64>| new.unwrap_or(i64::MAX) < old.unwrap_or(i64::MAX);
    let has_limit = new.max_backups.is_some() || new.max_age.is_some();
    let loses_window = has_limit && old.recovery_window.is_some() && new.recovery_window.is_none();
    let keeps_less = is_lower(count(&old), count(&new))
        || is_lower(seconds(&old.max_age), seconds(&new.max_age))
        || is_lower(seconds(&old.recovery_window), seconds(&new.recovery_window))
        || loses_window;
    keeps_less.then(|| {
        format!("{key} gets a shorter retention. The backups beyond it are deleted from the store.")
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::client::resource::Typed;

    #[test]
    fn only_a_backup_whose_delete_costs_data_is_asked_about() {
        let loss = |more: Value| {
            let mut spec = json!({"clusterName": "orders", "storeName": "main"});
            json_patch::merge(&mut spec, &more);
            let backup = Typed::<EtcdBackupSpec>::sample("b", spec, json!({}));
            of_delete(&backup.resource, Timestamp::UNIX_EPOCH)
        };
        assert_eq!(loss(json!({})), None);
        assert_eq!(
            loss(json!({"schedule": "@daily", "deletionPolicy": "Delete"})),
            None
        );
        assert!(loss(json!({"deletionPolicy": "Delete"})).is_some());
        assert!(loss(json!({"schedule": "@daily", "continuous": {}})).is_some());
    }

    #[test]
    fn a_retention_that_keeps_less_is_a_loss() {
        let key = Kind::EtcdBackup.key("shop", "nightly");
        let is_loss = |old: Value, new: Value| {
            let (old, new) = (
                json!({"retentionPolicy": old}),
                json!({"retentionPolicy": new}),
            );
            of_apply(&key, Some(&old), &new).is_some()
        };
        assert!(is_loss(json!({"maxBackups": 30}), json!({"maxBackups": 3})));
        assert!(is_loss(json!(null), json!({"maxAge": "7d"})));
        assert!(is_loss(
            json!({"recoveryWindow": "7d"}),
            json!({"recoveryWindow": "7h"})
        ));
        assert!(is_loss(
            json!({"recoveryWindow": "7d", "maxAge": "1d"}),
            json!({"maxAge": "1d"})
        ));
        assert!(!is_loss(json!({"maxAge": "1d"}), json!({"maxAge": "24h"})));
        assert!(!is_loss(json!({"maxBackups": 3}), json!(null)));
    }
}
