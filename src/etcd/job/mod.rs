//! The Jobs that move snapshots. Each has a Secret of the same name with its whole task, keys included,
//! so it runs alike on the host and on a bound cluster.

use base64::{Engine, prelude::BASE64_STANDARD};
use k8s_openapi::api::{
    batch::v1::Job,
    core::v1::{PersistentVolumeClaim, Pod, Secret},
};
use kube::{Client, api::LogParams};
use serde_json::{Value, json};

use super::pod::{self, DATA_DIR, VOLUME};
use crate::{
    agent::task::{self, Keys, Report, Task},
    k8s::{UserSecret, owned::Shelf},
    model::{
        cluster::PodSettings,
        marks::{self, Marked},
        status::{Cause, Progress},
        storage::Destination,
        version::Version,
    },
};

const LONGEST_SECONDS: i64 = 6 * 3600;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum JobState {
    #[default]
    Absent,
    /// With the name of its pod and of the container that runs, or with what keeps it from running.
    Running(Result<(String, String), Cause>),
    Succeeded(Report),
    /// `damaged` says that the snapshot is at fault.
    Failed {
        message: String,
        damaged: bool,
    },
}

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

/// Reads the keys of a store. Without any, the storage client would ask a cloud's metadata address.
pub async fn keys(client: &Client, namespace: &str, destination: &Destination) -> anyhow::Result<Keys> {
    let read = async |name: &str| UserSecret::read(client, namespace, name).await;
    let mut keys = Keys { workload_identity: destination.service_account().is_some(), ..Keys::default() };
    match (destination.credentials_secret(), &destination.local) {
        (_, Some(local)) => {
            let claim = kube::Api::<PersistentVolumeClaim>::namespaced(client.clone(), namespace).get_opt(&local.claim_name).await?;
            if claim.is_none_or(|claim| claim.label(marks::MANAGED_BY).is_some()) {
                return Err(
                    Cause::new("ClaimNotFound", format!("claim {namespace}/{} not found, or it is a member's", local.claim_name)).into()
                );
            }
        }
        (Some(name), _) if destination.gcs.is_some() => keys.service_account_key = Some(read(name).await?.value("credentials.json")?),
        (Some(name), _) => {
            let secret = read(name).await?;
            keys.access_key = Some((secret.value("AWS_ACCESS_KEY_ID")?, secret.value("AWS_SECRET_ACCESS_KEY")?));
            keys.session_token = secret.value("AWS_SESSION_TOKEN").ok();
        }
        (None, _) if keys.workload_identity => {}
        (None, _) => {
            return Err(Cause::new(
                "NoCredentials",
                "the store has no credentials: set credentialsSecret, or serviceAccountName for a workload identity",
            )
            .into());
        }
    }
    if let Some(name) = destination.s3.as_ref().and_then(|s3| s3.ca_secret.as_ref()) {
        keys.ca = Some(read(name).await?.value("ca.crt")?);
    }
    Ok(keys)
}

pub async fn identity(client: &Client, namespace: &str, secret: Option<&str>) -> anyhow::Result<Option<String>> {
    let Some(name) = secret else { return Ok(None) };
    Ok(Some(UserSecret::read(client, namespace, name).await?.value("identity")?))
}

pub async fn start(shelf: &Shelf, order: Order<'_>) -> anyhow::Result<()> {
    let secret =
        shelf.owner.render::<Secret>(order.name, json!({"data": {"task.json": BASE64_STANDARD.encode(serde_json::to_vec(&order.task)?)}}));
    let left = shelf.api::<Secret>().get_opt(order.name).await?.filter(|left| shelf.owner.owns(left));
    shelf.put(&secret, left.as_ref()).await?;
    let mut annotations = order.pod.annotations.clone();
    annotations.insert(marks::OWNER.into(), shelf.owner.path.clone());
    let job = json!({"spec": {
        "backoffLimit": 0,
        "activeDeadlineSeconds": LONGEST_SECONDS,
        "template": {"metadata": {"labels": shelf.owner.labels(), "annotations": annotations}, "spec": pod_spec(&order)},
    }});
    shelf.put(&shelf.owner.render::<Job>(order.name, job), None::<&Job>).await
}

fn pod_spec(order: &Order) -> Value {
    let destination = order.task.location.as_ref().map(|location| &location.destination);
    let claim = |name: &str, read_only: bool| json!({"persistentVolumeClaim": {"claimName": name, "readOnly": read_only}});
    let mut volumes = vec![("task", task::FOLDER, json!({"secret": {"secretName": order.name}}))];
    volumes.extend(destination.and_then(|to| to.local.as_ref()).map(|local| ("store", task::LOCAL_STORE, claim(&local.claim_name, false))));
    if let Work::Restore(restore) = &order.work {
        volumes.push(("scratch", task::SCRATCH, json!({"emptyDir": {}})));
        volumes.push(("data", VOLUME, restore.to_claim.map_or(json!({"emptyDir": {}}), |name| claim(name, false))));
        volumes.extend(restore.from_claim.map(|name| ("source", task::SOURCE, claim(name, true))));
    }
    let mounts: Vec<_> = volumes.iter().map(|(name, path, _)| json!({"name": name, "mountPath": path})).collect();
    let resources = json!({"requests": {"cpu": "100m", "memory": "64Mi"}});
    let container = |name, image: &str, field: &str, words: Vec<String>| {
        pod::container(name, image, json!({field: words, "volumeMounts": mounts, "resources": resources}))
    };
    let agent = |command| container(command, order.agent_image, "args", vec!["agent".into(), String::from(command)]);
    let (first, last) = match &order.work {
        Work::Snapshot => (vec![], agent("snapshot")),
        Work::Prune => (vec![], agent("prune")),
        Work::Restore(restore) => {
            let program = if restore.version.minor < 5 { "/usr/local/bin/etcdctl" } else { "/usr/local/bin/etcdutl" };
            // The agent has checked the hash as it wrote the file.
            let words = [program, "snapshot", "restore", task::SNAPSHOT, "--skip-hash-check", "--data-dir", DATA_DIR]
                .map(String::from)
                .into_iter()
                .chain(restore.flags.clone());
            // A member's database file can lag its log, so the log is replayed on a copy, and that is snapshotted.
            let replay = ["/usr/local/bin/etcd", "--force-new-cluster", "--logger=zap", "--data-dir", task::COPY].map(String::from);
            let mut replay = container("replay", &restore.image, "command", replay.into());
            replay["restartPolicy"] = "Always".into();
            let first = if restore.from_claim.is_some() { vec![agent("copy"), replay, agent("recover")] } else { vec![agent("fetch")] };
            (first, container("restore", &restore.image, "command", words.collect()))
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

/// The pod tells of the end sooner than the Job does, and says why.
pub fn state(name: &str, jobs: &[Job], pods: &[Pod]) -> JobState {
    let Some(job) = jobs.iter().find(|job| job.name() == name) else { return JobState::Absent };
    let is_its = |pod: &&Pod| pod.metadata.owner_references.iter().flatten().any(|owner| owner.uid == job.uid());
    let pod = pods.iter().find(is_its);
    let ended = pod.into_iter().flat_map(pod::containers).filter(|container| container.name != "replay");
    let ended: Vec<_> = ended.filter_map(|container| Some((&container.name, container.state.as_ref()?.terminated.as_ref()?))).collect();
    let report = |message: &Option<String>| serde_json::from_str::<Report>(message.as_deref().unwrap_or_default()).ok();
    if let Some((container, end)) = ended.iter().find(|(_, end)| end.exit_code != 0) {
        let words = pod::last_words(end.message.as_deref().unwrap_or_default());
        let died =
            format!("the step {container} ended with the code {} ({}) {words}", end.exit_code, end.reason.as_deref().unwrap_or_default());
        return match report(&end.message) {
            Some(Report { error: Some(message), damaged, .. }) => JobState::Failed { message, damaged },
            // A code above 128 is a signal, which says nothing about the snapshot.
            _ => JobState::Failed { message: died.trim().into(), damaged: *container == "restore" && end.exit_code <= 128 },
        };
    }
    if let Some((_, end)) = ended.iter().find(|(container, _)| ["snapshot", "prune", "restore"].contains(&container.as_str())) {
        return JobState::Succeeded(report(&end.message).unwrap_or_default());
    }
    let conditions = job.status.iter().flat_map(|status| status.conditions.iter().flatten());
    if let Some(end) =
        conditions.into_iter().find(|condition| ["Failed", "Complete"].contains(&condition.type_.as_str()) && condition.status == "True")
    {
        let message = format!("the Job's pod was removed before its result was read: {}", end.message.as_deref().unwrap_or_default());
        return JobState::Failed { message, damaged: false };
    }
    let running = |pod: &Pod| {
        let container =
            pod::containers(pod).filter(|container| container.state.as_ref().is_some_and(|state| state.running.is_some())).last()?;
        Some((pod.name().to_owned(), container.name.clone()))
    };
    let starting = || pod.and_then(pod::obstacle).unwrap_or(Cause::new("Starting", format!("the Job {name} is starting")));
    JobState::Running(pod.and_then(running).ok_or_else(starting))
}

pub async fn observe(shelf: &Shelf, name: &str) -> kube::Result<JobState> {
    let (jobs, pods) = tokio::try_join!(shelf.list(), shelf.list())?;
    Ok(state(name, &jobs, &pods))
}

/// What a running Job is doing, and how far it has come.
pub async fn progress(shelf: &Shelf, running: &Result<(String, String), Cause>) -> (Cause, Option<Progress>) {
    let (pod, container) = match running {
        Ok(running) => running,
        Err(obstacle) => return (obstacle.clone(), None),
    };
    let stage = match container.as_str() {
        "snapshot" => Cause::new("Uploading", "streaming the snapshot to the store"),
        "fetch" => Cause::new("Fetching", "fetching and checking the snapshot"),
        "prune" => Cause::new("Pruning", "deleting the stored object"),
        "restore" => Cause::new("Writing", "writing a member's data from the snapshot"),
        _ => Cause::new("Copying", "copying the claim and replaying its log"),
    };
    let last_line = LogParams { container: Some(container.clone()), tail_lines: Some(1), ..Default::default() };
    let line = tokio::time::timeout(std::time::Duration::from_secs(2), shelf.api::<Pod>().logs(pod, &last_line)).await;
    (stage, line.ok().and_then(|line| serde_json::from_str(&line.ok()?).ok()))
}

/// Removes the Jobs of a backup, with their Secrets.
pub async fn clear(shelf: &Shelf) -> kube::Result<usize> {
    tokio::try_join!(shelf.clear::<Job>(), shelf.clear::<Secret>(), shelf.clear::<Pod>()).map(|(jobs, secrets, pods)| jobs + secrets + pods)
}
