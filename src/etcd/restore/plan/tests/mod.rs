//! Table tests of the restore planner.

mod begin;
mod follow;
mod one_job;
