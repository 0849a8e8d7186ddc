//! Applies the segments that lead from a base to a target.

use std::pin::pin;

use futures::{Stream, StreamExt, TryStreamExt, future, stream};
use jiff::Timestamp;
use tokio::task::spawn_blocking;

use super::keyspace::Keyspace;
use crate::{
    agent::{
        error::{Damage, Error},
        log::{
            block::Block,
            catalog::path_in,
            choice::Choice,
            clock::from_millis,
            folder::Folder,
            reader::SegmentReader,
            revision::{Batch, Revision},
            segment::{Segment, SegmentName, chain},
        },
        progress::{ProgressLog, Stage},
    },
    model::recovery::ReachedPoint,
};

/// Most segments are small, so the time goes into waiting for the store.
const REQUESTS_AHEAD: usize = 8;
const BLOCKS_AHEAD: usize = 4;
/// A recorder that is at work asks etcd for its revision every second, so less than this is no outage.
const USUAL_DOUBT_MILLIS: i64 = 3000;

/// An error, and the object that was being read.
pub struct Failure {
    pub file: String,
    pub error: Error,
}

pub struct Replay<'a> {
    pub folder: &'a Folder,
    pub identity: Option<&'a str>,
    pub choice: &'a Choice<'a>,
    /// The target, if that is a time.
    pub until: Option<Timestamp>,
}

impl Replay<'_> {
    pub async fn apply_to(&self, keyspace: &mut Keyspace) -> Result<ReachedPoint, Failure> {
        let Choice {
            timeline,
            base,
            last_revision,
        } = *self.choice;
        let of_base = |error: Error| Failure {
            file: base.file.clone(),
            error,
        };
        if !(base.first_revision..=base.facts.last_revision).contains(&keyspace.revision) {
            return Err(of_base(Damage::Misnamed.into()));
        }
        let mut reached = ReachedPoint {
            revision: keyspace.revision,
            time: Some(base.facts.taken_at),
            timeline: Some(timeline.id.clone()),
            early_by_seconds: None,
        };

        // The base's own last revision is read too if the log has it, to show that the two are of one history.
        let mut segments = chain(&timeline.segments, keyspace.revision);
        if segments.is_empty() {
            segments = chain(&timeline.segments, keyspace.revision + 1);
        }
        segments.retain(|segment| segment.name.first_revision <= last_revision);
        let mut blocks = pin!(self.blocks(segments, keyspace.revision));
        let mut progress = ProgressLog::of(Stage::ReplayLog);
        while let Some((name, decoded)) = blocks.next().await {
            if let Ok((_, batch)) = &decoded {
                let left = last_revision.saturating_sub(keyspace.revision);
                progress.add(batch.revisions.len(), left.unsigned_abs());
            }
            match decoded
                .and_then(|(block, batch)| self.apply_block(&block, &batch, keyspace, &mut reached))
            {
                Ok(Flow::Arrived) => return Ok(reached),
                Ok(Flow::GoOn) => {}
                // The checksums held, so the log is what was recorded, and the base is of another history.
                Err(error @ Error::Damaged(Damage::DoesNotFollow(_))) => {
                    return Err(of_base(error));
                }
                Err(error) => {
                    return Err(Failure {
                        file: path_in(&timeline.id, &name.file()),
                        error,
                    });
                }
            }
        }
        if keyspace.revision < last_revision {
            return Err(of_base(Damage::DoesNotFollow(keyspace.revision + 1).into()));
        }
        Ok(reached)
    }

    /// The blocks that reach as far as `first_revision`, in order, each with its segment's name. Some are
    /// fetched and decoded while earlier ones are applied.
    fn blocks(
        &self,
        segments: Vec<Segment>,
        first_revision: i64,
    ) -> impl Stream<Item = (SegmentName, Result<(Block, Batch), Error>)> {
        let open = move |segment: Segment| async move {
            let name = segment.name;
            let blocks =
                match SegmentReader::open(self.folder, &self.choice.timeline.id, name).await {
                    Ok(reader) => reader.into_stream().left_stream(),
                    Err(error) => stream::iter([Err(error)]).right_stream(),
                };
            let wanted = blocks.try_filter(move |block| {
                future::ready(block.header.last_revision >= first_revision)
            });
            wanted.map(move |block| (name, block))
        };
        let blocks = stream::iter(segments)
            .map(open)
            .buffered(REQUESTS_AHEAD)
            .flatten();
        blocks
            .map(async |(name, block)| (name, decode(block, self.identity).await))
            .buffered(BLOCKS_AHEAD)
    }

    fn apply_block(
        &self,
        block: &Block,
        batch: &Batch,
        keyspace: &mut Keyspace,
        reached: &mut ReachedPoint,
    ) -> Result<Flow, Error> {
        keyspace.begin_block(block)?;
        for revision in &batch.revisions {
            let made_by = from_millis(revision.made_by);
            let is_new = revision.number > keyspace.revision;
            if is_new && self.until.is_some_and(|until| made_by > until) {
                reached.early_by_seconds = self.doubt_before(revision);
                return Ok(Flow::Arrived);
            }
            keyspace.apply(revision, &batch.leases)?;
            if is_new {
                reached.revision = revision.number;
                reached.time = Some(made_by);
            }
            if revision.number == self.choice.last_revision {
                return Ok(Flow::Arrived);
            }
        }
        Ok(Flow::GoOn)
    }

    /// For how many seconds before the target `next`, which is left out, may have been there already.
    fn doubt_before(&self, next: &Revision) -> Option<i64> {
        let base_taken_at = self.choice.base.facts.taken_at.as_millisecond();
        let is_after_base = next.number > self.choice.base.facts.last_revision;
        let absent_at = if is_after_base {
            next.made_after.max(base_taken_at)
        } else {
            next.made_after
        };
        let millis = self.until?.as_millisecond().saturating_sub(absent_at);
        (millis > USUAL_DOUBT_MILLIS).then_some(millis / 1000 + 1)
    }
}

async fn decode(
    block: Result<Block, Error>,
    identity: Option<&str>,
) -> Result<(Block, Batch), Error> {
    let (block, identity) = (block?, identity.map(String::from));
    spawn_blocking(move || {
        block
            .decode(identity.as_deref())
            .map(|batch| (block, batch))
    })
    .await?
}

enum Flow {
    Arrived,
    GoOn,
}
