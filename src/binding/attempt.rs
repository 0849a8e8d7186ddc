//! When a binding is probed, and what each result makes of its status. No I/O.
//!
//! A binding that has never been Ready is retried five times, then left until something changes.
//! One that has been Ready is probed every ten seconds, fails after three misses, and is never
//! given up.

use jiff::{SignedDuration, Timestamp};

use super::{error::ProbeError, probe::ProbedCluster};
use crate::{
    k8s::queue::Requeue,
    model::{
        action::Action,
        binding::{ClusterBinding, ClusterBindingStatus},
        condition::ConditionType,
        metadata::HasMetadata,
        phase::Phase,
        reason::{Cause, Reason},
    },
};

/// The annotation that counts the retries of a binding that has never been Ready.
pub const RETRY_COUNT: &str = "tapestry.io/retry-count";
const MAX_RETRIES: u32 = 5;
const FIRST_RETRY_DELAY: SignedDuration = SignedDuration::from_secs(30);
const LONGEST_RETRY_DELAY: SignedDuration = SignedDuration::from_mins(5);

const PROBE_EVERY: SignedDuration = SignedDuration::from_secs(10);
const MISSES_TO_FAIL: u32 = 3;
/// `lastSyncTime` moves only this often, so that a probe at rest causes no write.
const SYNC_TIME_EVERY: SignedDuration = SignedDuration::from_mins(5);

/// What is remembered between probes, and need not outlast the process.
#[derive(Clone, Copy, Debug, Default)]
pub struct ProbeHistory {
    next_probe: Option<Timestamp>,
    /// How many probes in a row have failed.
    misses: u32,
}

impl ProbeHistory {
    /// Whether a binding that is Ready stays so if the next probe misses too.
    pub fn can_miss(&self) -> bool {
        self.misses + 1 < MISSES_TO_FAIL
    }

    pub fn make_due(&mut self) {
        self.next_probe = None;
    }
}

/// Names the spec and the version of the Secret. It is stored as `status.lastAttempt`.
pub fn inputs(binding: &ClusterBinding, secret_version: Option<&str>) -> String {
    let secret_version = secret_version.unwrap_or("none");
    format!("{}/{secret_version}", binding.generation())
}

pub fn retry_count(binding: &ClusterBinding) -> u32 {
    let count = binding.annotation(RETRY_COUNT);
    count.and_then(|count| count.parse().ok()).unwrap_or(0)
}

/// The first successful probe pins the cluster's ID, and nothing removes it.
fn has_been_ready(status: &ClusterBindingStatus) -> bool {
    status.cluster_id.is_some()
}

/// A probe that is due.
pub struct ProbeAttempt {
    began: Timestamp,
    inputs: String,
    /// Something has changed, or the user asked, so the count of retries starts again.
    resets_retries: bool,
    /// The user is waiting for this very result, so a miss is not tolerated.
    is_awaited: bool,
}

impl ProbeAttempt {
    pub fn if_due(
        binding: &ClusterBinding,
        inputs: &str,
        history: &ProbeHistory,
        now: Timestamp,
    ) -> Option<Self> {
        let status = &binding.status;
        let is_requested = status.common.open_request(binding, Action::Retry).is_some();
        let have_inputs_changed = status.last_attempt.as_deref() != Some(inputs);
        let is_time = if has_been_ready(status) {
            history.next_probe.is_none_or(|next| next <= now)
        } else {
            status.next_retry_time.is_some_and(|next| next <= now)
        };
        let is_due = is_requested || have_inputs_changed || is_time;
        if !is_due {
            return None;
        }

        let is_new_generation = status.common.observed_generation != Some(binding.generation());
        Some(Self {
            began: now,
            inputs: inputs.into(),
            resets_retries: is_requested || have_inputs_changed,
            is_awaited: is_requested || is_new_generation,
        })
    }

    /// Writes the result into `status` and `history`, and returns the new count of retries.
    pub fn record(
        self,
        binding: &ClusterBinding,
        result: &Result<ProbedCluster, ProbeError>,
        status: &mut ClusterBindingStatus,
        history: &mut ProbeHistory,
        now: Timestamp,
    ) -> u32 {
        if let Some(token) = status.common.open_request(binding, Action::Retry) {
            status.common.acknowledge(Action::Retry, token, None);
        }
        status.last_attempt = Some(self.inputs);
        status.next_retry_time = None;
        history.next_probe = Some(self.began + PROBE_EVERY);

        let generation = binding.generation();
        let error = match result {
            Ok(cluster) => {
                history.misses = 0;
                report_success(status, cluster, generation, now);
                return 0;
            }
            Err(error) => error,
        };
        history.misses += 1;

        if has_been_ready(status) {
            if error.is_refusal() || self.is_awaited || history.misses >= MISSES_TO_FAIL {
                report_failure(status, error, generation, now);
            }
            return 0;
        }

        report_failure(status, error, generation, now);
        let retries = if self.resets_retries {
            0
        } else {
            retry_count(binding)
        };
        if retries >= MAX_RETRIES {
            report_retries_exhausted(status, error, generation, now);
            return retries;
        }
        status.next_retry_time = Some(now + retry_delay(retries));
        retries + 1
    }
}

fn retry_delay(earlier_retries: u32) -> SignedDuration {
    let doubled = FIRST_RETRY_DELAY * 2_i32.pow(earlier_retries);
    doubled.min(LONGEST_RETRY_DELAY)
}

fn report_success(
    status: &mut ClusterBindingStatus,
    cluster: &ProbedCluster,
    generation: i64,
    now: Timestamp,
) {
    let bound = Cause::new(Reason::ValidationPassed, "the cluster is bound");
    let connected = Cause::new(
        Reason::ConnectivityPassed,
        "the cluster answers, and accepts the credential",
    );
    let mut update = status.common.update(generation, now);
    update.succeeded(Phase::Ready, &bound);
    update.set(ConditionType::Connected, true, &connected);
    update.set_or_remove(ConditionType::MountAdvisory, cluster.mount_problem.as_ref());

    status.cluster_id = Some(cluster.identity.id.clone());
    status.cluster_uid = cluster.identity.uid.clone();
    status.kubernetes_version = Some(cluster.kubernetes_version.clone());
    status.credential_expires_at = cluster.credential_expires_at;

    let last_sync_time = status.last_sync_time;
    if last_sync_time.is_none_or(|last| last + SYNC_TIME_EVERY <= now) {
        status.last_sync_time = Some(now);
    }
}

fn report_failure(
    status: &mut ClusterBindingStatus,
    error: &ProbeError,
    generation: i64,
    now: Timestamp,
) {
    let cause = error.to_cause();
    let mut update = status.common.update(generation, now);
    update.set(ConditionType::Connected, false, &cause);
    update.unfinished(Phase::Failed, &cause);
    if error.is_refusal() {
        update.set(ConditionType::Stalled, true, &cause);
    }
}

fn report_retries_exhausted(
    status: &mut ClusterBindingStatus,
    error: &ProbeError,
    generation: i64,
    now: Timestamp,
) {
    let message = format!(
        "{error}; gave up after {MAX_RETRIES} retries, \
         until the spec or the Secret changes or retry is called"
    );
    let cause = Cause::new(Reason::RetriesExhausted, message);
    status.common.update(generation, now).failed(&cause);
}

/// When to reconcile again, for the next probe.
pub fn requeue(status: &ClusterBindingStatus, history: &ProbeHistory, now: Timestamp) -> Requeue {
    let next = if has_been_ready(status) {
        history.next_probe
    } else {
        status.next_retry_time
    };
    match next {
        None => Requeue::Never,
        Some(next) if next <= now => Requeue::Now,
        Some(next) => Requeue::After(now.duration_until(next).unsigned_abs()),
    }
}

#[cfg(test)]
mod tests;
