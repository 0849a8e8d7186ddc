//! Backups and restores, against real stores.

mod faults;
mod relays;
mod replace;
mod steps;
mod storage;
mod verify;
