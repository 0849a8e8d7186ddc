//! Removes what an earlier try of a Job left behind, so that every try starts from clean folders.

use std::{fs, io, path::Path};

use super::{error::Error, task::DATA_DIR};

/// The log is the last thing that a restore writes. A folder that has one may have served since: when
/// the host is restored from a backup, Kubernetes runs an old Job again by itself.
pub fn clear_data_dir() -> Result<(), Error> {
    if Path::new(DATA_DIR).join("member/wal").exists() {
        return Err(Error::ClaimInUse);
    }
    remove_if_present(DATA_DIR).map_err(Error::ClearDataDir)
}

pub fn remove_if_present(folder: &str) -> io::Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}
