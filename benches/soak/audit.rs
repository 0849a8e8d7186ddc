//! What must be true when the faults have stopped.

use std::collections::BTreeMap;

use fastrand::Rng;
use futures::{StreamExt, stream};

use crate::{
    harness::*,
    orders::Ledger,
    workload::{LOG_PATH, Workload},
};

/// How many restores or deletes run at a time.
const CONCURRENCY: usize = 3;

/// How the accepted orders ended.
#[derive(Default)]
struct Outcomes<'a> {
    count_by_state: BTreeMap<String, usize>,
    /// Each resource's accepted orders merged into one, by path.
    specs: BTreeMap<&'a str, Value>,
    completed_backups: Vec<CompletedBackup<'a>>,
    /// The paths of the backups that did not succeed.
    failed_backups: Vec<&'a str>,
}

struct CompletedBackup<'a> {
    path: &'a str,
    /// A key that was acknowledged before the backup was ordered.
    must_hold: &'a str,
}

/// Checks the clusters and their backups, deletes them, and returns a summary.
pub async fn all(
    tapestry: &Tapestry,
    workloads: Vec<Workload<'_>>,
    ledger: &Ledger,
    bucket: &Bucket,
    random: &mut Rng,
) -> String {
    let outcomes = wait_for_operations(tapestry, ledger).await;
    check_no_request_is_lost(tapestry, &outcomes).await;

    let mut writes = 0;
    let (mut calls, mut unanswered) = (0, 0);
    for workload in workloads {
        let Workload { etcd, writer, .. } = workload;
        etcd.wait_until_settled(&[]).await;
        let (all, failed) = workload.registers.check().await;
        calls += all;
        unanswered += failed;
        if let Some(first) = &workload.user {
            check_user(&etcd, first).await;
        }
        writer.check(&etcd).await;
        let acknowledged = writer.acknowledged.lock().clone();
        writes += acknowledged.len();
        drop(writer);
        check_members(&etcd).await;
        check_and_delete_log(&etcd, bucket, &acknowledged, random).await;
        if let Some(user) = &workload.user {
            tapestry.delete(&user.path).await;
        }
        tapestry.delete(&etcd.path).await;
    }

    check_and_delete_backups(tapestry, bucket, &outcomes).await;

    let states = &outcomes.count_by_state;
    let backups = outcomes.completed_backups.len();
    format!(
        "{writes} acknowledged writes, none lost; \
         {calls} calls linearizable, {unanswered} of them unanswered; operations {states:?}; \
         {backups} backups and a random revision of each log restored"
    )
}

/// A fault may fail a backup, and nothing else.
async fn wait_for_operations<'a>(tapestry: &Tapestry, ledger: &'a Ledger) -> Outcomes<'a> {
    let mut outcomes = Outcomes::default();
    for (operation, order) in &ledger.accepted {
        let path = order.path.as_str();
        let ended = tapestry.ended(operation).await;
        let state = ended["state"].text();
        *outcomes.count_by_state.entry(state.into()).or_default() += 1;
        if !order.spec.is_null() {
            json_patch::merge(outcomes.specs.entry(path).or_default(), &order.spec);
        }

        let Some(must_hold) = &order.must_hold else {
            assert_ne!(state, "Failed", "{ended}");
            continue;
        };
        if state == "Succeeded" {
            let backup = CompletedBackup { path, must_hold };
            outcomes.completed_backups.push(backup);
        } else {
            println!("{path} failed: {}", ended["message"]);
            outcomes.failed_backups.push(path);
        }
    }
    outcomes
}

async fn check_no_request_is_lost(tapestry: &Tapestry, outcomes: &Outcomes<'_>) {
    for (path, ordered) in &outcomes.specs {
        let resource = tapestry.kube.get(&tapestry.resource(path)).await;
        let applied = &resource["spec"];
        let with_orders = merged(applied.clone(), ordered.clone());
        assert_eq!(with_orders, *applied, "an accepted request is lost");
    }

    let count_open = "SELECT count(*) FROM operations WHERE finished_at IS NULL";
    assert_eq!(tapestry.sql(count_open).await, "0");
}

/// The user can write only where it may, and credentials that were rotated stay locked out.
async fn check_user(etcd: &Etcd<'_>, first: &Account) {
    let key = format!("{REGISTERS}audit");
    let current = Account::read(etcd, first.path.trim_start_matches("etcdusers/")).await;
    current.check_writes(&key).await;
    current.check_is_locked_out("/elsewhere").await;
    if current.name() != first.name() {
        first.check_is_locked_out(&key).await;
    }
}

/// The members run the ordered version and hold the same data, and no other claim is left.
async fn check_members(etcd: &Etcd<'_>) {
    let spec = etcd.tapestry.get(&etcd.path).await["spec"].clone();
    let mut members = etcd.members().await;
    let status = etcd.status().await;
    for member in status["members"].list() {
        assert_eq!(member["version"], spec["version"]);
    }

    let contents = etcd.contents("writer/").await;
    let is_intact = contents.iter().all(|(_, value, _)| value == b"written");
    assert!(is_intact, "a damaged member's values have spread");

    let size = spec["size"].as_u64().unwrap() as usize;
    let hashes = data_hashes(etcd).await;
    assert_eq!(hashes, vec![hashes[0]; size], "the members' data differs");

    members.sort();
    until(
        "only the members have claims",
        async || etcd.claim_names().await,
        |claims| *claims == members,
    )
    .await;
}

/// etcd is never compacted here, so no fault may leave a gap, and etcd itself can say what it held.
async fn check_and_delete_log(
    etcd: &Etcd<'_>,
    bucket: &Bucket,
    writes: &[AcknowledgedWrite],
    random: &mut Rng,
) {
    let schedule = Schedule::named(etcd, &etcd.name);
    assert_eq!(schedule.until_windows(1).await["gaps"], json!([]));
    let client = etcd.client().await;
    for (.., revision) in [random.choice(writes).unwrap(), writes.last().unwrap()] {
        let expected = Checkpoint::read(&client, *revision).await.unwrap();
        schedule
            .check_restore(json!({"revision": revision}), &expected)
            .await;
    }

    let tapestry = etcd.tapestry;
    tapestry.delete(&schedule.path).await;
    for run in schedule.runs().await {
        tapestry.delete(&format!("etcdbackups/{run}")).await;
    }
    let recorders = tapestry.core(&format!(
        "pods?labelSelector=tapestry.io/recorder,tapestry.io/etcd-cluster%3D{}",
        etcd.name
    ));
    tapestry.kube.gone(&recorders).await;
    let log = format!("{LOG_PATH}/{}/log/", schedule.folder());
    for key in bucket
        .keys()
        .await
        .iter()
        .filter(|key| key.starts_with(&log))
    {
        bucket.delete(key).await;
    }
}

/// Each member's hash of its data at the present revision.
async fn data_hashes(etcd: &Etcd<'_>) -> Vec<u64> {
    let mut client = etcd.client().await;
    let reply = client.get("k", None).await.unwrap();
    let revision = reply.header().unwrap().revision();

    let arguments = format!("endpoint hashkv --cluster --rev {revision} -w json");
    let members: Value = serde_json::from_str(&etcd.etcdctl(&arguments).await).unwrap();
    let hash = |member: &Value| member["HashKV"]["hash"].as_u64().unwrap();
    members.list().iter().map(hash).collect()
}

async fn check_and_delete_backups(tapestry: &Tapestry, bucket: &Bucket, outcomes: &Outcomes<'_>) {
    let completed = &outcomes.completed_backups;
    stream::iter(completed)
        .for_each_concurrent(CONCURRENCY, |backup| check_restores(tapestry, backup))
        .await;

    stream::iter(&outcomes.failed_backups)
        .for_each_concurrent(CONCURRENCY, |path| tapestry.delete(path))
        .await;
    assert_eq!(
        bucket.keys().await.len(),
        2 * completed.len(),
        "the store has an object of no Completed backup"
    );

    stream::iter(completed)
        .for_each_concurrent(CONCURRENCY, |backup| tapestry.delete(backup.path))
        .await;
}

async fn check_restores(tapestry: &Tapestry, backup: &CompletedBackup<'_>) {
    let name = backup.path.trim_start_matches("etcdbackups/");
    let restore = format!("etcdrestores/{name}");
    let spec = json!({
        "clusterName": name,
        "restoreType": "New",
        "backupName": name,
        "clusterTemplate": {"size": 1},
    });
    tapestry.make(&restore, spec).await;

    let copy = Etcd::named(tapestry, name);
    let keys = copy.keys(backup.must_hold).await;
    assert!(
        keys.iter().any(|key| key == backup.must_hold),
        "{} lacks a write from before it",
        backup.path
    );
    tokio::join!(tapestry.delete(&restore), tapestry.delete(&copy.path));
}

pub async fn check_nothing_is_left(tapestry: &Tapestry, bucket: &Bucket) {
    let kinds = "pods,persistentvolumeclaims,services,secrets,configmaps,\
                 statefulsets,jobs,poddisruptionbudgets";
    let arguments = format!("get {kinds} -l tapestry.io/managed-by -o name");
    let left = async || tapestry.kubectl(&arguments, "").await.unwrap();
    until("nothing is left", left, String::is_empty).await;

    let count_rows = "SELECT count(*) FROM resources WHERE kind <> 'Secret'";
    assert_eq!(tapestry.sql(count_rows).await, "0");
    assert_eq!(bucket.keys().await, Vec::<String>::new());
}
