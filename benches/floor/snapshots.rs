//! Backing a large database up, and restoring it.

use std::{cell::Cell, time::Duration};

use etcd_client::{Client, Txn, TxnOp};

use crate::{clusters::all_answer, harness::*, measure::*};

const MEGABYTE: i64 = 1_000_000;

/// About 3 kB, like a pod: the same field names everywhere, and IDs that never repeat.
fn value(random: &mut fastrand::Rng) -> String {
    let mut id = || format!("{:032x}", random.u128(..));
    let containers: Vec<_> = (0..6)
        .map(|number| {
            json!({
                "name": format!("worker-{number}"), "image": format!("registry.example.com/shop/worker@sha256:{}", id()),
                "args": ["--listen=0.0.0.0:8080", "--log-level=info"], "imagePullPolicy": "IfNotPresent",
                "resources": {"limits": {"cpu": "2", "memory": "512Mi"}, "requests": {"cpu": "100m", "memory": "128Mi"}},
                "volumeMounts": [{"name": "token", "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount", "readOnly": true}],
                "terminationMessagePath": "/dev/termination-log", "containerID": format!("containerd://{}", id()),
            })
        })
        .collect();
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": id(), "uid": id()}, "spec": {"containers": containers}}).to_string()
}

async fn fill_to(client: &mut Client, random: &mut fastrand::Rng, bytes: i64) {
    while client.status().await.unwrap().db_size() < bytes {
        let puts: Vec<_> = (0..128)
            .map(|_| TxnOp::put(format!("pods/{:016x}", random.u64(..)), value(random), None))
            .collect();
        client.txn(Txn::new().and_then(puts)).await.unwrap();
    }
}

/// The seconds that a backup takes, and the most memory that its agent had.
async fn back_up(tapestry: &Tapestry, bucket: &Bucket, name: &str) -> (f64, f64) {
    let peak = Cell::new(0.0);
    let watch_agent = async {
        let is_agent = |id: &u32| {
            std::fs::read(format!("/proc/{id}/cmdline"))
                .is_ok_and(|line| line.ends_with(b"\0agent\0snapshot\0"))
        };
        let processes = || {
            std::fs::read_dir("/proc")
                .unwrap()
                .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        };
        let agent = soon("the agent runs", async || processes().find(is_agent)).await;
        while let Some(memory) = peak_mebibytes(agent) {
            peak.set(memory);
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    let path = format!("etcdbackups/{name}");
    let (elapsed, ()) = tokio::join!(
        seconds(tapestry.make(
            &path,
            bucket.spec(json!({"clusterName": "big", "compression": true}))
        )),
        watch_agent
    );
    (elapsed, peak.get())
}

async fn restore_by_hand(object: &str, folder: &str) -> f64 {
    let mut etcd = None;
    let elapsed = seconds(async {
        let sign = "--aws-sigv4 aws:amz:us-east-1:s3 -u sandbox:sandbox-secret -H x-amz-content-sha256:UNSIGNED-PAYLOAD";
        shell(&format!(
            "cd {folder}; curl -sSf {sign} -o s.db.zst {object}; zstd -qd s.db.zst; etcdutl snapshot restore s.db --data-dir data"
        ))
        .await;
        let mut command = tokio::process::Command::new("etcd");
        command.args(["--data-dir", &format!("{folder}/data"), "--quota-backend-bytes=4000000000", "--log-level=panic"]);
        etcd = Some(command.spawn().unwrap());
        soon("it is read", async || Client::connect(["localhost:2379"], None).await.ok()?.get("pods/", None).await.ok()).await
    })
    .await;
    etcd.unwrap().kill().await.unwrap();
    elapsed
}

pub async fn back_up_and_restore() {
    let (tapestry, spec) = (
        Tapestry::start().await,
        json!({"size": 1, "storage": {"size": "8Gi", "quota": "4Gi"}}),
    );
    let (etcd, bucket) = tokio::join!(
        Etcd::create(&tapestry, "big", spec.clone()),
        Bucket::create(&tapestry)
    );
    let (mut client, mut random, files) = (
        etcd.client().await,
        fastrand::Rng::with_seed(1),
        etcd.files().await,
    );
    let (mut small, mut large, mut backups, mut restores) =
        (Vec::new(), Vec::new(), Runs::default(), Runs::default());
    let scratch = || tempfile::tempdir_in(variable("SANDBOX_STATE")).unwrap();
    fill_to(&mut client, &mut random, 100 * MEGABYTE).await;
    for run in 0..RUNS {
        small.push(back_up(&tapestry, &bucket, &format!("small{run}")).await.1);
    }
    fill_to(&mut client, &mut random, 1000 * MEGABYTE).await;
    for run in 0..RUNS {
        flush_disks().await;
        let (elapsed, memory) = back_up(&tapestry, &bucket, &format!("large{run}")).await;
        backups.ours.push(elapsed);
        large.push(memory);
        flush_disks().await;
        let folder = scratch();
        let save = format!("snapshot save {}/s.db", folder.path().display());
        backups
            .floor
            .push(seconds(async { etcd.etcdctl_with(&files, &save).await.unwrap() }).await);
    }
    let stored = tapestry.get("etcdbackups/large0").await["status"].clone();
    backups.print(
        "Backup of 1 GB to MinIO, compressed",
        "s",
        Target::AtMost(1.5),
    );
    let (small, large, size) = (
        quantile(&small, 0.5),
        quantile(&large, 0.5),
        stored["backupSize"].as_i64().unwrap() / MEGABYTE,
    );
    note(
        "Its agent's memory",
        format!("{large:.0} MiB, and {small:.0} MiB at 100 MB; the object has {size} MB"),
    );

    tapestry.delete(&etcd.path).await;
    let object = stored["storagePath"]
        .text()
        .replace("s3:/", &variable("SANDBOX_S3_ENDPOINT"));
    for name in (0..RUNS).map(|run| format!("r{run}")) {
        let restore = json!({"clusterName": name, "restoreType": "New", "backupName": "large0", "clusterTemplate": spec});
        flush_disks().await;
        let (order, read) = (
            format!("etcdrestores/{name}"),
            async |mut client: Client| client.get("pods/", None).await.is_ok(),
        );
        restores.ours.push(
            seconds(async {
                tokio::join!(
                    tapestry.order(&order, restore),
                    all_answer(&tapestry, &name, 1, read)
                )
            })
            .await,
        );
        tapestry
            .until(&order, "it has ended", |seen| {
                seen["status"]["phase"] == "Completed"
            })
            .await;
        tapestry.delete(&format!("etcdclusters/{name}")).await;
        flush_disks().await;
        restores
            .floor
            .push(restore_by_hand(&object, scratch().path().to_str().unwrap()).await);
    }
    restores.print(
        "Restore of it, until the first read",
        "s",
        Target::AtMost(1.5),
    );
}

/// So that no run pays for the writes of the one before.
async fn flush_disks() {
    run("sync", &[]).await;
}
