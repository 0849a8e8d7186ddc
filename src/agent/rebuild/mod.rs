//! Makes the data of a point in time: a base, with the log written into it. No etcd runs.
//!
//! The result is etcd's own database file, compacted at that point. Every event is checked against the
//! state before it, so a base and a log of different histories make an error, not wrong data.

mod keyspace;
mod replay;
mod rows;
mod source;
mod spool;
#[cfg(test)]
mod tests;

pub use keyspace::Keyspace;
pub use rows::{COMPACTION_MARKS, KEYS, LAST_KNOWN_MINOR, META, Position, SCHEDULED_COMPACTION};
pub use source::{Rebuilt, Source, from_task};
