//! What a manifest destroys when it is applied.

use serde::Deserialize;
use serde_json::Value;

use super::restore;
use crate::{
    client::{backups::Backup, resource::Resource},
    model::{
        backup::{Encryption, RetentionPolicy},
        backup_store::inline_secret_name,
        kind::{Key, Kind},
        restore::EtcdRestoreSpec,
        units::duration,
    },
};

/// What is lost if a resource whose spec is `old`, or that does not exist, gets the spec `new`.
/// `credentials` are those that are sent with it.
pub fn of_spec(key: &Key, old: Option<&Value>, new: &Value, credentials: &Value) -> Option<String> {
    match (key.kind, old) {
        (Kind::EtcdRestore, None) => {
            let spec = EtcdRestoreSpec::deserialize(new).ok()?;
            restore::of(&key.namespace, &spec, &restore::source_of(&spec))
        }
        (Kind::EtcdBackup, Some(old)) => of_schedule(key, old, new),
        (Kind::TenantPolicy, Some(old)) => of_schedule(key, &old["backup"], &new["backup"]),
        (Kind::BackupStore, Some(old)) => of_store(key, old, new, credentials),
        _ => None,
    }
}

/// `values` replace the Secret's. `backups` are those of its namespace.
pub fn of_secret(secret: &Resource, values: &Value, backups: &[Backup]) -> Option<String> {
    let keys = secret.json["keys"]
        .as_array()?
        .iter()
        .filter_map(Value::as_str);
    let dropped: Vec<_> = keys.filter(|key| values.get(key).is_none()).collect();
    if !dropped.is_empty() {
        let dropped = dropped.join(", ");
        return Some(format!(
            "{} loses the values of {dropped}, which cannot be read back.",
            secret.key
        ));
    }

    let identity = values["identity"].as_str()?;
    let locked_out = backups.iter().find(|backup| {
        let encryption = backup.spec.encryption.as_ref();
        backup.spec.identity_secret() == Some(&secret.key.name)
            && encryption.is_some_and(|encryption| !encryption.is_opened_by(identity))
    })?;
    Some(format!(
        "{} gets an identity that does not open {}. If it has that key now, the key is destroyed; \
         to keep it, give both, each on a line of its own.",
        secret.key, locked_out.resource.key
    ))
}

/// A store's credentials are replaced whole, and its age key may be among them.
fn of_store(key: &Key, old: &Value, new: &Value, credentials: &Value) -> Option<String> {
    let encryption = Encryption::deserialize(&old["encryption"]).ok()?;
    let own_secret = inline_secret_name(&key.name);
    if encryption.identity_secret.as_ref() != Some(&own_secret) {
        return None;
    }
    let is_kept = match credentials["identity"].as_str() {
        Some(identity) => encryption.is_opened_by(identity),
        None => new["encryption"]["identitySecret"] == own_secret,
    };
    (!is_kept).then(|| {
        format!(
            "{key} loses the age key that was sent with it. Without a copy, the backups that are \
             encrypted to {} can never be opened.",
            encryption.recipient
        )
    })
}

fn of_schedule(key: &Key, old: &Value, new: &Value) -> Option<String> {
    // A policy that had no backups has none to lose.
    if old.is_null() {
        return None;
    }
    if !old["continuous"].is_null() && new["continuous"].is_null() {
        return Some(format!(
            "{key} stops recording, so a restore can no longer go to a moment of your choice."
        ));
    }
    let retention = |spec: &Value| RetentionPolicy::deserialize(&spec["retentionPolicy"]);
    let (old, new) = (retention(old).unwrap_or_default(), retention(new).ok()?);
    keeps_less(&old, &new).then(|| {
        format!("{key} gets a shorter retention. The backups beyond it are deleted from the store.")
    })
}

/// With no limit everything is kept. A window keeps what the limits would not.
fn keeps_less(old: &RetentionPolicy, new: &RetentionPolicy) -> bool {
    let seconds = |text: &Option<String>| text.as_deref().map(|text| duration(text).as_secs());
    let count = |policy: &RetentionPolicy| policy.max_backups.unwrap_or(i32::MAX);
    let age = |policy: &RetentionPolicy| seconds(&policy.max_age).unwrap_or(i64::MAX);
    let window = |policy: &RetentionPolicy| {
        let has_limit = policy.max_backups.is_some() || policy.max_age.is_some();
        seconds(&policy.recovery_window).unwrap_or(if has_limit { 0 } else { i64::MAX })
    };
    count(new) < count(old) || age(new) < age(old) || window(new) < window(old)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::backup::new_age_key;

    #[test]
    fn a_retention_that_keeps_less_is_a_loss() {
        let key = Kind::EtcdBackup.key("shop", "nightly");
        let is_loss = |old: Value, new: Value| {
            let (old, new) = (
                json!({"retentionPolicy": old}),
                json!({"retentionPolicy": new}),
            );
            of_spec(&key, Some(&old), &new, &Value::Null).is_some()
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
        assert!(!is_loss(
            json!({"maxBackups": 2}),
            json!({"maxBackups": 2, "recoveryWindow": "30d"})
        ));
        assert!(
            of_spec(
                &key,
                Some(&json!({"continuous": {}})),
                &json!({}),
                &Value::Null
            )
            .is_some()
        );
    }

    #[test]
    fn an_age_key_is_not_dropped_or_overwritten_unasked() {
        let ((old_key, recipient), (new_key, _)) = (new_age_key(), new_age_key());
        let both = format!("{new_key}\n{old_key}");

        let store = Kind::BackupStore.key("", "main");
        let encryption =
            json!({"recipient": recipient, "identitySecret": inline_secret_name("main")});
        let spec = json!({"encryption": encryption});
        let is_loss =
            |new: &Value, credentials| of_spec(&store, Some(&spec), new, &credentials).is_some();
        assert!(is_loss(
            &json!({"encryption": {"recipient": recipient}}),
            json!({})
        ));
        assert!(is_loss(&spec, json!({"identity": new_key})));
        assert!(!is_loss(&spec, json!({"identity": both})));
        assert!(!is_loss(&spec, Value::Null));

        let secret =
            json!({"metadata": {"namespace": "shop", "name": "age"}, "keys": ["identity"]});
        let secret = Resource::new(Kind::Secret, secret);
        let encryption = json!({"recipient": recipient, "identitySecret": "age"});
        let backup = json!({"clusterName": "orders", "encryption": encryption});
        let backups = [Backup::sample("nightly", backup, json!({}))];
        assert!(of_secret(&secret, &json!({"other": old_key}), &backups).is_some());
        assert!(of_secret(&secret, &json!({"identity": new_key}), &backups).is_some());
        assert!(of_secret(&secret, &json!({"identity": both}), &backups).is_none());
    }
}
