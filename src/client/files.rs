//! Reads the files that a person names, and writes those that hold a secret.

use std::{
    fs::{DirBuilder, File},
    io::{self, Read, Write},
    path::Path,
};

use tempfile::NamedTempFile;

use super::error::{Error, Result};

const LARGEST_FILE_BYTES: u64 = 4 << 20;

pub fn is_standard_input(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// As messages name it.
pub fn name_of(path: &Path) -> String {
    if is_standard_input(path) {
        return "standard input".into();
    }
    path.display().to_string()
}

/// `-` is standard input.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let bytes = if is_standard_input(path) {
        read_within_limit(io::stdin())
    } else {
        File::open(path).and_then(read_within_limit)
    };
    bytes.map_err(|error| Error::refused(error).at(name_of(path)))
}

pub fn read_within_limit(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let count = source
        .take(LARGEST_FILE_BYTES + 1)
        .read_to_end(&mut bytes)?;
    if count as u64 > LARGEST_FILE_BYTES {
        return Err(io::Error::other("it is larger than 4 MiB"));
    }
    Ok(bytes)
}

/// A folder that is made here is its owner's alone. One that exists is left as it is.
pub fn make_private_folder(path: &Path) -> Result {
    let mut builder = DirBuilder::new();
    builder.recursive(true);
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.create(path).map_err(cannot_write(path))
}

#[derive(Clone, Copy, PartialEq)]
pub enum Readers {
    Owner,
    Anyone,
}

/// Replaces the file in one step, so that it is never half written, and never has the mode of the
/// file that it replaces. On Windows it has its folder's access list.
pub fn write(path: &Path, content: &str, readers: Readers) -> Result {
    let replace = || {
        // It is made with the mode 0600.
        let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        file.write_all(content.as_bytes())?;
        if readers == Readers::Anyone {
            let_anyone_read(file.as_file())?;
        }
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    };
    replace().map_err(cannot_write(path))
}

pub fn cannot_write(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::failed(format!("cannot write {}: {error}", path.display()))
}

#[cfg(unix)]
fn let_anyone_read(file: &File) -> io::Result<()> {
    file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644))
}

#[cfg(not(unix))]
fn let_anyone_read(_: &File) -> io::Result<()> {
    Ok(())
}

#[cfg(unix)]
pub fn can_others_read(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    path.metadata().is_ok_and(|file| file.mode() & 0o044 != 0)
}

#[cfg(not(unix))]
pub fn can_others_read(_: &Path) -> bool {
    false
}
