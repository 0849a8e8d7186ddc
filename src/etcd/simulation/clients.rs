//! A client of the tenant's etcd. It finds a member through the client Service, and keeps its connection
//! for as long as that works, wherever the Service leads by then.

use super::{
    objects::{PODS, SERVICES},
    raft::Write,
    world::{TENANT, World},
};

#[derive(Default)]
pub struct EtcdClient {
    /// A member's name, and its container.
    connection: Option<(String, u64)>,
}

/// The members that the client Service leads to.
pub fn members_in_service(world: &World) -> Vec<String> {
    let services = world.at_site(SERVICES, TENANT);
    let Some(service) = services
        .iter()
        .find(|service| service.path.name.ends_with("-client"))
    else {
        return Vec::new();
    };
    let selector = service.json["spec"]["selector"].as_object().unwrap();
    let mut pods = world.at_site(PODS, TENANT);
    pods.retain(|pod| {
        selector
            .iter()
            .all(|(key, value)| pod.label(key) == value.as_str())
    });
    pods.iter()
        .filter_map(|pod| pod.label("tapestry.io/member"))
        .map(String::from)
        .collect()
}

impl EtcdClient {
    /// Gives an acknowledged write, and the etcd cluster that took it.
    pub fn write(&mut self, world: &mut World) -> Option<(u64, Write)> {
        let container_of = |name: &str| {
            world
                .raft
                .serves(name)
                .then(|| world.raft.processes[name].container)
        };
        self.connection
            .take_if(|(name, container)| container_of(name) != Some(*container));
        if self.connection.is_none() {
            let mut members = members_in_service(world).into_iter();
            self.connection = members.find_map(|name| Some((name.clone(), container_of(&name)?)));
        }

        let data = world.raft.reachable(&self.connection.as_ref()?.0)?;
        let cluster_id = data.cluster_id;
        let revision = data.keys.revision + 1;
        let write = Write {
            number: world.raft.fresh_number(),
            revision,
        };
        world.raft.commit(cluster_id, |data| {
            data.keys.writes.insert(write);
            data.keys.revision = revision;
        });
        Some((cluster_id, write))
    }
}
