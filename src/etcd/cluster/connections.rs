//! Asks each member how it is, over connections that are kept. Each call has a deadline.
//!
//! Health is what etcd says: a pod can be Ready and serve nobody.

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures::future::join_all;
use k8s_openapi::api::core::v1::Pod;
use tokio::time::{Instant, timeout};

use super::{
    member_client::{Connector, MemberClient},
    names::{self, Names},
    objects::named,
    observed::{EtcdStatus, MemberList, Observed},
    record::{Member, Record},
    silent_work::{SilentWork, WorkKind},
    view::View,
};
use crate::{
    dial::{CallError, ClientTls, ConnectError, Route},
    k8s::owned::OwnedObjects,
    model::{
        metadata::HasMetadata,
        reason::{Cause, Reason},
    },
};

const READ_DEADLINE: Duration = Duration::from_secs(3);
/// No work on a smaller database lasts until its member is given up, so no pass waits for metrics.
const LEAST_SLOW_DATABASE_BYTES: i64 = 8 << 20;

/// One kept connection for each member that answered last time.
#[derive(Clone, Default)]
pub struct Connections {
    tls: Option<ClientTls>,
    by_member: HashMap<String, Connection>,
    /// When each member was first seen at silent work, until it is healthy again.
    at_work_since: HashMap<String, Instant>,
}

#[derive(Clone)]
struct Connection {
    pod_uid: String,
    client: Arc<dyn MemberClient>,
}

/// How the members are reached.
pub struct Dialer<'a> {
    pub connector: &'a dyn Connector,
    pub site: &'a OwnedObjects,
    pub names: &'a Names,
    pub pods: &'a [Pod],
    pub uses_port_forward: bool,
    pub tls: Option<ClientTls>,
}

#[derive(Debug, thiserror::Error)]
enum StatusError {
    #[error("its pod has no address")]
    NoAddress,
    #[error(transparent)]
    Connect(#[from] ConnectError),
    #[error(transparent)]
    Call(#[from] CallError),
    #[error("timed out")]
    TimedOut,
}

impl Connections {
    /// Adds each member's status and the leader's member list to `observed`.
    pub async fn observe(&mut self, dialer: &Dialer<'_>, record: &Record, observed: &mut Observed) {
        if self.tls != dialer.tls {
            self.tls = dialer.tls.clone();
            self.by_member.clear();
        }
        self.observe_once(dialer, record, observed).await;

        // An election takes a moment, and is no outage.
        let answers = |member: &&Member| observed.member(&member.name).status.is_some();
        let most_answer = record.members.iter().filter(answers).count() > record.members.len() / 2;
        if record.is_formed() && most_answer && observed.member_list.is_none() {
            self.observe_once(dialer, record, observed).await;
        }
        self.observe_silent_work(dialer, record, observed).await;
    }

    async fn observe_silent_work(
        &mut self,
        dialer: &Dialer<'_>,
        record: &Record,
        observed: &mut Observed,
    ) {
        let view = View { record, observed };
        let is_away = |member: &Member| !view.is_healthy(member);
        self.at_work_since
            .retain(|name, _| record.member(name).is_some_and(is_away));
        let database_bytes = view.database_bytes();
        if !view.has_quorum() || database_bytes < LEAST_SLOW_DATABASE_BYTES {
            return;
        }

        let may_be_at_work = |member: &&Member| {
            let runs = view
                .observation(member)
                .pod_is(|pod| pod.running && !pod.terminating);
            runs && is_away(member) && !view.is_being_defragmented(member)
        };
        let members: Vec<_> = record.members.iter().filter(may_be_at_work).collect();
        let kinds = join_all(members.iter().map(|member| dialer.work_of(member))).await;
        for (member, kind) in members.into_iter().zip(kinds) {
            let Some(kind) = kind else {
                continue;
            };
            let since = self.at_work_since.entry(member.name.clone());
            let age = since.or_insert_with(Instant::now).elapsed();
            let work = SilentWork { kind, age };
            if !work.is_overdue(database_bytes) {
                let observation = observed.members.entry(member.name.clone()).or_default();
                observation.silent_work = Some(work);
            }
        }
    }

    async fn observe_once(
        &mut self,
        dialer: &Dialer<'_>,
        record: &Record,
        observed: &mut Observed,
    ) {
        let mut kept = std::mem::take(&mut self.by_member);
        let mut calls = Vec::new();
        // Members that the record lacks are asked too, since it may be the record that is wrong.
        for (name, observation) in &observed.members {
            let is_running = observation.pod_is(|pod| pod.running);
            if is_running && let Some(pod) = named(dialer.pods, &names::pod(name)) {
                let kept = kept.remove(name);
                let name = name.clone();
                calls.push(async move {
                    let result = dialer.connect_and_read_status(&name, pod, kept).await;
                    (name, result)
                });
            }
        }

        for (name, result) in join_all(calls).await {
            let has_started = record.member(&name).is_some_and(|member| member.started);
            let observation = observed.members.entry(name.clone()).or_default();
            match result {
                Ok((connection, status)) => {
                    observation.status = Some(status);
                    self.by_member.insert(name, connection);
                }
                Err(error) => {
                    observation.status = None;
                    observation.call_error = Some(error.to_string());
                    if has_started && observation.pod_is(|pod| pod.ready && !pod.terminating) {
                        let message = format!("it does not answer: {error}");
                        observation.problem = Some(Cause::new(Reason::Unreachable, message));
                    }
                }
            }
        }

        observed.member_list = match self.leader(record, observed) {
            Some(leader) => member_list(&*leader, dialer.names).await,
            None => None,
        };
    }

    /// A client of the member that says that it leads, and has just shown that it has quorum. If
    /// several etcd clusters run, it is the leader of the record's.
    fn leader(&self, record: &Record, observed: &Observed) -> Option<Arc<dyn MemberClient>> {
        let leaders = observed.members.iter().filter_map(|(name, observation)| {
            let status = observation.status.as_ref()?;
            (status.serves && status.leader == status.id).then_some((name, status))
        });
        let (name, _) = leaders.max_by_key(|(name, status)| {
            (
                record.cluster_id == Some(status.cluster_id),
                record.member(name).is_some(),
            )
        })?;
        self.client(name)
    }

    /// The leader of the record's etcd cluster, while that has quorum.
    pub fn serving_leader(
        &self,
        record: &Record,
        observed: &Observed,
    ) -> Option<Arc<dyn MemberClient>> {
        let list = observed.member_list.as_ref()?;
        self.leader(record, observed)
            .filter(|_| Some(list.cluster_id) == record.cluster_id)
    }

    /// `None` if no member says.
    pub async fn has_authentication(&self) -> Option<bool> {
        let connections = self.by_member.values();
        let answers =
            connections.map(|kept| timeout(READ_DEADLINE, kept.client.has_authentication()));
        join_all(answers)
            .await
            .into_iter()
            .flatten()
            .flatten()
            .max()
    }

    pub fn client(&self, member: &str) -> Option<Arc<dyn MemberClient>> {
        Some(self.by_member.get(member)?.client.clone())
    }
}

impl Dialer<'_> {
    async fn work_of(&self, member: &Member) -> Option<WorkKind> {
        let pod = named(self.pods, &names::pod(&member.name))?;
        let route = Route::to_pod(&self.site.api(), pod, self.uses_port_forward)?;
        let metrics = timeout(READ_DEADLINE, self.connector.metrics(route)).await;
        WorkKind::in_metrics(&metrics.ok()??)
    }

    async fn connect_and_read_status(
        &self,
        member: &str,
        pod: &Pod,
        kept: Option<Connection>,
    ) -> Result<(Connection, EtcdStatus), StatusError> {
        let route = Route::to_pod(&self.site.api(), pod, self.uses_port_forward)
            .ok_or(StatusError::NoAddress)?;
        let client = match kept {
            Some(kept) if kept.pod_uid == pod.uid() => kept.client,
            _ => {
                let host = self.names.host(member);
                self.connector
                    .connect(route, &host, self.tls.as_ref())
                    .await?
            }
        };
        let status = read_status(&*client).await?;
        let pod_uid = pod.uid().into();
        Ok((Connection { pod_uid, client }, status))
    }
}

async fn read_status(client: &dyn MemberClient) -> Result<EtcdStatus, StatusError> {
    let answer = timeout(READ_DEADLINE, client.status()).await;
    let mut status = answer.map_err(|_| StatusError::TimedOut)??;

    let could_serve = status.leader != 0 && !status.is_learner;
    if could_serve
        && let Ok(Ok(revision)) = timeout(READ_DEADLINE, client.confirmed_revision()).await
    {
        status.serves = true;
        status.revision = revision;
    }
    Ok(status)
}

/// The list is read after a linearizable read on the same member, so it has every committed change.
async fn member_list(leader: &dyn MemberClient, names: &Names) -> Option<MemberList> {
    timeout(READ_DEADLINE, leader.member_list(names))
        .await
        .ok()?
        .ok()
}
