//! Restores a continuous backup with no cluster: `tapestry archive`, then etcd's own tools.

use std::{path::PathBuf, process::Stdio};

use etcd_client::Client;
use serde_json::Value;
use tempfile::TempDir;
use tokio::process::{Child, Command};

use super::{
    commands::{run, try_run},
    environment::{free_port, unique, variable},
    history::Checkpoint,
    storage::Bucket,
    wait::until,
};

/// A copy of a cluster's folder.
pub struct Archive {
    scratch: TempDir,
    /// The etcd that opens the snapshots. It must be one that the sandbox has built.
    version: String,
}

/// An etcd on this machine. Dropping it stops it.
pub struct LocalEtcd {
    pub client: Client,
    _process: Child,
}

impl Archive {
    pub async fn download(
        bucket: &Bucket,
        folder: &str,
        identity: Option<&str>,
        version: &str,
    ) -> Self {
        let archive = Self {
            scratch: tempfile::tempdir().unwrap(),
            version: version.into(),
        };
        std::fs::write(archive.path("identity"), identity.unwrap_or_default()).unwrap();
        // A copy is whole once a listing shows nothing new: the recorder may be writing or packing.
        for _ in 0..100 {
            let mut keys = bucket.keys().await;
            keys.retain(|key| key.starts_with(&format!("{folder}/")));
            keys.retain(|key| !archive.file(&key[folder.len() + 1..]).exists());
            if keys.is_empty() {
                break;
            }
            keys.sort_by_key(|key| !key.ends_with("head.json"));
            for key in keys {
                let file = archive.file(&key[folder.len() + 1..]);
                if let Some(bytes) = bucket.try_read(&key).await {
                    std::fs::create_dir_all(file.parent().unwrap()).unwrap();
                    std::fs::write(file, bytes).unwrap();
                }
            }
        }
        archive
    }

    fn path(&self, name: &str) -> String {
        self.scratch.path().join(name).display().to_string()
    }

    pub fn file(&self, relative: &str) -> PathBuf {
        self.scratch.path().join("copy").join(relative)
    }

    pub async fn list(&self) -> Value {
        let listed = run(
            &variable("TAPESTRY_BIN"),
            &["archive", "windows", &self.path("copy")],
        )
        .await;
        serde_json::from_str(&listed).unwrap()
    }

    /// Gives the snapshot's path and what was printed, or the error. `point` is split at spaces.
    pub async fn snapshot(&self, point: &str) -> Result<(String, Value), String> {
        let output = self.path(&unique("snapshot"));
        let (copy, identity) = (self.path("copy"), self.path("identity"));
        let line = format!("archive snapshot {copy} {output} --identity {identity} {point}");
        let printed = try_run(
            &variable("TAPESTRY_BIN"),
            &Vec::from_iter(line.split(' ')),
            "",
        )
        .await?;
        Ok((output, serde_json::from_str(&printed).unwrap()))
    }

    /// etcdutl checks the snapshot's checksum, and bbolt's own check its pages.
    pub async fn serve(&self, point: &str) -> LocalEtcd {
        let (snapshot, _) = self.snapshot(point).await.unwrap();
        let tools = format!("{}/etcd-builds/{}", variable("SANDBOX_CACHE"), self.version);
        let data = format!("{snapshot}.data");
        let etcdutl = format!("{tools}/etcdutl");
        run(&etcdutl, &["snapshot", "status", &snapshot]).await;
        run(
            &etcdutl,
            &["snapshot", "restore", &snapshot, "--data-dir", &data],
        )
        .await;

        let url = format!("http://127.0.0.1:{}", free_port());
        let process = Command::new(format!("{tools}/etcd"))
            .args([
                "--data-dir",
                &data,
                "--listen-client-urls",
                &url,
                "--advertise-client-urls",
                &url,
            ])
            .args([
                "--listen-peer-urls",
                &format!("http://127.0.0.1:{}", free_port()),
            ])
            .args(["--heartbeat-interval=10", "--election-timeout=100"])
            .stderr(Stdio::null())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let client = Client::connect([url], None).await.unwrap();
        let read = async || client.clone().get("k", None).await;
        until("the restored etcd answers", read, Result::is_ok)
            .await
            .unwrap();
        LocalEtcd {
            client,
            _process: process,
        }
    }

    /// Restores each checkpoint by its revision, and compares.
    pub async fn check(&self, checkpoints: &[Checkpoint]) {
        for checkpoint in checkpoints {
            let restored = self
                .serve(&format!("--revision {}", checkpoint.revision))
                .await;
            checkpoint.check(&restored.client).await;
            let found = Checkpoint::read(&restored.client, 0).await.unwrap();
            assert_eq!(found.revision, checkpoint.revision);
        }
    }
}
