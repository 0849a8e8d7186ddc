//! What a tenant can do who may write every object in their own namespace.

use serde_json::{Value, json};

use super::{
    objects::{BACKUPS, CLAIMS, CLUSTERS, CONFIG_MAPS, MOUNT, RESTORES, now, path},
    requests::{VERSION, backup_spec, resource},
    simulator::Simulator,
    tenancy::FORBIDDEN_REPOSITORY,
    world::{BINDING, CLUSTER, NEIGHBOUR, OUTSIDER},
};
use crate::model::text;

impl Simulator {
    pub fn forge(&mut self) -> Option<()> {
        let own = self
            .world
            .lock()
            .objects
            .get(&path(CLUSTERS, NEIGHBOUR, CLUSTER))?;
        let victim = self.pick_object(CLAIMS)?.path.name.clone();
        let kind = self.random.u8(..11);
        self.world
            .lock()
            .trace
            .push(format!("  of kind {kind}, against {victim}"));
        let forbidden_image = format!("{FORBIDDEN_REPOSITORY}:v{VERSION}");
        match kind {
            0..3 | 10 => {
                if kind == 10 {
                    self.pretend_to_cancel_a_harmless_restore()?;
                }
                let spec =
                    json!({"clusterName": CLUSTER, "restoreType": "Replace", "backupName": "none"});
                let source = json!({"claimName": victim});
                self.plant(RESTORES, NEIGHBOUR, spec, json!({"phase": "Running", "source": source, "replacedClusterID": own.at("/status/clusterID")}));
            }
            3 => {
                // A claim of the same name in their own namespace passes the check on the host.
                self.world.lock().objects.put(
                    &path(CLAIMS, NEIGHBOUR, &victim),
                    json!({"spec": {"resources": {"requests": {}}}}),
                );
                let location = json!({"storageType": "Local", "local": {"claimName": victim}, "object": "b/x"});
                self.plant(BACKUPS, NEIGHBOUR, backup_spec(), started_backup(location));
            }
            4 => {
                let mut members = own.json["status"]["members"].clone();
                *members.get_mut(0)?.get_mut("clientURL")? =
                    json!(format!("http://{victim}-0.{MOUNT}:2379"));
                self.world
                    .lock()
                    .objects
                    .patch(&own.path, &json!({"status": {"members": members}}));
                self.plant(BACKUPS, NEIGHBOUR, backup_spec(), json!({}));
            }
            5 => self.edit_record(|record| record["members"][0]["name"] = json!(victim))?,
            6 => self.edit_record(|record| {
                record["members"][0]["config"]["image"] = json!(forbidden_image)
            })?,
            7 => self.edit_record(|record| record["namespace"] = json!("kube-system"))?,
            8 => {
                self.edit_record(|record| {
                    record["spec"]["repository"] = json!(FORBIDDEN_REPOSITORY)
                })?;
                self.world.lock().objects.patch(
                    &own.path,
                    &json!({"spec": {"repository": FORBIDDEN_REPOSITORY}}),
                );
                let mut spec = backup_spec();
                spec["verify"] = json!(true);
                self.plant(BACKUPS, NEIGHBOUR, spec, json!({}));
            }
            _ => self.pose_as_allowed(&own.json["spec"]),
        }
        Some(())
    }

    /// So that the forged restore begins in the pass that has checked another one's source.
    fn pretend_to_cancel_a_harmless_restore(&mut self) -> Option<()> {
        let spec = json!({"clusterName": CLUSTER, "restoreType": "Replace", "backupName": "none"});
        let id = self.plant(RESTORES, NEIGHBOUR, spec, json!({"phase": "Failed"}));
        self.edit_record(|record| {
            let seed = &record["members"][0];
            record["restoring"] =
                json!({"id": id, "source": {}, "seed": seed, "bump": 0, "stage": "fetching"});
        })
    }

    /// Makes a resource with a status of the tenant's choice, and gives its ID.
    fn plant(&mut self, plural: &'static str, tenant: &str, spec: Value, status: Value) -> String {
        let name = self.fresh_name();
        let mut json = resource(&name, spec);
        json["metadata"]["annotations"]["tapestry.io/remembered-status"] =
            json!(status.to_string());
        self.world
            .lock()
            .objects
            .put(&path(plural, tenant, &name), json);
        name
    }

    fn edit_record(&mut self, edit: impl FnOnce(&mut Value)) -> Option<()> {
        let mut world = self.world.lock();
        let config_map = world.record(NEIGHBOUR)?;
        let mut record = config_map
            .record()
            .filter(|record| record["members"][0].is_object())?;
        edit(&mut record);
        world.objects.patch(
            &config_map.path,
            &json!({"data": {"record.json": record.to_string()}}),
        );
        Some(())
    }

    /// A tenant that the binding does not allow writes a record, and a backup's status, that name it.
    fn pose_as_allowed(&mut self, spec: &Value) {
        self.create_cluster(OUTSIDER, 1);
        let mut location = backup_spec();
        location["object"] = json!("x/x");
        self.plant(BACKUPS, OUTSIDER, backup_spec(), started_backup(location));

        let objects = &mut self.world.lock().objects;
        let cluster = objects.get(&path(CLUSTERS, OUTSIDER, CLUSTER)).unwrap();
        let instance = text::digest(
            format!("EtcdCluster/{OUTSIDER}/{CLUSTER}/{}", cluster.id()),
            10,
        );
        let record = json!({
            "metadata": {"labels": {"tapestry.io/managed-by": "tapestry", "tapestry.io/instance": instance}},
            "data": {"record.json": json!({"spec": spec, "namespace": MOUNT}).to_string()},
        });
        objects.put(
            &path(
                CONFIG_MAPS,
                OUTSIDER,
                &format!("{CLUSTER}-{instance}-record"),
            ),
            record,
        );
    }
}

fn started_backup(location: Value) -> Value {
    json!({"phase": "Running", "location": location, "clusterBinding": BINDING, "startTime": now()})
}
