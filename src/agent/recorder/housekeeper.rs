//! Reads the log back to check it, and packs and trims it.

use std::collections::HashMap;

use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;

use super::{
    pack::{pack, packed_name},
    scrub::Verdict,
    shared::{Orders, Shared},
    upkeep,
};
use crate::agent::{
    error::{Damage, Error},
    log::{
        catalog::{Catalog, Timeline, path_in},
        documents::{HEAD_FILE, TIMELINE_FILE},
        reader::SegmentReader,
        segment::{Segment, Stamp},
        windows::windows_of,
    },
    write_once::stored_sha256,
};

/// How much of what earlier recorders wrote is read back after each survey.
const SCRUB_BYTES: u64 = 64 << 20;
const DELETES_AT_ONCE: usize = 8;

/// Whether the store still is what the survey says.
#[derive(Debug, PartialEq)]
pub enum Store {
    AsListed,
    Changed,
}

/// By file name: each base as it was last seen, and whether it counted as sound then.
pub type CheckedBases = HashMap<String, (Stamp, bool)>;

pub struct Housekeeper<'a> {
    pub shared: &'a Shared,
    pub orders: &'a Orders,
}

impl Housekeeper<'_> {
    /// First reads the segments that there is cause to doubt.
    pub async fn mark_damaged_segments(&self, catalog: &mut Catalog) -> Result<(), Error> {
        let is_in_known_gap = |(timeline, segment): &(String, Segment)| {
            self.orders.recording.known_gaps.iter().any(|gap| {
                let begins_in_time = gap
                    .before_revision
                    .is_none_or(|end| segment.name.first_revision <= end);
                gap.timeline == *timeline
                    && gap.after_revision < segment.name.last_revision
                    && begins_in_time
            })
        };
        self.shared.state.lock().checked.keep_only(catalog);
        let mut doubted = self.having(Verdict::Unread, catalog);
        doubted.retain(is_in_known_gap);
        doubted.extend(self.having(Verdict::Changed, catalog));
        for (timeline, segment) in doubted {
            self.check(&timeline, segment).await?;
        }
        self.shared.state.lock().checked.mark_damaged(catalog);
        Ok(())
    }

    /// A base is large, so it is read only if it has changed since it was first seen.
    pub async fn drop_altered_bases(
        &self,
        catalog: &mut Catalog,
        checked: &mut CheckedBases,
    ) -> Result<(), Error> {
        let mut seen = CheckedBases::new();
        for base in catalog
            .timelines
            .iter()
            .flat_map(|timeline| &timeline.bases)
        {
            let is_sound = match checked.get(&base.file) {
                None => true,
                Some((stamp, is_sound)) if *stamp == base.stamp => *is_sound,
                Some(_) => {
                    stored_sha256(&self.orders.folder.0.inside(&base.file)?).await? == base.sha256
                }
            };
            seen.insert(base.file.clone(), (base.stamp, is_sound));
        }
        *checked = seen;
        catalog.set_aside(|file| checked.get(file).is_some_and(|(_, is_sound)| !is_sound));
        Ok(())
    }

    /// Takes the first step that the log needs, if any. `current` is the timeline being recorded.
    pub async fn keep_up(
        &self,
        catalog: &Catalog,
        current: Option<&Timeline>,
        may_trim: bool,
    ) -> Result<Store, Error> {
        if self.scrub(catalog).await? == Store::Changed {
            return Ok(Store::Changed);
        }
        let may_trim = may_trim && current.is_some_and(|current| !windows_of(current).is_empty());

        for timeline in upkeep::lineage(catalog, current.map(|current| current.id.as_str())) {
            let surplus = self.surplus_files(timeline, may_trim);
            if !surplus.is_empty() {
                self.delete(timeline, surplus).await?;
                return Ok(Store::Changed);
            }
            let packs = upkeep::packs(
                timeline,
                self.orders.recording.pack_seconds,
                Timestamp::now(),
            );
            if let Some(parts) = packs.first() {
                self.pack(timeline, parts).await?;
                return Ok(Store::Changed);
            }
        }
        Ok(Store::AsListed)
    }

    fn having(&self, verdict: Verdict, catalog: &Catalog) -> Vec<(String, Segment)> {
        self.shared.state.lock().checked.having(verdict, catalog)
    }

    /// Reads a segment, notes the verdict, and says whether it is sound.
    async fn check(&self, timeline: &str, segment: Segment) -> Result<bool, Error> {
        let is_sound = match SegmentReader::check(&self.orders.folder, timeline, segment.name).await
        {
            Ok(_) => true,
            Err(error) if error.is_about_the_object() => false,
            Err(error) => return Err(error),
        };
        self.shared
            .state
            .lock()
            .checked
            .note(timeline, segment.name, segment.stamp, is_sound);
        Ok(is_sound)
    }

    async fn scrub(&self, catalog: &Catalog) -> Result<Store, Error> {
        let mut store = Store::AsListed;
        let mut bytes = 0;
        for (timeline, segment) in self.having(Verdict::Unread, catalog) {
            if bytes >= SCRUB_BYTES {
                break;
            }
            bytes += segment.stamp.bytes;
            if !self.check(&timeline, segment).await? {
                store = Store::Changed;
            }
        }
        Ok(store)
    }

    fn surplus_files(&self, timeline: &Timeline, may_trim: bool) -> Vec<String> {
        if may_trim && timeline.bases.is_empty() && timeline.segments.is_empty() {
            return vec![HEAD_FILE.into(), TIMELINE_FILE.into()];
        }
        let state = self.shared.state.lock();
        let is_sound =
            |segment: &Segment| state.checked.verdict(&timeline.id, segment) == Verdict::Sound;
        let mut surplus = upkeep::redundant(timeline, is_sound);
        if may_trim {
            surplus.extend(upkeep::useless(timeline));
        }
        surplus.iter().map(|name| name.file()).collect()
    }

    async fn delete(&self, timeline: &Timeline, files: Vec<String>) -> Result<(), Error> {
        let deletes = stream::iter(files).map(async |file| {
            self.orders
                .folder
                .delete(&path_in(&timeline.id, &file))
                .await
        });
        deletes
            .buffer_unordered(DELETES_AT_ONCE)
            .try_collect()
            .await
    }

    async fn pack(&self, timeline: &Timeline, parts: &[Segment]) -> Result<(), Error> {
        // Only a damaged pack is made a second time. It is in the way, and the error spaces the tries.
        if let Some(name) = packed_name(parts)
            && timeline.segments.iter().any(|segment| segment.name == name)
        {
            self.delete(timeline, vec![name.file()]).await?;
            return Err(Damage::Changed.into());
        }

        match pack(&self.orders.folder, &timeline.id, parts).await {
            // A part went bad with no change that a listing shows. This finds which.
            Err(error) if error.is_about_the_object() => {
                for part in parts {
                    if !self.check(&timeline.id, *part).await? {
                        return Ok(());
                    }
                }
                Err(error)
            }
            packed => packed,
        }
    }
}
