//! What runs in Jobs and in the recorder. Snapshots pass through here, never through the control plane.
//!
//! The task comes from a mounted Secret, progress goes to the log, and the result goes to the
//! termination message. Memory use does not depend on the size of a snapshot, up to tens of gigabytes,
//! except that `rebuild` holds the keys' names. The agent imports only `model` and `dial`; the
//! controllers import only [`task`], [`recording`], [`direct`] and [`can_write_for`].

pub mod archive;
mod auth_state;
mod bolt;
mod bolt_writer;
mod check;
mod checksum;
mod claim;
mod command;
mod conditional;
mod decode;
pub mod direct;
mod download;
mod encode;
mod error;
mod fetch;
mod fit;
mod folders;
mod inventory;
mod log;
mod manifest;
mod member;
mod merge;
mod parts;
pub mod progress;
mod raft;
mod rebuild;
mod recorder;
pub mod recording;
mod retry;
mod seed;
mod signed_url;
mod slow_uploads;
mod stage;
mod storage;
mod storage_failure;
pub mod task;
mod upload;
mod wal;
mod write_once;
mod zip;

pub use command::{Command, run};
pub use seed::can_write_for;

/// What the simulation runs of the agent, against a store in memory.
#[cfg(test)]
pub mod for_simulation {
    pub use super::{
        check::check,
        command::failure_report,
        error::Error,
        manifest::BackupManifest,
        member::sound_member,
        storage::ObjectStorage,
        write_once::{Snapshotter, prune, store_once},
    };
}
