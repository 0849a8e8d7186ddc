//! Makes the calls that change etcd, such as adding a member. Each has a deadline.

use std::time::Duration;

use tokio::time::{Instant, timeout};

use super::{background::Background, connections::Connections, etcd_call::EtcdCall, names::Names};
use crate::{
    dial::{CallError, CallErrorKind},
    model::patience::time_to_read,
};

const CHANGE_DEADLINE: Duration = Duration::from_secs(10);
/// For the calls that rewrite the database, or are many. The time to read it and to write it is added.
const REWRITE_DEADLINE: Duration = Duration::from_secs(15 * 60);
const PAUSE_AFTER_SLOW_FAILURE: Duration = Duration::from_secs(120);

#[derive(Debug, thiserror::Error)]
pub enum EtcdCallError {
    #[error("the member is no longer connected")]
    NotConnected,
    #[error("etcd did not answer in time: {0}")]
    TimedOut(tokio::time::error::Elapsed),
    #[error("etcd refuses the next step: {0}")]
    Refused(CallError),
    #[error("{0}")]
    FailedBefore(String),
}

#[derive(Clone, Copy, PartialEq)]
pub enum CallOutcome {
    Done,
    /// etcd is not ready for it yet, or is still at it.
    TryAgain,
}

/// A slow call that has been made, and whose result has not been taken.
pub struct CallUnderWay {
    pub call: EtcdCall,
    pub work: Background<Result<CallOutcome, EtcdCallError>>,
}

/// A slow call that ended in an error. It is not made again at once, since each try is costly.
pub struct FailedCall {
    pub call: EtcdCall,
    pub error: String,
    pub retry_at: Instant,
}

impl FailedCall {
    pub fn new(call: &EtcdCall, error: &EtcdCallError) -> Self {
        Self {
            call: call.clone(),
            error: error.to_string(),
            retry_at: Instant::now() + PAUSE_AFTER_SLOW_FAILURE,
        }
    }
}

pub async fn make_call(
    connections: Connections,
    call: EtcdCall,
    names: Names,
    leader: Option<String>,
    database_bytes: i64,
) -> Result<CallOutcome, EtcdCallError> {
    let member = match &call {
        EtcdCall::Defragment { member } | EtcdCall::DisarmCorrupt { member } => Some(member),
        _ => leader.as_ref(),
    };
    let deadline = if call.is_slow() {
        REWRITE_DEADLINE + 2 * time_to_read(database_bytes)
    } else {
        CHANGE_DEADLINE
    };
    let client = member.and_then(|member| connections.client(member));
    let client = client.ok_or(EtcdCallError::NotConnected)?;

    let result = timeout(deadline, client.call(&call, &names)).await;
    let Err(error) = result.map_err(EtcdCallError::TimedOut)? else {
        return Ok(CallOutcome::Done);
    };
    match error.kind {
        CallErrorKind::AlreadyCompacted => Ok(CallOutcome::Done),
        CallErrorKind::NotReady => Ok(CallOutcome::TryAgain),
        _ => Err(EtcdCallError::Refused(error)),
    }
}
