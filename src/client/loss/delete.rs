//! What a delete destroys.

use jiff::Timestamp;

use crate::{
    client::{
        backups::{Backup, newest_good},
        format,
        resource::Resource,
    },
    model::{
        backup::EtcdBackupSpec,
        cluster::{DeletionPolicy, EtcdClusterSpec},
        kind::Kind,
    },
};

/// For a cluster, `backups` are those of its backups that will be left.
pub fn of(resource: &Resource, backups: &[Backup], now: Timestamp) -> Option<String> {
    let loss = match resource.key.kind {
        Kind::EtcdCluster => of_deleting_cluster(resource, backups, now),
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

fn of_deleting_cluster(resource: &Resource, backups: &[Backup], now: Timestamp) -> String {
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

    let Some(newest) = newest_good(backups, Some(&cluster.status)) else {
        return loss + "It has no backup, or none that will be left.";
    };
    loss += &format!("The newest backup that will be left is {}", newest.name());
    if let Some(time) = newest.status.completion_time {
        loss += &format!(", of {}", format::time_and_distance(time, now));
    }
    loss + "."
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

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn only_a_backup_whose_delete_costs_data_is_asked_about() {
        let loss = |more: Value| {
            let mut spec = json!({"clusterName": "orders", "storeName": "main"});
            json_patch::merge(&mut spec, &more);
            let backup = Backup::sample("b", spec, json!({}));
            of(&backup.resource, &[], Timestamp::UNIX_EPOCH)
        };
        assert_eq!(loss(json!({})), None);
        assert_eq!(
            loss(json!({"schedule": "@daily", "deletionPolicy": "Delete"})),
            None
        );
        assert!(loss(json!({"deletionPolicy": "Delete"})).is_some());
        assert!(loss(json!({"schedule": "@daily", "continuous": {}})).is_some());
    }
}
