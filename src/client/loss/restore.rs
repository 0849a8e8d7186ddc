//! What a restore overwrites.

use crate::model::{
    kind::Kind,
    recovery::RecoveryTarget,
    restore::{EtcdRestoreSpec, RestoreType},
};

/// `source` says where the data comes from, such as `the backup nightly`.
pub fn of(namespace: &str, spec: &EtcdRestoreSpec, source: &str) -> Option<String> {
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
