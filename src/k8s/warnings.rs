//! Kubernetes' own words on why an object is not making progress.
//!
//! A controller that is refused a pod or a volume says so only in an event. Events are many, so they are
//! not watched: they are listed only while something has waited longer than usual.

use std::{collections::HashMap, time::Duration};

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Event;
use kube::api::ListParams;

use super::owned::OwnedObjects;
use crate::model::metadata::HasMetadata;

/// How long something may wait before the warnings are read.
pub const USUAL_WAIT: Duration = Duration::from_secs(3);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const MOST_EVENTS: u32 = 2000;
const LONGEST_MESSAGE: usize = 1000;
/// An object's status says these better.
const REDUNDANT_REASONS: [&str; 3] = ["BackOff", "FailedScheduling", "Unhealthy"];

/// The newest warning about each object of a namespace, by its UID.
#[derive(Clone, Debug, Default)]
pub struct Warnings(HashMap<String, String>);

impl Warnings {
    /// There are none if they cannot be read, since they only add detail.
    pub async fn read(site: &OwnedObjects) -> Self {
        let params = ListParams::default()
            .fields("type=Warning")
            .limit(MOST_EVENTS);
        match site.api::<Event>().list(&params).await {
            Ok(list) => Self::among(list.items),
            Err(_) => Self::default(),
        }
    }

    pub fn among(mut events: Vec<Event>) -> Self {
        events.sort_by_key(last_seen);
        let mut newest = HashMap::new();
        for event in events {
            let reason = event.reason.unwrap_or_default();
            if !REDUNDANT_REASONS.contains(&reason.as_str())
                && let (Some(uid), Some(message)) = (event.involved_object.uid, event.message)
            {
                newest.insert(uid, message.chars().take(LONGEST_MESSAGE).collect());
            }
        }
        Self(newest)
    }

    pub fn about(&self, object: &impl HasMetadata) -> Option<&str> {
        self.0.get(object.uid()).map(String::as_str)
    }
}

/// A wait can last for good, as for a load balancer that nothing provides, so the reads thin out.
pub fn pause_between_reads(unchanged_for: Duration) -> Duration {
    (unchanged_for / 10).clamp(USUAL_WAIT, LONGEST_PAUSE)
}

/// The older and the newer API for events each have their own fields for it.
fn last_seen(event: &Event) -> Option<Timestamp> {
    let in_series = event
        .series
        .as_ref()
        .and_then(|series| series.last_observed_time.as_ref());
    let newer = in_series.or(event.event_time.as_ref()).map(|time| time.0);
    newer.max(event.last_timestamp.as_ref().map(|time| time.0))
}
