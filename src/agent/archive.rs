//! The `tapestry archive` command. It reads a copy of a cluster's folder, and needs no cluster and no
//! server, so that nobody's data depends on a running Tapestry.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use serde_json::json;
use tokio::runtime::Runtime;

use super::{
    checksum::append_checksum,
    error::Error,
    log::{
        folder::{Folder, ManifestCache},
        windows::{gaps, spans},
    },
    rebuild::Source,
    storage::ObjectStorage,
};
use crate::model::{
    document,
    object::to_json,
    recovery::{ReachedPoint, RecoveryTarget},
};

#[derive(clap::Subcommand)]
pub enum ArchiveCommand {
    /// Print the windows that can be restored, and the gaps between them
    Windows {
        /// A copy of the store's folder NAMESPACE/CLUSTER
        folder: PathBuf,
    },
    /// Write the data of one point as a plain etcd snapshot
    Snapshot(SnapshotArguments),
}

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("point").required(true)))]
pub struct SnapshotArguments {
    /// A copy of the store's folder NAMESPACE/CLUSTER
    folder: PathBuf,
    /// The file to write. It must not exist
    output: PathBuf,
    /// A moment, such as 2026-12-27T14:02:59Z
    #[arg(long, group = "point")]
    time: Option<Timestamp>,
    /// One of etcd's revisions
    #[arg(long, group = "point")]
    revision: Option<i64>,
    /// The last write that was recorded
    #[arg(long, group = "point")]
    latest: bool,
    /// The timeline to look in, where several fit
    #[arg(long)]
    timeline: Option<String>,
    /// A file with the age private key
    #[arg(long)]
    identity: Option<PathBuf>,
    /// Leave out the keys that have a lease
    #[arg(long)]
    drop_leases: bool,
}

/// Gives the JSON to print.
pub fn run(command: ArchiveCommand) -> Result<String, Error> {
    let runtime = Runtime::new()?;
    let result = match command {
        ArchiveCommand::Windows { folder } => {
            let folder = Folder(ObjectStorage::local(&folder)?);
            let catalog = runtime.block_on(folder.catalog(&mut ManifestCache::default()))?;
            json!({"windows": spans(&catalog), "gaps": gaps(&catalog)})
        }
        ArchiveCommand::Snapshot(arguments) => json!(runtime.block_on(snapshot(&arguments))?),
    };
    Ok(format!("{:#}", to_json(&result)))
}

async fn snapshot(arguments: &SnapshotArguments) -> Result<ReachedPoint, Error> {
    let output = &arguments.output;
    if output.exists() {
        return Err(about(output)(io::ErrorKind::AlreadyExists.into()));
    }
    let mut identity = None;
    if let Some(path) = &arguments.identity {
        let bytes = fs::read(path).map_err(about(path))?;
        identity = Some(document::decode(&bytes).map_err(|_| Error::InvalidIdentity)?);
    }
    // Beside the output, since the system's temporary folder is often too small.
    let beside = std::path::absolute(output)?.with_file_name("");
    let scratch = tempfile::tempdir_in(beside).map_err(about(output))?;

    let source = Source {
        folder: Folder(ObjectStorage::local(&arguments.folder)?),
        identity: identity.as_deref(),
        scratch: scratch.path(),
        is_in_job: false,
    };
    let target = RecoveryTarget {
        time: arguments.time,
        revision: arguments.revision,
        latest: Some(arguments.latest),
        timeline: arguments.timeline.clone(),
    };
    let rebuilt = source.rebuild(&target).await?;

    let written = scratch.path().join("snapshot.db");
    rebuilt.keyspace.write(&written, arguments.drop_leases)?;
    append_checksum(&written)?;
    // It holds all that the cluster did, and no longer encrypted.
    #[cfg(unix)]
    fs::set_permissions(
        &written,
        std::os::unix::fs::PermissionsExt::from_mode(0o600),
    )?;
    fs::rename(written, output).map_err(about(output))?;
    Ok(rebuilt.reached)
}

fn about(path: &Path) -> impl Fn(io::Error) -> Error {
    |error| Error::File {
        path: path.into(),
        error,
    }
}
