//! A continuous schedule, its recorder, and its log in a bucket.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::{Child, Command};

use super::{
    backups::{forbid_pods, restore_new},
    commands::sandbox,
    environment::{newest, unique, variable},
    etcd::Etcd,
    history::Checkpoint,
    offline::Archive,
    storage::Bucket,
    values::{Json, merged},
    wait::until,
};

pub struct Schedule<'a> {
    pub etcd: &'a Etcd<'a>,
    pub name: String,
    /// Its REST path.
    pub path: String,
}

/// Another recorder of the same log, on this machine. Dropping it kills it.
pub struct SecondRecorder {
    pub process: Child,
    _folder: TempDir,
}

impl<'a> Schedule<'a> {
    pub fn named(etcd: &'a Etcd<'a>, name: &str) -> Self {
        Self {
            etcd,
            name: name.into(),
            path: format!("etcdbackups/{name}"),
        }
    }

    /// `more` has the storage fields, and whatever is not to be as usual.
    pub fn spec(cluster: &str, more: Value) -> Value {
        merged(
            json!({"clusterName": cluster, "schedule": "@yearly", "continuous": {}}),
            more,
        )
    }

    /// Returns once it records, and has a base.
    pub async fn create(etcd: &'a Etcd<'a>, name: &str, more: Value) -> Self {
        let schedule = Self::named(etcd, name);
        let made = etcd
            .tapestry
            .make(&schedule.path, Self::spec(&etcd.name, more))
            .await;
        assert_eq!(made.condition("Recoverable")["status"], "True", "{made}");
        schedule
    }

    pub async fn until(&self, what: &str, check: impl Fn(&Value) -> bool) -> Value {
        self.etcd.tapestry.until(&self.path, what, check).await
    }

    /// Waits until it is Ready with so many windows, and returns its status.
    pub async fn until_windows(&self, count: usize) -> Value {
        let what = format!("the schedule is Ready with {count} windows");
        let check = |seen: &Value| {
            seen["status"]["windows"].list().len() == count
                && seen.condition("Ready")["status"] == "True"
        };
        self.until(&what, check).await["status"].clone()
    }

    /// The value of one of its gauges, or zero.
    pub async fn metric(&self, name: &str) -> f64 {
        let metrics = self.etcd.tapestry.metrics().await;
        let label = format!("schedule=\"{}\"", self.name);
        let line = metrics
            .lines()
            .find(|line| line.starts_with(name) && line.contains(&label));
        line.map_or(0.0, |line| {
            line.rsplit(' ').next().unwrap().parse().unwrap()
        })
    }

    /// The names of its runs.
    pub async fn runs(&self) -> Vec<String> {
        let tapestry = self.etcd.tapestry;
        let path = format!(
            "etcdbackups?labelSelector=tapestry.io/schedule={}",
            self.name
        );
        tapestry.kube.names(&tapestry.resource(&path)).await
    }

    pub fn folder(&self) -> String {
        format!("{}/{}", self.etcd.tapestry.namespace, self.etcd.name)
    }

    /// The keys of the segments, in order.
    pub async fn segments(&self, bucket: &Bucket) -> Vec<String> {
        let mut keys = bucket.keys().await;
        keys.retain(|key| {
            key.starts_with(&format!("{}/log/", self.folder())) && key.contains(".seg")
        });
        keys
    }

    /// The first and last revision in a segment's name.
    pub fn revisions_of(segment: &str) -> (i64, i64) {
        let mut numbers = segment.rsplit('/').next().unwrap().split('-');
        let mut next = || numbers.next().unwrap().parse().unwrap();
        (next(), next())
    }

    /// The head of the cluster's first timeline, or null.
    pub async fn head(&self, bucket: &Bucket) -> Value {
        let status = self.etcd.status().await;
        let key = format!(
            "{}/log/{}/head.json",
            self.folder(),
            status["clusterID"].text()
        );
        serde_json::from_slice(&bucket.try_read(&key).await.unwrap_or_default()).unwrap_or_default()
    }

    /// Waits until the store has all that the cluster has now, and returns that.
    pub async fn catch_up(&self, bucket: &Bucket) -> Checkpoint {
        let now = Checkpoint::of(self.etcd).await;
        let has_it = |head: &Value| head["revision"].as_i64() >= Some(now.revision);
        until(
            "the recorder has caught up",
            async || self.head(bucket).await,
            has_it,
        )
        .await;
        now
    }

    pub async fn archive(&self, bucket: &Bucket, identity: Option<&str>) -> Archive {
        let version = self.etcd.status().await["version"].clone();
        Archive::download(
            bucket,
            &self.folder(),
            identity,
            &newest(&version.text()[..3]),
        )
        .await
    }

    /// Restores a point into a new cluster, compares it, and deletes that. Returns the restore's status.
    pub async fn check_restore(&self, target: Value, expected: &Checkpoint) -> Value {
        let tapestry = self.etcd.tapestry;
        let name = unique("r");
        let version = self.etcd.status().await["version"].clone();
        let source = json!({"backupName": self.name, "target": target, "clusterTemplate": {"version": version}});
        tapestry
            .succeeded(&restore_new(tapestry, &name, source).await)
            .await;

        let restored = Etcd::named(tapestry, &name);
        expected.check(&restored.client().await).await;
        let path = format!("etcdrestores/{name}");
        let status = tapestry.read(&path).await["status"].clone();
        assert_eq!(status["reached"]["revision"], expected.revision);
        tokio::join!(tapestry.delete(&path), tapestry.delete(&restored.path));
        status
    }

    pub async fn recorder_pod(&self) -> Value {
        let tapestry = self.etcd.tapestry;
        let selector = format!(
            "tapestry.io/recorder,tapestry.io/etcd-cluster%3D{}",
            self.etcd.name
        );
        let path = tapestry.core(&format!("pods?labelSelector={selector}"));
        let runs = |list: &Value| {
            list["items"][0]["status"]["containerStatuses"][0]["state"]["running"].is_object()
        };
        tapestry.kube.until(&path, "the recorder runs", runs).await["items"][0].clone()
    }

    /// Its process, as this machine sees it. A pod's host name is its own name.
    pub async fn recorder_pid(&self) -> u32 {
        let pod = self.recorder_pod().await;
        let wanted = format!("HOSTNAME={}", pod["metadata"]["name"].text());
        let is_recorder = |pid: &u32| {
            let read =
                |file| std::fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap_or_default();
            read("cmdline").ends_with("\0agent\0record\0")
                && read("environ").split('\0').any(|entry| entry == wanted)
        };
        let entries = std::fs::read_dir("/proc").unwrap();
        let mut pids = entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        pids.find(is_recorder).unwrap()
    }

    /// `kill -9`. The kubelet restarts it.
    pub async fn kill_recorder(&self) {
        let pod = self.recorder_pod().await;
        sandbox(&[
            "kill-pod",
            &self.etcd.tapestry.namespace,
            pod["metadata"]["name"].text(),
        ])
        .await;
    }

    /// Keeps the recorder, and any other new pod, from running until the returned quota is deleted.
    pub async fn stop_recorder(&self) -> String {
        let tapestry = self.etcd.tapestry;
        let pod = self.recorder_pod().await;
        let quota = forbid_pods(tapestry).await;
        let path = tapestry.core(&format!("pods/{}", pod["metadata"]["name"].text()));
        tapestry.kube.delete(&path).await;
        tapestry.kube.gone(&path).await;
        quota
    }

    /// It has the first one's task, merged with `changes`.
    pub async fn second_recorder(&self, changes: Value) -> SecondRecorder {
        let tapestry = self.etcd.tapestry;
        let pod = self.recorder_pod().await;
        let name = pod["spec"]["volumes"][0]["secret"]["secretName"].text();
        let secret = tapestry
            .kube
            .get(&tapestry.core(&format!("secrets/{name}")))
            .await;
        let task = BASE64_STANDARD
            .decode(secret["data"]["task.json"].text())
            .unwrap();
        let task = merged(serde_json::from_slice(&task).unwrap(), changes);

        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("task"), task.to_string()).unwrap();
        let process = Command::new(variable("TAPESTRY_BIN"))
            .args(["agent", "record", "--task", "task", "--report", "report"])
            .current_dir(&folder)
            .stdout(std::process::Stdio::null())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        SecondRecorder {
            process,
            _folder: folder,
        }
    }
}
