//! Watches Tapestry's objects on the host and at each site in use, so that a change wakes its owner.

use std::{
    collections::{HashMap, hash_map::Entry},
    sync::Arc,
    time::Duration,
};

use futures::future::join_all;
use k8s_openapi::api::{
    apps::v1::StatefulSet,
    batch::v1::Job,
    core::v1::{ConfigMap, PersistentVolumeClaim, Pod, Secret, Service},
    policy::v1::PodDisruptionBudget,
};
use kube::{
    Api, Client,
    api::{ApiResource, DynamicObject, PartialObjectMeta},
};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio_util::task::AbortOnDropHandle;

use crate::{
    binding::BoundClient,
    k8s::{host::Host, watch::watch_changes},
    model::{kind::Key, labels, metadata::HasMetadata},
};

const DROP_STALE_WATCHES_EVERY: Duration = Duration::from_secs(10);

pub type WakeOwner = Arc<dyn Fn(Key) + Send + Sync>;
/// Gives the client of a bound cluster, by its binding's name, while that cluster answers.
pub type BoundClients = Arc<dyn Fn(&str) -> Option<BoundClient> + Send + Sync>;

#[derive(PartialEq, Eq, Hash)]
struct BoundSite {
    binding: String,
    namespace: String,
}

struct SiteWatch {
    bound: BoundClient,
    /// `None` until [`SiteWatches::run`] has started it.
    task: Option<AbortOnDropHandle<()>>,
}

#[derive(Default)]
pub struct SiteWatches {
    watches: Mutex<HashMap<BoundSite, SiteWatch>>,
    added: Notify,
}

impl SiteWatches {
    /// Has a namespace of a bound cluster watched, for as long as this client lasts.
    pub fn add(&self, binding: &str, namespace: &str, bound: BoundClient) {
        let site = BoundSite {
            binding: binding.into(),
            namespace: namespace.into(),
        };
        match self.watches.lock().entry(site) {
            Entry::Occupied(watch) if watch.get().bound.session_id == bound.session_id => {}
            entry => {
                entry.insert_entry(SiteWatch { bound, task: None });
                self.added.notify_one();
            }
        }
    }

    /// Never returns.
    pub async fn run(&self, host: &Arc<Host>, clients: &BoundClients, wake_owner: WakeOwner) {
        let start = |client, namespace| watch(host.clone(), wake_owner.clone(), client, namespace);
        let bound_watches = async {
            let mut ticks = tokio::time::interval(DROP_STALE_WATCHES_EVERY);
            loop {
                tokio::select! {
                    _ = ticks.tick() => {}
                    () = self.added.notified() => {}
                }
                let mut watches = self.watches.lock();
                watches.retain(|site, watch| {
                    clients(&site.binding)
                        .is_some_and(|now| now.session_id == watch.bound.session_id)
                });
                for (site, watch) in watches.iter_mut().filter(|(_, watch)| watch.task.is_none()) {
                    let task = start(watch.bound.client.clone(), Some(site.namespace.clone()));
                    watch.task = Some(AbortOnDropHandle::new(tokio::spawn(task)));
                }
            }
        };
        tokio::join!(start(host.client.clone(), None), bound_watches);
    }
}

/// Watches Tapestry's objects in one namespace, or in all. Only their metadata is sent.
async fn watch(host: Arc<Host>, wake_owner: WakeOwner, client: Client, namespace: Option<String>) {
    let on_change = move |object: PartialObjectMeta<DynamicObject>| {
        if let Some(owner) = object.annotation(labels::OWNER).and_then(Key::from_path)
            && host.policy.covers(&owner.namespace)
        {
            wake_owner(owner);
        }
    };
    let selector = format!("{}={}", labels::MANAGED_BY, labels::TAPESTRY);
    let apis = owned_kinds().map(|kind| match &namespace {
        Some(namespace) => Api::namespaced_with(client.clone(), namespace, &kind),
        None => Api::all_with(client.clone(), &kind),
    });
    join_all(apis.map(|api| watch_changes(api, &selector, &on_change))).await;
}

fn owned_kinds() -> [ApiResource; 8] {
    [
        ApiResource::erase::<Pod>(&()),
        ApiResource::erase::<StatefulSet>(&()),
        ApiResource::erase::<PersistentVolumeClaim>(&()),
        ApiResource::erase::<Service>(&()),
        ApiResource::erase::<Secret>(&()),
        ApiResource::erase::<ConfigMap>(&()),
        ApiResource::erase::<PodDisruptionBudget>(&()),
        ApiResource::erase::<Job>(&()),
    ]
}
