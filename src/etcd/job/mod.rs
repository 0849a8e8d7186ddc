//! The Jobs that move snapshots. Each has a Secret of the same name with its whole task, keys included,
//! so it runs alike on the host and on a bound cluster.

mod keys;
mod state;

use base64::{Engine, prelude::BASE64_STANDARD};
use k8s_openapi::api::{
    batch::v1::Job,
    core::v1::{Pod, Secret},
};
pub use keys::{identity, keys};
use serde_json::{Value, json};
pub use state::{JobState, observe, progress, state};

use super::pod::{self, DATA_DIR, VOLUME};
use crate::{
    agent::task::{self, Task},
    k8s::owned::Shelf,
    model::{marks, pod::PodSettings, storage::Destination, version::Version},
};

const LONGEST_SECONDS: i64 = 6 * 3600;

pub enum Work<'a> {
    Snapshot,
    Prune,
    /// Writes a member's data, from the task's object or from a copy of a claim.
    Restore(Box<Restore<'a>>),
}

pub struct Restore<'a> {
    pub image: String,
    pub version: Version,
    pub from_claim: Option<&'a str>,
    /// With none, the data is thrown away: it is a test.
    pub to_claim: Option<&'a str>,
    pub flags: Vec<String>,
}

pub struct Order<'a> {
    pub name: &'a str,
    pub agent_image: &'a str,
    pub pod: &'a PodSettings,
    pub task: Task,
    pub work: Work<'a>,
}

pub async fn start(shelf: &Shelf, order: Order<'_>) -> anyhow::Result<()> {
    let secret = shelf.owner.render::<Secret>(
        order.name,
        json!({"data": {"task.json": BASE64_STANDARD.encode(serde_json::to_vec(&order.task)?)}}),
    );
    let left = shelf
        .api::<Secret>()
        .get_opt(order.name)
        .await?
        .filter(|left| shelf.owner.owns(left));
    shelf.put(&secret, left.as_ref()).await?;
    let mut annotations = order.pod.annotations.clone();
    annotations.insert(marks::OWNER.into(), shelf.owner.path.clone());
    let job = json!({"spec": {
        "backoffLimit": 0,
        "activeDeadlineSeconds": LONGEST_SECONDS,
        "template": {"metadata": {"labels": shelf.owner.labels(), "annotations": annotations}, "spec": pod_spec(&order)},
    }});
    shelf
        .put(&shelf.owner.render::<Job>(order.name, job), None::<&Job>)
        .await
}

fn pod_spec(order: &Order) -> Value {
    let destination = order
        .task
        .location
        .as_ref()
        .map(|location| &location.destination);
    let claim = |name: &str, read_only: bool| json!({"persistentVolumeClaim": {"claimName": name, "readOnly": read_only}});
    let mut volumes = vec![(
        "task",
        task::FOLDER,
        json!({"secret": {"secretName": order.name}}),
    )];
    volumes.extend(
        destination
            .and_then(|to| to.local.as_ref())
            .map(|local| ("store", task::LOCAL_STORE, claim(&local.claim_name, false))),
    );
    if let Work::Restore(restore) = &order.work {
        volumes.push(("scratch", task::SCRATCH, json!({"emptyDir": {}})));
        volumes.push((
            "data",
            VOLUME,
            restore
                .to_claim
                .map_or(json!({"emptyDir": {}}), |name| claim(name, false)),
        ));
        volumes.extend(
            restore
                .from_claim
                .map(|name| ("source", task::SOURCE, claim(name, true))),
        );
    }
    let mounts: Vec<_> = volumes
        .iter()
        .map(|(name, path, _)| json!({"name": name, "mountPath": path}))
        .collect();
    let resources = json!({"requests": {"cpu": "100m", "memory": "64Mi"}});
    let container = |name, image: &str, field: &str, words: Vec<String>| {
        pod::container(
            name,
            image,
            json!({field: words, "volumeMounts": mounts, "resources": resources}),
        )
    };
    let agent = |command| {
        container(
            command,
            order.agent_image,
            "args",
            vec!["agent".into(), String::from(command)],
        )
    };
    let (first, last) = match &order.work {
        Work::Snapshot => (vec![], agent("snapshot")),
        Work::Prune => (vec![], agent("prune")),
        Work::Restore(restore) => {
            let program = if restore.version.minor < 5 {
                "/usr/local/bin/etcdctl"
            } else {
                "/usr/local/bin/etcdutl"
            };
            // The agent has checked the hash as it wrote the file.
            let words = [
                program,
                "snapshot",
                "restore",
                task::SNAPSHOT,
                "--skip-hash-check",
                "--data-dir",
                DATA_DIR,
            ]
            .map(String::from)
            .into_iter()
            .chain(restore.flags.clone());
            // A member's database file can lag its log, so the log is replayed on a copy, and that is snapshotted.
            let replay = [
                "/usr/local/bin/etcd",
                "--force-new-cluster",
                "--logger=zap",
                "--data-dir",
                task::COPY,
            ]
            .map(String::from);
            let mut replay = container("replay", &restore.image, "command", replay.into());
            replay["restartPolicy"] = "Always".into();
            let first = if restore.from_claim.is_some() {
                vec![agent("copy"), replay, agent("recover")]
            } else {
                vec![agent("fetch")]
            };
            (
                first,
                container("restore", &restore.image, "command", words.collect()),
            )
        }
    };
    let volumes = volumes.into_iter().map(|(name, _, mut source)| {
        source["name"] = name.into();
        source
    });
    let rest = json!({
        "restartPolicy": "Never",
        "terminationGracePeriodSeconds": 5,
        "serviceAccountName": destination.and_then(Destination::service_account),
        "initContainers": first,
        "containers": [last],
        "volumes": volumes.collect::<Vec<_>>(),
    });
    pod::spec(order.pod, rest)
}

/// Removes the Jobs of a backup, with their Secrets.
pub async fn clear(shelf: &Shelf) -> kube::Result<usize> {
    tokio::try_join!(
        shelf.clear::<Job>(),
        shelf.clear::<Secret>(),
        shelf.clear::<Pod>()
    )
    .map(|(jobs, secrets, pods)| jobs + secrets + pods)
}
