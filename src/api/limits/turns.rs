//! Lets each caller work with only a part of the database's connections. Its other requests wait in a
//! line of its own, so a caller whose statements hang holds up nobody else.

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::share::Share;
use crate::model::shared_by_key::SharedByKey;

/// Reads of one resource share their queries, so this many of them may run at once in any pool.
const LEAST_PERMITS: u32 = 16;
const CREATES_AT_ONCE: usize = 16;
/// How many callers it takes to use every connection.
const CALLERS_PER_POOL: u32 = 4;

/// What a request does in the database.
#[derive(PartialEq)]
pub enum Work {
    ReadOne,
    /// Writes to one resource go one at a time, so a row that is locked takes only one connection.
    WriteOne {
        path: String,
    },
    /// A small create shares its statements with others, so it needs no connection of its own.
    Create,
    Other,
}

type Lines<K> = SharedByKey<K, Semaphore>;

pub struct Turns {
    permits: u32,
    cost_of_a_connection: u32,
    callers: Lines<Share>,
    /// Apart from `callers`, since a create that turns out to need a connection stands in both lines.
    creators: Lines<Share>,
    resources: Lines<String>,
}

/// It ends when it is dropped.
pub struct Turn {
    _of_resource: Option<OwnedSemaphorePermit>,
    _of_caller: Option<OwnedSemaphorePermit>,
}

impl Turns {
    pub fn new(database_connections: u32) -> Self {
        let connections_per_caller = (database_connections / CALLERS_PER_POOL).max(1);
        let cost_of_a_connection = LEAST_PERMITS.div_ceil(connections_per_caller);
        Self {
            permits: connections_per_caller * cost_of_a_connection,
            cost_of_a_connection,
            callers: Lines::default(),
            creators: Lines::default(),
            resources: Lines::default(),
        }
    }

    pub async fn take(&self, share: &Share, work: Work) -> Turn {
        let (lines, permits, cost) = match work {
            Work::ReadOne => (&self.callers, self.permits as usize, 1),
            Work::Create => (&self.creators, CREATES_AT_ONCE, 1),
            Work::WriteOne { .. } | Work::Other => (
                &self.callers,
                self.permits as usize,
                self.cost_of_a_connection,
            ),
        };

        // No semaphore is ever closed, so no wait ends in an error.
        let mut of_resource = None;
        if let Work::WriteOne { path } = work {
            let line = self.resources.join(path, || Semaphore::new(1));
            of_resource = line.acquire_owned().await.ok();
        }
        let own_line = lines.join(share.clone(), || Semaphore::new(permits * share.weight));
        Turn {
            _of_resource: of_resource,
            _of_caller: own_line.acquire_many_owned(cost).await.ok(),
        }
    }
}
