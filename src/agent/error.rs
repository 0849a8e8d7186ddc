//! What can go wrong in a step.
//!
//! An error's `Display` is the whole message, with its sources, as a user reads it in status. No
//! message quotes a credential.

use std::{io, num::TryFromIntError, path::PathBuf};

use tokio::{task::JoinError, time::error::Elapsed};

use super::storage_failure::StorageFailure;
use crate::{
    dial::{CallError, ConnectError},
    model::{sources::with_sources, version::Version},
};

const CUT_SHORT: &str = "the snapshot stream was cut short";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    // The task and the report.
    #[error("cannot read the task: {}", with_sources(.0))]
    ReadTask(io::Error),
    #[error("the task is not one that this agent knows")]
    UnknownTask,
    #[error("the task names no object")]
    NoLocation,
    #[error("cannot write the report: {}", with_sources(.0))]
    WriteReport(io::Error),

    // Object storage.
    #[error("the store has no credentials")]
    NoCredentials,
    #[error("the store has no credentials: the service account gives this pod no AWS identity")]
    NoAwsIdentity,
    #[error("AWS_ACCESS_KEY_ID or AWS_SESSION_TOKEN has a character that no key has")]
    InvalidAwsKey,
    #[error("the store's endpoint is not a URL")]
    InvalidEndpoint,
    #[error("the proxy's URL cannot be used")]
    InvalidProxy,
    #[error("credentials.json is not a service account's key")]
    InvalidServiceAccountKey,
    #[error("caSecret holds no PEM certificate: {}", with_sources(.0))]
    InvalidCa(object_store::Error),
    #[error("{}", with_sources(.0))]
    InvalidObjectKey(object_store::path::Error),
    #[error("{}", with_sources(.0))]
    OpenStorage(object_store::Error),
    #[error("{url}: {failure}")]
    Storage {
        url: String,
        failure: StorageFailure,
    },

    #[error("{url} was stored once, and is gone; a backup does not run twice, so make another")]
    ObjectGone { url: String },
    #[error(
        "{url} exists, and is left as it is: {why}; a restore can read it as a location, and another \
         backup gets another name"
    )]
    ObjectExists { url: String, why: &'static str },

    // Reading a snapshot from etcd.
    #[error("the members' data differs, and no majority agrees, so no snapshot can be trusted")]
    MembersDiffer,
    #[error("{}", with_sources(.0))]
    Connect(ConnectError),
    #[error("no member has been healthy for a minute; {last_failure}")]
    NoHealthyMember { last_failure: String },
    #[error("the member's answer has no header")]
    NoResponseHeader,
    #[error("{0}")]
    InvalidDatabaseSize(TryFromIntError),
    #[error("{CUT_SHORT}: {0}")]
    SnapshotTimedOut(Elapsed),
    #[error("{CUT_SHORT}: {0}")]
    SnapshotCall(CallError),
    #[error("{CUT_SHORT}: its checksum does not match")]
    SnapshotChecksum,

    // Recording and merging.
    #[error("etcd does not answer")]
    EtcdSilent,
    #[error("no member with quorum answers; {last_failure}")]
    NoQuorum { last_failure: String },
    #[error("etcd: {0}")]
    Etcd(CallError),
    #[error("etcd's authentication is on, and without TLS Tapestry is no user of it")]
    NoUser,
    #[error("etcd has ended the watch: {0}")]
    WatchEnded(String),
    #[error("etcd's history is no longer the one that was recorded")]
    HistoryChanged,
    #[error("the merge did not begin in time, so it wrote nothing; make another restore")]
    MergeTooLate,
    #[error("the merge stopped after it had written {written} keys, and can be repeated: {cause}")]
    MergeStopped { written: i64, cause: Box<Error> },

    // Choosing a point.
    /// The message names the nearest points that can be restored.
    #[error("{0}")]
    Unreachable(String),
    #[error("{name} is of the format {format}, which only a later Tapestry can read")]
    LaterFormat { name: String, format: u32 },
    #[error("the data is of etcd 3.{minor}, whose database only a later Tapestry can write")]
    UnknownLayout { minor: u32 },

    // Encoding and decoding.
    #[error("the recipient is not an age public key: {0}")]
    InvalidRecipient(&'static str),
    #[error("{}", with_sources(.0))]
    Encrypt(age::EncryptError),
    #[error(
        "the object is encrypted; set identitySecret to a Secret with its age key, or give --identity"
    )]
    NoIdentity,
    #[error("the identity is not an age key; it is what `age-keygen` writes")]
    InvalidIdentity,
    #[error("the age key is not the one that the object was encrypted to")]
    WrongIdentity,
    /// The stored object itself is at fault. The report says so in a field of its own.
    #[error("the object is damaged: {0}")]
    Damaged(Damage),

    #[error(transparent)]
    Misfit(Misfit),

    // Files.
    #[error("cannot write the snapshot: {}", with_sources(.0))]
    WriteSnapshot(io::Error),
    #[error("cannot clear the new member's folder: {}", with_sources(.0))]
    ClearDataDir(io::Error),
    #[error("the new member's claim holds etcd data already, which is left as it is")]
    ClaimInUse,
    #[error("the claim holds no etcd data")]
    EmptyClaim,
    #[error("cannot copy {}: {}", .path.display(), with_sources(.error))]
    CopyFile { path: PathBuf, error: io::Error },
    #[error("{}: {error}", .path.display())]
    File { path: PathBuf, error: io::Error },
    #[error("etcd cannot start on a copy of the claim: {0}")]
    ReplayTimedOut(Elapsed),
    #[error("{}", with_sources(.0))]
    Io(io::Error),

    // A thread of the pipeline panicked.
    #[error("{}", with_sources(.0))]
    Join(JoinError),
    #[error("the decoder stopped")]
    DecoderStopped,
    #[error("channel closed")]
    ChecksumThreadStopped,
}

/// How a stored object is damaged.
#[derive(Debug, thiserror::Error)]
pub enum Damage {
    #[error("its SHA-256 is not the one that was recorded")]
    Changed,
    #[error(
        "it does not end with its checksum; is it a whole file from `etcdctl snapshot save`? A copy \
         of a member's snap/db has none, and needs skipHashCheck"
    )]
    NoChecksum,
    #[error("it is not a whole database of etcd's")]
    NotADatabase,
    #[error("{0}")]
    Unreadable(io::Error),
    #[error("{0}")]
    Undecryptable(age::DecryptError),
    #[error("it is cut short")]
    CutShort,
    #[error("it holds other revisions than its name says")]
    Misnamed,
    #[error("revision {0} does not follow from the data before it")]
    DoesNotFollow(i64),
}

/// Why a sound snapshot cannot be restored into a cluster.
#[derive(Debug, thiserror::Error)]
pub enum Misfit {
    #[error(
        "the data is of etcd 3.{minor}, which {version} cannot read; give the cluster a version of 3.{minor}"
    )]
    TooNew { minor: u32, version: Version },
    #[error(
        "the data has etcd's authentication on, so Tapestry can reach it only in a cluster with TLS"
    )]
    NeedsTls,
    #[error(
        "the data ({data}) and etcd's log do not fit on a volume of {volume}; raise storage.size"
    )]
    TooLarge { data: String, volume: String },
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl Error {
    /// Whether one object is at fault, so that others may still do.
    pub fn is_about_the_object(&self) -> bool {
        matches!(self, Self::Damaged(_)) || self.is_missing_object()
    }

    pub fn is_missing_object(&self) -> bool {
        matches!(
            self,
            Self::Storage {
                failure: StorageFailure::NoObject,
                ..
            }
        )
    }
}

impl From<JoinError> for Error {
    fn from(error: JoinError) -> Self {
        Self::Join(error)
    }
}

impl From<Damage> for Error {
    fn from(damage: Damage) -> Self {
        Self::Damaged(damage)
    }
}
