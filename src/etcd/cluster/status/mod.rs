//! A cluster's status, from its plan and what was observed. No I/O.
//!
//! A cluster at rest gets the same status again, so nothing is written but its sizes, on a timer.

mod conditions;
mod degraded;
mod fields;
mod findings;
mod requests;

pub use conditions::{write_deleting, write_unreachable};
pub use fields::{write, write_last_backup_time};
pub use findings::Findings;
