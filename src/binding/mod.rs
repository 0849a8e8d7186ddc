//! The ClusterBinding controller, and the registry of live clients of bound clusters.

mod plan;
mod probe;

use std::{collections::HashMap, sync::Arc, time::Duration};

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Secret;
use kube::{
    Api, Client,
    api::{DynamicObject, PartialObjectMeta},
};
use parking_lot::Mutex;
use plan::{Attempt, Found, Memory, RETRY_COUNT};
use serde_json::json;

use crate::{
    k8s::{
        cache::notice,
        host::Host,
        queue::{AT_ONCE, Queue, Requeue},
        resource::{self, Controller},
    },
    metrics::{METRICS, labels},
    mirror::{self, Mirror},
    model::{
        binding::{ClusterBinding, ClusterBindingSpec, ClusterBindingStatus},
        cluster::EtcdClusterSpec,
        kind::{Key, Kind},
        marks::{self, Marked},
        status::{self, Cause, phase},
    },
};

pub struct Bindings {
    host: Arc<Host>,
    mirror_concurrency: usize,
    queue: Queue<Key>,
    live: Mutex<HashMap<String, Live>>,
    /// Which binding holds each cluster UID and ID. It settles a race that status would show too late.
    holders: Mutex<HashMap<String, String>>,
}

#[derive(Default)]
struct Live {
    memory: Memory,
    /// The client, and the inputs that it was built from.
    connection: Option<(String, probe::Connection)>,
    /// Set while the cluster answers.
    session: Option<Session>,
    missing_rights: Option<Cause>,
}

/// An unbroken stretch of contact with a bound cluster.
struct Session {
    id: uuid::Uuid,
    client: Client,
    mirror: Option<Mirror>,
}

impl Bindings {
    pub fn new(host: Arc<Host>, mirror_concurrency: usize) -> Arc<Self> {
        Arc::new(Self {
            host,
            mirror_concurrency,
            queue: Queue::default(),
            live: Mutex::default(),
            holders: Mutex::default(),
        })
    }

    /// A client of a bound cluster while it answers, with an ID that changes whenever the client does.
    pub fn client(&self, binding: &str) -> Option<(uuid::Uuid, Client)> {
        self.live
            .lock()
            .get(binding)?
            .session
            .as_ref()
            .map(|session| (session.id, session.client.clone()))
    }

    pub fn notice(&self, key: &Key, resource: &DynamicObject) {
        match resource
            .data
            .pointer("/spec/placement/clusterBinding")
            .and_then(|name| name.as_str())
        {
            _ if key.kind == Kind::ClusterBinding => self.queue.wake(key.clone()),
            Some(binding) if resource.is_terminating() => {
                self.queue.wake(Kind::ClusterBinding.key("", binding))
            }
            _ => {}
        }
    }

    /// Never returns.
    pub async fn run(self: Arc<Self>) {
        let secrets = notice(
            Api::<PartialObjectMeta<Secret>>::all(self.host.client.clone()),
            "",
            |secret| {
                let wanted = json!({"name": secret.name(), "namespace": secret.namespace()});
                let users = self
                    .host
                    .cache(Kind::ClusterBinding)
                    .all()
                    .into_iter()
                    .filter(|binding| binding.data["spec"]["secretRef"] == wanted);
                users.for_each(|binding| {
                    self.queue
                        .wake(Kind::ClusterBinding.key("", binding.name()))
                });
            },
        );
        tokio::join!(
            secrets,
            self.count(),
            resource::run(
                self.host.clone(),
                self.clone(),
                self.queue.clone(),
                Duration::from_secs(300)
            )
        );
    }

    async fn count(&self) {
        let mut ticks = tokio::time::interval(Duration::from_secs(2));
        loop {
            ticks.tick().await;
            let bindings = self.host.cache(Kind::ClusterBinding).all();
            for phase in [phase::PENDING, phase::READY, phase::FAILED] {
                let count = bindings
                    .iter()
                    .filter(|binding| {
                        binding.data["status"]["phase"]
                            .as_str()
                            .unwrap_or(phase::PENDING)
                            == phase
                    })
                    .count();
                METRICS
                    .bindings
                    .get_or_create(&labels([("phase", phase)]))
                    .set(count as f64);
            }
        }
    }

    fn with_live<T>(&self, binding: &ClusterBinding, use_it: impl FnOnce(&mut Live) -> T) -> T {
        use_it(self.live.lock().entry(binding.name().into()).or_default())
    }

    async fn attempt(
        &self,
        binding: &ClusterBinding,
        secret: Option<&Secret>,
        inputs: &str,
    ) -> Result<Found, Cause> {
        if let Some(refusal) = binding.refusal(&self.host.policy) {
            return Err(Cause::new(plan::INVALID, refusal));
        }
        // A missing Secret takes nothing away: the cluster is still followed with the client that there is.
        let kubeconfig = probe::kubeconfig(&binding.spec, secret);
        let held = self
            .with_live(binding, |live| live.connection.clone())
            .filter(|(built_from, _)| built_from == inputs || kubeconfig.is_err());
        let is_new = held.is_none();
        let connection = match held {
            Some((_, connection)) => Ok(connection),
            None => probe::connect(&self.host, &binding.spec, kubeconfig.clone()?).await,
        };
        let probed = match &connection {
            Ok(connection) => probe::probe(connection, binding)
                .await
                .and_then(|found| self.claim(binding, found)),
            Err(cause) => Err(cause.clone()),
        };
        self.with_live(binding, |live| {
            if is_new || probed.is_err() {
                live.session = None;
            }
            // After a miss the sockets may be dead without having closed, so the next try gets new ones.
            live.connection = live.connection.take().filter(|_| kubeconfig.is_err());
            if let (Ok(found), Ok(connection)) = (&probed, connection) {
                self.follow(binding, live, found, &connection.client);
                live.connection.get_or_insert((inputs.into(), connection));
            }
        });
        kubeconfig.and(probed)
    }

    fn follow(&self, binding: &ClusterBinding, live: &mut Live, found: &Found, client: &Client) {
        let session = live.session.get_or_insert_with(|| Session {
            id: uuid::Uuid::new_v4(),
            client: client.clone(),
            mirror: None,
        });
        live.missing_rights = found.missing_rights.clone();
        if found.missing_rights.is_some() || binding.is_terminating() {
            session.mirror = None;
        } else if session.mirror.is_none() {
            let source = mirror::Source {
                binding: binding.name().into(),
                cluster_id: found.cluster_id.clone(),
                selector: binding.spec.node_selector.clone(),
            };
            let (queue, key) = (self.queue.clone(), binding.key());
            session.mirror = Some(Mirror::start(
                self.host.client.clone(),
                client.clone(),
                source,
                self.mirror_concurrency,
                move || queue.wake(key.clone()),
            ));
        }
    }

    /// Pins the cluster to this binding, unless the binding is pinned elsewhere or another has the cluster.
    fn claim(&self, binding: &ClusterBinding, found: Found) -> Result<Found, Cause> {
        plan::check_pin(&binding.status, &found)?;
        let identities = || found.cluster_uid.iter().chain([&found.cluster_id]);
        let has_it = |other: &Arc<DynamicObject>| {
            identities().any(|own| {
                ["clusterUID", "clusterID"]
                    .iter()
                    .any(|field| other.data["status"][field] == **own)
            })
        };
        let mut holders = self.holders.lock();
        let rival = || {
            let pinned = self
                .host
                .cache(Kind::ClusterBinding)
                .all()
                .into_iter()
                .filter(has_it)
                .map(|other| other.name().to_owned());
            pinned
                .chain(identities().filter_map(|own| holders.get(own).cloned()))
                .find(|holder| holder != binding.name())
        };
        if let Some(holder) = binding.status.cluster_id.is_none().then(rival).flatten() {
            return Err(Cause::new(
                plan::ALREADY_BOUND,
                format!(
                    "this cluster, or its clusterID, is already bound by the ClusterBinding {holder}"
                ),
            ));
        }
        holders.extend(identities().map(|own| (own.clone(), binding.name().to_owned())));
        Ok(found)
    }
}

impl Controller for Bindings {
    type Spec = ClusterBindingSpec;

    async fn reconcile(
        &self,
        binding: &ClusterBinding,
        status: &mut ClusterBindingStatus,
    ) -> Requeue {
        let reference = &binding.spec.secret_ref;
        let secret = Api::<Secret>::namespaced(self.host.client.clone(), &reference.namespace)
            .get_opt(&reference.name)
            .await?;
        let inputs = plan::inputs(
            binding,
            secret
                .as_ref()
                .and_then(|secret| secret.metadata.resource_version.as_deref()),
        );
        let began = Timestamp::now();
        let mut memory = self.with_live(binding, |live| live.memory.clone());
        if let Some(attempt) = Attempt::due(binding, &inputs, &memory, began) {
            let result = self.attempt(binding, secret.as_ref(), &inputs).await;
            let retries = attempt.record(binding, &result, status, &mut memory, status::now());
            self.with_live(binding, |live| live.memory = memory.clone());
            if retries != plan::retry_count(binding) {
                // Status goes first: it holds the time of the next try, so the annotation's own event sets off none.
                let written = resource::save_status(&self.host, binding, status.clone()).await?;
                let annotations = json!({RETRY_COUNT: (retries > 0).then(|| retries.to_string())});
                resource::patch_metadata(
                    &self.host,
                    &binding.key(),
                    &written,
                    json!({"annotations": annotations}),
                )
                .await?;
                *status = binding.status.clone();
                return Ok(AT_ONCE);
            }
        }
        let report = self.with_live(binding, |live| match (&live.session, &live.missing_rights) {
            (Some(Session { mirror: Some(mirror), .. }), _) => Ok(mirror.report()),
            (Some(_), Some(missing)) => Err(missing.clone()),
            _ => Err(Cause::new("NotConnected", "the mirror is stopped, and nothing is removed from it, until the cluster answers")),
        });
        plan::note_mirror(binding, report, status, status::now());
        Ok(plan::next_look(status, &memory, Timestamp::now()))
    }

    async fn clean_up(
        &self,
        binding: &ClusterBinding,
        status: &mut ClusterBindingStatus,
    ) -> Requeue {
        let clusters = self.host.list::<EtcdClusterSpec>("");
        let hosted = clusters.iter().filter(|cluster| {
            cluster.spec.binding() == Some(binding.name())
                && (binding.spec.allows(cluster.namespace()) || !cluster.status.members.is_empty())
        });
        let hosted: Vec<_> = hosted
            .map(|cluster| format!("{}/{}", cluster.namespace(), cluster.name()))
            .collect();
        if !hosted.is_empty() && binding.annotation(marks::ABANDON).is_none() {
            // Those clusters still need the connection.
            self.reconcile(binding, status).await?;
            return Err(Cause::new(
                "InUse",
                format!(
                    "the binding still hosts etcd; first delete {}",
                    hosted.join(", ")
                ),
            )
            .into());
        }
        let session = self.with_live(binding, |live| live.session.take());
        if let Some(mirror) = session.and_then(|session| session.mirror) {
            mirror.stop().await;
        }
        // Only a pass that finds nothing ends it, since a write of the mirror's may have been under way.
        Ok(
            (mirror::remove_all(&self.host.client, binding.name(), self.mirror_concurrency)
                .await?
                > 0)
            .then_some(Duration::from_millis(200)),
        )
    }

    fn forget(&self, key: &Key) {
        self.live.lock().remove(&key.name);
        self.holders.lock().retain(|_, holder| *holder != key.name);
    }
}
