//! The rules that need more than the manifest: what is running, and what other resources say.
//! The controllers hold kubectl's resources to the same rules.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::submit::Edit;
use crate::{
    api::problem::Problem,
    model::{
        backup::EtcdBackupSpec,
        binding::{ClusterBindingSpec, PINNED_ID},
        cluster::EtcdClusterSpec,
        cluster_status::EtcdClusterStatus,
        fault::Faults,
        kind::{Key, Kind},
        operation::verb,
        restore::{EtcdRestoreSpec, RestoreType},
    },
    store::{Row, Store},
};

fn read<T: DeserializeOwned>(json: &Value) -> Result<T, Problem> {
    T::deserialize(json).map_err(Problem::internal)
}

async fn spec_of<T: DeserializeOwned>(store: &Store, key: &Key) -> Result<Option<T>, Problem> {
    Ok(store
        .get::<Value>(key)
        .await?
        .and_then(|row| T::deserialize(row.spec).ok()))
}

pub async fn check(store: &Store, edit: &Edit, old: Option<&Row>) -> Result<(), Problem> {
    let Row {
        key, spec, status, ..
    } = &edit.row;
    let mut faults = Faults::default();
    let changed = |field: &str| old.is_none_or(|old| old.spec.get(field) != spec.get(field));
    match key.kind {
        Kind::ClusterBinding
            if edit.verb == verb::DELETE || (old.is_some() && changed("mountNamespace")) =>
        {
            let hosted: Vec<_> = store
                .placed_on(&key.name)
                .await?
                .iter()
                .map(|key| format!("{}/{}", key.namespace, key.name))
                .collect();
            if !hosted.is_empty() {
                return Err(Problem::conflict(
                    "in_use",
                    format!("{key} still hosts etcd; first delete {}", hosted.join(", ")),
                ));
            }
        }
        _ if old.is_some_and(|old| old.spec == *spec) => {}
        Kind::EtcdCluster => {
            let spec: EtcdClusterSpec = read(spec)?;
            let status: EtcdClusterStatus =
                status.as_ref().map(read).transpose()?.unwrap_or_default();
            if let Some(refusal) = spec.etcd_version().refusal_after(status.running_versions()) {
                faults.add("/spec/version", refusal);
            }
            if old.is_none() {
                check_placement(store, key, &spec, "/spec", &mut faults).await?;
            }
        }
        Kind::EtcdBackup => {
            let spec: EtcdBackupSpec = read(spec)?;
            let cluster: Option<EtcdClusterSpec> = spec_of(
                store,
                &Kind::EtcdCluster.key(&key.namespace, &spec.cluster_name),
            )
            .await?;
            if cluster.is_some_and(|cluster| cluster.placement.is_some()) {
                spec.destination
                    .check_on_bound_cluster("/spec", &mut faults);
            }
        }
        Kind::EtcdRestore => check_restore(store, key, &read(spec)?, &mut faults).await?,
        Kind::ClusterBinding | Kind::Secret => {}
    }
    let pinned = status
        .as_ref()
        .filter(|_| key.kind == Kind::ClusterBinding && changed("clusterID"))
        .and_then(|status| status.get("clusterID"));
    faults.require(
        pinned
            .zip(spec.get("clusterID"))
            .is_none_or(|(pinned, wanted)| pinned == wanted),
        "/spec/clusterID",
        PINNED_ID,
    );
    Ok(faults.into_result()?)
}

async fn check_placement(
    store: &Store,
    key: &Key,
    spec: &EtcdClusterSpec,
    pointer: &str,
    faults: &mut Faults,
) -> Result<(), Problem> {
    let Some(name) = spec.binding() else {
        return Ok(());
    };
    let binding = store
        .get::<Value>(&Kind::ClusterBinding.key("", name))
        .await?
        .filter(|row| row.deleted_at.is_none());
    let allowed = binding.is_some_and(|row| {
        read::<ClusterBindingSpec>(&row.spec).is_ok_and(|binding| binding.allows(&key.namespace))
    });
    faults.require(
        allowed,
        &format!("{pointer}/placement/clusterBinding"),
        "is not a ClusterBinding whose allowedNamespaces has this namespace",
    );
    Ok(())
}

async fn check_restore(
    store: &Store,
    key: &Key,
    spec: &EtcdRestoreSpec,
    faults: &mut Faults,
) -> Result<(), Problem> {
    let existing: Option<EtcdClusterSpec> = spec_of(
        store,
        &Kind::EtcdCluster.key(&key.namespace, &spec.cluster_name),
    )
    .await?;
    match (spec.restore_type, &existing) {
        (RestoreType::New, Some(_)) => faults.add(
            "/spec/clusterName",
            "names a cluster that exists; choose another name, or the restoreType Replace",
        ),
        (RestoreType::Replace, None) => faults.add(
            "/spec/clusterName",
            "names no cluster; to make one, use the restoreType New",
        ),
        (RestoreType::Replace, Some(cluster)) => {
            if let Some(refusal) = spec.rollback_refusal(cluster) {
                faults.add("/spec/allowRevisionRollback", refusal);
            }
        }
        (RestoreType::New, None) => {}
    }
    if let Some(template) = &spec.cluster_template {
        check_placement(store, key, template, "/spec/clusterTemplate", faults).await?;
    }
    let placed = spec
        .cluster_template
        .as_ref()
        .or(existing.as_ref())
        .is_some_and(|cluster| cluster.placement.is_some());
    if let Some(location) = spec.location.as_ref().filter(|_| placed) {
        location
            .destination
            .check_on_bound_cluster("/spec/location", faults);
    }
    Ok(())
}
