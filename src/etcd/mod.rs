//! Runs etcd: clusters, their backups and their restores.
//!
//! Each of the three controllers observes, decides in a `plan` module that does no I/O, and applies
//! what was decided. Only the cluster controller touches members.

mod backup;
mod cluster;
mod context;
mod controllers;
mod gauges;
mod job;
mod pki;
mod pod;
mod recorders;
mod restore;
#[cfg(test)]
mod simulation;
mod site_watches;
mod sites;
#[cfg(test)]
mod test_resources;

pub use controllers::EtcdControllers;
