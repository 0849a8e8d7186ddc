//! Table tests of the backup planners.

mod readiness;
mod recording;
mod removal;
mod retention;
mod schedule;
mod single;
mod snapshots;
