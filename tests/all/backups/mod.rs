//! Backups and restores, against real stores.

mod faults;
mod foreign;
pub mod relays;
mod replace;
pub mod steps;
mod storage;
mod store_settings;
mod verify;
