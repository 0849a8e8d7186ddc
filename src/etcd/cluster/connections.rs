//! Asks each member how it is, over connections that are kept. Each call has a deadline.
//!
//! Health is what etcd says: a pod can be Ready and serve nobody.

use std::{collections::HashMap, time::Duration};

use etcd_client::Client;
use futures::future::join_all;
use k8s_openapi::api::core::v1::Pod;
use tokio::time::timeout;

use super::{
    names::{self, Names},
    objects::named,
    observed::{Alarm, EtcdStatus, ListedMember, MemberList, Observed},
    record::{Member, Record},
};
use crate::{
    dial::{self, CallError, ClientTls, ConnectError, Route},
    k8s::owned::OwnedObjects,
    model::{
        metadata::HasMetadata,
        reason::{Cause, Reason},
    },
};

const READ_DEADLINE: Duration = Duration::from_secs(3);

/// One kept connection for each member that answered last time.
#[derive(Clone, Default)]
pub struct Connections {
    tls: Option<ClientTls>,
    by_member: HashMap<String, Connection>,
}

#[derive(Clone)]
struct Connection {
    pod_uid: String,
    client: Client,
}

/// How the members are reached.
pub struct Dialer<'a> {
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
    #[error("its answer has no header")]
    NoHeader,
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
    }

    async fn observe_once(
        &mut self,
        dialer: &Dialer<'_>,
        record: &Record,
        observed: &mut Observed,
    ) {
        let mut kept = std::mem::take(&mut self.by_member);
        let mut calls = Vec::new();
        for member in record.members_and_seed() {
            let is_running = observed.member(&member.name).pod_is(|pod| pod.running);
            if is_running && let Some(pod) = named(dialer.pods, &names::pod(&member.name)) {
                let kept = kept.remove(&member.name);
                let status = dialer.connect_and_read_status(member, pod, kept);
                calls.push(async move { (member, status.await) });
            }
        }

        for (member, result) in join_all(calls).await {
            let observation = observed.members.entry(member.name.clone()).or_default();
            match result {
                Ok((connection, status)) => {
                    observation.status = Some(status);
                    self.by_member.insert(member.name.clone(), connection);
                }
                Err(error) => {
                    observation.status = None;
                    if member.started && observation.pod_is(|pod| pod.ready && !pod.terminating) {
                        let message = format!("it does not answer: {error}");
                        observation.problem = Some(Cause::new(Reason::Unreachable, message));
                    }
                }
            }
        }

        observed.member_list = match self.leader(record, observed) {
            Some(leader) => member_list(leader, dialer.names).await,
            None => None,
        };
    }

    /// A client of the member that says that it leads, and has just shown that it has quorum.
    fn leader(&self, record: &Record, observed: &Observed) -> Option<Client> {
        let leader = record.members.iter().find(|member| {
            let status = observed.member(&member.name).status.as_ref();
            status.is_some_and(|status| status.serves && status.leader == status.id)
        })?;
        self.client(&leader.name)
    }

    pub fn client(&self, member: &str) -> Option<Client> {
        Some(self.by_member.get(member)?.client.clone())
    }
}

impl Dialer<'_> {
    async fn connect_and_read_status(
        &self,
        member: &Member,
        pod: &Pod,
        kept: Option<Connection>,
    ) -> Result<(Connection, EtcdStatus), StatusError> {
        let route = self.route(pod)?;
        let mut client = match kept {
            Some(kept) if kept.pod_uid == pod.uid() => kept.client,
            _ => dial::connect(route, &self.names.host(&member.name), self.tls.as_ref()).await?,
        };
        let status = read_status(&mut client).await?;
        let pod_uid = pod.uid().into();
        Ok((Connection { pod_uid, client }, status))
    }

    fn route(&self, pod: &Pod) -> Result<Route, StatusError> {
        if self.uses_port_forward {
            return Ok(Route::PortForward {
                pods: Box::new(self.site.api()),
                pod: pod.name().into(),
            });
        }
        let address = pod.status.as_ref().and_then(|status| status.pod_ip.clone());
        address.map(Route::Direct).ok_or(StatusError::NoAddress)
    }
}

async fn read_status(client: &mut Client) -> Result<EtcdStatus, StatusError> {
    let answer = timeout(READ_DEADLINE, client.status()).await;
    let status = answer
        .map_err(|_| StatusError::TimedOut)?
        .map_err(CallError::from)?;
    let header = status.header().ok_or(StatusError::NoHeader)?;

    let could_serve = status.leader() != 0 && !status.is_learner();
    let serves = could_serve && has_quorum(client).await;
    // A status names its alarms only in text.
    let is_raised = |alarm: &Alarm| {
        status
            .errors()
            .iter()
            .any(|text| text.contains(alarm.as_ref()))
    };
    Ok(EtcdStatus {
        id: header.member_id(),
        cluster_id: header.cluster_id(),
        leader: status.leader(),
        version: status.version().into(),
        serves,
        revision: header.revision(),
        raft_index: status.raft_index(),
        applied_index: status.raft_applied_index(),
        db_size: status.db_size(),
        db_size_in_use: status.raft_used_db_size(),
        alarms: [Alarm::NoSpace, Alarm::Corrupt]
            .into_iter()
            .filter(is_raised)
            .collect(),
    })
}

async fn has_quorum(client: &mut Client) -> bool {
    let answer = timeout(READ_DEADLINE, dial::confirm_quorum(client)).await;
    matches!(answer, Ok(Ok(())))
}

/// The list is read after a linearizable read on the same member, so it has every committed change.
async fn member_list(mut leader: Client, names: &Names) -> Option<MemberList> {
    let list = timeout(READ_DEADLINE, leader.member_list())
        .await
        .ok()?
        .ok()?;
    let header = list.header()?;
    let members = list.members().iter().map(|member| ListedMember {
        id: member.id(),
        name: member
            .peer_urls()
            .first()
            .and_then(|url| names.member_at(url)),
        learner: member.is_learner(),
    });
    Some(MemberList {
        cluster_id: header.cluster_id(),
        leader: header.member_id(),
        members: members.collect(),
    })
}
