//! Every object that a backup or a restore makes.

use std::sync::Arc;

use super::{Etcd, backup::Backups, dial::Dial, restore::Restores};
use crate::{
    binding::Bindings,
    k8s::{host::Host, resource::Controller},
    model::{backup::EtcdBackup, kind::Kind, restore::EtcdRestore},
    snapshots::{check, parse, resource, written},
};

fn etcd(host: Arc<Host>) -> Arc<Etcd> {
    Etcd::new(
        host.clone(),
        Bindings::new(host, 1),
        "tapestry:1",
        Dial::Direct,
    )
}

#[test]
fn a_backup_makes_the_job_in_its_snapshot() {
    check("backup-jobs", |given| {
        written(async |host| {
            if let Some(cluster) = parse(&given["cluster"]) {
                host.cache(Kind::EtcdCluster).learn(cluster);
            }
            let backup: EtcdBackup = resource(&given["backup"]);
            let mut status = backup.status.clone();
            let backups = Backups(etcd(host));
            if given["job"] == "prune" {
                backups.clean_up(&backup, &mut status).await.unwrap();
            } else {
                backups.reconcile(&backup, &mut status).await.unwrap();
            }
        })
    });
}

#[test]
fn a_schedule_makes_the_run_in_its_snapshot() {
    check("runs", |given| {
        written(async |host| {
            let schedule: EtcdBackup = resource(&given["schedule"]);
            Backups(etcd(host))
                .reconcile(&schedule, &mut schedule.status.clone())
                .await
                .unwrap();
        })
    });
}

#[test]
fn a_restore_makes_the_cluster_in_its_snapshot() {
    check("restored-clusters", |given| {
        written(async |host| {
            let restore: EtcdRestore = resource(&given["restore"]);
            Restores(etcd(host))
                .reconcile(&restore, &mut restore.status.clone())
                .await
                .unwrap();
        })
    });
}
