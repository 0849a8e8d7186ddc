//! Reads the two sides of each comparison: the frozen releases, and what this checkout offers.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::Value;

/// One folder of `tests/releases`.
pub struct Release {
    pub name: String,
    folder: PathBuf,
}

impl Release {
    pub fn all() -> Vec<Self> {
        let mut releases = Vec::new();
        for folder in folder_entries(&repository_path("tests/releases")) {
            if folder.is_dir() {
                let name = file_name(&folder).to_owned();
                releases.push(Self { name, folder });
            }
        }

        assert!(!releases.is_empty(), "tests/releases has no release");
        releases
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.join(relative)
    }

    pub fn files(&self, subfolder: &str) -> Vec<PathBuf> {
        let files = folder_entries(&self.path(subfolder));
        assert!(!files.is_empty(), "{} has no {subfolder}", self.name);
        files
    }

    #[track_caller]
    pub fn assert_compatible(&self, breaking_changes: &[String]) {
        assert!(
            breaking_changes.is_empty(),
            "these changes break users of the release {}:\n{}",
            self.name,
            breaking_changes.join("\n")
        );
    }
}

pub fn repository_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// The files and folders in a folder, sorted by name.
pub fn folder_entries(folder: &Path) -> Vec<PathBuf> {
    let entries =
        fs::read_dir(folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

pub fn file_name(path: &Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}

pub fn read_text(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

pub fn read_json(path: &Path) -> Value {
    serde_json::from_str(&read_text(path)).unwrap()
}

/// What today's binary prints. It gets no settings, as the release got none when it was frozen.
pub fn todays_output(arguments: &[&str]) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_tapestry"))
        .args(arguments)
        .env_clear()
        .output()
        .unwrap();
    assert!(output.status.success(), "{arguments:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}
