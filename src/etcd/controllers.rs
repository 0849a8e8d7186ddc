//! Runs the etcd controllers, and wakes each resource that a change may concern.

use std::sync::Arc;

use kube::api::DynamicObject;
use serde::Deserialize;

use super::{
    accounts::AccountReports,
    backup::BackupController,
    cluster::{ClusterController, GrpcConnector, ObservationCache},
    context::Context,
    gauges,
    policy::PolicyController,
    recorders::Recorders,
    restore::RestoreController,
    sites::Sites,
    store::{StoreController, janitor},
    user::UserController,
};
use crate::{
    binding::Bindings,
    dial::Dial,
    k8s::{controller, host::Host, queue::Queue},
    model::{
        kind::{Key, Kind},
        labels,
        metadata::HasMetadata,
        phase::Phase,
        policy::matches_any,
    },
};

pub struct EtcdControllers {
    context: Arc<Context>,
    queues: Queues,
}

#[derive(Clone, Default)]
struct Queues {
    clusters: Queue<Key>,
    backups: Queue<Key>,
    restores: Queue<Key>,
    users: Queue<Key>,
    stores: Queue<Key>,
    policies: Queue<Key>,
    observations: Arc<ObservationCache>,
}

impl Queues {
    fn wake(&self, key: Key) {
        match key.kind {
            Kind::EtcdCluster => {
                self.observations.invalidate(&key);
                self.clusters.wake(key);
            }
            Kind::EtcdBackup => self.backups.wake(key),
            Kind::EtcdRestore => self.restores.wake(key),
            Kind::EtcdUser => self.users.wake(key),
            Kind::BackupStore => self.stores.wake(key),
            Kind::TenantPolicy => self.policies.wake(key),
            Kind::ClusterBinding | Kind::Secret => {}
        }
    }
}

impl EtcdControllers {
    pub fn new(
        host: Arc<Host>,
        bindings: Arc<Bindings>,
        agent_image: &str,
        dial: Dial,
    ) -> Arc<Self> {
        let queues = Queues::default();
        let bound_clients = Arc::new(move |binding: &str| bindings.client(binding));
        let context = Context {
            sites: Sites::new(host.clone(), bound_clients, dial),
            host,
            recorders: Recorders::default(),
            accounts: AccountReports::waking(queues.users.clone()),
            ledger: Default::default(),
            agent_image: agent_image.into(),
        };
        Arc::new(Self {
            context: Arc::new(context),
            queues,
        })
    }

    /// Wakes a resource that has changed, and those that may be waiting for it.
    pub fn on_resource_change(&self, key: &Key, resource: &DynamicObject) {
        let wake = |kind: Kind, name: &str| self.queues.wake(kind.key(&key.namespace, name));

        self.queues.wake(key.clone());
        if let Some(cluster) = resource.data["spec"]["clusterName"].as_str() {
            if key.kind == Kind::EtcdRestore {
                wake(Kind::EtcdCluster, cluster);
            } else if key.kind == Kind::EtcdUser || Phase::of(resource) == Some(Phase::Completed) {
                // None of its objects follows from a user or a backup, so they need not be read again.
                self.queues
                    .clusters
                    .wake(Kind::EtcdCluster.key(&key.namespace, cluster));
            }
        }
        if let Some(schedule) = resource.label(labels::SCHEDULE) {
            wake(Kind::EtcdBackup, schedule);
        }
        // A restore with a target holds the retention of the schedule that it reads.
        let spec = &resource.data["spec"];
        if spec["target"].is_object()
            && let Some(schedule) = spec["backupName"].as_str()
        {
            wake(Kind::EtcdBackup, schedule);
        }
        if let Some(policy) = resource.label(labels::POLICY)
            && spec["schedule"].is_string()
        {
            wake(Kind::TenantPolicy, policy);
        }
        match key.kind {
            Kind::EtcdCluster => {
                self.wake_dependants(key);
                self.wake_policies(|policy| names_namespace(policy, &key.namespace));
            }
            Kind::BackupStore => {
                self.wake_policies(|policy| policy.data["spec"]["backup"]["storeName"] == key.name);
                self.wake_schedules_of_store(&key.name);
            }
            _ => {}
        }
    }

    fn wake_policies(&self, is_concerned: impl Fn(&DynamicObject) -> bool) {
        for policy in self.context.host.cache(Kind::TenantPolicy).all() {
            if is_concerned(&policy) {
                self.queues.wake(Kind::TenantPolicy.key("", policy.name()));
            }
        }
    }

    fn wake_schedules_of_store(&self, store: &str) {
        for backup in self.context.host.cache(Kind::EtcdBackup).outlines() {
            if backup.is_schedule && backup.store_name.as_deref() == Some(store) {
                self.queues
                    .wake(Kind::EtcdBackup.key(&backup.namespace, &backup.name));
            }
        }
    }

    /// The restores that have not ended, and the cluster's schedules and users.
    fn wake_dependants(&self, cluster: &Key) {
        let host = &self.context.host;
        let namespace = &cluster.namespace;
        for restore in host.cache(Kind::EtcdRestore).outlines_within(namespace) {
            if !restore.phase.is_some_and(Phase::is_finished) {
                self.queues
                    .wake(Kind::EtcdRestore.key(namespace, &restore.name));
            }
        }
        for user in host.cache(Kind::EtcdUser).outlines_within(namespace) {
            if user.is_of_cluster(&cluster.name) {
                self.queues.wake(Kind::EtcdUser.key(namespace, &user.name));
            }
        }
        for backup in host.cache(Kind::EtcdBackup).outlines_within(namespace) {
            if backup.is_schedule && backup.is_of_cluster(&cluster.name) {
                self.queues
                    .wake(Kind::EtcdBackup.key(namespace, &backup.name));
            }
        }
    }

    /// Never returns.
    pub async fn run(self: Arc<Self>) {
        let host = &self.context.host;
        let queues = self.queues.clone();
        let woken = self.queues.clone();
        let connector = Arc::new(GrpcConnector);
        let clusters = ClusterController::new(self.context.clone(), queues.observations, connector);
        let backups = BackupController::new(self.context.clone());
        let restores = RestoreController::new(self.context.clone());
        let users = UserController::new(self.context.clone());
        let stores = StoreController::new(host.clone());
        let policies = PolicyController::new(host.clone());
        tokio::join!(
            janitor::run(host),
            controller::run(host.clone(), Arc::new(users), queues.users),
            controller::run(host.clone(), Arc::new(stores), queues.stores),
            controller::run(host.clone(), Arc::new(policies), queues.policies),
            self.context
                .sites
                .run(Arc::new(move |owner| woken.wake(owner))),
            gauges::keep_current(&self.context),
            controller::run(host.clone(), Arc::new(clusters), queues.clusters),
            controller::run(host.clone(), Arc::new(backups), queues.backups),
            controller::run(host.clone(), Arc::new(restores), queues.restores),
        );
    }
}

fn names_namespace(policy: &DynamicObject, namespace: &str) -> bool {
    Vec::deserialize(&policy.data["spec"]["namespaces"])
        .is_ok_and(|patterns| matches_any(&patterns, namespace))
}
