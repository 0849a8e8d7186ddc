//! Lists the store, says what can be restored from it, and has the log kept in order.
//!
//! A survey is made every few minutes, and at once when something has happened that could change it.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::{
    housekeeper::{CheckedBases, Housekeeper, Store},
    shared::{Orders, Shared},
    upkeep,
};
use crate::{
    agent::{
        error::Error,
        log::{
            catalog::{Catalog, Timeline},
            folder::ManifestCache,
            windows::{gaps, leading_base, newest, spans},
        },
        recording::{BaseOrders, Survey},
    },
    model::recovery::cluster_id_of,
};

const SURVEY_EVERY: Duration = Duration::from_secs(300);
const RETRY_AFTER: Duration = Duration::from_secs(5);
const LOOK_FOR_CAUSE_EVERY: Duration = Duration::from_millis(250);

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
        bases: CheckedBases::default(),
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
    bases: CheckedBases,
    upkeep_problem: Option<String>,
}

impl Surveyor<'_> {
    async fn survey(&mut self, orders: &Orders, premises: &Premises) -> Result<Next, Error> {
        let stored_before = self.shared.with_tape(|tape| tape.stored.revision);
        let mut catalog = orders.folder.catalog(&mut self.manifests).await?;
        let keeper = Housekeeper {
            shared: self.shared,
            orders,
        };
        keeper.mark_damaged_segments(&mut catalog).await?;
        keeper
            .drop_altered_bases(&mut catalog, &mut self.bases)
            .await?;

        upkeep::drop_expired_bases(&mut catalog, &premises.orders, premises.timeline());

        let current = premises.timeline().and_then(|id| catalog.timeline(id));
        let mut survey = describe(&catalog, current, premises);
        survey.problem = self.upkeep_problem.clone();
        self.shared.state.lock().survey = Some(survey.clone());

        let upkept = keeper.keep_up(&catalog, current, premises.may_trim).await;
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
