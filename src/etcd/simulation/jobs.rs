//! Runs Jobs. The agent's own code decides what is stored and pruned; a snapshot is the model's keys.

use std::sync::Arc;

use base64::{Engine, prelude::BASE64_STANDARD};
use object_store::{MultipartUpload, ObjectStoreExt, memory::InMemory};
use serde_json::json;

use super::{
    kubelet::{NO_SUCH_VERSION, first_data},
    members::{hash_of, member_at},
    objects::{CLAIMS, JOBS, Object, PODS, SECRETS, now, path},
    raft::{Data, Keys},
    world::{SharedWorld, World},
};
use crate::{
    agent::{
        for_simulation::{self as agent, BackupManifest, Error, ObjectStorage, Snapshotter},
        task::{Report, SnapshotSource, Task},
    },
    model::{
        hashes::{HashScope, MemberHash},
        text,
    },
};

/// Gives each new Job its pod, and runs those that got one last time. True if any ran.
pub async fn run_jobs(world: &SharedWorld, store: &Arc<InMemory>) -> bool {
    let mut has_run = false;
    let jobs = world.lock().objects.list(JOBS, "");
    for job in jobs {
        let pod_path = path(PODS, &job.path.namespace, &format!("{}-pod", job.path.name));
        let template = &job.json["spec"]["template"];
        let container = &template["spec"]["containers"][0]["name"];
        let status = |state| json!({"containerStatuses": [{"name": container, "state": state}]});

        let pod = world.lock().objects.get(&pod_path);
        let Some(pod) = pod else {
            let mut metadata = template["metadata"].clone();
            metadata["ownerReferences"] =
                json!([{"kind": "Job", "name": job.path.name, "uid": job.uid()}]);
            let mut state = json!({"running": {}});
            if is_trial(&job) && job.text().contains(NO_SUCH_VERSION) {
                state = json!({"waiting": {"reason": "ErrImagePull"}});
            }
            let pod = json!({"metadata": metadata, "status": status(state)});
            world.lock().objects.put(&pod_path, pod);
            continue;
        };
        let is_running = pod.json["status"]["containerStatuses"][0]["state"]["running"].is_object();
        if !is_running || pod.is_terminating() {
            continue;
        }

        let report = perform(world, store, &job)
            .await
            .unwrap_or_else(|error| agent::failure_report(&error));
        let code = i32::from(report.error.is_some());
        let end = json!({"terminated": {"exitCode": code, "message": json!(report).to_string()}});
        world
            .lock()
            .objects
            .patch(&pod_path, &json!({"status": status(end)}));
        has_run = true;
    }
    has_run
}

fn is_trial(job: &Object) -> bool {
    job.json["spec"]["template"]["spec"]["containers"][0]["name"] == "try"
}

async fn perform(
    world: &SharedWorld,
    store: &Arc<InMemory>,
    job: &Object,
) -> Result<Report, Error> {
    if is_trial(job) {
        return Ok(Report::default());
    }
    let task = read_task(&world.lock(), job)?;
    let storage = task
        .location
        .as_ref()
        .map(|location| ObjectStorage::with_client(store.clone(), location))
        .transpose()?;
    let container = &job.json["spec"]["template"]["spec"]["containers"][0];
    match (container["name"].as_str().unwrap(), storage) {
        ("snapshot", Some(storage)) => {
            let connect =
                async |source: &SnapshotSource| choose_member(&world.lock(), source, &task);
            agent::store_once(&storage, &task, connect).await
        }
        ("check", Some(storage)) => agent::check(&storage).await.map(|()| Report::default()),
        ("prune", Some(storage)) => agent::prune(&storage, &task)
            .await
            .map(|()| Report::default()),
        (_, Some(storage)) => {
            let object = storage
                .client
                .get(&storage.object)
                .await
                .map_err(|error| storage.explain(&error))?;
            let keys = serde_json::from_slice(&object.bytes().await.unwrap()).unwrap();
            write_seed(&mut world.lock(), job, &task, keys)
        }
        (_, None) => {
            let mut world = world.lock();
            let source = world.data_on(&job.path.namespace, claim_of(job, "source").unwrap());
            let keys = source.ok_or(Error::EmptyClaim)?.keys.clone();
            write_seed(&mut world, job, &task, keys)
        }
    }
}

fn read_task(world: &World, job: &Object) -> Result<Task, Error> {
    let secret = world
        .objects
        .get(&path(SECRETS, &job.path.namespace, &job.path.name));
    let encoded = secret.ok_or(Error::UnknownTask)?.json["data"]["task.json"].clone();
    let task = BASE64_STANDARD.decode(encoded.as_str().unwrap()).unwrap();
    Ok(serde_json::from_slice(&task).unwrap())
}

/// The claim that a Job mounts as one of its volumes.
fn claim_of<'a>(job: &'a Object, volume: &str) -> Option<&'a str> {
    let mut volumes = job.json["spec"]["template"]["spec"]["volumes"]
        .as_array()?
        .iter();
    volumes.find(|found| found["name"] == volume)?["persistentVolumeClaim"]["claimName"].as_str()
}

fn write_seed(
    world: &mut World,
    job: &Object,
    task: &Task,
    mut keys: Keys,
) -> Result<Report, Error> {
    let Some(name) = claim_of(job, "data") else {
        return Ok(Report::default());
    };
    let seed = task.seed.as_ref().unwrap();
    let claim = world
        .objects
        .get(&path(CLAIMS, &job.path.namespace, name))
        .ok_or(Error::EmptyClaim)?;
    if world.raft.volumes.contains_key(claim.uid()) {
        return Err(Error::ClaimInUse);
    }

    keys.revision += seed.revision_bump.unwrap();
    let data = first_data(&seed.cluster_token, &[name], name, keys);
    world.have_joined.insert(data.member_id);
    world.raft.volumes.insert(claim.uid().into(), data);
    Ok(Report::default())
}

struct ModelSnapshotter {
    data: Data,
    cluster: String,
}

fn choose_member(
    world: &World,
    source: &SnapshotSource,
    task: &Task,
) -> Result<ModelSnapshotter, Error> {
    let data_at = |host: &str| world.raft.reachable(member_at(host)).unwrap();
    let mut hosts = [vec![source.host.clone()], source.others.clone()].concat();
    let voters = hosts.len();
    hosts.retain(|host| {
        world.raft.serves(member_at(host))
            && source.cluster_id == Some(format!("{:x}", data_at(host).cluster_id))
    });
    if hosts.is_empty() {
        return Err(Error::NoHealthyMember {
            last_failure: String::new(),
        });
    }

    let hashes = hosts.iter().map(|host| MemberHash {
        member: host.clone(),
        hash: hash_of(data_at(host)),
        scope: HashScope {
            version: String::new(),
            compacted_revision: 0,
            revision: 0,
        },
    });
    let host = &hosts[agent::sound_member(&hosts, &Vec::from_iter(hashes), voters)?];
    Ok(ModelSnapshotter {
        data: data_at(host).clone(),
        cluster: task.source.clone(),
    })
}

impl Snapshotter for ModelSnapshotter {
    async fn send(&mut self, upload: &mut dyn MultipartUpload) -> Result<BackupManifest, Error> {
        let bytes = serde_json::to_vec(&self.data.keys).unwrap();
        let manifest = BackupManifest {
            format: 1,
            cluster: self.cluster.clone(),
            cluster_id: format!("{:x}", self.data.cluster_id),
            created_at: now(),
            etcd_version: "3.5.30".into(),
            etcd_revision: self.data.keys.revision,
            size: bytes.len() as i64,
            sha256: text::digest(&bytes, 64),
            compression: None,
            age_recipient: None,
            base: None,
        };
        upload.put_part(bytes.into()).await.unwrap();
        Ok(manifest)
    }
}
