//! Reads and writes resources. All of it is written once, for every kind.

pub mod edit;
mod idempotency;
pub mod read;
mod references;
pub mod submit;
pub mod write;
