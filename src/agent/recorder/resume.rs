//! Finds where an etcd cluster's log goes on, or begins a timeline for it.

use jiff::Timestamp;

use super::{
    shared::Orders,
    tape::{Place, Reading},
};
use crate::agent::{
    error::Error,
    log::{
        block::LOG_FORMAT,
        catalog::{Timeline, path_in},
        documents::{TIMELINE_FILE, TimelineStart},
        folder::{Folder, ManifestCache},
        reader::SegmentReader,
    },
};

/// `left` is a timeline of which etcd has been seen to have another history.
pub async fn find_place(
    orders: &Orders,
    cluster_id: &str,
    now: Reading,
    left: Option<&str>,
) -> Result<Place, Error> {
    let catalog = orders.folder.catalog(&mut ManifestCache::default()).await?;
    let origin = orders.recording.origin.clone();
    let mut start = TimelineStart {
        format: LOG_FORMAT,
        started_at: now.answered_at,
        start_revision: now.revision,
        parent: origin.parent,
        fork_revision: origin.fork_revision,
        ancestors: origin.ancestors,
    };

    let id = match catalog.last_of(cluster_id) {
        None => cluster_id.to_owned(),
        Some(last) if left == Some(&last.id) => {
            start.parent = Some(last.id.clone());
            start.fork_revision = None;
            format!("{cluster_id}-{}", last.number() + 1)
        }
        Some(last) => return end_of(&orders.folder, last, now.asked_at).await,
    };
    orders
        .folder
        .write_json(&path_in(&id, TIMELINE_FILE), &start)
        .await?;
    Ok(Place {
        timeline: id,
        revision: now.revision,
        digest: None,
        confirmed_at: now.asked_at,
        head: None,
        base_revision: 0,
    })
}

/// After the last segment that is sound. What later ones held is recorded again if etcd still has it.
async fn end_of(folder: &Folder, timeline: &Timeline, now: Timestamp) -> Result<Place, Error> {
    let mut place = Place {
        timeline: timeline.id.clone(),
        revision: timeline.start.start_revision,
        digest: None,
        confirmed_at: Timestamp::UNIX_EPOCH,
        head: timeline.head,
        base_revision: timeline
            .bases
            .iter()
            .map(|base| base.first_revision)
            .max()
            .unwrap_or(0),
    };

    let mut names: Vec<_> = timeline
        .segments
        .iter()
        .map(|segment| segment.name)
        .collect();
    names.sort_by_key(|name| name.last_revision);
    for name in names.into_iter().rev() {
        match SegmentReader::check(folder, &timeline.id, name).await {
            Ok(last_block) => {
                place.revision = name.last_revision;
                place.digest = Some(last_block.digest);

                break;
            }
            Err(Error::Damaged(_)) => {}
            Err(error) => return Err(error),
        }
    }

    // A segment's time is only when its revisions arrived, and a clock that was ahead has confirmed nothing.
    let head = timeline.head.filter(|head| head.revision <= place.revision);
    let times = head
        .map(|head| head.time)
        .into_iter()
        .chain([timeline.start.started_at]);
    place.confirmed_at = times.filter(|time| *time <= now).max().unwrap_or_default();
    Ok(place)
}
