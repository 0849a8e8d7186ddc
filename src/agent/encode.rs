//! Turns a snapshot into its stored form: compressed with zstd, then encrypted with age, each only
//! if the task asks for it. Encoding succeeds only if the snapshot's own checksum holds.

use std::{io::Write, iter};

use tokio::sync::mpsc;

use super::{
    checksum::write_checked,
    error::Error,
    parts::{ObjectSummary, PartWriter},
    task::Task,
};
use crate::model::backup::Recipient;

/// The fastest level: on JSON values the others gain little, and the upload would wait for them.
pub const ZSTD_LEVEL: i32 = 1;

pub struct SnapshotEncoder {
    compression: bool,
    /// The age public key to encrypt to.
    recipient: Option<String>,
}

impl SnapshotEncoder {
    pub fn for_task(task: &Task) -> Self {
        Self {
            compression: task.compression,
            recipient: task.recipient.clone(),
        }
    }

    /// Encodes chunks until their channel closes. It blocks, so it needs a thread of its own.
    pub fn encode(
        &self,
        chunks: mpsc::Receiver<Vec<u8>>,
        mut parts: PartWriter,
    ) -> Result<ObjectSummary, Error> {
        match &self.recipient {
            None => self.compress(chunks, &mut parts)?,
            Some(recipient) => {
                let mut encrypted = encryptor(recipient)?.wrap_output(&mut parts)?;
                self.compress(chunks, &mut encrypted)?;
                encrypted.finish()?;
            }
        }
        Ok(parts.finish()?)
    }

    /// Writes the snapshot to `output`, through zstd if compression is on.
    fn compress(
        &self,
        chunks: mpsc::Receiver<Vec<u8>>,
        output: &mut dyn Write,
    ) -> Result<(), Error> {
        if self.compression {
            let compressor = zstd::Encoder::new(output, ZSTD_LEVEL)?;
            write_checked(chunks, compressor)?.finish()?;
        } else {
            write_checked(chunks, output)?;
        }
        Ok(())
    }
}

pub fn encryptor(recipient: &str) -> Result<age::Encryptor, Error> {
    let recipient: Recipient = recipient.parse().map_err(Error::InvalidRecipient)?;
    let recipients = iter::once(&recipient as &dyn age::Recipient);
    age::Encryptor::with_recipients(recipients).map_err(Error::Encrypt)
}
