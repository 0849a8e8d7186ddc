//! All SQL. No transaction spans a remote call, and every write is guarded by the generation that
//! its author read, so any number of processes can share one database.
//!
//! [`Store`] is defined in `handle`, and each job adds its methods in a file of its own. The API
//! writes through `submit`, and the bridge through `reflection`. The busiest reads and writes share
//! their `statements` with other callers.

mod audit;
mod batch;
mod change;
pub mod cipher;
mod cursor;
mod deadlines;
mod error;
pub mod feed;
mod handle;
mod history;
mod history_page;
mod list;
mod lookup;
mod maintenance;
mod outbox;
mod page;
mod plans;
mod publisher;
mod reflection;
#[cfg(test)]
mod release_tests;
mod resources;
mod row;
mod shared_write;
mod sql;
mod statements;
mod submit;
mod tenants;
pub mod topics;

pub use audit::AuditedRequest;
pub use error::Error;
pub use handle::Store;
pub use history::{OpenOperation, OperationOutcome, RequestedAction};
pub use history_page::HistoryFilter;
pub use list::{ListFilter, RowPage, StatusFilter};
pub use reflection::Reflection;
pub use resources::Glance;
pub use row::{Row, Text, TextRow, Visible};
pub use submit::{Idempotency, Submission, Supersedes};
pub use tenants::Holding;
