//! The released binary hands a running installation to the current one, and takes it back.
//!
//! Each switch happens under writers and with operations open. It must lose no write, restart no
//! member, and leave every backup restorable.

use std::collections::BTreeMap;

use futures::future::join_all;

use super::installation::{Backup, Installation, SCHEDULE};
use crate::harness::*;

#[tokio::test]
async fn an_upgrade_from_the_release_and_a_rollback_disturb_nothing() {
    let (tapestry, edge) = tokio::join!(
        Tapestry::start_program(Program::released(), &[]),
        ExtraCluster::start()
    );
    let installation = Installation::create(&tapestry, &edge).await;
    let mut backups = vec![
        installation.back_up("released-plain").await,
        installation.back_up_encrypted("released-encrypted").await,
        installation.run_schedule().await,
    ];

    switch_and_check(&installation, Program::current(), &mut backups).await;

    backups.push(installation.back_up("current-plain").await);
    backups.push(installation.back_up_encrypted("current-encrypted").await);

    switch_and_check(&installation, Program::released(), &mut backups).await;
}

/// Hands the installation to `program`. The backups that are taken meanwhile join `backups`.
async fn switch_and_check(
    installation: &Installation<'_>,
    program: Program,
    backups: &mut Vec<Backup>,
) {
    let pods = member_pods(installation).await;
    let open = leave_operations_open(installation).await;

    installation.tapestry.switch_to(program).await;

    backups.push(finish_operations(installation, open).await);
    reconcile_clusters(installation).await;
    check_no_member_restarted(installation, &pods).await;
    check_binding(installation).await;
    backups.push(check_schedule(installation).await);
    check_backups_restore(installation.tapestry, backups).await;
    installation.check_writers().await;
    // Once more, in case the program restarts members some time after it has reconciled them.
    check_no_member_restarted(installation, &pods).await;
}

/// A scale-up and a backup that cannot end while the quota stands.
struct OpenOperations {
    quota: String,
    scale_up: String,
    desired_size: usize,
    backup_operation: String,
    backup: Backup,
}

/// Returns once the running program has begun both operations, so the next one inherits a learner
/// and a Job that it did not make.
async fn leave_operations_open(installation: &Installation<'_>) -> OpenOperations {
    let tapestry = installation.tapestry;
    let etcd = &installation.custom_cluster;
    let quota = forbid_pods(tapestry).await;

    let size = etcd.members().await.len();
    let desired_size = size + 2;
    let scale_up = etcd.begin(json!({"size": desired_size})).await;
    etcd.wait_until_larger_than(size).await;

    let backup = installation.prepare_backup(&unique("open-")).await;
    let spec = installation.backup_spec(json!({}));
    let backup_operation = tapestry.order(&backup.path(), spec).await;
    tapestry.until_mentions(&backup_operation, "the Job").await;

    OpenOperations {
        quota,
        scale_up,
        desired_size,
        backup_operation,
        backup,
    }
}

async fn finish_operations(installation: &Installation<'_>, open: OpenOperations) -> Backup {
    let tapestry = installation.tapestry;
    for path in [&open.scale_up, &open.backup_operation] {
        let operation = tapestry.call("GET", path, Value::Null).await.expect(200);
        assert!(operation["finishedAt"].is_null(), "{operation}");
    }

    tapestry.kube.delete(&open.quota).await;
    tapestry.succeeded(&open.scale_up).await;
    tapestry.succeeded(&open.backup_operation).await;

    let status = installation.custom_cluster.status().await;
    assert_eq!(status["readyReplicas"], open.desired_size, "{status}");
    open.backup
}

/// Proves that the running program has reconciled each cluster, by changing a setting that needs
/// no restart. The change succeeds only when the program has nothing left to do to the cluster, so
/// any restart that it wanted has happened by then.
async fn reconcile_clusters(installation: &Installation<'_>) {
    for etcd in installation.clusters() {
        let cluster = installation.tapestry.get(&etcd.path).await;
        // The generation makes the value differ from every earlier one.
        let minutes = 10 + cluster["metadata"]["generation"].as_u64().unwrap();
        let change = json!({"healing": {"replaceAfter": format!("{minutes}m")}});

        etcd.change(change).await;
        etcd.wait_until_settled(&[]).await;
    }
}

/// What changes when a pod is replaced, or one of its containers restarts.
#[derive(Debug, PartialEq)]
struct PodIdentity {
    uid: String,
    restart_counts: Vec<u64>,
}

/// The pods of both clusters, by member.
async fn member_pods(installation: &Installation<'_>) -> BTreeMap<String, PodIdentity> {
    let mut pods = BTreeMap::new();
    for etcd in installation.clusters() {
        let members = etcd.members().await;
        assert!(!members.is_empty(), "{} has no members", etcd.name);

        for member in members {
            let pod = installation
                .tapestry
                .kube
                .get(&etcd.pod_path(&member))
                .await;
            let containers = pod["status"]["containerStatuses"].list();
            assert!(!containers.is_empty(), "{member} does not run: {pod}");

            let restart_count = |container: &Value| container["restartCount"].as_u64().unwrap();
            let identity = PodIdentity {
                uid: pod["metadata"]["uid"].text().to_owned(),
                restart_counts: containers.iter().map(restart_count).collect(),
            };
            pods.insert(member, identity);
        }
    }
    pods
}

async fn check_no_member_restarted(
    installation: &Installation<'_>,
    before: &BTreeMap<String, PodIdentity>,
) {
    let now = member_pods(installation).await;
    for (member, pod) in before {
        assert_eq!(now.get(member), Some(pod), "{member} was restarted");
    }
}

/// Has the running program probe the bound cluster and mirror a change, so that nothing checked
/// here is merely left over from the last one.
async fn check_binding(installation: &Installation<'_>) {
    let tapestry = installation.tapestry;
    let binding = &installation.binding;

    tapestry.act(&binding.path, "retry").await;
    let probed = tapestry.get(&binding.path).await;
    assert_eq!(probed.condition("Ready")["status"], "True", "{probed}");

    let label = unique("v");
    let patch = json!({"metadata": {"labels": {"check": label}}});
    binding.edge.kube.patch(&binding.physical_node, patch).await;
    let has_label = |node: &Value| node["metadata"]["labels"]["check"] == label;
    let virtual_node = tapestry
        .kube
        .until(&binding.virtual_node, "the label is mirrored", has_label)
        .await;
    assert_eq!(virtual_node["metadata"]["uid"], binding.virtual_node_uid);
}

/// Runs the schedule on request, and returns that run.
async fn check_schedule(installation: &Installation<'_>) -> Backup {
    let run = installation.run_schedule().await;
    let schedule = installation.tapestry.get(SCHEDULE).await;
    assert!(schedule.condition("Degraded").is_null(), "{schedule}");
    run
}

async fn check_backups_restore(tapestry: &Tapestry, backups: &[Backup]) {
    // A few at a time, since each starts a Job and a cluster.
    for batch in backups.chunks(3) {
        join_all(batch.iter().map(|backup| check_restores(tapestry, backup))).await;
    }
}

async fn check_restores(tapestry: &Tapestry, backup: &Backup) {
    let copy = Etcd::named(tapestry, &unique("copy-"));
    let restore = restore_new(tapestry, &copy.name, json!({"backupName": backup.name})).await;
    tapestry.succeeded(&restore).await;

    let restored = copy.contents("key/").await;
    assert_eq!(restored, backup.contents, "{}", backup.name);

    tapestry
        .delete(&format!("etcdrestores/{}", copy.name))
        .await;
    tapestry.delete(&copy.path).await;
}
