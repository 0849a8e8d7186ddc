//! Backing a large database up, and restoring it.

use std::time::Duration;

use etcd_client::{Client, Txn, TxnOp};
use fastrand::Rng;
use tempfile::TempDir;
use tokio::{
    process::{Child, Command},
    time::sleep,
};

use crate::{
    harness::*,
    measure::{RUNS, median, peak_mebibytes, poll, seconds},
    report::{Runs, Target, print_figures},
    setup::all_members_answer,
};

const MEGABYTE: i64 = 1_000_000;

pub fn cluster_spec() -> Value {
    json!({"size": 1, "storage": {"size": "8Gi", "quota": "4Gi"}})
}

pub async fn back_up_and_restore() {
    let tapestry = Tapestry::start().await;
    let (etcd, bucket) = tokio::join!(
        Etcd::create(&tapestry, "big", cluster_spec()),
        Bucket::create(&tapestry)
    );
    let mut client = etcd.client().await;
    let mut random = Rng::with_seed(1);
    let files = etcd.files().await;

    fill_to(&mut client, &mut random, 100 * MEGABYTE).await;
    let mut small_memory = Vec::new();
    for run in 0..RUNS {
        let backup = back_up(&tapestry, &bucket, &format!("small{run}")).await;
        small_memory.push(backup.agent_mebibytes);
    }

    fill_to(&mut client, &mut random, 1000 * MEGABYTE).await;
    let mut large_memory = Vec::new();
    let mut backups = Runs::default();
    for run in 0..RUNS {
        flush_disks().await;
        let backup = back_up(&tapestry, &bucket, &format!("large{run}")).await;
        backups.tapestry.push(backup.seconds);
        large_memory.push(backup.agent_mebibytes);

        flush_disks().await;
        backups.baseline.push(back_up_by_hand(&etcd, &files).await);
    }

    let stored = tapestry.get("etcdbackups/large0").await["status"].clone();
    backups.print(
        "Backup of 1 GB to MinIO, compressed",
        "s",
        Target::AtMost(1.5),
    );
    let small = median(&small_memory);
    let large = median(&large_memory);
    let size = stored["backupSize"].as_i64().unwrap() / MEGABYTE;
    let figures = format!("{large:.0} MiB, and {small:.0} MiB at 100 MB; the object has {size} MB");
    print_figures("Its agent's memory", &figures);

    tapestry.delete(&etcd.path).await;
    let endpoint = variable("SANDBOX_S3_ENDPOINT");
    let object_url = stored["storagePath"].text().replace("s3:/", &endpoint);
    let mut restores = Runs::default();
    for run in 0..RUNS {
        flush_disks().await;
        let elapsed = restore(
            &tapestry,
            &format!("r{run}"),
            json!({"backupName": "large0"}),
        )
        .await;
        restores.tapestry.push(elapsed);

        flush_disks().await;
        restores.baseline.push(restore_by_hand(&object_url).await);
    }
    restores.print(
        "Restore of it, until the first read",
        "s",
        Target::AtMost(1.5),
    );
}

async fn fill_to(client: &mut Client, random: &mut Rng, bytes: i64) {
    while client.status().await.unwrap().db_size() < bytes {
        let mut puts = Vec::new();
        for _ in 0..128 {
            let key = format!("pods/{:016x}", random.u64(..));
            puts.push(TxnOp::put(key, pod_like_value(random), None));
        }
        client.txn(Txn::new().and_then(puts)).await.unwrap();
    }
}

/// About 3 kB, like a pod: the same field names everywhere, and IDs that never repeat.
fn pod_like_value(random: &mut Rng) -> String {
    let containers: Vec<_> = (0..6).map(|number| container(number, random)).collect();
    let pod = json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": random_id(random), "uid": random_id(random)},
        "spec": {"containers": containers},
    });
    pod.to_string()
}

fn container(number: usize, random: &mut Rng) -> Value {
    json!({
        "name": format!("worker-{number}"),
        "image": format!("registry.example.com/shop/worker@sha256:{}", random_id(random)),
        "args": ["--listen=0.0.0.0:8080", "--log-level=info"],
        "imagePullPolicy": "IfNotPresent",
        "resources": {
            "limits": {"cpu": "2", "memory": "512Mi"},
            "requests": {"cpu": "100m", "memory": "128Mi"},
        },
        "volumeMounts": [{
            "name": "token",
            "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount",
            "readOnly": true,
        }],
        "terminationMessagePath": "/dev/termination-log",
        "containerID": format!("containerd://{}", random_id(random)),
    })
}

fn random_id(random: &mut Rng) -> String {
    format!("{:032x}", random.u128(..))
}

struct BackupCost {
    seconds: f64,
    /// The most memory that the agent had.
    agent_mebibytes: f64,
}

async fn back_up(tapestry: &Tapestry, bucket: &Bucket, name: &str) -> BackupCost {
    let path = format!("etcdbackups/{name}");
    let spec = bucket.spec(json!({"clusterName": "big", "compression": true}));
    let (seconds, agent_mebibytes) =
        tokio::join!(seconds(tapestry.make(&path, spec)), agent_peak_mebibytes());
    BackupCost {
        seconds,
        agent_mebibytes,
    }
}

/// Waits for a snapshot agent to start, and samples its memory until it exits.
async fn agent_peak_mebibytes() -> f64 {
    let agent = poll("the agent runs", async || find_snapshot_agent()).await;
    let mut peak = 0.0;
    while let Some(memory) = peak_mebibytes(agent) {
        peak = memory;
        sleep(Duration::from_millis(20)).await;
    }
    peak
}

fn find_snapshot_agent() -> Option<u32> {
    let is_agent = |pid: &u32| {
        let command_line = std::fs::read(format!("/proc/{pid}/cmdline"));
        command_line.is_ok_and(|line| line.ends_with(b"\0agent\0snapshot\0"))
    };
    let entries = std::fs::read_dir("/proc").unwrap();
    let mut pids =
        entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse::<u32>().ok());
    pids.find(is_agent)
}

/// The seconds that `etcdctl snapshot save` takes.
async fn back_up_by_hand(etcd: &Etcd<'_>, files: &TempDir) -> f64 {
    let folder = scratch_folder();
    let save = format!("snapshot save {}/s.db", folder.path().display());
    seconds(async { etcd.etcdctl_with(files, &save).await.unwrap() }).await
}

/// The seconds from the order of a restore until its cluster answers a read.
pub async fn restore(tapestry: &Tapestry, name: &str, source: Value) -> f64 {
    let path = format!("etcdrestores/{name}");
    let spec = json!({
        "clusterName": name,
        "restoreType": "New",
        "clusterTemplate": cluster_spec(),
    });
    let read = async |mut client: Client| client.get("pods/", None).await.is_ok();
    let order = tapestry.order(&path, merged(spec, source));
    let readable = all_members_answer(tapestry, name, 1, read);
    let elapsed = seconds(async { tokio::join!(order, readable) }).await;

    tapestry.until_phase(&path, "Completed").await;
    tapestry.delete(&format!("etcdclusters/{name}")).await;
    elapsed
}

/// The seconds that curl, zstd, etcdutl and etcd take, one after another, until the first read.
async fn restore_by_hand(object_url: &str) -> f64 {
    let scratch = scratch_folder();
    let folder = scratch.path().to_str().unwrap();
    let mut etcd = None;

    let work = async {
        download_and_unpack(object_url, folder).await;
        etcd = Some(start_etcd(folder));
        poll("it is read", async || {
            let mut client = Client::connect(["localhost:2379"], None).await.ok()?;
            client.get("pods/", None).await.ok()
        })
        .await
    };
    let elapsed = seconds(work).await;

    etcd.unwrap().kill().await.unwrap();
    elapsed
}

async fn download_and_unpack(object_url: &str, folder: &str) {
    let signing = "--aws-sigv4 aws:amz:us-east-1:s3 -u sandbox:sandbox-secret \
                   -H x-amz-content-sha256:UNSIGNED-PAYLOAD";
    let script = format!(
        "cd {folder}; curl -sSf {signing} -o s.db.zst {object_url}; zstd -qd s.db.zst; \
         etcdutl snapshot restore s.db --data-dir data"
    );
    shell(&script).await;
}

fn start_etcd(folder: &str) -> Child {
    Command::new("etcd")
        .args(["--data-dir", &format!("{folder}/data")])
        .args(["--quota-backend-bytes=4000000000", "--log-level=panic"])
        .spawn()
        .unwrap()
}

/// On the same disk as the members' volumes.
fn scratch_folder() -> TempDir {
    tempfile::tempdir_in(variable("SANDBOX_STATE")).unwrap()
}

/// So that no run pays for the writes of the one before.
pub async fn flush_disks() {
    run("sync", &[]).await;
}
