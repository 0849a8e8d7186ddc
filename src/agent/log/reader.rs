//! Reads the blocks of one segment as they arrive, and holds them to the segment's name.

use bytes::{Bytes, BytesMut};
use futures::{
    Stream, StreamExt,
    stream::{self, BoxStream},
};
use object_store::ObjectStoreExt;

use super::{
    block::{Block, Header},
    catalog::path_in,
    folder::Folder,
    segment::SegmentName,
};
use crate::{
    agent::{
        error::{Damage, Error},
        storage::ObjectStorage,
    },
    model::recovery::cluster_id_of,
};

pub struct SegmentReader {
    file: ObjectStorage,
    body: BoxStream<'static, object_store::Result<Bytes>>,
    buffer: BytesMut,
    cluster_id: String,
    name: SegmentName,
    /// The last revision of the blocks so far.
    reached: i64,
}

impl SegmentReader {
    pub async fn open(folder: &Folder, timeline: &str, name: SegmentName) -> Result<Self, Error> {
        let file = folder.0.inside(&path_in(timeline, &name.file()))?;
        let response = file.client.get(&file.object).await;
        Ok(Self {
            body: response
                .map_err(|error| file.explain(&error))?
                .into_stream(),
            file,
            buffer: BytesMut::new(),
            cluster_id: cluster_id_of(timeline).into(),
            name,
            reached: name.first_revision - 1,
        })
    }

    /// `None` only once the segment has given all that its name says.
    pub async fn next(&mut self) -> Result<Option<Block>, Error> {
        if self.reached == self.name.last_revision {
            return Ok(None);
        }
        let header = loop {
            match self.buffer.first_chunk() {
                Some(bytes) => break Header::parse(bytes)?,
                None => self.read_more().await?,
            }
        };
        while self.buffer.len() < header.block_bytes() {
            self.read_more().await?;
        }
        let block = Block::check(header, self.buffer.split_to(header.block_bytes()).freeze())?;

        // The blocks of a pack overlap where two recorders ran.
        let goes_on =
            header.first_revision <= self.reached + 1 && self.reached < header.last_revision;
        let is_own = format!("{:x}", header.cluster_id) == self.cluster_id;
        if !goes_on || !is_own || header.last_revision > self.name.last_revision {
            return Err(Damage::Misnamed.into());
        }
        self.reached = header.last_revision;
        Ok(Some(block))
    }

    pub fn into_stream(self) -> impl Stream<Item = Result<Block, Error>> {
        stream::try_unfold(self, async |mut reader| {
            Ok(reader.next().await?.map(|block| (block, reader)))
        })
    }

    /// Reads and checks all blocks, and gives the header of the last.
    pub async fn check(
        folder: &Folder,
        timeline: &str,
        name: SegmentName,
    ) -> Result<Header, Error> {
        let mut reader = Self::open(folder, timeline, name).await?;
        let mut last = None;
        while let Some(block) = reader.next().await? {
            last = Some(block.header);
        }
        Ok(last.ok_or(Damage::CutShort)?)
    }

    async fn read_more(&mut self) -> Result<(), Error> {
        let chunk = self.body.next().await.ok_or(Damage::CutShort)?;
        let chunk = chunk.map_err(|error| self.file.explain(&error))?;
        self.buffer.extend_from_slice(&chunk);
        Ok(())
    }
}
