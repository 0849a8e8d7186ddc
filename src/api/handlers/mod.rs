//! The handlers. Those for resources are written once, for every kind.

pub mod actions;
pub mod activity;
pub mod read;
mod references;
pub mod secrets;
mod submit;
pub mod write;
