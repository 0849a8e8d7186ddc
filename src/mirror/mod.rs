//! Mirrors a bound cluster's Nodes and CSINodes into the host.
//!
//! A mirror runs only while its cluster answers, and acts only on complete lists, so an outage prunes nothing.

mod lease;
mod render;
#[cfg(test)]
mod snapshot_tests;
mod sync;

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
    time::Duration,
};

use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::api::{coordination::v1::Lease, core::v1::Node, storage::v1::CSINode};
use kube::{Api, Client, api::ListParams};
use parking_lot::Mutex;
pub use render::Source;
use tokio::time::interval;
use tokio_util::task::AbortOnDropHandle;

use crate::{
    k8s::{
        cache::{Cache, Watchable},
        explain, is_race,
        queue::{Limits, Queue},
        resource::same_uid,
        unless,
    },
    model::{
        binding::{BINDING_LABEL, NODE_NAME},
        marks::{self, Marked},
    },
};

const RESYNC: Duration = Duration::from_secs(300);

#[derive(Clone, Debug, PartialEq)]
pub enum Report {
    Starting,
    Running {
        nodes: usize,
        csi_nodes: usize,
        trouble: Option<String>,
    },
}

/// A running mirror. Dropping it stops it, and leaves its objects.
pub struct Mirror {
    report: Arc<Mutex<Report>>,
    task: AbortOnDropHandle<()>,
}

struct State {
    host: Client,
    source: Source,
    physical_nodes: Cache<Node>,
    physical_csi_nodes: Cache<CSINode>,
    nodes: Cache<Node>,
    csi_nodes: Cache<CSINode>,
    /// From physical name to virtual. A name, once given, stays.
    names: Mutex<HashMap<String, String>>,
    /// What last went wrong, by physical name.
    troubles: Mutex<BTreeMap<String, String>>,
    queue: Queue<String>,
    leases: lease::Leases,
}

fn selector(binding: &str) -> String {
    format!(
        "{}={},{BINDING_LABEL}={binding}",
        marks::MANAGED_BY,
        marks::TAPESTRY
    )
}

impl Mirror {
    /// `on_report` is called whenever the report changes.
    pub fn start(
        host: Client,
        physical: Client,
        source: Source,
        concurrency: usize,
        on_report: impl Fn() + Send + Sync + 'static,
    ) -> Self {
        let (physical_nodes, physical_csi_nodes, nodes, csi_nodes, names, troubles, queue, leases) =
            Default::default();
        let state = Arc::new(State {
            host,
            source,
            physical_nodes,
            physical_csi_nodes,
            nodes,
            csi_nodes,
            names,
            troubles,
            queue,
            leases,
        });
        let report = Arc::new(Mutex::new(Report::Starting));
        let shared = report.clone();
        let task = tokio::spawn(async move {
            tokio::join!(
                state.watch(physical),
                state.clone().work(concurrency),
                state.report(&shared, on_report)
            );
        });
        Self {
            report,
            task: AbortOnDropHandle::new(task),
        }
    }

    pub fn report(&self) -> Report {
        self.report.lock().clone()
    }

    pub async fn stop(self) {
        self.task.abort();
        self.task.await.ok();
    }
}

impl State {
    async fn watch(&self, physical: Client) {
        let selected: Vec<_> = self
            .source
            .selector
            .iter()
            .map(|(key, value)| format!("{key}={value}"))
            .collect();
        let (selected, ours) = (selected.join(","), selector(&self.source.binding));
        let wake_physical = |name: &str| self.queue.wake(name.into());
        let wake_virtual = |virtual_name: &str, physical_name: Option<&str>| {
            let Some(physical_name) = physical_name else {
                return;
            };
            self.names
                .lock()
                .entry(physical_name.into())
                .or_insert(virtual_name.into());
            wake_physical(physical_name);
        };
        tokio::join!(
            self.physical_nodes.fill(
                Api::all(physical.clone()),
                &selected,
                render::trim,
                |node| wake_physical(node.name())
            ),
            self.physical_csi_nodes.fill(
                Api::all(physical),
                "",
                |_| true,
                |csi_node| wake_physical(csi_node.name())
            ),
            self.nodes.fill(
                Api::all(self.host.clone()),
                &ours,
                |_| true,
                |node| wake_virtual(node.name(), physical_name(node))
            ),
            self.csi_nodes.fill(
                Api::all(self.host.clone()),
                &ours,
                |_| true,
                |csi_node| wake_virtual(csi_node.name(), physical_name(csi_node))
            ),
        );
    }

    async fn work(self: Arc<Self>, concurrency: usize) {
        tokio::join!(
            self.physical_nodes.completed(),
            self.physical_csi_nodes.completed(),
            self.nodes.completed(),
            self.csi_nodes.completed()
        );
        let limits = Limits {
            name: "mirror",
            concurrency,
            deadline: Duration::from_secs(60),
            longest_backoff: Duration::from_secs(30),
        };
        let sync = self.queue.run(limits, |name| {
            let state = self.clone();
            async move {
                let result = state.sync(&name).await;
                match &result {
                    Err(error) if is_race(error) => {}
                    Err(error) => drop(state.troubles.lock().insert(name, explain(error.as_ref()))),
                    Ok(_) => drop(state.troubles.lock().remove(&name)),
                }
                result
            }
        });
        tokio::join!(
            sync,
            lease::keep_renewing(&self, concurrency),
            self.resync()
        );
    }

    async fn resync(&self) {
        let mut ticks = interval(RESYNC);
        ticks.tick().await;
        loop {
            ticks.tick().await;
            let known: Vec<_> = self.names.lock().keys().cloned().collect();
            known
                .into_iter()
                .chain(
                    self.physical_nodes
                        .all()
                        .iter()
                        .map(|node| node.name().to_owned()),
                )
                .for_each(|name| self.queue.wake(name));
        }
    }

    async fn report(&self, report: &Mutex<Report>, on_report: impl Fn()) {
        let mut ticks = interval(Duration::from_millis(250));
        loop {
            ticks.tick().await;
            let unlisted = [
                self.physical_nodes.error(),
                self.physical_csi_nodes.error(),
                self.nodes.error(),
                self.csi_nodes.error(),
            ]
            .into_iter()
            .flatten()
            .next();
            let listed = self.physical_nodes.is_complete()
                && self.physical_csi_nodes.is_complete()
                && self.nodes.is_complete()
                && self.csi_nodes.is_complete();
            if unlisted.is_none() && !(listed && self.queue.is_idle()) {
                continue;
            }
            let trouble = unlisted.or_else(|| {
                self.troubles
                    .lock()
                    .first_key_value()
                    .map(|(node, trouble)| format!("node {node}: {trouble}"))
            });
            let new = Report::Running {
                nodes: self.nodes.count(),
                csi_nodes: self.csi_nodes.count(),
                trouble,
            };
            if std::mem::replace(&mut *report.lock(), new.clone()) != new {
                on_report();
            }
        }
    }
}

fn physical_name(mirrored: &impl Marked) -> Option<&str> {
    mirrored.annotation(NODE_NAME).or(mirrored.label(NODE_NAME))
}

/// Removes all that a binding's mirror made, and says how much that was. It needs only the host.
pub async fn remove_all(host: &Client, binding: &str, concurrency: usize) -> kube::Result<usize> {
    async fn remove<K: Watchable>(
        api: Api<K>,
        binding: &str,
        concurrency: usize,
    ) -> kube::Result<usize> {
        let objects = api
            .list_metadata(&ListParams::default().labels(&selector(binding)))
            .await?
            .items;
        let doomed: Vec<_> = objects
            .iter()
            .map(|object| (object.name().to_owned(), same_uid(object)))
            .collect();
        let api = &api;
        let deletes = stream::iter(doomed).map(|(name, only_it)| async move {
            unless(404, api.delete(&name, &only_it).await).map(drop)
        });
        deletes
            .buffer_unordered(concurrency)
            .try_collect::<()>()
            .await
            .map(|()| objects.len())
    }
    Ok(
        remove(Api::<CSINode>::all(host.clone()), binding, concurrency).await?
            + remove(
                Api::<Lease>::namespaced(host.clone(), lease::NAMESPACE),
                binding,
                concurrency,
            )
            .await?
            + remove(Api::<Node>::all(host.clone()), binding, concurrency).await?,
    )
}
