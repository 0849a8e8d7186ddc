//! Samples of earlier requests. etcd measures round trips only every 30 seconds, so a request that is
//! repeated sees more of what is recent than one second would show.

use std::{collections::HashMap, time::Duration};

use parking_lot::Mutex;
use tokio::time::Instant;

use super::sample::Sample;

pub const KEPT_FOR: Duration = Duration::from_secs(300);
const KEEP_ONE_EVERY: Duration = Duration::from_secs(10);
const MOST_MEMBERS: usize = 1000;

#[derive(Clone)]
pub struct TimedSample {
    pub at: Instant,
    pub sample: Sample,
}

/// By the UID of a member's pod, the oldest first.
#[derive(Default)]
pub struct EarlierSamples(Mutex<HashMap<String, Vec<TimedSample>>>);

impl EarlierSamples {
    /// Notes a sample, and gives the oldest of the same process within `window`, which may be this one.
    pub fn oldest_after(&self, pod: &str, new: TimedSample, window: Duration) -> TimedSample {
        let mut all = self.0.lock();
        all.retain(|_, samples| {
            samples.retain(|kept| kept.at.elapsed() < KEPT_FOR);
            !samples.is_empty()
        });
        if all.len() >= MOST_MEMBERS && !all.contains_key(pod) {
            return new;
        }
        let samples = all.entry(pod.into()).or_default();
        samples.retain(|kept| kept.sample.started_at == new.sample.started_at);
        if samples
            .last()
            .is_none_or(|last| last.at.elapsed() >= KEEP_ONE_EVERY)
        {
            samples.push(new.clone());
        }
        let oldest = samples.iter().find(|kept| kept.at.elapsed() < window);
        oldest.cloned().unwrap_or(new)
    }
}
