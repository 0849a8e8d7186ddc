//! The Job that takes, prunes, restores or merges a snapshot. It runs once: Kubernetes never retries it.

use k8s_openapi::{
    api::{
        batch::v1::{Job, JobSpec},
        core::v1::{
            Container, EmptyDirVolumeSource, PersistentVolumeClaimVolumeSource, PodSpec,
            PodTemplateSpec, SecretVolumeSource, Volume,
        },
    },
    apimachinery::pkg::apis::meta::v1::ObjectMeta,
};

use super::{
    resources::{with_default_requests, with_room_for},
    store_claim::beside_recorder,
};
use crate::{
    agent::task::{self, SeedTask},
    etcd::{
        job::{
            deadline::FIRST_DEADLINE_SECONDS,
            request::{JobContainer, JobRequest, RestoreWork, SETTINGS_HASH_ANNOTATION, Work},
        },
        pod::spec::{mount, requirements, restricted_container, restricted_pod},
    },
    k8s::owner::Owner,
    model::{
        labels,
        pod::{PodSettings, Resources},
        storage::Destination,
    },
};

pub const GRACE_SECONDS: i64 = 5;

pub fn job(owner: &Owner, request: &JobRequest) -> Job {
    let annotations = labels::from_pairs([(SETTINGS_HASH_ANNOTATION, &request.settings_hash())]);
    Job {
        metadata: owner.annotated_metadata(&request.name, annotations),
        spec: Some(JobSpec {
            active_deadline_seconds: Some(FIRST_DEADLINE_SECONDS),
            ..run_once(owner, &request.pod, pod_spec(request))
        }),
        status: None,
    }
}

pub fn pod_metadata(owner: &Owner, settings: &PodSettings) -> ObjectMeta {
    let mut pod_labels = settings.safe_labels();
    pod_labels.extend(owner.labels());
    pod_labels.insert(labels::TENANT.into(), owner.tenant().into());
    ObjectMeta {
        name: None,
        labels: Some(pod_labels),
        ..owner.annotated_metadata("", settings.safe_annotations())
    }
}

pub fn run_once(owner: &Owner, settings: &PodSettings, pod: PodSpec) -> JobSpec {
    let pod = PodSpec {
        restart_policy: Some("Never".into()),
        termination_grace_period_seconds: Some(GRACE_SECONDS),
        ..pod
    };

    JobSpec {
        backoff_limit: Some(0),
        template: PodTemplateSpec {
            metadata: Some(pod_metadata(owner, settings)),
            spec: Some(pod),
        },
        ..JobSpec::default()
    }
}

pub fn pod_spec(request: &JobRequest) -> PodSpec {
    let location = request.task.location.as_ref();
    let destination = location.map(|location| &location.destination);
    let service_account = destination.and_then(Destination::service_account);
    let volumes = volumes(request, destination);

    let containers = Containers {
        agent_image: &request.agent_image,
        volumes: &volumes,
        resources: with_default_requests(&request.resources),
    };
    let (init_containers, last_container) = match &request.work {
        Work::Snapshot => (Vec::new(), containers.agent(JobContainer::Snapshot)),
        Work::Prune => (Vec::new(), containers.agent(JobContainer::Prune)),
        Work::Check => (Vec::new(), containers.agent(JobContainer::Check)),
        Work::Record => (Vec::new(), containers.agent(JobContainer::Record)),
        Work::Merge => (Vec::new(), containers.agent(JobContainer::Merge)),
        Work::Inspect => (Vec::new(), containers.agent(JobContainer::Inspect)),
        Work::Stage => (Vec::new(), containers.agent(JobContainer::Stage)),
        Work::Restore(work) if work.is_done_by_the_agent() => {
            let container = containers.agent(JobContainer::Restore);
            (Vec::new(), containers.with_room(container, work))
        }
        Work::Restore(work) => {
            let container = containers.etcdutl(work, request.task.seed.as_ref());
            (
                containers.get_snapshot(work),
                containers.with_room(container, work),
            )
        }
    };
    let mut pod = PodSpec {
        service_account_name: service_account.map(String::from),
        init_containers: Some(init_containers),
        containers: vec![last_container],
        volumes: Some(volumes.into_iter().map(|mounted| mounted.volume).collect()),
        ..restricted_pod(&request.pod)
    };
    if let Some(local) = destination.and_then(|destination| destination.local.as_ref()) {
        pod.affinity.get_or_insert_default().pod_affinity =
            Some(beside_recorder(&local.claim_name));
    }
    pod
}

/// A volume, and where every container mounts it.
struct MountedVolume {
    path: &'static str,
    volume: Volume,
}

fn volumes(request: &JobRequest, destination: Option<&Destination>) -> Vec<MountedVolume> {
    let mut volumes = Vec::new();
    let mut add = |path, volume| volumes.push(MountedVolume { path, volume });

    add(task::FOLDER, secret_volume("task", &request.name));
    if let Some(local) = destination.and_then(|destination| destination.local.as_ref()) {
        let store = claim_volume("store", &local.claim_name, Access::ReadWrite);
        add(task::LOCAL_STORE, store);
    }
    if matches!(
        request.work,
        Work::Restore(_) | Work::Merge | Work::Inspect | Work::Stage
    ) {
        add(task::SCRATCH, empty_volume("scratch"));
    }
    if let Work::Restore(work) = &request.work {
        let data = match &work.to_claim {
            Some(claim) => claim_volume("data", claim, Access::ReadWrite),
            None => empty_volume("data"),
        };
        add(task::DATA_VOLUME, data);
        if let Some(claim) = &work.from_claim {
            add(
                task::SOURCE,
                claim_volume("source", claim, Access::ReadOnly),
            );
        }
    }
    volumes
}

#[derive(PartialEq)]
enum Access {
    ReadOnly,
    ReadWrite,
}

fn claim_volume(name: &str, claim: &str, access: Access) -> Volume {
    Volume {
        name: name.into(),
        persistent_volume_claim: Some(PersistentVolumeClaimVolumeSource {
            claim_name: claim.into(),
            read_only: Some(access == Access::ReadOnly),
        }),
        ..Volume::default()
    }
}

fn secret_volume(name: &str, secret: &str) -> Volume {
    Volume {
        name: name.into(),
        secret: Some(SecretVolumeSource {
            secret_name: Some(secret.into()),
            ..SecretVolumeSource::default()
        }),
        ..Volume::default()
    }
}

fn empty_volume(name: &str) -> Volume {
    Volume {
        name: name.into(),
        empty_dir: Some(EmptyDirVolumeSource::default()),
        ..Volume::default()
    }
}

struct Containers<'a> {
    agent_image: &'a str,
    volumes: &'a [MountedVolume],
    resources: Resources,
}

impl Containers<'_> {
    /// The containers that leave a checked snapshot in the scratch volume.
    fn get_snapshot(&self, work: &RestoreWork) -> Vec<Container> {
        if work.from_claim.is_none() {
            return vec![self.agent(JobContainer::Fetch)];
        }
        // A member's database file can lag its log, so the log is replayed on a copy, and that copy
        // is snapshotted.
        vec![
            self.agent(JobContainer::Copy),
            self.replay(work),
            self.agent(JobContainer::Recover),
        ]
    }

    fn agent(&self, name: JobContainer) -> Container {
        Container {
            args: Some(vec!["agent".into(), name.as_ref().into()]),
            ..self.base(name, self.agent_image)
        }
    }

    fn replay(&self, work: &RestoreWork) -> Container {
        let command = [
            "/usr/local/bin/etcd",
            "--force-new-cluster",
            "--logger=zap",
            // No quota: the default would make it refuse the writes in a large database's log.
            "--quota-backend-bytes=-1",
            "--data-dir",
            task::COPY,
        ];
        Container {
            command: Some(command.map(String::from).into()),
            // This makes an init container a sidecar.
            restart_policy: Some("Always".into()),
            ..self.base(JobContainer::Replay, &work.etcd_image)
        }
    }

    fn etcdutl(&self, work: &RestoreWork, seed: Option<&SeedTask>) -> Container {
        let program = if work.etcd_version.minor < 5 {
            "/usr/local/bin/etcdctl"
        } else {
            "/usr/local/bin/etcdutl"
        };
        let fixed = [
            program,
            "snapshot",
            "restore",
            task::SNAPSHOT,
            // The agent has checked the hash as it wrote the file.
            "--skip-hash-check",
            "--data-dir",
            task::DATA_DIR,
        ];
        let mut command = Vec::from(fixed.map(String::from));
        command.extend(seed.map(flags_for).unwrap_or_default());
        Container {
            command: Some(command),
            ..self.base(JobContainer::Restore, &work.etcd_image)
        }
    }

    /// The container that writes a member's claim asks for as much as the member will.
    fn with_room(&self, mut container: Container, work: &RestoreWork) -> Container {
        if let Some(member) = &work.member_resources {
            let resources = with_room_for(self.resources.clone(), member);
            container.resources = Some(requirements(&resources));
        }
        container
    }

    fn base(&self, name: JobContainer, image: &str) -> Container {
        let mounts = self.volumes.iter();
        let mounts = mounts.map(|mounted| mount(&mounted.volume.name, mounted.path));
        Container {
            volume_mounts: Some(mounts.collect()),
            resources: Some(requirements(&self.resources)),
            ..restricted_container(name.as_ref(), image)
        }
    }
}

fn flags_for(seed: &SeedTask) -> Vec<String> {
    let SeedTask { name, peer_url, .. } = seed;
    let mut flags = vec![
        format!("--name={name}"),
        format!("--initial-cluster={name}={peer_url}"),
        format!("--initial-advertise-peer-urls={peer_url}"),
        format!("--initial-cluster-token={}", seed.cluster_token),
    ];
    if let Some(bump) = seed.revision_bump {
        flags.push(format!("--bump-revision={bump}"));
        flags.push("--mark-compacted".into());
    }
    flags
}
