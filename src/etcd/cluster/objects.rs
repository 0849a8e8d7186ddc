//! Reads a cluster's Kubernetes objects, and says what they mean.

use anyhow::Context;
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::{
    apps::v1::StatefulSet,
    batch::v1::Job,
    core::v1::{ConfigMap, PersistentVolumeClaim, Pod, Secret, Service},
    policy::v1::PodDisruptionBudget,
};
use serde::de::DeserializeOwned;

use super::{
    names::{self, Names},
    record::{self, Member, Record},
    render::{REVISION, VOTER, shared::WHOLE},
    world::{Claim, PodState, Seen, World},
};
use crate::{
    etcd::{job, pod},
    k8s::{owned::Shelf, secret_text},
    model::{cluster::EtcdCluster, marks::Marked, status::Cause, units::Quantity},
};

/// On a claim that outlived its cluster.
pub const RETAINED: &str = "tapestry.io/retained";
/// What etcd says when it finds its volume empty, or behind what the leader knows it had.
const SIGNS_OF_WIPING: [&str; 2] = [
    "cannot fetch cluster info from peer urls",
    "Was the raft log corrupted, truncated, or lost",
];

pub struct Objects {
    pub host_secrets: Vec<Secret>,
    pub secrets: Vec<Secret>,
    pub config_maps: Vec<ConfigMap>,
    pub services: Vec<Service>,
    pub budgets: Vec<PodDisruptionBudget>,
    pub sets: Vec<StatefulSet>,
    pub pods: Vec<Pod>,
    pub claims: Vec<PersistentVolumeClaim>,
    pub jobs: Vec<Job>,
}

pub fn named<'a, K: Marked>(objects: &'a [K], name: &str) -> Option<&'a K> {
    objects.iter().find(|object| object.name() == name)
}

/// What a Secret of Tapestry's holds whole.
pub fn whole<T: DeserializeOwned>(secrets: &[Secret], name: &str) -> Option<T> {
    serde_json::from_str(&secret_text(named(secrets, name)?, WHOLE)?).ok()
}

/// The ConfigMap with a cluster's record, and the record.
pub async fn read_record(
    host: &Shelf,
    cluster: &EtcdCluster,
) -> anyhow::Result<Option<(ConfigMap, Record)>> {
    let name = Names::of(cluster, "").record();
    let Some(map) = host.api::<ConfigMap>().get_opt(&name).await? else {
        return Ok(None);
    };
    let text = map
        .data
        .as_ref()
        .and_then(|data| data.get(record::KEY))
        .filter(|_| host.owner.owns(&map));
    let record = text.and_then(|text| serde_json::from_str(text).ok());
    let record = record
        .with_context(|| format!("the ConfigMap {name} is not a record that can be read; delete it, and it is rebuilt from the members"))?;
    Ok(Some((map, record)))
}

impl Objects {
    pub async fn read(host: &Shelf, site: &Shelf, is_placed: bool) -> kube::Result<Self> {
        let elsewhere = async {
            if is_placed {
                host.list().await.map(Some)
            } else {
                Ok(None)
            }
        };
        let (host_secrets, secrets, config_maps, services, budgets, sets, pods, claims, jobs) = tokio::try_join!(
            elsewhere,
            site.list::<Secret>(),
            site.list(),
            site.list(),
            site.list(),
            site.list(),
            site.list(),
            site.list(),
            site.list()
        )?;
        Ok(Self {
            host_secrets: host_secrets.unwrap_or_else(|| secrets.clone()),
            secrets,
            config_maps,
            services,
            budgets,
            sets,
            pods,
            claims,
            jobs,
        })
    }

    /// The record of a new cluster, or what can be rebuilt of one that was lost. Any sign that the
    /// cluster had formed keeps it from being started empty.
    pub fn first_record(&self, cluster: &EtcdCluster, namespace: &str) -> Record {
        let status = &cluster.status;
        let voter_of = |set: &StatefulSet| {
            set.spec
                .as_ref()?
                .template
                .metadata
                .as_ref()?
                .labels
                .as_ref()?
                .get(VOTER)
                .cloned()
        };
        let cluster_id = self
            .sets
            .iter()
            .find_map(voter_of)
            .or(status.cluster_id.clone())
            .and_then(|id| u64::from_str_radix(&id, 16).ok());
        let mut names: Vec<_> = status
            .members
            .iter()
            .map(|member| member.name.as_str())
            .chain(self.sets.iter().map(Marked::name))
            .collect();
        let number = |name: &str| {
            name.rsplit('-')
                .next()
                .and_then(|number| number.parse::<u32>().ok())
        };
        let next_member = names
            .iter()
            .copied()
            .chain(self.claims.iter().map(Marked::name))
            .filter_map(number)
            .max()
            .map_or(0, |last| last.saturating_add(1));
        names.sort_by_key(|name| number(name));
        names.dedup();
        names.retain(|_| cluster_id.is_some());
        let others = self
            .claims
            .iter()
            .map(Marked::name)
            .filter(|claim| !names.contains(claim));
        Record {
            spec: cluster.spec.clone(),
            namespace: namespace.into(),
            token: cluster.instance(),
            cluster_id,
            restored_from: status.restored_from.clone(),
            next_member,
            retained: others
                .map(|claim| {
                    (
                        claim.into(),
                        Timestamp::now() + SignedDuration::from_hours(24),
                    )
                })
                .collect(),
            members: names
                .into_iter()
                .map(|name| Member {
                    name: name.into(),
                    voter: true,
                    started: true,
                    ..Member::default()
                })
                .collect(),
            awaits_restore: cluster_id.is_none()
                && cluster.label(crate::model::marks::RESTORED_BY).is_some(),
            ..Record::default()
        }
    }

    /// All but what only etcd can tell.
    pub fn world(&self, record: &Record, now: Timestamp) -> World {
        let members = record
            .members
            .iter()
            .chain(record.seed())
            .map(|member| member.name.as_str());
        let seen = members
            .chain(self.claims.iter().map(Marked::name))
            .map(|name| (name.to_owned(), self.seen(name, now)))
            .collect();
        let restore_job = record
            .seed()
            .map(|seed| job::state(&names::restore_job(&seed.name), &self.jobs, &self.pods))
            .unwrap_or_default();
        World {
            seen,
            restore_job,
            ..World::default()
        }
    }

    fn seen(&self, name: &str, now: Timestamp) -> Seen {
        let (claim, pod) = (
            named(&self.claims, name),
            named(&self.pods, &names::pod(name)),
        );
        let is_current = |set: &&StatefulSet| {
            set.status
                .as_ref()
                .is_some_and(|status| status.observed_generation == set.metadata.generation)
        };
        let template = |set: &StatefulSet| {
            set.spec
                .as_ref()?
                .template
                .metadata
                .as_ref()?
                .annotations
                .as_ref()?
                .get(REVISION)
                .cloned()
        };
        let capacity = |claim: &PersistentVolumeClaim| {
            Some(
                Quantity::Text(
                    claim
                        .status
                        .as_ref()?
                        .capacity
                        .as_ref()?
                        .get("storage")?
                        .0
                        .clone(),
                )
                .bytes(),
            )
        };
        let is_old = |object: &dyn Marked, seconds| {
            object
                .metadata()
                .creation_timestamp
                .as_ref()
                .is_some_and(|made| made.0 + SignedDuration::from_secs(seconds) < now)
        };
        let no_pod = named(&self.sets, name).filter(|set| pod.is_none() && is_old(*set, 10)).map(|_| {
            Cause::new("NoPod", format!("it has no pod; if that lasts, `kubectl describe statefulset {name}` says what refuses it"))
        });
        let pending =
            claim
                .filter(|claim| capacity(claim).is_none() && is_old(*claim, 5))
                .map(|claim| {
                    let class = claim
                        .spec
                        .as_ref()
                        .and_then(|spec| spec.storage_class_name.as_ref());
                    let why = class.map_or("there is no default StorageClass".into(), |class| {
                format!("the StorageClass {class} does not exist, or has not provided a volume yet")
            });
                    Cause::new("ClaimPending", format!("claim {name} is Pending: {why}"))
                });
        // A fresh pod is unschedulable for a moment, until its claim is bound.
        let obstacle = pod
            .and_then(pod::obstacle)
            .filter(|cause| !cause.message.contains("PersistentVolumeClaim"));
        Seen {
            claim: claim.map(|claim| Claim {
                deleting: claim.is_terminating(),
                capacity: capacity(claim).filter(|bytes| *bytes > 0),
            }),
            template: named(&self.sets, name)
                .filter(is_current)
                .and_then(template),
            pod: pod.map(|pod| pod_state(pod, now)),
            answer: None,
            trouble: obstacle.or(pending).or(no_pod).or(pod.and_then(crash)),
        }
    }
}

/// How etcd last ended, if it is not running now.
fn last_end(pod: &Pod) -> Option<&k8s_openapi::api::core::v1::ContainerStateTerminated> {
    let container = pod::containers(pod).next()?;
    let state = container
        .state
        .as_ref()
        .filter(|state| state.running.is_none())?;
    state
        .terminated
        .as_ref()
        .or(container.last_state.as_ref()?.terminated.as_ref())
}

fn crash(pod: &Pod) -> Option<Cause> {
    let end = last_end(pod).filter(|_| !pod.is_terminating())?;
    Some(match end.reason.as_deref() {
        Some("OOMKilled") => Cause::new(
            "OutOfMemory",
            "it ran out of memory; raise resources.limits.memory",
        ),
        _ if end.exit_code > 128 => Cause::new(
            "Crashed",
            format!("it was killed by the signal {}", end.exit_code - 128),
        ),
        _ => Cause::new(
            "Crashed",
            format!(
                "it ended with the code {}: {}",
                end.exit_code,
                pod::last_words(end.message.as_deref().unwrap_or_default())
            ),
        ),
    })
}

fn pod_state(pod: &Pod, now: Timestamp) -> PodState {
    let container = pod::containers(pod).next();
    let last_words = last_end(pod)
        .filter(|end| end.exit_code <= 128)
        .and_then(|end| end.message.as_deref())
        .unwrap_or_default();
    PodState {
        revision: pod.annotation(REVISION).unwrap_or_default().into(),
        running: container
            .and_then(|container| container.state.as_ref())
            .is_some_and(|state| state.running.is_some()),
        ready: container.is_some_and(|container| container.ready),
        in_service: pod.label(VOTER).is_some(),
        terminating: pod.is_terminating(),
        // The deletion timestamp is the end of the grace period.
        overdue: pod
            .metadata
            .deletion_timestamp
            .as_ref()
            .is_some_and(|end| end.0 + SignedDuration::from_secs(10) < now),
        wiped: SIGNS_OF_WIPING.iter().any(|sign| last_words.contains(sign)),
    }
}
