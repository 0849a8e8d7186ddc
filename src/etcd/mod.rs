//! Runs etcd: clusters, their backups and their restores.

mod backup;
mod cluster;
pub mod dial;
mod gauges;
mod job;
mod pki;
pub mod pod;
mod restore;
mod site;
#[cfg(test)]
mod snapshot_tests;

use std::{sync::Arc, time::Duration};

use kube::api::DynamicObject;
use site::Sites;

use crate::{
    binding::Bindings,
    k8s::{host::Host, queue::Queue, resource},
    model::{
        kind::{Key, Kind},
        marks::{self, Marked},
    },
};

/// Long enough to defragment a member of the largest size.
const DEADLINE: Duration = Duration::from_secs(20 * 60);

/// What the three controllers share.
pub struct Etcd {
    host: Arc<Host>,
    sites: Sites,
    agent_image: String,
    wakers: Wakers,
}

#[derive(Clone, Default)]
struct Wakers {
    clusters: Queue<Key>,
    backups: Queue<Key>,
    restores: Queue<Key>,
    memos: Arc<cluster::Memos>,
}

impl Wakers {
    fn wake(&self, key: Key) {
        match key.kind {
            Kind::EtcdCluster => {
                self.memos.invalidate(&key);
                self.clusters.wake(key);
            }
            Kind::EtcdBackup => self.backups.wake(key),
            Kind::EtcdRestore => self.restores.wake(key),
            Kind::ClusterBinding | Kind::Secret => {}
        }
    }
}

impl Etcd {
    pub fn new(
        host: Arc<Host>,
        bindings: Arc<Bindings>,
        agent_image: &str,
        dial: dial::Dial,
    ) -> Arc<Self> {
        let wakers = Wakers::default();
        Arc::new(Self {
            sites: Sites::new(host.clone(), bindings, dial, wakers.clone()),
            host,
            agent_image: agent_image.into(),
            wakers,
        })
    }

    /// Wakes a resource that has changed, and those that may be waiting for it.
    pub fn notice(&self, key: &Key, resource: &DynamicObject) {
        let wake = |kind: Kind, name: &str| self.wakers.wake(kind.key(&key.namespace, name));
        let wake_unfinished = |kind| {
            let is_open = |other: &Arc<DynamicObject>| {
                !matches!(
                    other.data["status"]["phase"].as_str(),
                    Some("Completed" | "Failed")
                )
            };
            self.host
                .cache(kind)
                .within(&key.namespace, "")
                .into_iter()
                .filter(is_open)
                .for_each(|other| wake(kind, other.name()));
        };
        self.wakers.wake(key.clone());
        if let Some(cluster) = resource.data["spec"]["clusterName"].as_str() {
            wake(Kind::EtcdCluster, cluster);
        }
        if let Some(schedule) = resource.label(marks::SCHEDULE) {
            wake(Kind::EtcdBackup, schedule);
        }
        if key.kind == Kind::EtcdCluster {
            wake_unfinished(Kind::EtcdRestore);
        }
    }

    /// Never returns.
    pub async fn run(self: Arc<Self>) {
        let (host, wakers) = (&self.host, &self.wakers);
        tokio::join!(
            self.sites.run(),
            gauges::keep_current(host),
            resource::run(
                host.clone(),
                Arc::new(cluster::Clusters::new(self.clone())),
                wakers.clusters.clone(),
                DEADLINE
            ),
            resource::run(
                host.clone(),
                Arc::new(backup::Backups(self.clone())),
                wakers.backups.clone(),
                DEADLINE
            ),
            resource::run(
                host.clone(),
                Arc::new(restore::Restores(self.clone())),
                wakers.restores.clone(),
                DEADLINE
            ),
        );
    }
}
