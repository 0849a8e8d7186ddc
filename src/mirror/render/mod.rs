//! What the mirror's objects should be. The builders take no client and read no clock.
//!
//! A Node or a CSINode is built on top of the one that the host has, so what was added there stays.

pub mod csi_node;
pub mod lease;
mod metadata;
pub mod node;
#[cfg(test)]
mod snapshot_tests;
