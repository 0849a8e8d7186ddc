//! Reads manifests from files, folders and standard input, and puts them in an order that works.

mod manifest;
mod secret;

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

pub use self::manifest::{Manifest, Namespaces};
use super::{
    error::{Error, Result},
    files,
    session::Session,
    terminal::say,
};
use crate::model::kind::{Key, Kind};

const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];
/// Each kind refers only to those before it.
const ORDER: [Kind; 8] = [
    Kind::Secret,
    Kind::ClusterBinding,
    Kind::BackupStore,
    Kind::TenantPolicy,
    Kind::EtcdCluster,
    Kind::EtcdUser,
    Kind::EtcdBackup,
    Kind::EtcdRestore,
];

pub fn rank(kind: Kind) -> Option<usize> {
    ORDER.iter().position(|other| *other == kind)
}

/// Fails with all that is wrong in any of the files.
pub fn read(session: &Session, paths: &[PathBuf], is_recursive: bool) -> Result<Vec<Manifest>> {
    let namespaces = Namespaces {
        default: &session.namespace,
        is_required: session.is_namespace_a_flag,
    };
    let mut manifests = Vec::new();
    let mut errors = Vec::new();
    for file in files_in(paths, is_recursive)? {
        let bytes = files::read(&file)?;
        for document in manifest::parse(&files::name_of(&file), &bytes, namespaces) {
            match document {
                Ok(manifest) => manifests.push(manifest),
                Err(error) => errors.push(error),
            }
        }
    }
    errors.extend(repeats(&manifests));
    Error::all(errors)?;
    if manifests.is_empty() {
        return Err(Error::refused(
            "what -f names has no manifest of Tapestry's kinds (of a folder, the files that end in .yaml, .yml or .json are read)",
        ));
    }

    for manifest in &manifests {
        if let Some(note) = &manifest.note {
            say(format!("{}: {note}", manifest.place));
        }
    }
    manifests.sort_by_key(|manifest| rank(manifest.key.kind));
    Ok(manifests)
}

fn files_in(paths: &[PathBuf], is_recursive: bool) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in paths {
        if path.is_dir() && !files::is_standard_input(path) {
            add_folder(path, is_recursive, &mut found)
                .map_err(|error| Error::refused(error).at(files::name_of(path)))?;
        } else {
            found.push(path.clone());
        }
    }
    Ok(found)
}

fn add_folder(folder: &Path, is_recursive: bool, found: &mut Vec<PathBuf>) -> std::io::Result<()> {
    let mut entries = fs::read_dir(folder)?.collect::<Result<Vec<_>, _>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        // Editors and macOS leave hidden files that are named like their neighbours.
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        }
        let path = entry.path();
        let extension = path.extension().unwrap_or_default();
        // A link to a folder is not followed, since it may lead in a circle.
        if is_recursive && entry.file_type()?.is_dir() {
            add_folder(&path, is_recursive, found)?;
        } else if !path.is_dir()
            && EXTENSIONS
                .iter()
                .any(|known| extension.eq_ignore_ascii_case(known))
        {
            found.push(path);
        }
    }
    Ok(())
}

/// Two manifests of one resource would take turns with it.
fn repeats(manifests: &[Manifest]) -> Vec<Error> {
    let mut places: BTreeMap<&Key, &str> = BTreeMap::new();
    let mut errors = Vec::new();
    for Manifest { key, place, .. } in manifests {
        if let Some(earlier) = places.insert(key, place) {
            errors
                .push(Error::refused(format!("metadata.name: it is also in {earlier}")).at(place));
        }
    }
    errors
}
