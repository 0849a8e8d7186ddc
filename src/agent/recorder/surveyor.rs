//! Lists the store, says what can be restored from it, and keeps the log in order.
//!
//! A survey is made every few minutes, and at once when something has happened that could change it.

use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use tokio::time::{Instant, sleep};

use super::{
    pack::pack,
    scrub::Verdict,
    shared::{Orders, Shared},
    upkeep,
};
use crate::{
    agent::{
        error::Error,
        log::{
            catalog::{Catalog, Timeline, path_in},
            documents::{HEAD_FILE, TIMELINE_FILE},
            folder::ManifestCache,
            reader::SegmentReader,
            segment::Segment,
            windows::{gaps, leading_base, newest, spans, windows_of},
        },
        recording::{BaseOrders, Survey},
    },
    model::recovery::cluster_id_of,
};

const SURVEY_EVERY: Duration = Duration::from_secs(300);
const RETRY_AFTER: Duration = Duration::from_secs(5);
const LOOK_FOR_CAUSE_EVERY: Duration = Duration::from_millis(250);
/// How much of what earlier recorders wrote is read back after each survey.
const SCRUB_BYTES: u64 = 64 << 20;
const DELETES_AT_ONCE: usize = 8;
/// Status shows so many windows, and so many gaps.
const MOST_LISTED: usize = 24;

/// What a survey depends on, besides the store.
#[derive(Clone, PartialEq)]
struct Premises {
    orders: BaseOrders,
    may_trim: bool,
    /// The timeline that is being recorded, and the revision of its last gap.
    recorded: Option<(String, i64)>,
    auth_state: Option<String>,
}

impl Premises {
    fn of(shared: &Shared) -> Self {
        let orders = shared.orders();
        let state = shared.state.lock();
        let stored = state.tape.as_ref().map(|tape| &tape.stored);
        let stored =
            stored.filter(|stored| Some(cluster_id_of(&stored.timeline)) == orders.cluster_id());
        let auth = state
            .auth
            .as_ref()
            .filter(|auth| auth.runs == orders.recording.bases.runs);
        Self {
            orders: orders.recording.bases.clone(),
            may_trim: orders.recording.may_trim,
            recorded: stored.map(|stored| (stored.timeline.clone(), stored.unbroken_since)),
            auth_state: auth.and_then(|auth| auth.state.clone()),
        }
    }

    fn timeline(&self) -> Option<&str> {
        self.recorded.as_ref().map(|(id, _)| id.as_str())
    }
}

/// When the next survey is due, unless its premises change sooner.
struct Next {
    after: Duration,
    /// The log has yet to reach this revision, at which the store will show something new.
    at_revision: Option<i64>,
}

/// Never returns.
pub async fn run(shared: &Shared) {
    let mut surveyor = Surveyor {
        shared,
        manifests: ManifestCache::default(),
        upkeep_problem: None,
    };
    loop {
        let premises = Premises::of(shared);
        let result = surveyor.survey(&shared.orders(), &premises).await;
        shared.state.lock().survey_problem = result.as_ref().err().map(Error::to_string);

        let next = result.unwrap_or(Next {
            after: RETRY_AFTER,
            at_revision: None,
        });
        let due_at = Instant::now() + next.after;
        let has_arrived = || {
            let stored = shared.with_tape(|tape| tape.stored.revision);
            next.at_revision.is_some() && stored >= next.at_revision
        };
        sleep(LOOK_FOR_CAUSE_EVERY).await;
        while Instant::now() < due_at && Premises::of(shared) == premises && !has_arrived() {
            sleep(LOOK_FOR_CAUSE_EVERY).await;
        }
    }
}

struct Surveyor<'a> {
    shared: &'a Shared,
    manifests: ManifestCache,
    upkeep_problem: Option<String>,
}

impl Surveyor<'_> {
    async fn survey(&mut self, orders: &Orders, premises: &Premises) -> Result<Next, Error> {
        let stored_before = self.shared.with_tape(|tape| tape.stored.revision);
        let mut catalog = orders.folder.catalog(&mut self.manifests).await?;
        self.shared.state.lock().checked.keep_only(&catalog);
        let changed = self
            .shared
            .state
            .lock()
            .checked
            .having(Verdict::Changed, &catalog);
        for (timeline, segment) in changed {
            self.check(orders, &timeline, segment).await?;
        }
        self.shared.state.lock().checked.mark_damaged(&mut catalog);

        upkeep::drop_expired_bases(&mut catalog, &premises.orders, premises.timeline());

        let current = premises.timeline().and_then(|id| catalog.timeline(id));
        let mut survey = describe(&catalog, current, premises);
        survey.problem = self.upkeep_problem.clone();
        self.shared.state.lock().survey = Some(survey.clone());

        let upkept = self.keep_up(orders, premises, &catalog).await;
        self.upkeep_problem = upkept.as_ref().err().map(Error::to_string);
        survey.problem = self.upkeep_problem.clone();
        self.shared.state.lock().survey = Some(survey);

        let period = Duration::from_secs(orders.recording.pack_seconds);
        let awaited = current
            .and_then(leading_base)
            .map(|base| base.facts.last_revision);

        Ok(Next {
            after: if matches!(upkept, Ok(Store::Changed)) {
                Duration::ZERO
            } else {
                SURVEY_EVERY.min(period)
            },
            at_revision: awaited.filter(|revision| Some(*revision) > stored_before),
        })
    }

    /// Reads a segment, notes the verdict, and says whether it is sound.
    async fn check(
        &self,
        orders: &Orders,
        timeline: &str,
        segment: Segment,
    ) -> Result<bool, Error> {
        let read = async {
            SegmentReader::open(&orders.folder, timeline, segment.name)
                .await?
                .check()
                .await
        };
        let is_sound = match read.await {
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

    /// Takes the first step that the log needs, if any.
    async fn keep_up(
        &self,
        orders: &Orders,
        premises: &Premises,
        catalog: &Catalog,
    ) -> Result<Store, Error> {
        if self.scrub(orders, catalog).await? == Store::Changed {
            return Ok(Store::Changed);
        }
        let current = premises.timeline().and_then(|id| catalog.timeline(id));
        let may_trim =
            premises.may_trim && current.is_some_and(|current| !windows_of(current).is_empty());

        for timeline in upkeep::lineage(catalog, premises.timeline()) {
            let mut surplus = {
                let state = self.shared.state.lock();
                upkeep::redundant(timeline, |segment| {
                    state.checked.verdict(&timeline.id, segment) == Verdict::Sound
                })
            };

            if may_trim {
                surplus.extend(upkeep::useless(timeline));
            }
            let mut files: Vec<_> = surplus.iter().map(|name| name.file()).collect();
            if files.is_empty() && may_trim && timeline.bases.is_empty() {
                files = vec![HEAD_FILE.into(), TIMELINE_FILE.into()];
            }
            if !files.is_empty() {
                delete(orders, &timeline.id, files).await?;
                return Ok(Store::Changed);
            }

            let packs = upkeep::packs(timeline, orders.recording.pack_seconds, Timestamp::now());
            if let Some(parts) = packs.first() {
                self.pack(orders, timeline, parts).await?;
                return Ok(Store::Changed);
            }
        }
        Ok(Store::AsListed)
    }

    async fn scrub(&self, orders: &Orders, catalog: &Catalog) -> Result<Store, Error> {
        let unread = self
            .shared
            .state
            .lock()
            .checked
            .having(Verdict::Unread, catalog);
        let mut store = Store::AsListed;
        let mut bytes = 0;
        for (timeline, segment) in unread {
            if bytes >= SCRUB_BYTES {
                break;
            }
            bytes += segment.stamp.bytes;
            if !self.check(orders, &timeline, segment).await? {
                store = Store::Changed;
            }
        }
        Ok(store)
    }

    async fn pack(
        &self,
        orders: &Orders,
        timeline: &Timeline,
        parts: &[Segment],
    ) -> Result<(), Error> {
        match pack(&orders.folder, &timeline.id, parts).await {
            // A part went bad with no change that a listing shows. This finds which.
            Err(error) if error.is_about_the_object() => {
                for part in parts {
                    if !self.check(orders, &timeline.id, *part).await? {
                        return Ok(());
                    }
                }
                Err(error)
            }
            packed => packed,
        }
    }
}

/// Whether the store still is what the survey says.
#[derive(PartialEq)]
enum Store {
    AsListed,
    Changed,
}

fn describe(catalog: &Catalog, current: Option<&Timeline>, premises: &Premises) -> Survey {
    Survey {
        orders: premises.orders.hash(),
        windows: newest(spans(catalog), MOST_LISTED),
        gaps: newest(gaps(catalog), MOST_LISTED),

        wants_base: current
            .and_then(|timeline| upkeep::base_need(timeline, premises.auth_state.as_deref())),
        problem: None,
    }
}

async fn delete(orders: &Orders, timeline: &str, files: Vec<String>) -> Result<(), Error> {
    let deletes =
        stream::iter(files).map(async |file| orders.folder.delete(&path_in(timeline, &file)).await);
    deletes
        .buffer_unordered(DELETES_AT_ONCE)
        .try_collect()
        .await
}
