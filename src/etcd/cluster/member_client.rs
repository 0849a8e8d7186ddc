//! All that the controller asks of one etcd member. The callers set the deadlines.

use std::sync::Arc;

use async_trait::async_trait;

use super::{
    etcd_call::EtcdCall,
    names::Names,
    observed::{EtcdStatus, MemberList},
};
use crate::{
    dial::{CallError, ClientTls, ConnectError, KeyHash, Route},
    etcd::accounts::{AccountChange, Accounts},
};

#[async_trait]
pub trait Connector: Send + Sync {
    /// `host` is the name that the member's certificate must have.
    async fn connect(
        &self,
        route: Route,
        host: &str,
        tls: Option<&ClientTls>,
    ) -> Result<Arc<dyn MemberClient>, ConnectError>;

    /// In Prometheus' text format.
    async fn metrics(&self, route: Route) -> Option<String>;
}

#[async_trait]
pub trait MemberClient: Send + Sync {
    /// What the member says of itself, which never includes that it serves.
    async fn status(&self) -> Result<EtcdStatus, CallError>;

    /// Makes a linearizable read, and gives a revision that no acknowledged write is later than.
    async fn confirmed_revision(&self) -> Result<i64, CallError>;

    /// `None` if the member does not say.
    async fn has_authentication(&self) -> Option<bool>;

    async fn accounts(&self) -> Result<Accounts, CallError>;

    /// `password` is for a user that is added.
    async fn change_accounts(
        &self,
        change: &AccountChange,
        password: Option<&str>,
    ) -> Result<(), CallError>;
    async fn member_list(&self, names: &Names) -> Result<MemberList, CallError>;

    async fn hash_keys(&self, revision: i64) -> Result<KeyHash, CallError>;

    async fn call(&self, call: &EtcdCall, names: &Names) -> Result<(), CallError>;
}
