//! Talks to a cluster's members. Health is what etcd says: a pod can be Ready and serve nobody.

use std::{collections::HashMap, time::Duration};

use anyhow::{Context, anyhow};
use etcd_client::{
    AlarmAction, AlarmOptions, AlarmType, Client, CompactionOptions, MemberAddOptions,
};
use k8s_openapi::api::core::v1::Pod;
use tokio::time::timeout;

use super::{
    names::{self, Names},
    objects::named,
    plan::Action,
    record::Record,
    world::{Answer, CORRUPT, Entry, NOSPACE, Roster, World},
};
use crate::{
    etcd::dial::{self, ClientTls, Route},
    k8s::owned::Shelf,
    model::{marks::Marked, status::Cause},
};

const ASK: Duration = Duration::from_secs(3);
const CHANGE: Duration = Duration::from_secs(10);
const REWRITE: Duration = Duration::from_secs(15 * 60);
/// What etcd says for a few seconds after any join or restart.
const NOT_YET: [&str; 4] = [
    "unhealthy cluster",
    "in sync with leader",
    "not leader",
    "leader changed",
];

/// One kept connection for each member.
#[derive(Clone, Default)]
pub struct Connections {
    tls: Option<ClientTls>,
    /// By member: the pod's UID, and the client.
    clients: HashMap<String, (String, Client)>,
}

pub struct Dialling<'a> {
    pub site: &'a Shelf,
    pub names: &'a Names,
    pub pods: &'a [Pod],
    pub forwards: bool,
    pub tls: Option<ClientTls>,
}

impl Connections {
    /// Adds the members' answers and the leader's list to `world`.
    pub async fn ask(&mut self, dialling: &Dialling<'_>, record: &Record, world: &mut World) {
        if self.tls != dialling.tls {
            *self = Self {
                tls: dialling.tls.clone(),
                clients: HashMap::new(),
            };
        }
        self.ask_once(dialling, record, world).await;
        // An election takes a moment, and is no outage.
        let leaderless = world.roster.is_none()
            && record
                .members
                .iter()
                .filter(|member| world.of(&member.name).answer.is_some())
                .count()
                > record.members.len() / 2;
        if leaderless && record.cluster_id.is_some() {
            self.ask_once(dialling, record, world).await;
        }
    }

    async fn ask_once(&mut self, dialling: &Dialling<'_>, record: &Record, world: &mut World) {
        let mut kept = std::mem::take(&mut self.clients);
        let asks = record
            .members
            .iter()
            .chain(record.seed())
            .filter_map(|member| {
                let pod = named(dialling.pods, &names::pod(&member.name))
                    .filter(|_| world.of(&member.name).pod_is(|pod| pod.running))?;
                let kept = kept
                    .remove(&member.name)
                    .filter(|(uid, _)| uid == pod.uid())
                    .map(|(_, client)| client);
                Some(async move { (member, pod, ask(dialling, &member.name, pod, kept).await) })
            });
        let results = futures::future::join_all(asks.collect::<Vec<_>>()).await;
        for (member, pod, result) in results {
            let seen = world.seen.entry(member.name.clone()).or_default();
            seen.answer = result.as_ref().ok().map(|(_, answer)| answer.clone());
            match result {
                Ok((client, _)) => drop(
                    self.clients
                        .insert(member.name.clone(), (pod.uid().into(), client)),
                ),
                Err(error)
                    if member.started && seen.pod_is(|pod| pod.ready && !pod.terminating) =>
                {
                    seen.trouble = Some(Cause::new(
                        "Unreachable",
                        format!("it does not answer: {error}"),
                    ))
                }
                Err(_) => {}
            }
        }
        let leads = |name: &String| {
            world
                .of(name)
                .answer
                .as_ref()
                .is_some_and(|answer| answer.serves && answer.leader == answer.id)
        };
        world.roster = match record
            .members
            .iter()
            .find(|member| leads(&member.name))
            .and_then(|leader| self.clients.get(&leader.name))
        {
            Some((_, client)) => roster(client.clone(), dialling.names).await,
            None => None,
        };
    }

    /// False if etcd is not ready for it yet.
    pub async fn perform(
        &self,
        action: &Action,
        names: &Names,
        leader: Option<&str>,
    ) -> anyhow::Result<bool> {
        let (member, deadline) = match action {
            Action::Defragment(member) => (Some(member.as_str()), REWRITE),
            Action::Compact(_) => (leader, REWRITE),
            _ => (leader, CHANGE),
        };
        let (_, client) = member
            .and_then(|member| self.clients.get(member))
            .context("the member is no longer connected")?;
        match timeout(deadline, call(client.clone(), action, names))
            .await
            .context("etcd did not answer in time")?
            .map_err(|error| dial::explain(&error))
        {
            Ok(()) => Ok(true),
            Err(refusal) if refusal.contains("has been compacted") => Ok(true),
            Err(refusal) if NOT_YET.iter().any(|words| refusal.contains(words)) => Ok(false),
            Err(refusal) => Err(Cause::new(
                "EtcdRefused",
                format!("etcd refuses the next step: {refusal}"),
            )
            .into()),
        }
    }
}

async fn call(
    mut client: Client,
    action: &Action,
    names: &Names,
) -> Result<(), etcd_client::Error> {
    match action {
        Action::AddLearner(member) => client
            .member_add(
                [names.peer_url(member)],
                Some(MemberAddOptions::new().with_is_learner()),
            )
            .await
            .map(drop),
        Action::Promote(id) => client.member_promote(*id).await.map(drop),
        Action::Remove(id) => client.member_remove(*id).await.map(drop),
        Action::MoveLeader(id) => client.move_leader(*id).await.map(drop),
        Action::Defragment(_) => client.defragment().await.map(drop),
        Action::Compact(revision) => client
            .compact(*revision, Some(CompactionOptions::new().with_physical()))
            .await
            .map(drop),
        Action::Disarm => {
            for alarm in client
                .alarm(AlarmAction::Get, AlarmType::Nospace, None)
                .await?
                .alarms()
            {
                let mut options = AlarmOptions::new();
                options.with_member(alarm.member_id());
                client
                    .alarm(AlarmAction::Deactivate, AlarmType::Nospace, Some(options))
                    .await?;
            }
            Ok(())
        }
        Action::DeletePod(_) => Ok(()),
    }
}

async fn ask(
    dialling: &Dialling<'_>,
    member: &str,
    pod: &Pod,
    kept: Option<Client>,
) -> anyhow::Result<(Client, Answer)> {
    let route = match pod.status.as_ref().and_then(|status| status.pod_ip.clone()) {
        _ if dialling.forwards => Route::Forward(Box::new(dialling.site.api()), pod.name().into()),
        address => Route::Direct(address.context("its pod has no address")?),
    };
    let mut client = match kept {
        Some(client) => client,
        None => dial::connect(route, &dialling.names.host(member), dialling.tls.as_ref()).await?,
    };
    let status = timeout(ASK, client.status())
        .await
        .context("timed out")?
        .map_err(|error| anyhow!(dial::explain(&error)))?;
    let header = status.header().context("its answer has no header")?;
    let serves = status.leader() != 0
        && !status.is_learner()
        && matches!(
            timeout(ASK, dial::confirm_quorum(&mut client)).await,
            Ok(Ok(()))
        );
    let answer = Answer {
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
        alarms: [NOSPACE, CORRUPT]
            .into_iter()
            .filter(|alarm| status.errors().iter().any(|error| error.contains(alarm)))
            .map(String::from)
            .collect(),
    };
    Ok((client, answer))
}

/// The list is read after a linearizable read on the same member, so it has every committed change.
async fn roster(mut leader: Client, names: &Names) -> Option<Roster> {
    let list = timeout(ASK, leader.member_list()).await.ok()?.ok()?;
    let entry = |member: &etcd_client::Member| Entry {
        id: member.id(),
        name: member
            .peer_urls()
            .first()
            .and_then(|url| names.member_at(url)),
        learner: member.is_learner(),
    };
    let header = list.header()?;
    Some(Roster {
        cluster_id: header.cluster_id(),
        leader: header.member_id(),
        entries: list.members().iter().map(entry).collect(),
    })
}
