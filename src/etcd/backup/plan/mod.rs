//! The planners of backups: for one that is taken once, for a schedule, and for a delete. No I/O.
//!
//! A stored object is deleted only if a plan says so, and never while a restore reads it.

mod bases;
mod draft;
mod job;
pub mod recorder;
pub mod recorder_pod;
mod recorder_status;
mod recording;
pub mod removal;
mod retention;
pub mod schedule;
mod schedule_observation;
mod schedule_status;
pub mod single;
pub mod store_check;
#[cfg(test)]
mod tests;

pub use draft::{BackupPlan, BackupStep, JobObservation};
pub use job::{BackupJob, job_settings};
pub use removal::RemovalError;
pub use schedule_observation::ScheduleObservation;
