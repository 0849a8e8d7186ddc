//! What Postgres remembers of each resource, and the bridge's real comparison of that with the resource.

use std::{collections::BTreeMap, sync::Arc};

use serde_json::{Value, json};

use super::{
    objects::{BACKUPS, CLUSTERS, Object, Objects, Path, RESTORES, path},
    worker::key_of,
    world::{CLUSTER, TENANT},
};
use crate::{bridge::witness::later_status, model::labels::SAVED_STATUS};

/// For each name, the last version of its resource that had a status.
#[derive(Default)]
pub struct Rows(BTreeMap<Path, Arc<Object>>);

impl Rows {
    /// Tapestry's own writes never take a status back, so they need not be compared.
    pub fn follow(&mut self, objects: &Objects) {
        self.0.retain(|path, row| {
            objects
                .contents
                .get(path)
                .is_some_and(|resource| resource.id() == row.id())
        });
        for plural in [CLUSTERS, BACKUPS, RESTORES] {
            for resource in objects.list(plural, TENANT) {
                if resource.json["status"].is_object() {
                    self.0.insert(resource.path.clone(), resource);
                }
            }
        }
    }

    /// What the bridge does after anything else has changed the resources.
    pub fn sync(&mut self, objects: &mut Objects) {
        for (path, row) in &self.0 {
            let Some(resource) = objects
                .get(path)
                .filter(|resource| resource.id() == row.id() && !Arc::ptr_eq(resource, row))
            else {
                continue;
            };
            let kind = key_of(row).unwrap().kind;
            let raw = serde_json::from_str(resource.text()).unwrap();
            if let Some(text) = later_status(kind, &row.json["status"], &raw) {
                objects.patch(
                    path,
                    &json!({"metadata": {"annotations": {SAVED_STATUS: text}}}),
                );
            }
        }
        self.follow(objects);
    }

    pub fn high_water_mark(&self) -> &Value {
        let row = self.0.get(&path(CLUSTERS, TENANT, CLUSTER));
        row.map_or(&Value::Null, |row| &row.json["status"]["highWaterMark"])
    }
}
