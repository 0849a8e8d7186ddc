//! Talks to a real etcd member.

use std::sync::Arc;

use async_trait::async_trait;
use etcd_client::{
    AlarmAction, AlarmOptions, AlarmType, Client, CompactionOptions, MemberAddOptions,
};
use futures::{StreamExt, TryStreamExt, stream};

use super::{
    etcd_call::EtcdCall,
    member_client::{Connector, MemberClient},
    names::Names,
    observed::{Alarm, EtcdStatus, ListedMember, MemberList},
};
use crate::{
    dial::{self, CallError, CallErrorKind, ClientTls, ConnectError, KeyHash, Route},
    etcd::accounts::{self, AccountChange, Accounts},
    model::version::Version,
};

const ENTRIES_AT_ONCE: usize = 64;

pub struct GrpcConnector;

#[async_trait]
impl Connector for GrpcConnector {
    async fn connect(
        &self,
        route: Route,
        host: &str,
        tls: Option<&ClientTls>,
    ) -> Result<Arc<dyn MemberClient>, ConnectError> {
        Ok(Arc::new(dial::connect(route, host, tls).await?))
    }

    async fn metrics(&self, route: Route) -> Option<String> {
        dial::metrics::read(route).await.ok()
    }
}

#[async_trait]
impl MemberClient for Client {
    async fn status(&self) -> Result<EtcdStatus, CallError> {
        let status = self.maintenance_client().status().await?;
        let header = status.header().ok_or_else(CallError::no_header)?;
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
            has_older_storage: minor_of(status.storage_version())
                .is_some_and(|minor| Some(minor) < minor_of(status.version())),
            is_learner: status.is_learner(),
            serves: false,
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

    async fn confirmed_revision(&self) -> Result<i64, CallError> {
        match dial::confirm_quorum(&mut self.clone()).await? {
            Some(revision) => Ok(revision),
            None => Ok(MemberClient::status(self).await?.revision),
        }
    }

    async fn has_authentication(&self) -> Option<bool> {
        // 3.4 has no call that says. It checks whether authentication is on before it checks a user.
        let answer = self
            .auth_client()
            .authenticate("tapestry.io/probe".into(), String::new())
            .await;
        match CallError::from(answer.err()?).kind {
            CallErrorKind::WrongPassword => Some(true),
            CallErrorKind::AuthenticationOff => Some(false),
            _ => None,
        }
    }

    async fn accounts(&self) -> Result<Accounts, CallError> {
        let is_enabled = self.has_authentication().await.ok_or_else(|| CallError {
            kind: CallErrorKind::Other,
            message: "etcd does not say whether its authentication is on".into(),
        })?;
        accounts::read(self, is_enabled).await
    }

    async fn change_accounts(
        &self,
        change: &AccountChange,
        password: Option<&str>,
    ) -> Result<(), CallError> {
        accounts::change(self, change, password).await
    }

    async fn member_list(&self, names: &Names) -> Result<MemberList, CallError> {
        let list = self.cluster_client().member_list().await?;
        let header = list.header().ok_or_else(CallError::no_header)?;
        let members = list.members().iter().map(|member| ListedMember {
            id: member.id(),
            name: member
                .peer_urls()
                .first()
                .and_then(|url| names.member_at(url)),
            learner: member.is_learner(),
        });
        Ok(MemberList {
            cluster_id: header.cluster_id(),
            leader: header.member_id(),
            members: members.collect(),
        })
    }

    async fn hash_keys(&self, revision: i64) -> Result<KeyHash, CallError> {
        dial::hash_keys(&mut self.clone(), revision).await
    }

    async fn call(&self, call: &EtcdCall, names: &Names) -> Result<(), CallError> {
        send(self.clone(), call, names).await
    }
}

fn minor_of(version: &str) -> Option<u32> {
    Some(version.parse::<Version>().ok()?.minor)
}

async fn send(mut client: Client, call: &EtcdCall, names: &Names) -> Result<(), CallError> {
    match call {
        EtcdCall::AddLearner { member } => {
            let options = MemberAddOptions::new().with_is_learner();
            client
                .member_add([names.peer_url(member)], Some(options))
                .await?;
        }
        EtcdCall::Promote { id } => {
            client.member_promote(*id).await?;
        }
        EtcdCall::Remove { id } => {
            client.member_remove(*id).await?;
        }
        EtcdCall::MoveLeader { to } => {
            client.move_leader(*to).await?;
        }
        EtcdCall::Defragment { .. } => {
            client.defragment().await?;
        }
        EtcdCall::Compact { revision } => {
            let options = CompactionOptions::new().with_physical();
            client.compact(*revision, Some(options)).await?;
        }
        EtcdCall::AdvanceLog { entries } => advance_log(&client, *entries).await?,
        EtcdCall::DisarmNoSpace => disarm(&mut client, AlarmType::Nospace).await?,
        EtcdCall::DisarmCorrupt { .. } => disarm(&mut client, AlarmType::Corrupt).await?,
    }
    Ok(())
}

/// Listing the alarms goes through the log, and touches no key or revision.
async fn advance_log(client: &Client, entries: u64) -> Result<(), etcd_client::Error> {
    let list_alarms = |_| {
        let mut client = client.maintenance_client();
        async move {
            client
                .alarm(AlarmAction::Get, AlarmType::None, None)
                .await
                .map(drop)
        }
    };
    stream::iter(0..entries)
        .map(Ok)
        .try_for_each_concurrent(ENTRIES_AT_ONCE, list_alarms)
        .await
}

async fn disarm(client: &mut Client, kind: AlarmType) -> Result<(), CallError> {
    let raised = client.alarm(AlarmAction::Get, kind, None).await?;
    for alarm in raised.alarms() {
        let mut options = AlarmOptions::new();
        options.with_member(alarm.member_id());
        client
            .alarm(AlarmAction::Deactivate, kind, Some(options))
            .await?;
    }
    Ok(())
}
