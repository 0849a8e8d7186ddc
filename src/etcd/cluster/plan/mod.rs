//! The planner: from the resource, its record and what was observed, all that happens next. No I/O.
//!
//! This is the only place where a record changes, and a [`Plan`] names every object to delete, so
//! the code that applies it decides nothing. Start at `cluster::plan`. It has `check` hold the record
//! to what exists, and `next_step` has the order in which the stages then get their turn.

mod accept;
mod cancel;
mod check;
mod cluster;
mod config;
mod desired;
mod formation;
mod image;
mod initial_record;
mod learn;
mod lockout;
mod maintenance;
mod next_step;
mod no_space;
mod object_changes;
mod outage;
mod planner;
mod recorder;
mod repair;
mod restore;
mod retire;
mod roll;
mod rotation;
mod scaling;
mod slow_call;
mod step;
mod switch;
mod teardown;
#[cfg(test)]
mod tests;
mod trust;
mod upgrade;

pub use cluster::{Inputs, Plan, plan};

pub use initial_record::initial_record;
pub use object_changes::{Deletion, MemberChanges, ObjectChanges};
#[cfg(test)]
pub use step::Step;
pub use step::{Activity, ActivityKind, MemberCommand, RestartTurn};
pub use teardown::{ClaimFate, SiteTeardown, site_teardown};
pub use trust::{Trust, TrustError};
