//! Backups and restores, against real stores.

mod faults;
pub mod relays;
mod replace;
pub mod steps;
mod storage;
mod verify;
