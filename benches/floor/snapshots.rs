//! Backing a large database up, and restoring it.

use etcd_client::Client;
use fastrand::Rng;
use tempfile::TempDir;
use tokio::process::{Child, Command};

use crate::{
    contenders::{Contender, Installations, turns},
    filling::{MEGABYTE, fill_to, pod_like_value},
    harness::*,
    measure::{RUNS, agent_peak_mebibytes, median, poll, seconds},
    report::{Runs, Target, print_figures},
    setup::all_members_answer,
};

pub fn cluster_spec() -> Value {
    json!({"size": 1, "storage": {"size": "8Gi", "quota": "4Gi"}})
}

pub async fn back_up_and_restore() {
    let installations = Installations::start().await;
    let today = &installations.today;
    let bucket = Bucket::create(today).await;
    let etcd = Etcd::create(today, "big", cluster_spec()).await;

    let mut random = Rng::with_seed(1);
    fill_to(&etcd, &mut random, 100 * MEGABYTE, pod_like_value).await;
    let small = back_up(today, &bucket, "small").await.agent_mebibytes;
    print_figures("The agent, backing up 100 MB", &format!("{small:.0} MiB"));
    fill_to(&etcd, &mut random, 1000 * MEGABYTE, pod_like_value).await;
    back_up(today, &bucket, "kept").await;
    let stored = today.get("etcdbackups/kept").await["status"].clone();

    installations.give_turn(Contender::Released).await;
    let released = &installations.released;
    let twin = Etcd::create(released, "big", cluster_spec()).await;
    fill_to(
        &twin,
        &mut Rng::with_seed(1),
        1000 * MEGABYTE,
        pod_like_value,
    )
    .await;
    back_up(released, &bucket, "kept").await;

    compare_backups(&installations, &etcd, &bucket).await;
    let size = stored["backupSize"].as_i64().unwrap() / MEGABYTE;
    print_figures("The stored object", &format!("{size} MB"));

    for (contender, etcd) in [(Contender::Today, &etcd), (Contender::Released, &twin)] {
        installations.give_turn(contender).await;
        etcd.tapestry.delete(&etcd.path).await;
    }
    let endpoint = variable("SANDBOX_S3_ENDPOINT");
    let object_url = stored["storagePath"].text().replace("s3:/", &endpoint);
    compare_restores(&installations, &object_url).await;
}

/// The baseline reads `etcd`, which is today's.
async fn compare_backups(installations: &Installations, etcd: &Etcd<'_>, bucket: &Bucket) {
    installations.give_turn(Contender::Today).await;
    let by_hand = SaveByHand::of(etcd).await;
    let mut times = Runs::default();
    let mut memory = Vec::new();

    for contender in turns(RUNS) {
        flush_disks().await;
        let Some(tapestry) = installations.give_turn(contender).await else {
            times.add(contender, by_hand.seconds().await);
            continue;
        };
        let backup = back_up(tapestry, bucket, &unique("b")).await;
        times.add(contender, backup.seconds);
        if contender == Contender::Today {
            memory.push(backup.agent_mebibytes);
        }
    }

    let work = "Backup of 1 GB to MinIO, compressed";
    times.print(work, "s", Target::AtMost(1.0));
    let memory = format!("{:.0} MiB", median(&memory));
    print_figures("The agent, backing up 1 GB", &memory);
}

async fn compare_restores(installations: &Installations, object_url: &str) {
    let mut times = Runs::default();
    for contender in turns(RUNS) {
        flush_disks().await;
        let elapsed = match installations.give_turn(contender).await {
            Some(tapestry) => restore(tapestry, &unique("r"), json!({"backupName": "kept"})).await,
            None => restore_by_hand(object_url).await,
        };
        times.add(contender, elapsed);
    }
    let work = "Restore of it, until the first read";
    times.print(work, "s", Target::AtMost(1.15));
}

struct BackupCost {
    seconds: f64,
    /// The most memory that the agent had.
    agent_mebibytes: f64,
}

async fn back_up(tapestry: &Tapestry, bucket: &Bucket, name: &str) -> BackupCost {
    let path = format!("etcdbackups/{name}");
    let spec = bucket.spec(json!({"clusterName": "big", "compression": true}));
    let (seconds, agent_mebibytes) = tokio::join!(
        seconds(tapestry.make(&path, spec)),
        agent_peak_mebibytes("snapshot")
    );
    BackupCost {
        seconds,
        agent_mebibytes,
    }
}

/// `etcdctl snapshot save`, with what it needs while no Tapestry runs.
struct SaveByHand<'a> {
    etcd: &'a Etcd<'a>,
    endpoint: String,
    files: TempDir,
}

impl<'a> SaveByHand<'a> {
    async fn of(etcd: &'a Etcd<'a>) -> Self {
        Self {
            etcd,
            endpoint: etcd.status().await["clientEndpoints"][0].text().into(),
            files: etcd.files().await,
        }
    }

    async fn seconds(&self) -> f64 {
        let folder = scratch_folder();
        let arguments = format!("snapshot save {}/s.db", folder.path().display());
        let save = self
            .etcd
            .etcdctl_at(&self.endpoint, &self.files, &arguments);
        seconds(async { save.await.unwrap() }).await
    }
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
