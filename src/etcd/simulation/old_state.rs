//! What backup tools, GitOps tools and restores of the host do to stored objects.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{
    objects::{BACKUPS, CLUSTERS, JOBS, MOUNT, Object, Objects, PODS, RESTORES},
    simulator::Simulator,
    world::TENANT,
};

/// Writes an old version over the present one, as `kubectl apply` would if it also set status.
fn put_back(objects: &mut Objects, old: &Object) {
    let mut json = old.json.clone();
    match objects.get(&old.path) {
        Some(present) if present.is_terminating() => return,
        Some(present) if old.path.is_custom() && present.id() != old.id() => return,
        Some(present) => {
            for field in ["uid", "creationTimestamp", "finalizers"] {
                json["metadata"][field] = present.json["metadata"][field].clone();
            }
            json["metadata"]
                .as_object_mut()
                .unwrap()
                .retain(|_, value| !value.is_null());
            if old.path.is_custom() {
                json["metadata"]["annotations"]["tapestry.io/id"] = json!(present.id());
            }
        }
        // To make a deleted resource again is to ask for it again.
        None if old.path.is_custom() => return,
        None => {}
    }
    objects.put(&old.path, json);
}

/// An object as a backup tool makes it again, with a label of the tool's own.
fn without_status(object: &Object) -> Value {
    let mut json = object.json.clone();
    json.as_object_mut().unwrap().remove("status");
    json["metadata"]["labels"]["backup.example/restored"] = json!("true");
    if object.path.is_custom() {
        let metadata = json["metadata"].as_object_mut().unwrap();
        metadata
            .retain(|field, _| matches!(field.as_str(), "labels" | "annotations" | "finalizers"));
    }
    json
}

/// Whether a tool would have saved the object with the tenant's.
fn is_saved(object: &Object) -> bool {
    object.tenant() == TENANT && object.path.plural != PODS && !object.is_terminating()
}

impl Simulator {
    fn put_back_one_of(&mut self, is_wanted: impl Fn(&Object) -> bool) -> Option<()> {
        let copy = self.pick((0..self.copies.len()).collect())?;
        let objects = self.copies[copy].objects.values();
        let old = objects
            .filter(|old| is_saved(old) && is_wanted(old))
            .cloned()
            .collect::<Vec<_>>();
        let old = self.pick(old)?;
        let mut world = self.world.lock();
        world.trace.push(format!(
            "  {} {} of copy {copy}",
            old.path.plural, old.path.name
        ));
        put_back(&mut world.objects, &old);
        self.oracle.may_go_back = true;
        Some(())
    }

    pub fn put_an_object_back(&mut self) -> Option<()> {
        self.put_back_one_of(|_| true)
    }

    pub fn put_record_back(&mut self) -> Option<()> {
        self.put_back_one_of(|object| object.path.name.ends_with("-record"))
    }

    /// Only Postgres can tell that everything has gone back, so it must have heard of the present.
    fn pick_whole_copy(&mut self) -> Option<usize> {
        let is_deleted = self
            .world
            .lock()
            .cluster()
            .is_none_or(|cluster| cluster.is_terminating());
        if !self.is_mark_current() || is_deleted {
            return None;
        }
        self.oracle.may_go_back = true;
        let copy = self.pick((0..self.copies.len()).collect())?;
        self.world.lock().trace.push(format!("  to copy {copy}"));
        Some(copy)
    }

    pub fn apply_old_copy(&mut self) -> Option<()> {
        let copy = self.pick_whole_copy()?;
        let mut world = self.world.lock();
        for old in self.copies[copy]
            .objects
            .values()
            .filter(|old| is_saved(old))
        {
            put_back(&mut world.objects, old);
        }
        Some(())
    }

    /// The host's own etcd goes back. The volumes and the bound cluster do not.
    pub fn restore_host(&mut self) -> Option<()> {
        let copy = self.pick_whole_copy()?;
        let old = &self.copies[copy].objects;
        let mut world = self.world.lock();
        let cluster = world.cluster()?;
        old.get(&cluster.path)
            .filter(|old| old.id() == cluster.id())?;

        let present = world.objects.contents.clone();
        for path in present.keys().filter(|path| path.namespace != MOUNT) {
            world.objects.remove(path);
        }
        for (path, object) in old.iter().filter(|(path, _)| path.namespace != MOUNT) {
            // The manual has the resources that were deleted since then deleted again.
            let is_wanted = present
                .get(path)
                .is_some_and(|object| !object.is_terminating());
            if !path.is_custom() || is_wanted {
                world.objects.put(path, object.json.clone());
            }
        }
        // The manual has the worker stopped meanwhile.
        drop(world);
        self.restart_worker();
        Some(())
    }

    /// Postgres forgets a resource that is gone for a moment, so only its annotations remain.
    fn take_away(&mut self, objects: &[Arc<Object>]) {
        let mut world = self.world.lock();
        for object in objects {
            world.objects.remove(&object.path);
            if object.path.plural == CLUSTERS {
                self.oracle.stored_revision = 0;
            }
        }
        self.rows.follow(&world.objects);
    }

    pub fn make_a_resource_again(&mut self) -> Option<()> {
        let plural = self.pick(vec![CLUSTERS, CLUSTERS, BACKUPS, BACKUPS, RESTORES])?;
        let resource = self
            .pick_object(plural)
            .filter(|resource| is_saved(resource) && resource.json["status"].is_object())?;
        let mut json = without_status(&resource);
        let is_ready = resource.condition("Ready")["status"] == "True" && self.is_mark_current();
        let has_record = self.world.lock().record(TENANT).is_some();
        match self.random.u8(..3) {
            // From a manifest in git.
            0 if plural == CLUSTERS && is_ready && has_record && !self.oracle.may_go_back => {
                json["metadata"] = json!({})
            }
            // As an earlier release would have saved it.
            0 if plural == BACKUPS => {
                json["metadata"]["annotations"] = json!({"tapestry.io/id": resource.id()})
            }
            _ => {}
        }

        self.take_away(std::slice::from_ref(&resource));
        let mut world = self.world.lock();
        world.trace.push(format!(
            "  {plural} {} as {:.80}",
            resource.path.name,
            json["metadata"].to_string()
        ));
        world.objects.put(&resource.path, json);
        Some(())
    }

    pub async fn bring_all_back_in_any_order(&mut self) -> Option<()> {
        self.pick_whole_copy()?;
        let contents = self.world.lock().objects.contents.clone();
        let mut objects: Vec<_> = contents.into_values().collect();
        objects.retain(|object| {
            is_saved(object) && object.path.namespace == TENANT && object.path.plural != JOBS
        });
        objects.retain(|object| !object.path.is_custom() || object.json["status"].is_object());
        self.take_away(&objects);
        self.restart_worker();

        self.random.shuffle(&mut objects);
        for object in objects {
            {
                let mut world = self.world.lock();
                if world.objects.get(&object.path).is_none() {
                    world.trace.push(format!(
                        "  back: {} {}",
                        object.path.plural, object.path.name
                    ));
                    world.objects.put(&object.path, without_status(&object));
                }
            }
            if self.random.u8(..3) == 0 {
                self.tick().await;
            }
        }
        Some(())
    }
}
