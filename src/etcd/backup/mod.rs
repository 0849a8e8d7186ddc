//! The EtcdBackup controller. `plan` decides; `single`, `schedule`, `recorder` and `removal` observe for
//! it and do what it says. A backup that has ended never runs again.

mod controller;
mod error;
mod jobs;
mod key_checks;
mod plan;
mod recorder;
mod removal;
mod schedule;
mod single;

pub use controller::BackupController;
