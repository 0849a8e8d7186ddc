//! Runs a binding's probes against a clock that the test moves.

use serde_json::json;

use super::*;
use crate::{binding::error::ConnectivityError, model::action::request_annotation};

#[derive(Clone, Copy)]
enum Reachability {
    Up,
    Down,
}
use Reachability::{Down, Up};

struct SimulatedBinding {
    binding: ClusterBinding,
    history: ProbeHistory,
    secret_version: &'static str,
    now: Timestamp,
}

impl SimulatedBinding {
    fn new() -> Self {
        let raw = json!({
            "metadata": {"generation": 1},
            "spec": {"secretRef": {"name": "a", "namespace": "b"}, "mountNamespace": "c"},
        });
        Self {
            binding: ClusterBinding::read(&serde_json::from_value(raw).unwrap()).unwrap(),
            history: ProbeHistory::default(),
            secret_version: "1",
            now: Timestamp::UNIX_EPOCH,
        }
    }

    fn annotate(&mut self, key: &str, value: &str) {
        let annotations = self.binding.metadata.annotations.get_or_insert_default();
        annotations.insert(key.into(), value.into());
    }

    /// Reconciles once a second, and returns the seconds at which a probe was made.
    fn run(&mut self, seconds: i64, cluster: Reachability) -> Vec<i64> {
        let mut probes = Vec::new();
        for second in 0..seconds {
            let inputs = inputs(&self.binding, Some(self.secret_version));
            let due = ProbeAttempt::if_due(&self.binding, &inputs, &self.history, self.now);
            if let Some(attempt) = due {
                self.probe(attempt, cluster);
                probes.push(second);
            }
            self.now += SignedDuration::from_secs(1);
        }
        probes
    }

    fn probe(&mut self, attempt: ProbeAttempt, cluster: Reachability) {
        let refused = ConnectivityError::Network("refused".into());
        let result = match cluster {
            Up => Ok(ProbedCluster::default()),
            Down => Err(ProbeError::Connectivity(refused)),
        };
        let mut status = self.binding.status.clone();
        let retries = attempt.record(
            &self.binding,
            &result,
            &mut status,
            &mut self.history,
            self.now,
        );
        self.binding.status = status;
        self.annotate(RETRY_COUNT, &retries.to_string());
    }

    fn ready_reason(&self) -> Reason {
        let ready = self.binding.status.common.condition(ConditionType::Ready);
        ready.unwrap().reason.known().unwrap()
    }
}

#[test]
fn a_new_binding_is_retried_five_times_with_backoff_and_then_left() {
    let mut simulated = SimulatedBinding::new();
    assert_eq!(simulated.run(5000, Down), [0, 30, 90, 210, 450, 750]);
    assert_eq!(simulated.ready_reason(), Reason::RetriesExhausted);
    assert_eq!(retry_count(&simulated.binding), 5);
}

#[test]
fn a_new_spec_a_new_secret_or_a_retry_acts_at_once_and_starts_the_count_again() {
    let changes: [fn(&mut SimulatedBinding); 3] = [
        |simulated| simulated.binding.metadata.generation = Some(2),
        |simulated| simulated.secret_version = "2",
        |simulated| simulated.annotate(&request_annotation("retry"), "x"),
    ];
    for change in changes {
        let mut simulated = SimulatedBinding::new();
        simulated.run(1000, Down);

        change(&mut simulated);
        assert_eq!(simulated.run(100, Down), [0, 30, 90]);

        simulated.run(200, Up);
        assert_eq!(simulated.ready_reason(), Reason::ValidationPassed);
        assert_eq!(retry_count(&simulated.binding), 0);
    }
}

#[test]
fn a_ready_binding_fails_at_the_third_miss_and_is_never_given_up() {
    let mut simulated = SimulatedBinding::new();
    assert_eq!(simulated.run(20, Up), [0, 10]);

    simulated.run(20, Down);
    assert_eq!(simulated.ready_reason(), Reason::ValidationPassed);
    simulated.run(10, Down);
    assert_eq!(simulated.ready_reason(), Reason::NetworkError);
    assert_eq!(simulated.run(5000, Down).len(), 500);

    simulated.run(10, Up);
    assert_eq!(simulated.binding.status.common.phase, Phase::Ready);
}
