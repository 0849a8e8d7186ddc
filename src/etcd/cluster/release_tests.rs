//! Plans from the clusters that each release left in mid-change. Today's planner must go on from
//! where that release stopped, with no restart, deletion or new certificate of its own.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    locations::owner_of,
    names::{Names, RECORD_KEY},
    objects::{KubernetesState, Objects, StoredRecord, named, parse_record},
    observe::observe,
    observed::{EtcdStatus, ListedMember, MemberList, Observed},
    plan::{Inputs, Plan, Trust, plan},
    record::{Record, hex},
    render,
};
use crate::{
    frozen,
    model::{
        cluster::EtcdCluster, metadata::HasMetadata, phase::Phase, policy::Policy,
        restore::EtcdRestore,
    },
    snapshots::{parse, resource},
};

/// Each frozen state, and the phase that it is to go on in.
const STATES: [(&str, Option<Phase>); 4] = [
    ("at-rest", None),
    ("mid-scale", Some(Phase::Scaling)),
    ("mid-rotation", Some(Phase::Upgrading)),
    ("mid-restore", Some(Phase::Restoring)),
];

struct FrozenCluster {
    folder: PathBuf,
    cluster: EtcdCluster,
    names: Names,
    state: KubernetesState,
    restores: Vec<EtcdRestore>,
}

fn items(path: &Path) -> Vec<Value> {
    parse(&frozen::read_json(path)["items"])
}

fn of_kind<K: DeserializeOwned>(items: &[Value], kind: &str) -> Vec<K> {
    items
        .iter()
        .filter(|item| item["kind"] == kind)
        .map(parse)
        .collect()
}

impl FrozenCluster {
    fn open(release: &Path, state: &str) -> Self {
        let folder = release.join("records").join(state);
        let cluster: EtcdCluster = resource(&frozen::read_json(&folder.join("cluster.json")));
        let names = Names::of(&cluster, cluster.namespace());
        let all = items(&folder.join("objects.json"));
        let objects = Objects {
            host_secrets: of_kind(&all, "Secret"),
            secrets: of_kind(&all, "Secret"),
            config_maps: of_kind(&all, "ConfigMap"),
            services: of_kind(&all, "Service"),
            budgets: of_kind(&all, "PodDisruptionBudget"),
            stateful_sets: of_kind(&all, "StatefulSet"),
            pods: of_kind(&all, "Pod"),
            claims: of_kind(&all, "PersistentVolumeClaim"),
            jobs: of_kind(&all, "Job"),
        };
        let config_map = named(&objects.config_maps, &names.record())
            .unwrap()
            .clone();
        let record = parse_record(&config_map).unwrap();
        Self {
            restores: items(&folder.join("restores.json"))
                .iter()
                .map(resource)
                .collect(),
            state: KubernetesState {
                stored: Some(StoredRecord { config_map, record }),
                objects,
                user_ca: None,
            },
            folder,
            cluster,
            names,
        }
    }

    fn record(&self) -> &Record {
        self.state.record().unwrap()
    }

    /// Plans at the moment of the freeze.
    fn plan(&self) -> Plan {
        let now = self.cluster.status.last_sync_time.unwrap();
        let mut observed = observe(&self.state.objects, self.record(), &self.restores, now);
        self.add_etcd_answers(&mut observed);
        let inputs = Inputs {
            cluster: &self.cluster,
            names: &self.names,
            policy: &Policy::default(),
            record: self.record(),
            state: &self.state,
            stored_trust: &Trust::stored_in(&self.state.objects, &self.names),
            observed: &observed,
            restores: &self.restores,
            now,
        };
        plan(inputs).unwrap()
    }

    /// Every member whose pod runs serves, under the leader that status names.
    fn add_etcd_answers(&self, observed: &mut Observed) {
        let mut list = MemberList {
            cluster_id: self.record().cluster_id.unwrap(),
            ..MemberList::default()
        };
        for member in &self.record().members {
            let id = member.id.unwrap();
            if self.cluster.status.leader_id == Some(hex(id)) {
                list.leader = id;
            }
            list.members.push(ListedMember {
                id,
                name: Some(member.name.clone()),
                learner: !member.voter,
            });

            let observation = observed.members.get_mut(&member.name).unwrap();
            if observation.pod_is(|pod| pod.running) {
                observation.status = Some(EtcdStatus {
                    id,
                    cluster_id: list.cluster_id,
                    version: member.config.version.clone(),
                    serves: member.voter,
                    ..EtcdStatus::default()
                });
            }
        }
        observed.member_list = Some(list);
    }
}

fn frozen_clusters() -> Vec<(FrozenCluster, Option<Phase>)> {
    let mut clusters = Vec::new();
    for release in frozen::releases() {
        for (state, phase) in STATES {
            clusters.push((FrozenCluster::open(&release, state), phase));
        }
    }
    clusters
}

#[test]
fn a_released_record_is_written_back_as_it_was() {
    for (frozen, _) in frozen_clusters() {
        let stored = &frozen.state.stored.as_ref().unwrap().config_map;
        let owner = owner_of(&frozen.cluster);
        let written = render::record_config_map(&owner, &frozen.names, frozen.record());
        assert_eq!(
            written.data.unwrap()[RECORD_KEY],
            stored.data.as_ref().unwrap()[RECORD_KEY]
        );
    }
}

#[test]
fn a_released_cluster_goes_on_from_where_it_was() {
    for (frozen, phase) in frozen_clusters() {
        let plan = frozen.plan();
        let place = frozen.folder.display();
        assert_eq!(
            plan.step.activity.as_ref().map(|activity| activity.phase),
            phase,
            "{place}"
        );
        assert_eq!(plan.refusal, None, "{place}");
        assert_eq!(plan.trust_warning, None, "{place}");

        // Each waits for a pod, so there is nothing to do.
        assert_eq!(plan.step.record, *frozen.record(), "{place}");
        assert!(!plan.takes_a_step(), "{place}");
        let changes = plan.objects.unwrap();
        assert_eq!(changes.deletions, [], "{place}");
        assert_eq!(changes.start_restore_job, None, "{place}");
        for member in changes.members {
            assert!(!member.create_claim && !member.grow_claim, "{place}");
            assert_eq!(member.relabel_pod, None, "{place}");
        }
    }
}

#[test]
fn a_released_member_keeps_its_config_hash() {
    for (frozen, _) in frozen_clusters() {
        let now = frozen.cluster.status.last_sync_time.unwrap();
        let observed = observe(&frozen.state.objects, frozen.record(), &[], now);
        for member in frozen.record().running() {
            let released_hash = &observed.member(&member.name).template_hash;
            assert_eq!(
                *released_hash,
                Some(member.config.hash()),
                "{}",
                member.name
            );
        }
    }
}
