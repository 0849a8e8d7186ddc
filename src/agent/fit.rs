//! Checks that a cluster can run on a database file, before a member is started on it. etcd's own
//! restore takes any file, and the member would then crash, or never answer.

use std::{fs::File, path::Path};

use super::{
    bolt::{Database, declared_bytes},
    error::{Error, Misfit},
    task::Target,
};
use crate::model::{units::mebibytes, version::Version};

/// A new member's log: one segment in use, and one prepared.
const FIRST_LOG_BYTES: i64 = 128 << 20;

/// What a database says of itself.
#[derive(Default)]
struct Contents {
    bytes: i64,
    /// Only its minor version is known.
    written_by: Option<Version>,
    has_authentication: bool,
}

pub fn check(database: &Path, target: Option<&Target>) -> Result<(), Error> {
    let Some(target) = target else {
        return Ok(());
    };
    let file = File::open(database)?;
    // A volume that is too small has taken only a part of the file.
    let bytes = file
        .metadata()?
        .len()
        .max(declared_bytes(&file).unwrap_or(0));
    let mut contents = Contents {
        bytes: bytes.try_into().unwrap_or(i64::MAX),
        ..Contents::default()
    };
    if let Some(database) = Database::open(&file) {
        contents.written_by = database.written_by();
        contents.has_authentication = database.get("auth", "authEnabled") == Some(vec![1]);
    }
    compare(&contents, target).map_err(Error::Misfit)
}

fn compare(contents: &Contents, target: &Target) -> Result<(), Misfit> {
    let version: Version = target.version.parse().unwrap_or_default();
    if let Some(written_by) = contents.written_by
        && written_by.minor > version.minor
    {
        let minor = written_by.minor;
        return Err(Misfit::TooNew { minor, version });
    }
    if contents.has_authentication && !target.has_tls {
        return Err(Misfit::NeedsTls);
    }
    // Volumes from before there was a least size can be smaller than the log.
    let log_bytes = FIRST_LOG_BYTES.min(target.volume_bytes / 4);
    if contents.bytes > target.volume_bytes - log_bytes {
        return Err(Misfit::TooLarge {
            data: mebibytes(contents.bytes),
            volume: mebibytes(target.volume_bytes),
        });
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::version::v3;

    #[test]
    fn data_must_be_old_enough_small_enough_and_open_to_tapestry() {
        let target = Target {
            version: "3.5.37".into(),
            has_tls: false,
            volume_bytes: 512 << 20,
        };
        let table = [
            (384, 5, false, None),
            (1, 4, false, None),
            (385, 5, false, Some("storage.size")),
            (1, 6, false, Some("etcd 3.6")),
            (1, 5, true, Some("authentication")),
        ];
        for (size, minor, has_authentication, words) in table {
            let contents = Contents {
                bytes: size << 20,
                written_by: Some(v3(minor, 0)),
                has_authentication,
            };
            let refusal = compare(&contents, &target)
                .err()
                .map(|misfit| misfit.to_string());
            assert_eq!(refusal.is_some(), words.is_some(), "{refusal:?}");
            assert!(
                refusal
                    .unwrap_or_default()
                    .contains(words.unwrap_or_default())
            );
        }
    }
}
