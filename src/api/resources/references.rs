//! The rules that need more than the manifest: what is running, and what other resources say.
//! The controllers hold kubectl's resources to the same rules.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{edit::Edit, read::store_for};
use crate::{
    api::problem::{Problem, ProblemCode},
    backup_store::not_available,
    model::{
        backup::EtcdBackupSpec,
        binding::{ClusterBindingSpec, PINNED_ID},
        cluster::EtcdClusterSpec,
        cluster_status::EtcdClusterStatus,
        fault::Faults,
        kind::{Key, Kind},
        lending::NEEDS_TLS,
        operation::Verb,
        restore::{EtcdRestoreSpec, RestoreType},
        storage::Destination,
        user::EtcdUserSpec,
    },
    store::{Row, Store},
};

pub async fn check(store: &Store, edit: &Edit, old: Option<&Row>) -> Result<(), Problem> {
    let row = &edit.row;
    if row.key.kind == Kind::ClusterBinding && edit.verb == Verb::Delete {
        return check_hosts_nothing(store, &row.key).await;
    }
    if row.key.kind == Kind::BackupStore && edit.verb == Verb::Delete {
        return check_serves_no_policy(store, &row.key).await;
    }
    if old.is_some_and(|old| old.spec == row.spec) {
        return Ok(());
    }

    let mut faults = Faults::default();
    match row.key.kind {
        Kind::ClusterBinding => check_binding(store, row, old, &mut faults).await?,
        Kind::EtcdCluster => check_cluster(store, row, old, &mut faults).await?,
        Kind::EtcdBackup => check_backup(store, row, &mut faults).await?,
        Kind::EtcdRestore => check_restore(store, row, &mut faults).await?,
        Kind::EtcdUser => check_user(store, row, &mut faults).await?,
        Kind::BackupStore | Kind::TenantPolicy | Kind::Secret => {}
    }
    Ok(faults.into_result()?)
}

async fn check_binding(
    store: &Store,
    row: &Row,
    old: Option<&Row>,
    faults: &mut Faults,
) -> Result<(), Problem> {
    // A new binding hosts nothing, and has no status to pin its cluster's ID.
    let Some(old) = old else {
        return Ok(());
    };
    if old.spec.get("mountNamespace") != row.spec.get("mountNamespace") {
        check_hosts_nothing(store, &row.key).await?;
    }

    let desired_id = row.spec.get("clusterID");
    if desired_id != old.spec.get("clusterID")
        && let Some(desired_id) = desired_id
        && let Some(status) = &row.status
        && let Some(pinned_id) = status.get("clusterID")
    {
        faults.require(desired_id == pinned_id, "/spec/clusterID", PINNED_ID);
    }
    Ok(())
}

async fn check_hosts_nothing(store: &Store, binding: &Key) -> Result<(), Problem> {
    let clusters = store.placed_on(&binding.name).await?;
    if clusters.is_empty() {
        return Ok(());
    }

    let names: Vec<_> = clusters
        .iter()
        .map(|cluster| format!("{}/{}", cluster.namespace, cluster.name))
        .collect();
    let names = names.join(", ");
    let detail = format!("{binding} still hosts etcd; first delete {names}");
    Err(Problem::new(ProblemCode::InUse, detail))
}

async fn check_serves_no_policy(store: &Store, key: &Key) -> Result<(), Problem> {
    let policies = store.policies_using(&key.name).await?;
    if policies.is_empty() {
        return Ok(());
    }
    let detail = format!(
        "{key} holds the backups of the TenantPolicy {}; change that first",
        policies.join(", ")
    );
    Err(Problem::new(ProblemCode::InUse, detail))
}

/// A user may be ordered before its cluster, and then waits for it.
async fn check_user(store: &Store, row: &Row, faults: &mut Faults) -> Result<(), Problem> {
    let spec: EtcdUserSpec = parse(&row.spec)?;
    let cluster = cluster_spec(store, &row.key.namespace, &spec.cluster_name).await?;
    faults.require(
        cluster.is_none_or(|cluster| cluster.wants_auth() == Some(true)),
        "/spec/clusterName",
        "names a cluster without security.auth.enabled, where no grant would hold; turn that on first",
    );
    Ok(())
}

/// `pointer` is where `destination` is in the body.
async fn check_store(
    store: &Store,
    namespace: &str,
    destination: &Destination,
    pointer: &str,
    faults: &mut Faults,
) -> Result<(), Problem> {
    if let Some(name) = &destination.store_name
        && store_for(store, name, namespace).await?.is_none()
    {
        faults.add(
            &format!("{pointer}/storeName"),
            not_available(name, namespace).message,
        );
    }
    Ok(())
}

async fn check_cluster(
    store: &Store,
    row: &Row,
    old: Option<&Row>,
    faults: &mut Faults,
) -> Result<(), Problem> {
    let spec: EtcdClusterSpec = parse(&row.spec)?;
    let status: EtcdClusterStatus = match &row.status {
        Some(status) => parse(status)?,
        None => EtcdClusterStatus::default(),
    };

    if let Some(refusal) = spec.etcd_version().refusal_after(status.running_versions()) {
        faults.add("/spec/version", refusal);
    }
    if let Some(old) = old {
        let old: EtcdClusterSpec = parse(&old.spec)?;
        spec.storage
            .check_change(&old.storage, &status.storage_in_use(), faults);
    }
    if old.is_none() {
        check_placement(store, &row.key.namespace, &spec, "/spec", faults).await?;
    }
    Ok(())
}

async fn check_backup(store: &Store, row: &Row, faults: &mut Faults) -> Result<(), Problem> {
    let spec: EtcdBackupSpec = parse(&row.spec)?;
    check_store(
        store,
        &row.key.namespace,
        &spec.destination,
        "/spec",
        faults,
    )
    .await?;
    let cluster = cluster_spec(store, &row.key.namespace, &spec.cluster_name).await?;
    let Some(cluster) = cluster else {
        return Ok(());
    };
    if cluster.placement.is_some() {
        spec.destination.check_on_bound_cluster("/spec", faults);
    }
    if spec.continuous.is_some()
        && let Some(refusal) = cluster.etcd_version().recording_refusal()
    {
        faults.add("/spec/continuous", refusal);
    }
    Ok(())
}

async fn check_restore(store: &Store, row: &Row, faults: &mut Faults) -> Result<(), Problem> {
    let spec: EtcdRestoreSpec = parse(&row.spec)?;
    let namespace = &row.key.namespace;
    if let Some(location) = &spec.location {
        check_store(
            store,
            namespace,
            &location.destination,
            "/spec/location",
            faults,
        )
        .await?;
        location.check_folder(namespace, "/spec/location", faults);
    }
    let existing = cluster_spec(store, namespace, &spec.cluster_name).await?;

    match (spec.restore_type, &existing) {
        (RestoreType::New, None) => {}
        (RestoreType::New, Some(_)) => faults.add(
            "/spec/clusterName",
            "names a cluster that exists; choose another name, or the restoreType Replace",
        ),
        (RestoreType::Merge, Some(_)) => {}
        (RestoreType::Replace | RestoreType::Merge, None) => faults.add(
            "/spec/clusterName",
            "names no cluster; to make one, use the restoreType New",
        ),
        (RestoreType::Replace, Some(cluster)) => {
            if let Some(refusal) = spec.rollback_refusal(cluster) {
                faults.add("/spec/allowRevisionRollback", refusal);
            }
        }
    }

    if let Some(template) = &spec.cluster_template {
        check_placement(store, namespace, template, "/spec/clusterTemplate", faults).await?;
    }

    let target = spec.cluster_template.as_ref().or(existing.as_ref());
    let is_on_bound_cluster = target.is_some_and(|cluster| cluster.placement.is_some());
    if is_on_bound_cluster && let Some(location) = &spec.location {
        let destination = &location.destination;
        destination.check_on_bound_cluster("/spec/location", faults);
    }
    Ok(())
}

/// `pointer` is where `spec` is in the body.
async fn check_placement(
    store: &Store,
    namespace: &str,
    spec: &EtcdClusterSpec,
    pointer: &str,
    faults: &mut Faults,
) -> Result<(), Problem> {
    let Some(name) = spec.binding() else {
        return Ok(());
    };
    let binding: Option<Row> = store.get(&Kind::ClusterBinding.key("", name)).await?;
    let open = binding.and_then(|binding| spec_if_open_to(&binding, namespace));
    faults.require(
        open.is_some(),
        &format!("{pointer}/placement/clusterBinding"),
        "is not a ClusterBinding whose allowedNamespaces has this namespace",
    );
    faults.require(
        spec.security.tls.enabled || open.is_none_or(|binding| binding.pods.is_none()),
        &format!("{pointer}/security/tls/enabled"),
        NEEDS_TLS,
    );
    Ok(())
}

fn spec_if_open_to(binding: &Row, namespace: &str) -> Option<ClusterBindingSpec> {
    let spec = parse::<ClusterBindingSpec>(&binding.spec).ok()?;
    (binding.deleted_at.is_none() && spec.allows(namespace)).then_some(spec)
}

/// `None` if there is no such cluster, or its spec cannot be read.
async fn cluster_spec(
    store: &Store,
    namespace: &str,
    name: &str,
) -> Result<Option<EtcdClusterSpec>, Problem> {
    let row: Option<Row> = store.get(&Kind::EtcdCluster.key(namespace, name)).await?;
    Ok(row.and_then(|row| serde_json::from_value(row.spec).ok()))
}

/// Reads JSON that has already been admitted, so a failure is the server's fault.
fn parse<T: DeserializeOwned>(json: &Value) -> Result<T, Problem> {
    T::deserialize(json).map_err(Problem::internal)
}
