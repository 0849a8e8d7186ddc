//! The first half of a pass: looks at a cluster's objects and members, and has the planner decide.
//! Nothing is changed here.

use std::sync::Arc;

use tokio::sync::Semaphore;

use super::{
    account_keeper::seed_obstacle,
    background::{Background, Polled},
    cache::{Memory, ObservationCache},
    connections::{Connections, Dialer},
    error::Error,
    hash_check::{self, HashCheck, HashRequest},
    locations::{host_objects, site_objects},
    member_client::Connector,
    names::Names,
    objects::KubernetesState,
    observe::{Subject, observe},
    observed::SlowCall,
    pass::Pass,
    plan::{self, Inputs, Trust},
    view::View,
};
use crate::{
    etcd::{context::Context, pki::Certificates},
    k8s::{
        owned::OwnedObjects,
        warnings::{Warnings, pause_between_reads},
    },
    model::{
        cluster::EtcdCluster, hashes::Verdict, high_water::HighWaterMark, metadata::HasMetadata,
    },
};

/// A new leader compares the hashes of every cluster. This spreads that out.
const HASH_CHECKS_AT_ONCE: usize = 8;

pub struct Surveyor {
    context: Arc<Context>,
    cache: Arc<ObservationCache>,
    connector: Arc<dyn Connector>,
    hash_checks: Arc<Semaphore>,
}

impl Surveyor {
    pub fn new(
        context: Arc<Context>,
        cache: Arc<ObservationCache>,
        connector: Arc<dyn Connector>,
    ) -> Self {
        Self {
            context,
            cache,
            connector,
            hash_checks: Arc::new(Semaphore::new(HASH_CHECKS_AT_ONCE)),
        }
    }

    pub fn with_memory<T>(
        &self,
        cluster: &EtcdCluster,
        use_memory: impl FnOnce(&mut Memory) -> T,
    ) -> T {
        self.cache
            .with_memory(&cluster.key(), cluster.id(), use_memory)
    }

    pub async fn observe_and_plan<'a>(
        &'a self,
        cluster: &'a EtcdCluster,
        state: &'a KubernetesState,
        has_restart_turn: bool,
    ) -> Result<Pass<'a>, Error> {
        let context = &*self.context;
        let now = context.host.now();
        let memory = self.with_memory(cluster, |memory| memory.clone());
        let mut site = site_objects(&context.sites, cluster, state.record())?;
        let mut host = host_objects(&context.sites, cluster);
        site.answers = self.cache.answers(&cluster.key());
        host.answers = site.answers.clone();
        let names = Names::of(cluster, &site.namespace);
        let restores = match &state.restores {
            Some(fresh) => fresh.clone(),
            None => context.host.list(cluster.namespace()),
        };
        let record = match state.record() {
            Some(record) => record.clone(),
            None => plan::initial_record(cluster, &names.prefix, &site.namespace),
        };

        let subject = Subject {
            cluster,
            names: &names,
            record: &record,
        };
        let warnings = self.warnings(cluster, state, &site).await;
        let mut observed = observe(subject, state, &restores, &warnings, now);
        observed.is_over_storage_quota = memory.is_over_storage_quota;
        observed.was_trial_refused = memory.was_trial_refused;
        // This comes before the members are asked: a call that ends meanwhile still explains their silence.
        observed.slow_call = self.slow_call(cluster);
        observed.is_hashing = self.is_hashing(cluster);
        let stored_trust = Trust::stored_in(&state.objects, &names);
        let dialer = Dialer {
            connector: &*self.connector,
            site: &site,
            names: &names,
            pods: &state.objects.pods,
            uses_port_forward: context.sites.uses_port_forward(cluster.spec.binding()),
            tls: stored_trust
                .certificates
                .as_ref()
                .map(Certificates::client_tls),
        };
        let mut connections = self.cache.connections(&cluster.key());
        connections.observe(&dialer, &record, &mut observed).await;

        observed.seed_obstacle = seed_obstacle(context, cluster, &record, &observed);
        let wanted = cluster.spec.etcd_version().max(record.spec.etcd_version());
        if wanted.minor > 4 && record.is_all_on_3_4() {
            observed.has_authentication = connections.has_authentication().await;
        }

        let view = View {
            record: &record,
            observed: &observed,
        };
        let hash_check = self
            .check_hashes(cluster, view, &connections, memory.hash_check)
            .await;
        self.cache.keep_connections(&cluster.key(), connections);
        let agreed = hash_check
            .as_ref()
            .filter(|check| check.comparison.verdict == Verdict::Same);
        let hashes_agreed_at = agreed.map(|check| check.at);
        observed.hashes = hash_check.map(|check| check.comparison);

        let in_status = cluster.status.high_water_mark.clone();
        let is_installed =
            state.objects.show_an_installation(&names) || !state.objects.claims.is_empty();
        let verdict =
            context
                .ledger
                .judge_change(&context.host, cluster, &record.spec, is_installed);
        let plan = plan::plan(Inputs {
            verdict: &verdict,
            cluster,
            names: &names,
            policy: &context.host.policy,
            record: &record,
            state,
            stored_trust: &stored_trust,
            observed: &observed,
            restores: &restores,
            high_water_mark: HighWaterMark::merge(in_status, memory.high_water_mark),
            has_restart_turn,
            recorded_revision: context.recorders.recorded_revision(&context.host, cluster),
            now,
        })?;
        let in_force = &plan.step.record.spec;
        if verdict.against(cluster, in_force).is_none() {
            context
                .ledger
                .settle(cluster, in_force, plan.step.record.running_footprint());
        }
        Ok(Pass {
            context,
            cluster,
            host_objects: host,
            site_objects: site,
            names,
            state,
            observed,
            hashes_agreed_at,
            warnings,
            plan,
        })
    }

    /// Kubernetes' warnings, once an object has waited longer than usual. They are forgotten when
    /// nothing waits, so an old one does not explain a new wait.
    async fn warnings(
        &self,
        cluster: &EtcdCluster,
        state: &KubernetesState,
        site: &OwnedObjects,
    ) -> Arc<Warnings> {
        let now = self.context.host.now();
        let is_waiting = state.objects.is_any_waiting();
        let pause = pause_between_reads(self.cache.unchanged_for(&cluster.key()));
        let is_due = self.with_memory(cluster, |memory| {
            if !is_waiting {
                memory.warnings = Arc::default();
                memory.warnings_read_at = None;
                return false;
            }
            *memory.warnings_read_at.get_or_insert(now) + pause <= now
        });
        if is_due {
            let warnings = Arc::new(Warnings::read(site).await);
            self.with_memory(cluster, |memory| {
                memory.warnings = warnings;
                memory.warnings_read_at = Some(now);
            });
        }
        self.with_memory(cluster, |memory| memory.warnings.clone())
    }

    fn is_hashing(&self, cluster: &EtcdCluster) -> bool {
        self.cache.with_background(&cluster.key(), |background| {
            background
                .hash_check
                .as_ref()
                .is_some_and(Background::is_running)
        })
    }

    fn slow_call(&self, cluster: &EtcdCluster) -> Option<SlowCall> {
        self.cache.with_background(&cluster.key(), |background| {
            let under_way = background.call.as_ref()?;
            Some(SlowCall {
                call: under_way.call.clone(),
                is_running: under_way.work.is_running(),
                age: under_way.work.age(),
            })
        })
    }

    /// The newest comparison of this etcd cluster's members. One is begun if it is due.
    async fn check_hashes(
        &self,
        cluster: &EtcdCluster,
        view: View<'_>,
        connections: &Connections,
        last: Option<HashCheck>,
    ) -> Option<HashCheck> {
        let key = cluster.key();
        let is_of_this_cluster =
            |check: &HashCheck| Some(check.comparison.cluster_id) == view.record.cluster_id;
        let last = last.filter(is_of_this_cluster);

        let polled = match self
            .cache
            .with_background(&key, |background| background.hash_check.take())
        {
            Some(under_way) => under_way.poll().await,
            None => {
                self.begin_hash_check(view, connections, last.as_ref())
                    .await
            }
        };
        match polled {
            Polled::Ended(Some(check)) if is_of_this_cluster(&check) => {
                self.with_memory(cluster, |memory| memory.hash_check = Some(check.clone()));
                Some(check)
            }
            Polled::Ended(_) => last,
            Polled::Running(work) => {
                self.cache
                    .with_background(&key, |background| background.hash_check = Some(work));
                last
            }
        }
    }

    async fn begin_hash_check(
        &self,
        view: View<'_>,
        connections: &Connections,
        last: Option<&HashCheck>,
    ) -> Polled<HashCheck> {
        let host = &self.context.host;
        if hash_check::is_due(view, last, host.policy.hash_check_interval, host.now())
            && let Some(request) = HashRequest::of(view, connections, host.now())
            && let Ok(permit) = self.hash_checks.clone().try_acquire_owned()
        {
            return Background::start(async move {
                let _permit = permit;
                request.compare().await
            })
            .await;
        }
        Polled::Ended(None)
    }
}
