//! The planner: from the resource, its record and what was observed, all that happens next. No I/O.
//!
//! This is the only place where a record changes, and a [`Plan`] names every object to delete, so
//! the code that applies it decides nothing. Start at `cluster::plan`; `next_step` has the order in
//! which the stages get their turn.

mod accept;
mod cluster;
mod desired;
mod formation;
mod initial_record;
mod learn;
mod maintenance;
mod next_step;
mod object_changes;
mod planner;
mod repair;
mod restore;
mod roll;
mod scaling;
#[cfg(test)]
mod simulation;
mod step;
mod teardown;
#[cfg(test)]
mod tests;
mod trust;

pub use cluster::{Inputs, Plan, plan};
pub use initial_record::initial_record;
pub use object_changes::{Deletion, MemberChanges, ObjectChanges};
pub use step::{Activity, ActivityKind, EtcdCall, MemberCommand};
pub use teardown::{SiteTeardown, site_teardown};
pub use trust::{Trust, TrustError};
