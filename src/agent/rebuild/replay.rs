//! Applies the segments that lead from a base to a target.

use futures::{StreamExt, stream};
use jiff::Timestamp;

use super::keyspace::Keyspace;
use crate::{
    agent::{
        error::{Damage, Error},
        log::{
            catalog::path_in, choice::Choice, clock::from_millis, folder::Folder,
            reader::SegmentReader, revision::Revision, segment::chain,
        },
    },
    model::recovery::ReachedPoint,
};

/// Most segments are small, so the time goes into waiting for the store.
const REQUESTS_AHEAD: usize = 8;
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
        let mut readers = stream::iter(segments)
            .map(async |segment| {
                let reader = SegmentReader::open(self.folder, &timeline.id, segment.name).await;
                (segment.name, reader)
            })
            .buffered(REQUESTS_AHEAD);

        while let Some((name, reader)) = readers.next().await {
            let applied = match reader {
                Ok(reader) => self.apply_segment(reader, keyspace, &mut reached).await,
                Err(error) => Err(error),
            };
            match applied {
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

    async fn apply_segment(
        &self,
        mut reader: SegmentReader,
        keyspace: &mut Keyspace,
        reached: &mut ReachedPoint,
    ) -> Result<Flow, Error> {
        while let Some(block) = reader.next().await? {
            if block.header.last_revision < keyspace.revision {
                continue;
            }
            let batch = block.decode(self.identity)?;
            for revision in batch.revisions {
                let (number, made_by) = (revision.number, from_millis(revision.made_by));
                let is_new = number > keyspace.revision;
                if is_new && self.until.is_some_and(|until| made_by > until) {
                    reached.early_by_seconds = self.doubt_before(&revision);
                    return Ok(Flow::Arrived);
                }
                keyspace.apply(revision, &batch.leases)?;
                if is_new {
                    reached.revision = number;
                    reached.time = Some(made_by);
                }
                if number == self.choice.last_revision {
                    return Ok(Flow::Arrived);
                }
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

enum Flow {
    Arrived,
    GoOn,
}
