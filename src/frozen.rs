//! Finds what past releases stored, in `tests/releases`, for the tests that open it.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::Value;

/// The folder of each release.
pub fn releases() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/releases");
    let mut folders = entries(&root);
    folders.retain(|path| path.is_dir());
    assert!(!folders.is_empty(), "no release is frozen");
    folders
}

pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap();
    let paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty(), "{} is empty", folder.display());
    paths
}

pub fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}
