//! The request for the Job that writes the seed's claim. The caller adds the keys to its task.

use crate::{
    agent::task::{SeedTask, Target, Task},
    etcd::{
        cluster::{
            names::{self, Names},
            record::ActiveRestore,
        },
        job::{JobRequest, RestoreWork, Work},
    },
    model::{cluster::EtcdClusterSpec, text},
};

pub fn restore_job(
    names: &Names,
    spec: &EtcdClusterSpec,
    restore: &ActiveRestore,
    agent_image: &str,
) -> JobRequest {
    let ActiveRestore { seed, source, .. } = restore;
    let version = seed.config.etcd_version();
    let seed_task = SeedTask {
        name: seed.name.clone(),
        peer_url: names.peer_url(&seed.name),
        cluster_token: text::digest(&restore.id, 16),
        revision_bump: version.can_bump_revision().then_some(restore.revision_bump),
    };

    // A volume can be tied to the node or zone where it is first used.
    let jobs = spec.jobs_beside_members();
    JobRequest {
        name: names::restore_job(&seed.name),
        agent_image: agent_image.into(),
        pod: jobs.applied_to(&names.pod_settings(&seed.config.pod)),
        resources: jobs.resources.unwrap_or_default(),
        proxy: jobs.proxy,
        task: Task {
            target: Some(Target {
                version: seed.config.version.clone(),
                ..Target::of(spec)
            }),
            seed: Some(seed_task),
            ..Task::reading(source)
        },
        work: Work::Restore(Box::new(RestoreWork {
            etcd_image: seed.config.image.clone(),
            etcd_version: version,
            from_claim: source.claim_name.clone(),
            to_claim: Some(seed.name.clone()),
            member_resources: Some(seed.config.resources.clone()),
        })),
    }
}
