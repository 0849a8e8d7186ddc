//! Removes what an earlier try of a Job left behind, so that every try starts from clean folders.

use std::{fs, io};

use super::{error::Error, task::DATA_DIR};

pub fn clear_data_dir() -> Result<(), Error> {
    remove_if_present(DATA_DIR).map_err(Error::ClearDataDir)
}

pub fn remove_if_present(folder: &str) -> io::Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}
