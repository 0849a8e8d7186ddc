//! When a binding is probed, and what each result makes of its status.
//!
//! A binding that has never been Ready is retried five times, then left until something changes.
//! One that has been Ready is probed every ten seconds, fails after three misses, and is never given up.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use crate::{
    mirror::Report,
    model::{
        binding::{ClusterBinding, ClusterBindingStatus},
        marks::{Action, Marked},
        status::{Cause, STALLED, phase},
    },
};

pub const RETRY_COUNT: &str = "tapestry.io/retry-count";
const RETRIES: u32 = 5;
const MISSES: u32 = 3;
const PROBE_EVERY: SignedDuration = SignedDuration::from_secs(10);
const SYNC_TIME_EVERY: SignedDuration = SignedDuration::from_mins(5);

const CONNECTED: &str = "Connected";
const SYNCED: &str = "Synced";
pub const INVALID: &str = "InvalidSpec";
pub const NO_SECRET: &str = "SecretNotFound";
pub const NO_KEY: &str = "SecretKeyMissing";
pub const UNUSABLE: &str = "InvalidKubeconfig";
pub const ALREADY_BOUND: &str = "AlreadyBound";
const OTHER_CLUSTER: &str = "ClusterChanged";

/// What a probe learnt.
#[derive(Clone, Debug, Default)]
pub struct Found {
    pub version: String,
    pub cluster_uid: Option<String>,
    pub cluster_id: String,
    pub missing_rights: Option<Cause>,
    pub expires_at: Option<Timestamp>,
}

/// What need not outlast the process.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    next_probe: Option<Timestamp>,
    misses: u32,
}

/// Names the spec and the revision of the Secret.
pub fn inputs(binding: &ClusterBinding, secret_version: Option<&str>) -> String {
    format!(
        "{}/{}",
        binding.generation(),
        secret_version.unwrap_or("none")
    )
}

pub fn retry_count(binding: &ClusterBinding) -> u32 {
    binding
        .annotation(RETRY_COUNT)
        .and_then(|count| count.parse().ok())
        .unwrap_or(0)
}

pub fn check_pin(status: &ClusterBindingStatus, found: &Found) -> Result<(), Cause> {
    let differs = |pinned: &Option<String>, now: Option<&String>| {
        pinned
            .as_ref()
            .zip(now)
            .is_some_and(|(pinned, now)| pinned != now)
    };
    if differs(&status.cluster_uid, found.cluster_uid.as_ref()) {
        Err(Cause::new(
            OTHER_CLUSTER,
            "the kubeconfig leads to another cluster than the one that was bound; put the right one back, or make another binding",
        ))
    } else if status.cluster_uid.is_some() && found.cluster_uid.is_none() {
        Err(Cause::new(
            "Forbidden",
            "the credential may not read the namespace kube-system, so it cannot be shown to lead to the cluster that was bound; allow that",
        ))
    } else if differs(&status.cluster_id, Some(&found.cluster_id)) {
        Err(Cause::new(
            OTHER_CLUSTER,
            format!(
                "the cluster was bound with the ID {}; set spec.clusterID to that",
                status.cluster_id.as_deref().unwrap_or_default()
            ),
        ))
    } else {
        Ok(())
    }
}

/// A probe that is due.
pub struct Attempt {
    began: Timestamp,
    inputs: String,
    /// Something has changed, or the user asked; the count of retries starts again.
    fresh: bool,
    /// The user is waiting for this very verdict, so a miss is not forgiven.
    awaited: bool,
}

impl Attempt {
    pub fn due(
        binding: &ClusterBinding,
        inputs: &str,
        memory: &Memory,
        now: Timestamp,
    ) -> Option<Self> {
        let status = &binding.status;
        let asked = status.common.open_request(binding, Action::Retry).is_some();
        let fresh = asked || status.last_attempt.as_deref() != Some(inputs);
        let timely = match status.cluster_id {
            Some(_) => memory.next_probe.is_none_or(|next| next <= now),
            None => status.next_retry_time.is_some_and(|next| next <= now),
        };
        let awaited = asked || status.common.observed_generation != Some(binding.generation());
        (fresh || timely).then(|| Self {
            began: now,
            inputs: inputs.into(),
            fresh,
            awaited,
        })
    }

    /// Writes the result into status, and gives the new count of retries.
    pub fn record(
        self,
        binding: &ClusterBinding,
        result: &Result<Found, Cause>,
        status: &mut ClusterBindingStatus,
        memory: &mut Memory,
        now: Timestamp,
    ) -> u32 {
        if let Some(token) = status.common.open_request(binding, Action::Retry) {
            status.common.acknowledge(Action::Retry, token, None);
        }
        (status.last_attempt, status.next_retry_time) = (Some(self.inputs), None);
        *memory = Memory {
            next_probe: Some(self.began + PROBE_EVERY),
            misses: if result.is_ok() { 0 } else { memory.misses + 1 },
        };
        let mut judgement = status.common.judge(binding.generation(), now);
        let cause = match result {
            Err(cause) => cause,
            Ok(found) => {
                judgement.succeeded(
                    phase::READY,
                    &Cause::new("ValidationPassed", "the cluster is bound"),
                );
                judgement.set(
                    CONNECTED,
                    true,
                    &Cause::new(
                        "ConnectivityPassed",
                        "the cluster answers, and accepts the credential",
                    ),
                );
                note_found(found, status, now);
                return 0;
            }
        };
        let was_ready = status.cluster_id.is_some();
        let refused = [INVALID, ALREADY_BOUND, OTHER_CLUSTER].contains(&cause.reason);
        if was_ready && !refused && !self.awaited && memory.misses < MISSES {
            return 0;
        }
        judgement
            .set(CONNECTED, false, cause)
            .unfinished(phase::FAILED, cause)
            .flag(STALLED, refused.then_some(cause));
        let retries = if self.fresh { 0 } else { retry_count(binding) };
        if was_ready {
            0
        } else if retries >= RETRIES {
            judgement.failed(&Cause::new(
                "RetriesExhausted",
                format!("{}; gave up after {RETRIES} retries, until the spec or the Secret changes or retry is called", cause.message),
            ));
            retries
        } else {
            status.next_retry_time =
                Some(now + SignedDuration::from_secs((30 << retries).min(300)));
            retries + 1
        }
    }
}

fn note_found(found: &Found, status: &mut ClusterBindingStatus, now: Timestamp) {
    status.cluster_id = Some(found.cluster_id.clone());
    status.cluster_uid = found.cluster_uid.clone();
    status.kubernetes_version = Some(found.version.clone());
    status.credential_expires_at = found.expires_at;
    if status
        .last_sync_time
        .is_none_or(|last| last + SYNC_TIME_EVERY <= now)
    {
        status.last_sync_time = Some(now);
    }
}

pub fn note_mirror(
    binding: &ClusterBinding,
    report: Result<Report, Cause>,
    status: &mut ClusterBindingStatus,
    now: Timestamp,
) {
    let (connected, was_synced) = (status.common.holds(CONNECTED), status.common.holds(SYNCED));
    let (synced, cause) = match report {
        // A forgiven miss, or a restart, is no news.
        Err(Cause {
            reason: "NotConnected",
            ..
        }) if connected => return,
        Ok(Report::Starting) if was_synced => return,
        Err(cause) => (false, cause),
        Ok(Report::Starting) => (false, Cause::new("Syncing", "the nodes are being mirrored")),
        Ok(Report::Running {
            nodes,
            csi_nodes,
            trouble,
        }) => {
            (status.node_count, status.csi_node_count) = (nodes as i64, csi_nodes as i64);
            trouble.map_or(
                (
                    true,
                    Cause::new("Mirrored", "every selected node is mirrored"),
                ),
                |trouble| (false, Cause::new("MirrorFailed", trouble)),
            )
        }
    };
    status
        .common
        .judge(binding.generation(), now)
        .set(SYNCED, synced, &cause);
}

pub fn next_look(
    status: &ClusterBindingStatus,
    memory: &Memory,
    now: Timestamp,
) -> Option<Duration> {
    let next = if status.cluster_id.is_some() {
        memory.next_probe
    } else {
        status.next_retry_time
    }?;
    Some(now.duration_until(next).try_into().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::{marks, status::READY};

    struct Bench {
        binding: ClusterBinding,
        memory: Memory,
        secret: &'static str,
        now: Timestamp,
    }

    impl Bench {
        fn new() -> Self {
            let raw = json!({"metadata": {"generation": 1}, "spec": {"secretRef": {"name": "a", "namespace": "b"}, "mountNamespace": "c"}});
            Self {
                binding: ClusterBinding::read(&serde_json::from_value(raw).unwrap()).unwrap(),
                memory: Memory::default(),
                secret: "1",
                now: Timestamp::UNIX_EPOCH,
            }
        }

        fn annotate(&mut self, key: &str, value: &str) {
            self.binding
                .metadata
                .annotations
                .get_or_insert_default()
                .insert(key.into(), value.into());
        }

        /// Reconciles once a second, and gives the seconds at which a probe was made.
        fn run(&mut self, seconds: i64, works: bool) -> Vec<i64> {
            let mut probes = Vec::new();
            for second in 0..seconds {
                if let Some(attempt) = Attempt::due(
                    &self.binding,
                    &inputs(&self.binding, Some(self.secret)),
                    &self.memory,
                    self.now,
                ) {
                    let result = if works {
                        Ok(Found::default())
                    } else {
                        Err(Cause::new("NetworkError", "refused"))
                    };
                    let mut status = self.binding.status.clone();
                    let retries = attempt.record(
                        &self.binding,
                        &result,
                        &mut status,
                        &mut self.memory,
                        self.now,
                    );
                    self.binding.status = status;
                    self.annotate(RETRY_COUNT, &retries.to_string());
                    probes.push(second);
                }
                self.now += SignedDuration::from_secs(1);
            }
            probes
        }

        fn reason(&self) -> &str {
            &self.binding.status.common.condition(READY).unwrap().reason
        }
    }

    #[test]
    fn a_new_binding_is_retried_five_times_with_backoff_and_then_left() {
        let mut bench = Bench::new();
        assert_eq!(bench.run(5000, false), [0, 30, 90, 210, 450, 750]);
        assert_eq!(
            (bench.reason(), retry_count(&bench.binding)),
            ("RetriesExhausted", 5)
        );
    }

    #[test]
    fn a_new_spec_a_new_secret_or_a_retry_acts_at_once_and_starts_the_count_again() {
        let changes: [fn(&mut Bench); 3] = [
            |bench| bench.binding.metadata.generation = Some(2),
            |bench| bench.secret = "2",
            |bench| bench.annotate(&marks::request_annotation("retry"), "x"),
        ];
        for change in changes {
            let mut bench = Bench::new();
            bench.run(1000, false);
            change(&mut bench);
            assert_eq!(bench.run(100, false), [0, 30, 90]);
            bench.run(200, true);
            assert_eq!(
                (bench.reason(), retry_count(&bench.binding)),
                ("ValidationPassed", 0)
            );
        }
    }

    #[test]
    fn a_credential_that_cannot_show_the_pinned_cluster_is_refused() {
        let status = ClusterBindingStatus {
            cluster_id: Some("named".into()),
            cluster_uid: Some("uid".into()),
            ..Default::default()
        };
        let verdict = |uid: Option<&str>| {
            check_pin(
                &status,
                &Found {
                    cluster_id: "named".into(),
                    cluster_uid: uid.map(String::from),
                    ..Found::default()
                },
            )
            .map_err(|cause| cause.reason)
        };
        assert_eq!(
            [Some("uid"), Some("other"), None].map(verdict),
            [Ok(()), Err(OTHER_CLUSTER), Err("Forbidden")]
        );
    }

    #[test]
    fn a_ready_binding_fails_at_the_third_miss_and_is_never_given_up() {
        let mut bench = Bench::new();
        assert_eq!(bench.run(20, true), [0, 10]);
        bench.run(20, false);
        assert_eq!(bench.reason(), "ValidationPassed");
        bench.run(10, false);
        assert_eq!(bench.reason(), "NetworkError");
        assert_eq!(bench.run(5000, false).len(), 500);
        bench.run(10, true);
        assert_eq!(bench.binding.status.common.phase, phase::READY);
    }
}
