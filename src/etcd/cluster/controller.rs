//! One reconcile of a cluster: read, observe, plan, apply, report.
//!
//! A cluster at rest is planned from cached objects. If that plan would change anything, it is
//! dropped and made again from a fresh read.

use std::sync::Arc;

use kube::api::DynamicObject;

use super::{
    account_keeper::AccountKeeper,
    apply::{Applied, carry_out, save_decisions},
    cache::ObservationCache,
    clean_up::clean_up,
    error::Error,
    identity::earlier_id,
    locations::host_objects,
    lost_labels::restore_labels,
    member_client::Connector,
    new_cluster,
    nudge::nudge,
    objects::KubernetesState,
    pass::Pass,
    plan::RestartTurn,
    polling::next_poll,
    read::read_state,
    report::Reporter,
    status as cluster_status,
    surveyor::Surveyor,
    turns::RestartTurns,
};
use crate::{
    etcd::context::Context,
    k8s::{
        controller::{CleanUp, Controller},
        error::ReconcileError,
        queue::Requeue,
        resource::annotate,
    },
    model::{
        cluster::{EtcdCluster, EtcdClusterSpec},
        cluster_status::EtcdClusterStatus,
        kind::{Key, Kind},
        labels,
        metadata::HasMetadata,
    },
};

pub struct ClusterController {
    context: Arc<Context>,
    cache: Arc<ObservationCache>,
    surveyor: Surveyor,
    turns: RestartTurns,
}

impl ClusterController {
    pub fn new(
        context: Arc<Context>,
        cache: Arc<ObservationCache>,
        connector: Arc<dyn Connector>,
    ) -> Self {
        Self {
            surveyor: Surveyor::new(context.clone(), cache.clone(), connector),
            turns: RestartTurns::default(),
            context,
            cache,
        }
    }

    fn reporter(&self) -> Reporter<'_> {
        Reporter {
            context: &self.context,
            surveyor: &self.surveyor,
        }
    }

    async fn run_pass(
        &self,
        cluster: &EtcdCluster,
        status: &mut EtcdClusterStatus,
    ) -> Result<Requeue, Error> {
        match self.cache.state(&cluster.key()) {
            Some(state) => self.run_cached_pass(cluster, &state, status).await,
            None => self.run_fresh_pass(cluster, status).await,
        }
    }

    /// Checks on a cluster at rest. It changes nothing but status.
    async fn run_cached_pass(
        &self,
        cluster: &EtcdCluster,
        state: &KubernetesState,
        status: &mut EtcdClusterStatus,
    ) -> Result<Requeue, Error> {
        let pass = self.observe_and_plan(cluster, state).await?;
        if pass.plan.takes_a_step() {
            self.cache.invalidate(&cluster.key());
            return Ok(Requeue::Now);
        }
        self.conclude(&pass, Ok(Applied::NoWrites), status).await
    }

    async fn run_fresh_pass(
        &self,
        cluster: &EtcdCluster,
        status: &mut EtcdClusterStatus,
    ) -> Result<Requeue, Error> {
        let key = cluster.key();
        let change_count = self.cache.change_count(&key);
        let host = &self.context.host;
        let state = Arc::new(read_state(&self.context, cluster).await?);

        let host_objects = host_objects(&self.context.sites, cluster);
        if let Some(id) = earlier_id(cluster, &state, &host_objects).await? {
            annotate(host, &key, cluster, labels::ID, &id).await?;
            return Ok(Requeue::Now);
        }
        if restore_labels(&self.context.sites, cluster, &state).await? {
            return Ok(Requeue::after_seconds(1));
        }

        let is_new = state.stored.is_none()
            && status.cluster_id.is_none()
            && state.objects.claims.is_empty();
        if is_new
            && let Some(requeue) = new_cluster::hold_back(&self.context, cluster, status).await?
        {
            return Ok(requeue);
        }

        let pass = self.observe_and_plan(cluster, &state).await?;
        // A record that cannot be saved is not reported: status would remember a cluster that never
        // formed.
        let saved_record = save_decisions(&pass).await?;
        let applied = carry_out(&pass, &self.cache, saved_record.as_ref()).await;
        let is_over_quota = matches!(applied, Err(Error::StorageQuota { .. }));
        self.surveyor.with_memory(cluster, |memory| {
            memory.is_over_storage_quota = is_over_quota;
            memory.was_trial_refused = matches!(applied, Err(Error::TrialRefused(_)));
        });

        if matches!(applied, Ok(Applied::NoWrites)) {
            self.cache.keep_state(&key, change_count, state.clone());
        }
        self.conclude(&pass, applied, status).await
    }

    /// Looks after the accounts, reports, and says when to look again.
    async fn conclude(
        &self,
        pass: &Pass<'_>,
        applied: Result<Applied, Error>,
        status: &mut EtcdClusterStatus,
    ) -> Result<Requeue, Error> {
        nudge(pass, &self.cache).await;
        let connections = self.cache.connections(&pass.cluster.key());
        let accounts = AccountKeeper::new(pass).run(&connections).await;
        status.auth_enabled = accounts
            .is_enabled
            .or(status.auth_enabled)
            .filter(|_| accounts.are_managed);
        status.footprint = self
            .context
            .ledger
            .footprint_to_show(&self.context.host, pass.cluster);

        let is_all_done = matches!(applied, Ok(Applied::NoWrites)) && !accounts.is_switch_pending;
        self.reporter().report(pass, is_all_done, status).await;

        let applied = applied?;
        match accounts.problem {
            Some(problem) if accounts.is_switch_pending => Err(Error::Authentication(problem)),
            _ if accounts.has_prepared_seed => Ok(Requeue::Now),
            _ => Ok(next_poll(
                pass,
                applied,
                self.cache.unchanged_for(&pass.cluster.key()),
            )),
        }
    }

    async fn observe_and_plan<'a>(
        &'a self,
        cluster: &'a EtcdCluster,
        state: &'a KubernetesState,
    ) -> Result<Pass<'a>, Error> {
        let host = &self.context.host;
        let key = cluster.key();
        let has_turn = self.turns.is_held_by(host, &key);
        let pass = self
            .surveyor
            .observe_and_plan(cluster, state, has_turn)
            .await?;
        match pass.plan.step.restart_turn {
            RestartTurn::NotNeeded => self.turns.give_back(host, &key),
            RestartTurn::Wanted if self.turns.ask(host, &key) => {
                return self.surveyor.observe_and_plan(cluster, state, true).await;
            }
            RestartTurn::Wanted | RestartTurn::InUse => {}
        }
        Ok(pass)
    }
}

impl Controller for ClusterController {
    type Spec = EtcdClusterSpec;
    type Error = Error;

    async fn reconcile(
        &self,
        cluster: &EtcdCluster,
        status: &mut EtcdClusterStatus,
    ) -> Result<Requeue, Error> {
        let outcome = self.run_pass(cluster, status).await;
        if let Err(error) = &outcome {
            self.reporter().report_error(cluster, error, status);
        }

        match outcome {
            Err(Error::Site(error)) if error.is_reconnecting() => Ok(Requeue::after_seconds(1)),
            Err(Error::Site(error)) if error.is_unreachable() => {
                cluster_status::write_unreachable(
                    cluster,
                    &error.to_cause(),
                    status,
                    self.context.host.now(),
                );
                Ok(Requeue::after_seconds(2))
            }
            outcome => outcome,
        }
    }

    async fn clean_up(
        &self,
        cluster: &EtcdCluster,
        status: &mut EtcdClusterStatus,
    ) -> Result<CleanUp, Error> {
        if cluster.is_protected() {
            self.reconcile(cluster, status).await?;
            return Err(Error::DeletionProtected);
        }
        cluster_status::write_deleting(cluster, status, self.context.host.now());
        self.reporter().report_backups(cluster, status);
        clean_up(&self.context.sites, cluster).await
    }

    fn forget(&self, key: &Key) {
        self.cache.forget(key);
        self.context.accounts.forget(key);
        self.context.ledger.forget(key);
        self.turns.give_back(&self.context.host, key);
    }

    fn is_at_rest(&self, cached: &DynamicObject) -> bool {
        let key = Kind::EtcdCluster.key(cached.namespace(), cached.name());
        !cached.is_terminating() && self.cache.state(&key).is_some()
    }
}
