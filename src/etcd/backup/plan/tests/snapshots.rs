//! Every object that a backup or a schedule makes.

use serde_json::json;

use crate::{
    etcd::{
        backup::plan::{
            ScheduleObservation,
            job::{BackupJob, job_settings},
            schedule::plan,
        },
        job::render,
        test_resources::{NOW, accepted, job_objects},
    },
    k8s::{owner::Owner, resource::child},
    model::{backup::EtcdBackup, policy::Policy},
    snapshots::{as_sent, check, resource},
};

#[test]
fn a_backup_makes_the_job_in_its_snapshot() {
    check("backup-jobs", |given| {
        let backup: EtcdBackup = resource(&given["backup"]);
        let cluster = given["cluster"]
            .is_object()
            .then(|| accepted(&resource(&given["cluster"]), &[]));
        let job = match given["job"].as_str().unwrap() {
            "snapshot" => BackupJob::Snapshot,
            "verify" => BackupJob::Verify,
            _ => BackupJob::Prune,
        };
        let binding = backup.status.cluster_binding.as_deref();
        let settings = job_settings(&backup, cluster.as_ref(), binding, &Policy::default());
        let request = job.request(&backup, settings, "tapestry:1");
        let owner = Owner::of(&backup, &backup.spec.cluster_name);
        job_objects(&owner, request, &given["readByController"])
    });
}

#[test]
fn a_schedule_makes_the_recorder_in_its_snapshot() {
    check("recorders", |given| {
        let schedule: EtcdBackup = resource(&given["schedule"]);
        let cluster = accepted(&resource(&given["cluster"]), &[]);
        let settings = job_settings(&schedule, Some(&cluster), None, &Policy::default());
        let request = BackupJob::Record.request(&schedule, settings, "tapestry:1");
        let owner = Owner::of(&schedule, &schedule.spec.cluster_name);
        vec![as_sent(render::recorder(&owner, &request))]
    });
}

#[test]
fn a_schedule_makes_the_run_in_its_snapshot() {
    check("runs", |given| {
        let schedule: EtcdBackup = resource(&given["schedule"]);
        let observed = ScheduleObservation::default();
        let plan = plan(&schedule, &observed, NOW).unwrap();
        let run = plan.start.unwrap();
        vec![json!(child(&schedule, &run.name, run.labels, &run.spec))]
    });
}
