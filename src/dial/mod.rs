//! Reaches etcd's members, for the controllers, the agent and the diagnosis.

mod connect;
mod error;
pub mod metrics;
mod probes;

pub use connect::{CLIENT_PORT, ClientTls, Dial, METRICS_PORT, Route, channel, client, connect};
pub use error::{CallError, CallErrorKind, ConnectError};
pub use probes::{KeyHash, confirm_quorum, hash_keys};
