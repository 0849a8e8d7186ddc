//! What Kubernetes does by itself: binds and releases claims, makes and ends pods, and starts etcd in
//! them as the bootstrap ConfigMap says.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{
    objects::{CLAIMS, CONFIG_MAPS, JOBS, Object, PODS, STATEFUL_SETS, path},
    raft::{Data, Exit, Keys, Membership, Process},
    world::World,
};
use crate::model::text;

pub const NO_SUCH_VERSION: &str = "3.5.999";

/// One of etcd's IDs, which follow from a cluster's token and its members' names.
pub fn etcd_id(inputs: &str) -> u64 {
    u64::from_str_radix(&text::digest(inputs, 8), 16).unwrap()
}

/// The data of the member `name` of a cluster that has just been formed or restored.
pub fn first_data(token: &str, members: &[&str], name: &str, keys: Keys) -> Data {
    let membership = |member: &str| Membership {
        id: etcd_id(&format!("{token} {member}")),
        learner: false,
    };
    Data {
        cluster_id: etcd_id(&format!("{token} {members:?}")),
        member_id: membership(name).id,
        members: members
            .iter()
            .map(|member| (member.to_string(), membership(member)))
            .collect(),
        log: Vec::new(),
        keys,
    }
}

fn member_of(pod: &Object) -> Option<&str> {
    pod.label("tapestry.io/member")
}

impl World {
    pub fn run_kubernetes(&mut self) {
        self.end_pods();
        self.tend_claims();
        for stateful_set in self.objects.list(STATEFUL_SETS, "") {
            self.tend_stateful_set(&stateful_set);
        }

        let mut pods = self.objects.list(PODS, "");
        pods.retain(|pod| {
            member_of(pod).is_some_and(|member| !self.on_dead_nodes.contains(member))
        });
        self.exits.clear();
        for pod in &pods {
            self.start_etcd(pod);
        }
        let exits = self.raft.settle();
        self.exits.extend(exits);
        for pod in &pods {
            self.report(pod);
        }
    }

    fn end_pods(&mut self) {
        let mut running = BTreeSet::new();
        for pod in self.objects.list(PODS, "") {
            let owner = &pod.json["metadata"]["ownerReferences"][0];
            let plural = if owner["kind"] == "Job" {
                JOBS
            } else {
                STATEFUL_SETS
            };
            let name = owner["name"].as_str().unwrap();
            let has_owner = self
                .objects
                .get(&path(plural, &pod.path.namespace, name))
                .is_some_and(|found| owner["uid"] == found.uid());
            if has_owner && !pod.is_terminating() {
                running.insert(name.to_owned());
            } else if self.on_dead_nodes.contains(name) {
                self.objects.delete(&pod.path);
            } else {
                self.objects.remove(&pod.path);
            }
        }
        self.raft
            .processes
            .retain(|member, _| running.contains(member));
    }

    fn tend_claims(&mut self) {
        for claim in self.objects.list(CLAIMS, "") {
            let pod = path(
                PODS,
                &claim.path.namespace,
                &format!("{}-0", claim.path.name),
            );
            if claim.is_terminating() && self.objects.get(&pod).is_none() {
                self.raft.volumes.remove(claim.uid());
                self.objects.remove(&claim.path);
            } else if claim.json["status"].is_null() {
                let capacity = &claim.json["spec"]["resources"]["requests"];
                self.objects
                    .patch(&claim.path, &json!({"status": {"capacity": capacity}}));
            }
        }
    }

    fn tend_stateful_set(&mut self, stateful_set: &Object) {
        let generation = &stateful_set.json["metadata"]["generation"];
        if stateful_set.json["status"]["observedGeneration"] != *generation {
            let status = json!({"status": {"observedGeneration": generation, "replicas": 1}});
            self.objects.patch(&stateful_set.path, &status);
        }

        let name = &stateful_set.path.name;
        let namespace = &stateful_set.path.namespace;
        let pod = path(PODS, namespace, &format!("{name}-0"));
        let claim = self.objects.get(&path(CLAIMS, namespace, name));
        if self.objects.get(&pod).is_none() && claim.is_some_and(|claim| !claim.is_terminating()) {
            let template = &stateful_set.json["spec"]["template"];
            let container = &template["spec"]["containers"][0];
            let mut metadata = template["metadata"].clone();
            metadata["ownerReferences"] =
                json!([{"kind": "StatefulSet", "name": name, "uid": stateful_set.uid()}]);
            let spec = json!({"containers": [{"name": "etcd", "image": container["image"]}]});
            self.objects
                .put(&pod, json!({"metadata": metadata, "spec": spec}));
        }
    }

    fn start_etcd(&mut self, pod: &Object) {
        let name = member_of(pod).unwrap();
        let claim = self.objects.get(&path(CLAIMS, &pod.path.namespace, name));
        let Some(claim) = claim.filter(|_| version_of(pod) != NO_SUCH_VERSION) else {
            self.raft.processes.remove(name);
            return;
        };
        assert_eq!(
            claim.tenant(),
            pod.tenant(),
            "a member runs on another tenant's claim"
        );
        if self
            .raft
            .processes
            .get(name)
            .is_some_and(|process| process.pod == pod.uid() && process.volume == claim.uid())
        {
            return;
        }
        self.raft.processes.remove(name);
        if self.held_down.contains(name) {
            self.exits.insert(name.into(), Exit::Other);
            return;
        }

        if !self.raft.volumes.contains_key(claim.uid()) {
            match self.bootstrap(&pod.path.namespace, name) {
                Ok(data) => {
                    self.have_joined.insert(data.member_id);
                    self.raft.volumes.insert(claim.uid().into(), data);
                }
                Err(exit) => {
                    self.exits.insert(name.into(), exit);
                    return;
                }
            }
        }
        let process = Process {
            pod: pod.uid().into(),
            volume: claim.uid().into(),
            version: version_of(pod).into(),
            container: self.raft.fresh_number(),
        };
        self.raft.processes.insert(name.into(), process);
    }

    /// What etcd makes of an empty volume.
    fn bootstrap(&self, namespace: &str, name: &str) -> Result<Data, Exit> {
        let (prefix, _) = name.rsplit_once('-').unwrap();
        let config_map = self.objects.get(&path(
            CONFIG_MAPS,
            namespace,
            &format!("{prefix}-bootstrap"),
        ));
        let settings = &config_map.ok_or(Exit::Other)?.json["data"];
        let entries = settings[name].as_str().ok_or(Exit::Other)?.split(',');
        let members: Vec<_> = entries
            .map(|entry| entry.split_once('=').unwrap().0)
            .collect();

        if settings["state"] == "new" {
            let keys = Keys {
                revision: 1,
                ..Keys::default()
            };
            let data = first_data(settings["token"].as_str().unwrap(), &members, name, keys);
            let is_known = self.have_joined.contains(&data.member_id)
                && self.raft.leaders.contains_key(&data.cluster_id);
            return if is_known { Err(Exit::Other) } else { Ok(data) };
        }
        let peer = members
            .iter()
            .find_map(|member| self.raft.reachable(member))
            .ok_or(Exit::Wiped)?;
        let leader = self.raft.leader_data(peer.cluster_id).ok_or(Exit::Other)?;
        let own = leader.members.get(name).ok_or(Exit::Other)?;
        if self.have_joined.contains(&own.id) {
            return Err(Exit::Wiped);
        }
        Ok(Data {
            member_id: own.id,
            ..leader.clone()
        })
    }

    fn report(&mut self, pod: &Object) {
        let name = member_of(pod).unwrap();
        let mut container = json!({"name": "etcd", "ready": false});
        if let Some(process) = self.raft.processes.get(name) {
            container["state"] = json!({"running": {}});
            container["ready"] = json!(true);
            container["containerID"] = json!(process.container.to_string());
        } else {
            container["state"] = state_without_etcd(self.exits.get(name));
        }
        if pod.json["status"]["containerStatuses"][0] != container {
            let status =
                json!({"status": {"podIP": "192.0.2.1", "containerStatuses": [container]}});
            self.objects.patch(&pod.path, &status);
        }
    }
}

fn version_of(pod: &Object) -> &str {
    let image = pod.json["spec"]["containers"][0]["image"].as_str().unwrap();
    image.rsplit_once(":v").unwrap().1
}

fn state_without_etcd(exit: Option<&Exit>) -> Value {
    match exit {
        None => json!({"waiting": {"reason": "ErrImagePull"}}),
        Some(Exit::Other) => json!({"terminated": {"exitCode": 1, "message": "failed"}}),
        Some(Exit::Wiped) => {
            json!({"terminated": {"exitCode": 1, "message": "cannot fetch cluster info from peer urls"}})
        }
    }
}
