//! An installation with some of everything that Tapestry manages, and a writer on each cluster.

use crate::harness::*;

pub const SCHEDULE: &str = "etcdbackups/yearly";
const SCHEDULE_RUNS: &str = "etcdbackups?labelSelector=tapestry.io/schedule=yearly";

pub struct Installation<'a> {
    pub tapestry: &'a Tapestry,
    pub binding: Binding<'a>,
    /// Three members with TLS. The backups are of this cluster.
    pub default_cluster: Etcd<'a>,
    /// One member at first, with no TLS and with settings that end up in its pod.
    pub custom_cluster: Etcd<'a>,
    default_writer: Writer,
    custom_writer: Writer,
    bucket: Bucket,
    age_key: AgeKey,
}

/// A bound cluster with one mirrored node.
pub struct Binding<'a> {
    pub edge: &'a ExtraCluster,
    /// The binding's REST path.
    pub path: String,
    /// The Node's path in the bound cluster.
    pub physical_node: String,
    /// The virtual Node's path in the host cluster.
    pub virtual_node: String,
    pub virtual_node_uid: String,
}

pub struct Backup {
    pub name: String,
    /// What a restore must have under `key/`. No two backups have the same.
    pub contents: Vec<(String, Vec<u8>, i64)>,
}

impl Backup {
    pub fn path(&self) -> String {
        format!("etcdbackups/{}", self.name)
    }
}

impl<'a> Installation<'a> {
    pub async fn create(tapestry: &'a Tapestry, edge: &'a ExtraCluster) -> Self {
        let (binding, default_cluster, custom_cluster, bucket, age_key) = tokio::join!(
            Binding::create(tapestry, edge),
            Etcd::create(tapestry, "standard", json!({"size": 3})),
            Etcd::create(tapestry, "custom", custom_spec()),
            Bucket::create(tapestry),
            AgeKey::create(tapestry, "age"),
        );
        default_cluster.fill(20).await;
        let default_writer = default_cluster.writer().await;
        let custom_writer = custom_cluster.writer().await;

        let installation = Self {
            tapestry,
            binding,
            default_cluster,
            custom_cluster,
            default_writer,
            custom_writer,
            bucket,
            age_key,
        };
        let schedule = json!({"schedule": "@yearly", "retentionPolicy": {"maxBackups": 10}});
        tapestry
            .make(SCHEDULE, installation.backup_spec(schedule))
            .await;
        installation
    }

    pub fn clusters(&self) -> [&Etcd<'a>; 2] {
        [&self.default_cluster, &self.custom_cluster]
    }

    /// Checks that both clusters take writes, and have lost none.
    pub async fn check_writers(&self) {
        self.default_writer.check(&self.default_cluster).await;
        self.custom_writer.check(&self.custom_cluster).await;
    }

    pub fn backup_spec(&self, more: Value) -> Value {
        let source = json!({"clusterName": self.default_cluster.name});
        self.bucket.spec(merged(source, more))
    }

    /// Writes a key that no earlier backup has, and notes what the next backup must hold.
    pub async fn prepare_backup(&self, name: &str) -> Backup {
        let mut client = self.default_cluster.client().await;
        client.put(unique("key/before-"), name, None).await.unwrap();

        Backup {
            name: name.to_owned(),
            contents: self.default_cluster.contents("key/").await,
        }
    }

    pub async fn back_up(&self, name: &str) -> Backup {
        self.back_up_with(name, json!({"compression": false})).await
    }

    /// The backup is compressed too.
    pub async fn back_up_encrypted(&self, name: &str) -> Backup {
        let settings = json!({
            "compression": true,
            "encryption": {"recipient": self.age_key.recipient, "identitySecret": "age"},
        });
        self.back_up_with(name, settings).await
    }

    async fn back_up_with(&self, name: &str, settings: Value) -> Backup {
        let backup = self.prepare_backup(name).await;
        let spec = self.backup_spec(settings);
        self.tapestry.make(&backup.path(), spec).await;
        backup
    }

    /// Asks the schedule for a run, and returns that run once it has completed.
    pub async fn run_schedule(&self) -> Backup {
        let earlier = self.schedule_runs().await;
        let mut backup = self.prepare_backup("a run").await;
        self.tapestry.act(SCHEDULE, "run").await;

        let new_run = async || {
            let runs = self.schedule_runs().await;
            runs.into_iter().find(|run| !earlier.contains(run))
        };
        backup.name = until("the run is listed", new_run, Option::is_some)
            .await
            .unwrap();
        self.tapestry.until_phase(&backup.path(), "Completed").await;
        backup
    }

    async fn schedule_runs(&self) -> Vec<String> {
        let runs = self.tapestry.get(SCHEDULE_RUNS).await;
        let name = |run: &Value| run["metadata"]["name"].text().to_owned();
        runs["items"].list().iter().map(name).collect()
    }
}

fn custom_spec() -> Value {
    json!({
        "size": 1,
        "security": {"tls": {"enabled": false}},
        "resources": {
            "requests": {"cpu": "10m", "memory": "64Mi"},
            // A quantity may be a number as well as a string.
            "limits": {"cpu": 1, "memory": "512Mi"},
        },
        "pod": {
            "annotations": {"example.com/team": "shop"},
            "tolerations": [
                {"key": "dedicated", "operator": "Equal", "value": "etcd", "effect": "NoSchedule"},
            ],
        },
        "compaction": {"mode": "Revision", "retention": "1000"},
        "tuning": {"maxTxnOps": 256},
    })
}

impl<'a> Binding<'a> {
    async fn create(tapestry: &Tapestry, edge: &'a ExtraCluster) -> Self {
        let name = &tapestry.prefix;
        edge.kube.create(NODES, node(name)).await;

        let path = format!("/clusterbindings/{name}");
        let kubeconfig = edge.kubeconfig().await.to_string();
        let body = json!({"spec": {"mountNamespace": "tapestry"}, "kubeconfig": kubeconfig});
        tapestry.done("PUT", &path, body).await;

        let virtual_node = format!("{NODES}/vnode-{name}");
        let mirrored = tapestry.kube.until_exists(&virtual_node).await;
        Self {
            edge,
            path,
            physical_node: format!("{NODES}/{name}"),
            virtual_node,
            virtual_node_uid: mirrored["metadata"]["uid"].text().to_owned(),
        }
    }
}
