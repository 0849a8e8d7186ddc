//! What the gate learned of a request, and the extractors that hand it to a handler. They all fail
//! on a request that has not passed the gate.

use axum::extract::FromRequestParts;
use bytes::Bytes;
use http::request::Parts;
use serde::de::DeserializeOwned;
use tokio::time::Instant;

use super::{
    filters::{ActorQuery, FleetQuery, PeriodQuery, PhaseQuery},
    query::{
        ClusterQuery, PageSizeQuery, PageTokenQuery, QueryValues, SelectorQuery, StateQuery,
        TargetQuery,
    },
};
use crate::api::{auth::Caller, limits::Share, problem::Problem};

/// The request extension that the gate adds. It is one value because each extension is boxed.
#[derive(Clone)]
pub struct CheckedRequest {
    /// `None` once an extractor has taken it, which saves a copy.
    pub caller: Option<Caller>,
    pub share: Share,
    pub query: QueryValues,
    pub body: Bytes,
    /// Until when the reply may be held, by the parameter `wait`.
    pub wait_until: Instant,
    /// Its turn covers only the statements that it shares with others.
    pub lacks_connection: bool,
}

impl CheckedRequest {
    pub fn of(parts: &mut Parts) -> Result<&mut Self, Problem> {
        let checked = parts.extensions.get_mut::<Self>();
        checked.ok_or_else(|| Problem::internal("the route is not behind the gate"))
    }

    pub fn take_caller(&mut self) -> Result<Caller, Problem> {
        let caller = self.caller.take();
        caller.ok_or_else(|| Problem::internal("the handler extracts its caller twice"))
    }
}

impl<S: Sync> FromRequestParts<S> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        CheckedRequest::of(parts)?.take_caller()
    }
}

/// A group of query parameters. Unlike axum's `Query`, it does not parse the query again.
pub struct CheckedQuery<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for CheckedQuery<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        CheckedRequest::of(parts)?.query.read().map(Self)
    }
}

/// All that a list of resources can take. A group that its route does not list is always empty.
pub struct ListQuery {
    pub page_size: PageSizeQuery,
    pub page_token: PageTokenQuery,
    pub selector: SelectorQuery,
    pub cluster: ClusterQuery,
    pub phase: PhaseQuery,
    pub fleet: FleetQuery,
}

impl<S: Sync> FromRequestParts<S> for ListQuery {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let query = &CheckedRequest::of(parts)?.query;
        Ok(Self {
            page_size: query.read()?,
            page_token: query.read()?,
            selector: query.read()?,
            cluster: query.read()?,
            phase: query.read()?,
            fleet: query.read()?,
        })
    }
}

/// The same for a list of operations, events or audit entries.
pub struct HistoryQuery {
    pub page_size: PageSizeQuery,
    pub page_token: PageTokenQuery,
    pub target: TargetQuery,
    pub state: StateQuery,
    pub actor: ActorQuery,
    pub period: PeriodQuery,
}

impl<S: Sync> FromRequestParts<S> for HistoryQuery {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let query = &CheckedRequest::of(parts)?.query;
        Ok(Self {
            page_size: query.read()?,
            page_token: query.read()?,
            target: query.read()?,
            state: query.read()?,
            actor: query.read()?,
            period: query.read()?,
        })
    }
}
