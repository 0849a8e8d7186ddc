//! Says what a cluster's Kubernetes objects mean. No I/O. `connections` adds what only etcd can tell.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::{
    apps::v1::StatefulSet,
    core::v1::{PersistentVolumeClaim, Pod},
};

use super::{
    claim_marks::ClaimMarks,
    locations::owner_of,
    member_problem::{MemberObjects, has_found_volume_wiped, unready_sidecar},
    names::{
        self, APP_LABEL, APP_NAME, CERTIFICATES_ANNOTATION, ETCD_CONTAINER, Names,
        POD_HASH_ANNOTATION, RETAINED_LABEL, VOTER_LABEL,
    },
    objects::{KubernetesState, Objects, capacity_bytes, etcd_container, named, requested_bytes},
    observed::{
        ClaimObservation, MemberObservation, Observed, PodLabels, PodObservation, SourceCheck,
        TrialObservation,
    },
    pod_version::{ExpectedPod, config_hash},
    record::{Record, from_hex},
    render::QUOTA_FLAG,
};
use crate::{
    etcd::{
        job::{JobState, JobUser, settings_hash},
        pod::status::{container_named, is_running, running_since},
    },
    k8s::warnings::Warnings,
    model::{cluster::EtcdCluster, labels::Labels, metadata::HasMetadata, restore::EtcdRestore},
};

/// How long a pod may take to go, once its grace period has ended.
const POD_REMOVAL: SignedDuration = SignedDuration::from_secs(10);

/// Whose objects are observed.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub cluster: &'a EtcdCluster,
    pub names: &'a Names,
    pub record: &'a Record,
}

/// `restores` are those of the cluster's namespace.
pub fn observe(
    subject: Subject,
    state: &KubernetesState,
    restores: &[EtcdRestore],
    warnings: &Warnings,
    now: Timestamp,
) -> Observed {
    let Subject {
        cluster,
        names,
        record,
    } = subject;
    let objects = &state.objects;
    let owner = owner_of(cluster);

    let mut members = BTreeMap::new();
    for member in record.members_and_seed() {
        let expected = ExpectedPod::of(&owner, names, member);
        let observation = observe_member(objects, &member.name, Some(&expected), warnings, now);
        members.insert(member.name.clone(), observation);
    }
    for claim in objects
        .claims
        .iter()
        .filter(|claim| !record.uses_claim(claim.name()))
    {
        members.insert(
            claim.name().into(),
            observe_member(objects, claim.name(), None, warnings, now),
        );
    }

    let source_claims = restores
        .iter()
        .filter(|restore| !restore.status.common.is_finished())
        .filter_map(|restore| restore.status.source.as_ref()?.claim_name.clone());
    let job_name = record.seed().map(|seed| names::restore_job(&seed.name));
    let restore_job = match &job_name {
        Some(name) => JobState::of(name, &objects.jobs, &objects.pods, warnings),
        None => JobState::Absent,
    };
    let job = job_name.and_then(|name| named(&objects.jobs, &name));
    let service = named(&objects.services, &names.client_service);
    let reported = cluster.status.members.iter();
    let database_sizes = reported.filter_map(|member| member.db_size);
    Observed {
        members,
        last_database_bytes: database_sizes.max().unwrap_or(0),
        source_claims: source_claims.collect(),
        restore_job,
        restore_job_settings: job.and_then(settings_hash).map(String::from),
        restore_source: check_source(subject, state),
        trials: observe_trials(objects, names, warnings, now),
        service_selects: service.and_then(|service| voter_label(&service.spec.as_ref()?.selector)),
        stateful_sets: names_of(&objects.stateful_sets),
        jobs: names_of(&objects.jobs),
        secrets: names_of(&objects.secrets),
        ..Observed::default()
    }
}

fn observe_trials(
    objects: &Objects,
    names: &Names,
    warnings: &Warnings,
    now: Timestamp,
) -> BTreeMap<String, TrialObservation> {
    let mut trials = BTreeMap::new();
    for job in objects.jobs.iter().filter(|job| names.is_trial(job.name())) {
        let created = job.metadata.creation_timestamp.as_ref();
        let trial = TrialObservation {
            state: JobState::of(job.name(), &objects.jobs, &objects.pods, warnings),
            age: now.duration_since(created.map_or(now, |created| created.0)),
        };
        trials.insert(job.name().into(), trial);
    }
    trials
}

/// The source came through a status and a record, both of which the tenant can write.
fn check_source(subject: Subject, state: &KubernetesState) -> Option<SourceCheck> {
    let source = subject.record.fetching_restore()?.source.clone();
    let user = JobUser {
        namespace: subject.cluster.namespace(),
        is_on_bound_cluster: subject.cluster.spec.placement.is_some(),
    };
    let refusal = user
        .check_source(&source, state.source_claim.as_ref())
        .err();
    Some(SourceCheck {
        source,
        refusal: refusal.map(|cause| cause.message),
    })
}

fn quota(stateful_set: &StatefulSet) -> Option<i64> {
    let mut flags = etcd_container(stateful_set)?.command.iter().flatten();
    flags
        .find_map(|flag| flag.strip_prefix(QUOTA_FLAG))?
        .parse()
        .ok()
}

fn voter_label(labels: &Option<Labels>) -> Option<u64> {
    from_hex(labels.as_ref()?.get(VOTER_LABEL)?)
}

fn names_of(objects: &[impl HasMetadata]) -> Vec<String> {
    objects.iter().map(|object| object.name().into()).collect()
}

fn observe_member(
    objects: &Objects,
    name: &str,
    expected: Option<&ExpectedPod>,
    warnings: &Warnings,
    now: Timestamp,
) -> MemberObservation {
    let claim = named(&objects.claims, name);
    let stateful_set = named(&objects.stateful_sets, name);
    let pod = named(&objects.pods, &names::pod(name));

    MemberObservation {
        claim: claim.map(observe_claim),
        votes_in: stateful_set.and_then(|stateful_set| {
            voter_label(
                &stateful_set
                    .spec
                    .as_ref()?
                    .template
                    .metadata
                    .as_ref()?
                    .labels,
            )
        }),
        quota: stateful_set.and_then(quota),
        template_hash: stateful_set.and_then(|stateful_set| template_hash(stateful_set, expected)),
        pod: pod.map(|pod| observe_pod(pod, expected, now)),
        status: None,
        call_error: None,
        silent_work: None,
        problem: MemberObjects {
            claim,
            stateful_set,
            pod,
        }
        .problem(warnings, now),
    }
}

fn observe_claim(claim: &PersistentVolumeClaim) -> ClaimObservation {
    ClaimObservation {
        terminating: claim.is_terminating(),
        retained: claim.label(RETAINED_LABEL).is_some(),
        marks: ClaimMarks::on(claim),
        requested_bytes: requested_bytes(claim).filter(|bytes| *bytes > 0),
        capacity_bytes: capacity_bytes(claim).filter(|bytes| *bytes > 0),
    }
}

/// `None` until the StatefulSet controller has seen the template, as it would still use the old one.
fn template_hash(stateful_set: &StatefulSet, expected: Option<&ExpectedPod>) -> Option<String> {
    if stateful_set.status.as_ref()?.observed_generation != stateful_set.metadata.generation {
        return None;
    }
    let template = &stateful_set.spec.as_ref()?.template;
    Some(config_hash(
        expected,
        template.metadata.as_ref()?,
        template.spec.as_ref(),
    ))
}

fn observe_pod(pod: &Pod, expected: Option<&ExpectedPod>, now: Timestamp) -> PodObservation {
    let container = container_named(pod, ETCD_CONTAINER);
    // The deletion timestamp is the end of the grace period.
    let grace_end = pod.metadata.deletion_timestamp.as_ref();
    let lacks_pod_hash = pod.annotation(POD_HASH_ANNOTATION).is_none();
    let missing_pod_hash = expected
        .filter(|expected| lacks_pod_hash && expected.matches(&pod.metadata, pod.spec.as_ref()))
        .map(|expected| expected.pod_hash.clone());
    PodObservation {
        config_hash: config_hash(expected, &pod.metadata, pod.spec.as_ref()),
        missing_pod_hash,
        container_id: container.and_then(|container| container.container_id.clone()),
        labels: PodLabels {
            voter: pod.label(VOTER_LABEL).map(String::from),
            certificates_hash: pod.annotation(CERTIFICATES_ANNOTATION).map(String::from),
            is_apart: pod.label(APP_LABEL) != Some(APP_NAME),
        },
        running: container.is_some_and(is_running),
        running_for: now.duration_since(container.and_then(running_since).unwrap_or(now)),
        ready: container.is_some_and(|container| container.ready) && unready_sidecar(pod).is_none(),
        terminating: pod.is_terminating(),
        overdue: grace_end.is_some_and(|end| end.0 + POD_REMOVAL < now),
        wiped: has_found_volume_wiped(pod),
    }
}
