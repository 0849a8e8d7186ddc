//! What runs in Jobs. Snapshots pass through here, never through the control plane.
//!
//! The task comes from a mounted Secret, progress goes to the log, and the result goes to the
//! termination message. Memory use does not depend on the size of a snapshot, up to tens of
//! gigabytes. The agent imports only `model` and `dial`; the controllers import only [`task`].

mod checksum;
mod claim;
mod command;
mod decode;
mod encode;
mod error;
mod fetch;
mod folders;
mod manifest;
mod member;
mod parts;
mod progress;
mod retry;
mod storage;
mod storage_failure;
pub mod task;
mod upload;

pub use command::{Command, run};
