//! What the tenant asks for.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{
    events::Request,
    kubelet::NO_SUCH_VERSION,
    objects::{BACKUPS, CLAIMS, CLUSTERS, Object, RESTORES, SECRETS, path},
    simulator::Simulator,
    world::{BINDING, CLUSTER, TENANT},
};

pub const VERSION: &str = "3.5.30";
const SCHEDULE: &str = "schedule";
const LATE_SECRET: &str = "late";

/// A resource as it is once it has its ID and its finalizer.
pub fn resource(id: &str, spec: Value) -> Value {
    json!({
        "metadata": {"annotations": {"tapestry.io/id": id}, "finalizers": ["etcd.etcd.io/finalizer"]},
        "spec": spec,
    })
}

pub fn backup_spec() -> Value {
    json!({"clusterName": CLUSTER, "storageType": "S3", "s3": {"bucket": "backups", "credentialsSecret": "keys"}})
}

impl Simulator {
    /// Names sort in the order of the requests.
    pub fn fresh_name(&mut self) -> String {
        self.requests_made += 1;
        format!("n{:03}", self.requests_made)
    }

    pub fn create_cluster(&mut self, tenant: &str, size: u32) {
        let id = self.fresh_name();
        let mut spec = json!({"size": size, "version": VERSION, "security": {"tls": {"enabled": self.has_tls}}});
        let mut world = self.world.lock();
        if world.is_placed {
            spec["placement"] = json!({"clusterBinding": BINDING});
        }
        world
            .objects
            .put(&path(CLUSTERS, tenant, CLUSTER), resource(&id, spec));
        let keys = json!({"data": {"AWS_ACCESS_KEY_ID": "a2V5", "AWS_SECRET_ACCESS_KEY": "a2V5"}});
        world.objects.put(&path(SECRETS, tenant, "keys"), keys);
    }

    pub fn patch_cluster(&mut self, patch: Value) {
        self.world
            .lock()
            .objects
            .patch(&path(CLUSTERS, TENANT, CLUSTER), &patch);
    }

    fn ask_cluster(&mut self, action: &str, token: &str) {
        let key = format!("tapestry.io/request-{action}");
        self.patch_cluster(json!({"metadata": {"annotations": {key: token}}}));
    }

    pub fn pick_object(&mut self, plural: &'static str) -> Option<Arc<Object>> {
        let world = self.world.lock();
        let objects = match plural {
            CLAIMS => world.at_site(plural, TENANT),
            _ => world.objects.list(plural, TENANT),
        };
        drop(world);
        self.pick(objects)
    }

    /// `None` if there is nothing to ask it of.
    pub fn request(&mut self, request: Request) -> Option<()> {
        let name = self.fresh_name();
        let cluster = self.world.lock().cluster();
        match request {
            Request::Resize => {
                let size = self.pick(vec![1, 1, 3, 3, 3, 5]);
                self.patch_cluster(json!({"spec": {"size": size}}));
            }
            Request::Upgrade => {
                let version = self.pick(vec!["3.5.28", VERSION, NO_SUCH_VERSION]);
                self.patch_cluster(json!({"spec": {"version": version}}));
            }
            Request::ReplaceMember => {
                let claim = self.pick_object(CLAIMS)?;
                self.ask_cluster("replace", &claim.path.name);
            }
            Request::RotateCa => self.ask_cluster("rotate-ca", &name),
            Request::TogglePause => {
                let is_paused = cluster?.json["spec"]["paused"] == true;
                self.patch_cluster(json!({"spec": {"paused": !is_paused}}));
            }
            Request::BackUp => {
                let mut spec = backup_spec();
                spec["deletionPolicy"] = json!(self.pick(vec!["Retain", "Delete"]));
                self.world
                    .lock()
                    .objects
                    .put(&path(BACKUPS, TENANT, &name), resource(&name, spec));
            }
            Request::RunSchedule => self.run_schedule(&name),
            Request::DeleteBackup => {
                let backup = self.pick_object(BACKUPS)?;
                self.world.lock().objects.delete(&backup.path);
            }
            Request::RestoreBackup => {
                let backup = self.pick_object(BACKUPS)?;
                self.restore(&name, json!({"backupName": backup.path.name}));
            }
            Request::RestoreClaim => {
                let claim = self.pick_object(CLAIMS)?;
                self.restore(&name, json!({"claimName": claim.path.name}));
            }
            Request::RestoreLater => {
                let backup = self.pick_object(BACKUPS)?;
                self.restore(
                    &name,
                    json!({"backupName": backup.path.name, "identitySecret": LATE_SECRET}),
                );
            }
            Request::MakeSecret => {
                let secret = json!({"data": {"identity": "a2V5"}});
                self.world
                    .lock()
                    .objects
                    .put(&path(SECRETS, TENANT, LATE_SECRET), secret);
            }
            Request::CancelRestore => self.cancel_restore()?,
            Request::AcceptChoice => {
                let choice = self.pick(cluster?.json["status"]["choices"].as_array()?.clone())?;
                let id = choice["id"].as_str()?;
                self.oracle.accepted = Some(id.into());
                self.ask_cluster("accept", id);
            }
            Request::DeleteCluster => self.world.lock().objects.delete(&cluster?.path),
        }
        Some(())
    }

    pub fn make_cluster_again(&mut self) {
        self.oracle.entitle_to(None, None);
        self.copies.clear();
        self.create_cluster(TENANT, 1);
    }

    fn run_schedule(&mut self, token: &str) {
        let schedule = path(BACKUPS, TENANT, SCHEDULE);
        let mut world = self.world.lock();
        if world.objects.get(&schedule).is_none() {
            let mut spec = backup_spec();
            spec["schedule"] = json!("0 0 1 1 *");
            spec["retentionPolicy"] = json!({"maxBackups": 1});
            world.objects.put(&schedule, resource(token, spec));
        }
        world.objects.patch(
            &schedule,
            &json!({"metadata": {"annotations": {"tapestry.io/request-run": token}}}),
        );
    }

    fn restore(&mut self, name: &str, mut spec: Value) {
        spec["clusterName"] = json!(CLUSTER);
        spec["restoreType"] = json!("Replace");
        self.world
            .lock()
            .objects
            .put(&path(RESTORES, TENANT, name), resource(name, spec));
        self.oracle.open_restores.push(name.into());
    }

    fn cancel_restore(&mut self) -> Option<()> {
        let restore = self.pick_object(RESTORES)?;
        let way = self.pick(vec!["delete", "abandon", "request-cancel"])?;
        let objects = &mut self.world.lock().objects;
        if way != "delete" {
            let annotation = format!("tapestry.io/{way}");
            objects.patch(
                &restore.path,
                &json!({"metadata": {"annotations": {annotation: "true"}}}),
            );
        }
        if way != "request-cancel" {
            objects.delete(&restore.path);
        }
        Some(())
    }
}
