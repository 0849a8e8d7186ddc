//! Every object that a cluster's record becomes.

use serde_json::json;

use super::{
    furnish::Furnisher,
    names::Names,
    objects::Objects,
    record::{self, Record, Stage},
    render::shared,
    trust::Trust,
    world::World,
};
use crate::{
    k8s::owned::{Owner, Shelf},
    model::{cluster::EtcdCluster, object::to_json},
    snapshots::{check, parse, resource, written},
};
use k8s_openapi::api::core::v1::{ConfigMap, Secret};

#[test]
fn a_record_becomes_the_objects_in_its_snapshot() {
    check("clusters", |given| {
        written(async |host| {
            let cluster: EtcdCluster = resource(&given["cluster"]);
            let record: Record = parse(&given["record"]);
            let trust = Trust {
                authorities: parse(&given["authorities"]),
                certificates: parse(&given["certificates"]),
            };
            let owner = Owner::of(&cluster, "orders");
            let names = Names::of(&cluster, &record.namespace);
            let on_host = Shelf::new(host.client.clone(), "team-a", owner.clone());
            let site = Shelf::new(host.client.clone(), &record.namespace, owner.clone());

            let written_seed = record
                .restoring
                .iter()
                .filter(|restore| restore.stage != Stage::Fetching)
                .map(|restore| &restore.seed);
            let with_data = record
                .members
                .iter()
                .filter(|member| member.started)
                .chain(written_seed);
            let objects = Objects {
                claims: with_data
                    .map(|member| parse(&json!({"metadata": {"name": member.name}})))
                    .collect(),
                host_secrets: vec![],
                secrets: vec![],
                config_maps: vec![],
                services: vec![],
                budgets: vec![],
                sets: vec![],
                pods: vec![],
                jobs: vec![],
            };
            let furnisher = Furnisher {
                host: &on_host,
                site: &site,
                names: &names,
                objects: &objects,
                record: &record,
                world: &World::default(),
                trust: &trust,
                agent_image: "tapestry:1",
            };
            furnisher.furnish().await.unwrap();

            let text = format!("{:#}", to_json(&record));
            let map =
                owner.render::<ConfigMap>(&names.record(), json!({"data": {record::KEY: text}}));
            on_host.swap::<ConfigMap>(&map, None).await.unwrap();
            if let Some(authorities) = &trust.authorities {
                let document = json!(authorities).to_string();
                let secret = shared::secret(
                    &owner,
                    &names.authorities(),
                    "Opaque",
                    [(shared::WHOLE, &document)],
                );
                on_host.swap::<Secret>(&secret, None).await.unwrap();
            }
        })
    });
}
