//! Answers the controller's calls to etcd from the model, with etcd's rules for changing members.

use std::sync::Arc;

use async_trait::async_trait;

use super::{
    raft::{Data, Membership},
    world::{SharedWorld, World},
};
use crate::{
    dial::{CallError, CallErrorKind, ClientTls, ConnectError, KeyHash, Route},
    etcd::{
        accounts::{AccountChange, Accounts},
        cluster::{
            EtcdCall,
            member_client::{Connector, MemberClient},
            names::Names,
            observed::{EtcdStatus, ListedMember, MemberList},
        },
    },
};

pub struct ModelConnector(pub SharedWorld);

/// The member whose pod has this host name.
pub fn member_at(host: &str) -> &str {
    let pod = host.split('.').next().unwrap_or_default();
    pod.strip_suffix("-0").unwrap_or_default()
}

#[async_trait]
impl Connector for ModelConnector {
    async fn connect(
        &self,
        _: Route,
        host: &str,
        _: Option<&ClientTls>,
    ) -> Result<Arc<dyn MemberClient>, ConnectError> {
        Ok(Arc::new(ModelMember {
            world: self.0.clone(),
            name: member_at(host).into(),
        }))
    }

    /// A member of the model gets the leader's data in one step.
    async fn metrics(&self, _: Route) -> Option<String> {
        None
    }
}

struct ModelMember {
    world: SharedWorld,
    name: String,
}

fn refusal(kind: CallErrorKind, message: &str) -> CallError {
    CallError {
        kind,
        message: message.into(),
    }
}

impl ModelMember {
    fn data<'a>(&self, world: &'a World) -> Result<&'a Data, CallError> {
        let data = world
            .raft
            .reachable(&self.name)
            .filter(|_| !world.is_worker_dead());
        data.ok_or_else(|| refusal(CallErrorKind::Other, "connection refused"))
    }
}

pub fn hash_of(data: &Data) -> u32 {
    let numbers = data.keys.writes.iter().map(|write| write.number);
    numbers.fold(data.keys.damage, |hash, number| {
        hash.wrapping_mul(31).wrapping_add(number)
    }) as u32
}

#[async_trait]
impl MemberClient for ModelMember {
    /// No history has users.
    async fn accounts(&self) -> Result<Accounts, CallError> {
        self.data(&self.world.lock())?;
        Ok(Accounts::default())
    }

    async fn change_accounts(
        &self,
        change: &AccountChange,
        _: Option<&str>,
    ) -> Result<(), CallError> {
        panic!("no history asks for {change:?}")
    }

    async fn status(&self) -> Result<EtcdStatus, CallError> {
        let world = self.world.lock();
        let data = self.data(&world)?;
        let leader = world.raft.leader_data(data.cluster_id);
        Ok(EtcdStatus {
            id: data.member_id,
            cluster_id: data.cluster_id,
            leader: leader.map_or(0, |leader| leader.member_id),
            version: world.raft.processes[&self.name].version.clone(),
            is_learner: data
                .members
                .get(&self.name)
                .is_some_and(|member| member.learner),
            revision: data.keys.revision,
            raft_index: data.log.len() as u64,
            applied_index: data.log.len() as u64,
            ..EtcdStatus::default()
        })
    }

    async fn confirmed_revision(&self) -> Result<i64, CallError> {
        let world = self.world.lock();
        let revision = self.data(&world)?.keys.revision;
        let serves = world.raft.serves(&self.name);
        serves
            .then_some(revision)
            .ok_or_else(|| refusal(CallErrorKind::NotReady, "no leader"))
    }

    async fn has_authentication(&self) -> Option<bool> {
        Some(false)
    }

    async fn member_list(&self, _: &Names) -> Result<MemberList, CallError> {
        let world = self.world.lock();
        let data = self.data(&world)?;
        let stale = world
            .stale_member_lists
            .as_ref()
            .and_then(|lists| lists.get(&data.cluster_id));
        let members = stale
            .unwrap_or(data)
            .members
            .iter()
            .map(|(name, member)| ListedMember {
                id: member.id,
                name: Some(name.clone()),
                learner: member.learner,
            });
        Ok(MemberList {
            cluster_id: data.cluster_id,
            leader: data.member_id,
            members: members.collect(),
        })
    }

    async fn hash_keys(&self, revision: i64) -> Result<KeyHash, CallError> {
        let hash = hash_of(self.data(&self.world.lock())?);
        Ok(KeyHash {
            hash,
            compacted_revision: 0,
            revision,
        })
    }

    async fn call(&self, call: &EtcdCall, _: &Names) -> Result<(), CallError> {
        let mut world = self.world.lock();
        let data = self.data(&world)?.clone();
        if !world.raft.serves(&self.name) {
            return Err(refusal(CallErrorKind::NotReady, "no leader"));
        }
        change_members(&mut world, &data, call)?;
        let exits = world.raft.settle();
        world.exits.extend(exits);
        // A member that a stale list leaves out or adds can make any removal look safe.
        let keeps_quorum = world.raft.leaders.contains_key(&data.cluster_id);
        assert!(
            keeps_quorum || world.stale_member_lists.is_some(),
            "{call:?} cost quorum"
        );

        if world.count_write() {
            return Err(refusal(CallErrorKind::Other, "connection reset"));
        }
        Ok(())
    }
}

fn change_members(world: &mut World, leader: &Data, call: &EtcdCall) -> Result<(), CallError> {
    let raft = &mut world.raft;
    let cluster_id = leader.cluster_id;
    let name_of = |id: u64| {
        let found = leader.members.iter().find(|(_, member)| member.id == id);
        found
            .map(|(name, _)| name.clone())
            .ok_or_else(|| refusal(CallErrorKind::Other, "member not found"))
    };
    match call {
        EtcdCall::AddLearner { member } => {
            if !raft.are_all_voters_reachable(leader) {
                return Err(refusal(CallErrorKind::NotReady, "unhealthy cluster"));
            }
            if leader.members.contains_key(member)
                || leader.members.values().any(|other| other.learner)
            {
                return Err(refusal(CallErrorKind::Other, "too many learner members"));
            }
            let learner = Membership {
                id: raft.fresh_number(),
                learner: true,
            };
            raft.commit(cluster_id, |data| {
                data.members.insert(member.clone(), learner);
            });
        }
        EtcdCall::Promote { id } => {
            let name = name_of(*id)?;
            if raft.reachable(&name).is_none() {
                return Err(refusal(CallErrorKind::NotReady, "not in sync with leader"));
            }
            raft.commit(cluster_id, |data| {
                data.members.insert(
                    name,
                    Membership {
                        id: *id,
                        learner: false,
                    },
                );
            });
        }
        EtcdCall::Remove { id } => {
            let name = name_of(*id)?;
            raft.commit(cluster_id, |data| {
                data.members.remove(&name);
            });
        }
        EtcdCall::MoveLeader { to } => {
            let name = name_of(*to)?;
            if raft.serves(&name) {
                raft.leaders.insert(cluster_id, name);
            }
        }
        EtcdCall::Defragment { .. }
        | EtcdCall::Compact { .. }
        | EtcdCall::AdvanceLog { .. }
        | EtcdCall::DisarmNoSpace
        | EtcdCall::DisarmCorrupt { .. } => {}
    }
    Ok(())
}
