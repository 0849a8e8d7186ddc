//! Turns a stored object back into a snapshot: decrypts it, decompresses it and checks it.
//!
//! Each layer is recognized by its first bytes, because a file that `etcdctl` saved comes with no
//! manifest. Every form that a release has stored must go on decoding; the tests hold it to that.

use std::{
    io::{self, BufRead, BufReader, Cursor, Read, Write},
    thread,
};

use flate2::bufread::MultiGzDecoder;
use tokio::sync::mpsc;

use super::{
    checksum::write_checked,
    error::{Damage, Error},
    zip,
};

pub const BUFFER_BYTES: usize = 1 << 20;
/// How many buffers may wait for the thread that hashes them.
const QUEUED_BUFFERS: usize = 4;

const AGE_MAGIC: &[u8] = b"age-encr";
const ZSTD_MAGIC: &[u8] = &[0x28, 0xb5, 0x2f, 0xfd];
const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];
const LONGEST_MAGIC: u64 = 8;

type Reader<'a> = Box<dyn BufRead + 'a>;

/// Writes the snapshot in `object` to `output`, and succeeds only if it is complete. All of it has
/// been written even if only its checksum is missing. It blocks.
/// `identity` is the text of an age identity file.
pub fn decode(object: impl Read, identity: Option<&str>, output: impl Write) -> Result<(), Error> {
    let decrypted = decrypt(object, identity)?;
    let snapshot = decompress(decrypted)?;
    copy_checked(snapshot, output)
}

/// An object that is not encrypted passes through.
fn decrypt<'a>(object: impl Read + 'a, identity: Option<&str>) -> Result<Reader<'a>, Error> {
    let Peeked { head, reader } = peek(object)?;
    if !head.starts_with(AGE_MAGIC) {
        return Ok(reader);
    }

    let identities = Identities::parse(identity)?;
    Ok(buffered(identities.decrypt(reader)?))
}

/// The age private keys of an identity file.
pub struct Identities(Vec<Box<dyn age::Identity + Send + Sync>>);

impl Identities {
    pub fn parse(file: Option<&str>) -> Result<Self, Error> {
        // The parser's errors are left out, because they could quote the key.
        let file = file.ok_or(Error::NoIdentity)?;
        let file =
            age::IdentityFile::from_buffer(file.as_bytes()).map_err(|_| Error::InvalidIdentity)?;
        Ok(Self(
            file.into_identities().map_err(|_| Error::InvalidIdentity)?,
        ))
    }

    pub fn decrypt<R: BufRead>(&self, encrypted: R) -> Result<impl Read + use<R>, Error> {
        let keys = self.0.iter().map(|key| key.as_ref() as &dyn age::Identity);
        let decryptor = age::Decryptor::new_buffered(encrypted).map_err(Damage::Undecryptable)?;
        match decryptor.decrypt(keys) {
            Ok(plaintext) => Ok(plaintext),
            Err(age::DecryptError::NoMatchingKeys) => Err(Error::WrongIdentity),
            Err(error) => Err(Damage::Undecryptable(error).into()),
        }
    }
}

/// A stream that is not compressed passes through.
fn decompress(stream: Reader<'_>) -> Result<Reader<'_>, Error> {
    let Peeked { head, reader } = peek(stream)?;
    if head.starts_with(ZSTD_MAGIC) {
        Ok(buffered(zstd::Decoder::with_buffer(reader)?))
    } else if head.starts_with(GZIP_MAGIC) {
        Ok(buffered(MultiGzDecoder::new(reader)))
    } else if head.starts_with(zip::MAGIC) {
        Ok(buffered(
            zip::first_file(reader).map_err(Damage::Unreadable)?,
        ))
    } else {
        Ok(reader)
    }
}

fn copy_checked(mut snapshot: impl BufRead, mut output: impl Write) -> Result<(), Error> {
    // Hashing is the slowest stage, so it has a thread of its own.
    let (sender, receiver) = mpsc::channel(QUEUED_BUFFERS);
    let checker = thread::spawn(move || write_checked(receiver, io::sink()).is_ok());

    copy(&mut snapshot, &mut output, sender)?;

    output.flush().map_err(Error::WriteSnapshot)?;

    let is_complete = checker.join().unwrap_or(false);
    if !is_complete {
        return Err(Damage::NoChecksum.into());
    }
    Ok(())
}

/// Copies the snapshot to both `output` and `checker`, whose channel it then closes.
fn copy(
    snapshot: &mut impl BufRead,
    output: &mut impl Write,
    checker: mpsc::Sender<Vec<u8>>,
) -> Result<(), Error> {
    loop {
        let chunk = snapshot.fill_buf().map_err(Damage::Unreadable)?;
        if chunk.is_empty() {
            return Ok(());
        }
        checker
            .blocking_send(chunk.to_vec())
            .map_err(|_| Error::ChecksumThreadStopped)?;
        output.write_all(chunk).map_err(Error::WriteSnapshot)?;
        let length = chunk.len();
        snapshot.consume(length);
    }
}

struct Peeked<'a> {
    /// The first bytes of the stream.
    head: Vec<u8>,
    /// All of the stream, including those bytes.
    reader: Reader<'a>,
}

fn peek<'a>(mut stream: impl Read + 'a) -> Result<Peeked<'a>, Error> {
    let mut head = Vec::new();
    stream
        .by_ref()
        .take(LONGEST_MAGIC)
        .read_to_end(&mut head)
        .map_err(Damage::Unreadable)?;

    let reader = buffered(Cursor::new(head.clone()).chain(stream));
    Ok(Peeked { head, reader })
}

fn buffered<'a>(stream: impl Read + 'a) -> Reader<'a> {
    Box::new(BufReader::with_capacity(BUFFER_BYTES, stream))
}

#[cfg(test)]
mod tests {
    use std::{fs, path::Path};

    use aws_lc_rs::digest::{SHA256, SHA256_OUTPUT_LEN, digest};
    use serde_json::Value;

    use super::*;
    use crate::agent::manifest::BackupManifest;

    const RELEASED_BACKUPS: &str = "tests/releases/6db2986/backups";
    /// One backup in each stored form.
    const OBJECTS: [&str; 4] = [
        "plain.db",
        "compressed.db.zst",
        "encrypted.db.age",
        "both.db.zst.age",
    ];

    fn read_released(name: &str) -> Vec<u8> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(RELEASED_BACKUPS);
        fs::read(folder.join(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    fn released_identity() -> String {
        String::from_utf8(read_released("identity.txt")).unwrap()
    }

    #[test]
    fn every_released_backup_decodes_to_a_complete_snapshot() {
        let identity = released_identity();
        for name in OBJECTS {
            let object = read_released(name);
            let mut snapshot = Vec::new();
            decode(object.as_slice(), Some(identity.as_str()), &mut snapshot)
                .unwrap_or_else(|error| panic!("{name}: {error}"));

            let (database, checksum) = snapshot.split_at(snapshot.len() - SHA256_OUTPUT_LEN);
            assert!(!database.is_empty(), "{name}");
            assert_eq!(digest(&SHA256, database).as_ref(), checksum, "{name}");
        }
    }

    #[test]
    fn every_released_manifest_describes_its_object_and_is_written_back_the_same() {
        for name in OBJECTS {
            let object = read_released(name);
            let json = read_released(&format!("{name}.json"));

            let manifest: BackupManifest = serde_json::from_slice(&json).unwrap();
            let sha256 = hex::encode(digest(&SHA256, &object));
            assert_eq!(manifest.sha256, sha256, "{name}");
            assert_eq!(manifest.size, object.len() as i64, "{name}");

            let released: Value = serde_json::from_slice(&json).unwrap();
            let written: Value = serde_json::from_str(&manifest.to_text()).unwrap();
            assert_eq!(written, released, "{name}");
        }
    }

    #[test]
    fn a_backup_that_was_cut_short_is_damaged() {
        let identity = released_identity();
        for name in OBJECTS {
            let object = read_released(name);
            let first_half = &object[..object.len() / 2];

            let result = decode(first_half, Some(identity.as_str()), io::sink());
            assert!(
                matches!(result, Err(Error::Damaged(_))),
                "{name}: {result:?}"
            );
        }
    }

    #[test]
    fn a_missing_or_invalid_identity_is_not_damage() {
        let object = read_released("encrypted.db.age");

        let missing = decode(object.as_slice(), None, io::sink());
        assert!(matches!(missing, Err(Error::NoIdentity)), "{missing:?}");

        let invalid = decode(object.as_slice(), Some("not a key"), io::sink());
        assert!(
            matches!(invalid, Err(Error::InvalidIdentity)),
            "{invalid:?}"
        );
    }
}
