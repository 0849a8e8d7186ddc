//! Stores what is on the tape: a segment if anything has changed, and then the head.
//!
//! The head is what shows that the last segment is missing, and that nothing happened in a quiet time.

use std::{mem, time::Duration};

use bytes::Bytes;
use jiff::Timestamp;
use tokio::time::{Instant, sleep, timeout_at};

use super::shared::{RETRY_PAUSE, Shared};
use crate::{
    agent::{
        error::Error,
        log::{
            block::Block,
            catalog::path_in,
            clock::from_millis,
            documents::{HEAD_FILE, Head},
            revision::Batch,
            segment::SegmentName,
        },
    },
    model::recovery::cluster_id_of,
};

/// A restore to a time in a quiet cluster waits for at most this long.
const IDLE_HEAD_EVERY: Duration = Duration::from_secs(30);

/// The last head that was written.
struct WrittenHead {
    timeline: String,
    head: Head,
    at: Instant,
}

/// Never returns.
pub async fn run(shared: &Shared) {
    let mut written: Option<WrittenHead> = None;
    let mut began_at = Instant::now();
    loop {
        let interval = Duration::from_secs(shared.orders().recording.flush_seconds.max(1));
        timeout_at(began_at + interval, shared.flush_now.notified())
            .await
            .ok();
        began_at = Instant::now();
        let Some(mut flush) = shared.with_tape(|tape| tape.take()) else {
            continue;
        };
        shared.written.notify_waiters();

        let (timeline, head) = (flush.timeline.clone(), flush.head);
        let mut stored_time = store_segment(shared, &timeline, mem::take(&mut flush.batch)).await;
        if flush.may_write_head && is_due(written.as_ref(), &timeline, head) {
            let path = path_in(&timeline, HEAD_FILE);
            persist(shared, async || {
                shared.orders().folder.write_json(&path, &head).await
            })
            .await;
            stored_time = stored_time.max(Some(head.time));
            written = Some(WrittenHead {
                timeline,
                head,
                at: Instant::now(),
            });
        }

        shared.with_tape(|tape| tape.note_stored(&flush, stored_time));
        shared.written.notify_waiters();
    }
}

fn is_due(last: Option<&WrittenHead>, timeline: &str, head: Head) -> bool {
    last.is_none_or(|last| {
        let has_moved = last.timeline != timeline || last.head.revision != head.revision;
        has_moved || (last.head != head && last.at.elapsed() >= IDLE_HEAD_EVERY)
    })
}

/// Gives the time of the last revision, if there is any.
async fn store_segment(shared: &Shared, timeline: &str, batch: Batch) -> Option<Timestamp> {
    let (first, last) = (batch.revisions.first()?, batch.revisions.last()?);
    let mut name = SegmentName {
        first_revision: first.number,
        last_revision: last.number,
        first_time: from_millis(first.made_by),
        last_time: from_millis(last.made_by),
        suffix: "",
    };

    let bytes: Bytes = persist(shared, async || {
        let orders = shared.orders();
        let cluster_id =
            u64::from_str_radix(cluster_id_of(timeline), 16).map_err(|_| Error::UnknownTask)?;
        name.suffix = orders.encoding.suffix();
        Ok(Block::encode(
            &batch,
            cluster_id,
            &orders.recording.digest_key,
            &orders.encoding,
        )?
        .bytes)
    })
    .await;
    drop(batch);

    let path = path_in(timeline, &name.file());
    let stamp = persist(shared, async || {
        shared.orders().folder.write(&path, bytes.clone()).await
    })
    .await;
    shared
        .state
        .lock()
        .checked
        .note(timeline, name, stamp, true);
    Some(name.last_time)
}

/// Tries until it works, each time with the task that is then in force, whose keys may be new.
async fn persist<T>(shared: &Shared, mut attempt: impl AsyncFnMut() -> Result<T, Error>) -> T {
    loop {
        let result = attempt().await;
        shared.state.lock().write_problem = result.as_ref().err().map(Error::to_string);
        match result {
            Ok(value) => return value,
            Err(_) => sleep(RETRY_PAUSE).await,
        }
    }
}
