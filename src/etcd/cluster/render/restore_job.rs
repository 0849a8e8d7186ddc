//! The request for the Job that writes the seed's claim. The caller adds the keys to its task.

use crate::{
    agent::task::{Target, Task},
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
    let peer_url = names.peer_url(&seed.name);

    let mut flags = vec![
        format!("--name={}", seed.name),
        format!("--initial-cluster={}={peer_url}", seed.name),
        format!("--initial-advertise-peer-urls={peer_url}"),
        // A token of its own gives the restored cluster an ID of its own.
        format!("--initial-cluster-token={}", text::digest(&restore.id, 16)),
    ];
    if version.can_bump_revision() {
        flags.push(format!("--bump-revision={}", restore.revision_bump));
        flags.push("--mark-compacted".into());
    }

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
            ..Task::reading(source)
        },
        work: Work::Restore(Box::new(RestoreWork {
            etcd_image: seed.config.image.clone(),
            etcd_version: version,
            from_claim: source.claim_name.clone(),
            to_claim: Some(seed.name.clone()),
            member_resources: Some(seed.config.resources.clone()),
            flags,
        })),
    }
}
