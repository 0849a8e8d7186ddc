//! Says what a cluster's Kubernetes objects mean. No I/O. `connections` adds what only etcd can tell.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::{
    apps::v1::StatefulSet,
    core::v1::{ContainerStateTerminated, PersistentVolumeClaim, Pod},
};

use super::{
    claim_marks::ClaimMarks,
    locations::owner_of,
    names::{
        self, CERTIFICATES_ANNOTATION, Names, POD_HASH_ANNOTATION, RETAINED_LABEL, VOTER_LABEL,
    },
    objects::{KubernetesState, Objects, named},
    observed::{
        ClaimObservation, MemberObservation, Observed, PodLabels, PodObservation, SourceCheck,
    },
    pod_version::{ExpectedPod, config_hash},
    record::{Record, from_hex},
    render::QUOTA_FLAG,
};
use crate::{
    etcd::{
        job::{JobState, JobUser},
        pod::status::{containers, is_running, obstacle, summarize_log},
    },
    model::{
        cluster::EtcdCluster,
        labels::Labels,
        metadata::HasMetadata,
        reason::{Cause, Reason},
        restore::EtcdRestore,
        units::Quantity,
    },
};

/// What etcd logs when it finds its volume empty, or behind what the leader knows it had. Its exit
/// code is the same as for any other failure.
const WIPED_VOLUME_MESSAGES: [&str; 2] = [
    "cannot fetch cluster info from peer urls",
    "Was the raft log corrupted, truncated, or lost",
];
/// An exit code above this is a signal's number plus this.
const SIGNAL_BASE: i32 = 128;
/// How long each of these may take before it is reported.
const POD_CREATION: SignedDuration = SignedDuration::from_secs(10);
const CLAIM_BINDING: SignedDuration = SignedDuration::from_secs(5);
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
        let observation = observe_member(objects, &member.name, Some(&expected), now);
        members.insert(member.name.clone(), observation);
    }
    for claim in objects
        .claims
        .iter()
        .filter(|claim| !record.uses_claim(claim.name()))
    {
        members.insert(
            claim.name().into(),
            observe_member(objects, claim.name(), None, now),
        );
    }

    let source_claims = restores
        .iter()
        .filter(|restore| !restore.status.common.is_finished())
        .filter_map(|restore| restore.status.source.as_ref()?.claim_name.clone());
    let restore_job = match record.seed() {
        Some(seed) => JobState::of(
            &names::restore_job(&seed.name),
            &objects.jobs,
            &objects.pods,
        ),
        None => JobState::Absent,
    };
    let service = named(&objects.services, &names.client_service);
    Observed {
        members,
        source_claims: source_claims.collect(),
        restore_job,
        restore_source: check_source(subject, state),
        service_selects: service.and_then(|service| voter_label(&service.spec.as_ref()?.selector)),
        stateful_sets: names_of(&objects.stateful_sets),
        jobs: names_of(&objects.jobs),
        secrets: names_of(&objects.secrets),
        ..Observed::default()
    }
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
    let pod = stateful_set.spec.as_ref()?.template.spec.as_ref()?;
    let mut flags = pod.containers.first()?.command.iter().flatten();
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
    now: Timestamp,
) -> MemberObservation {
    let claim = named(&objects.claims, name);
    let stateful_set = named(&objects.stateful_sets, name);
    let pod = named(&objects.pods, &names::pod(name));

    // A claim that holds the pod back is better described by `pending_claim`.
    let obstacle = pod.and_then(obstacle).filter(|found| !found.is_about_claim);
    let problem = obstacle
        .map(|obstacle| obstacle.cause)
        .or_else(|| pending_claim(claim?, now))
        .or_else(|| match pod {
            Some(pod) => crash(pod),
            None => missing_pod(stateful_set?, now),
        });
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
        problem,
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

fn requested_bytes(claim: &PersistentVolumeClaim) -> Option<i64> {
    let requests = claim.spec.as_ref()?.resources.as_ref()?.requests.as_ref()?;
    Some(Quantity::from(requests.get("storage")?.0.as_str()).bytes())
}

fn capacity_bytes(claim: &PersistentVolumeClaim) -> Option<i64> {
    let capacity = claim.status.as_ref()?.capacity.as_ref()?;
    Some(Quantity::from(capacity.get("storage")?.0.as_str()).bytes())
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
    let container = containers(pod).next();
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
        },
        running: container.is_some_and(is_running),
        ready: container.is_some_and(|container| container.ready),
        terminating: pod.is_terminating(),
        overdue: grace_end.is_some_and(|end| end.0 + POD_REMOVAL < now),
        wiped: last_exit(pod).is_some_and(shows_wiped_volume),
    }
}

/// How etcd last ended, if it is not running now.
fn last_exit(pod: &Pod) -> Option<&ContainerStateTerminated> {
    let container = containers(pod).next()?;
    if is_running(container) {
        return None;
    }
    let present = container.state.as_ref()?.terminated.as_ref();
    present.or_else(|| container.last_state.as_ref()?.terminated.as_ref())
}

fn shows_wiped_volume(exit: &ContainerStateTerminated) -> bool {
    let log = exit.message.as_deref().unwrap_or_default();
    let was_killed = exit.exit_code > SIGNAL_BASE;
    !was_killed && WIPED_VOLUME_MESSAGES.iter().any(|text| log.contains(text))
}

fn crash(pod: &Pod) -> Option<Cause> {
    if pod.is_terminating() {
        return None;
    }
    let exit = last_exit(pod)?;
    if exit.reason.as_deref() == Some("OOMKilled") {
        let message = "it ran out of memory; raise resources.limits.memory";
        return Some(Cause::new(Reason::OutOfMemory, message));
    }
    let message = if exit.exit_code > SIGNAL_BASE {
        format!(
            "it was killed by the signal {}",
            exit.exit_code - SIGNAL_BASE
        )
    } else {
        let summary = summarize_log(exit.message.as_deref().unwrap_or_default());
        format!("it ended with the code {}: {summary}", exit.exit_code)
    };
    Some(Cause::new(Reason::Crashed, message))
}

fn pending_claim(claim: &PersistentVolumeClaim, now: Timestamp) -> Option<Cause> {
    if capacity_bytes(claim).is_some() || !is_older_than(claim, CLAIM_BINDING, now) {
        return None;
    }
    let class = claim
        .spec
        .as_ref()
        .and_then(|spec| spec.storage_class_name.as_ref());
    let why = match class {
        Some(class) => {
            format!("the StorageClass {class} does not exist, or has not provided a volume yet")
        }
        None => "there is no default StorageClass".into(),
    };
    let message = format!("claim {} is Pending: {why}", claim.name());
    Some(Cause::new(Reason::ClaimPending, message))
}

fn missing_pod(stateful_set: &StatefulSet, now: Timestamp) -> Option<Cause> {
    if !is_older_than(stateful_set, POD_CREATION, now) {
        return None;
    }
    let message = format!(
        "it has no pod; if that lasts, `kubectl describe statefulset {}` says what refuses it",
        stateful_set.name()
    );
    Some(Cause::new(Reason::NoPod, message))
}

fn is_older_than(object: &impl HasMetadata, age: SignedDuration, now: Timestamp) -> bool {
    let created = object.metadata().creation_timestamp.as_ref();
    created.is_some_and(|created| created.0 + age < now)
}
