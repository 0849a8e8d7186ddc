//! Seeded histories of one pod name, as a StatefulSet uses it. The real plan and statuses run against a
//! model of both clusters, on caches that lag. Anything can happen before a write, and so can a crash.

mod stored;

use std::collections::{BTreeMap, HashMap, HashSet};

use fastrand::Rng;
use k8s_openapi::api::core::v1::{Pod, PodStatus};
use serde_json::json;

use self::stored::{NOW, Stored};
use super::plan::{Observed, Step, hand_over_mark, is_gated, plan};
use crate::{
    model::{lending::finalizer, metadata::HasMetadata},
    pods::{
        marks::{HANDED_OVER, HOST_UID},
        terms::Terms,
        translate::{Placement, bound_pod, ended_status, has_started, is_finished, running_status},
    },
};

const BINDING: &str = "b";

struct World {
    seed: u64,
    random: Rng,
    is_calm: bool,
    host: Stored,
    bound: Stored,
    /// By the host pod's UID, like the next two.
    starts: HashMap<String, u32>,
    finished: HashSet<String>,
    /// Someone other than Tapestry has deleted it, in either cluster.
    disturbed: HashSet<String>,
}

fn host_uid(bound: &Pod) -> String {
    bound.annotation(HOST_UID).unwrap().into()
}

impl World {
    fn something_happens(&mut self) {
        match self.random.u8(..12) {
            0..=2 => self.run_controllers(),
            3 => {
                self.host.heard = self
                    .random
                    .usize(self.host.heard..=self.host.versions.len())
            }
            4 => {
                self.bound.heard = self
                    .random
                    .usize(self.bound.heard..=self.bound.versions.len())
            }
            5 => {
                (self.host.heard, self.bound.heard) =
                    (self.host.versions.len(), self.bound.versions.len())
            }
            6 if self.random.bool() => {
                self.disturbed
                    .extend(self.host.now().map(|pod| pod.uid().to_owned()));
                self.host.delete([0, 30][self.random.usize(..2)]);
            }
            7 if self.random.u8(..4) == 0 => {
                self.disturbed
                    .extend(self.bound.now().as_ref().map(host_uid));
                self.bound.delete(30);
            }
            8 if self.random.bool() => self.end_program(),
            _ => {}
        }
        self.check();
    }

    /// The host's StatefulSet controller, and the lender's kubelet.
    fn run_controllers(&mut self) {
        if self.host.now().is_none() {
            let pod = json!({"metadata": {"name": "p"}, "spec": {"containers": [{"name": "c"}]}});
            self.host.put(serde_json::from_value(pod).unwrap());
        }
        let Some(mut bound) = self.bound.now() else {
            return;
        };
        if bound.is_terminating() {
            self.bound.delete(0);
        } else if !is_gated(&bound) && !has_started(&bound) {
            *self.starts.entry(host_uid(&bound)).or_default() += 1;
            bound.status = serde_json::from_value(json!({"phase": "Running"})).unwrap();
            self.bound.put(bound);
        }
    }

    fn end_program(&mut self) {
        if let Some(mut bound) = self.bound.now().filter(has_started) {
            bound.status = serde_json::from_value(json!({"phase": "Succeeded"})).unwrap();
            self.bound.put(bound);
        }
    }

    fn check(&mut self) {
        let (seed, host) = (self.seed, self.host.now());
        assert!(
            self.starts.values().all(|starts| *starts == 1),
            "seed {seed}: a pod ran twice"
        );
        if let Some(running) = self
            .bound
            .now()
            .filter(|pod| has_started(pod) && !is_finished(pod))
        {
            let is_known = host
                .as_ref()
                .is_some_and(|host| host.uid() == host_uid(&running));
            assert!(
                is_known,
                "seed {seed}: a pod runs that the host has forgotten"
            );
            assert!(
                !running.is_terminating() || self.disturbed.contains(&host_uid(&running)),
                "seed {seed}: a pod was killed"
            );
        }

        let Some(host) = host else { return };
        if is_finished(&host) {
            self.finished.insert(host.uid().into());
        }
        assert_eq!(
            is_finished(&host),
            self.finished.contains(host.uid()),
            "seed {seed}: a finished pod came back"
        );
        let has_failed = host
            .status
            .as_ref()
            .is_some_and(|status| status.phase.as_deref() == Some("Failed"));
        assert!(
            !has_failed || self.disturbed.contains(host.uid()),
            "seed {seed}: a pod was taken for lost"
        );
    }

    /// `None` is a crash, and so is a write that is refused.
    fn before_call(&mut self) -> Option<()> {
        if self.is_calm {
            return Some(());
        }
        self.something_happens();
        (self.random.u8(..6) != 0).then_some(())
    }

    fn write_host(&mut self, read: &Pod, change: impl FnOnce(&mut Pod)) -> Option<Pod> {
        self.before_call()?;
        let mut pod = self.host.now().filter(|pod| pod == read)?;
        change(&mut pod);
        Some(if pod == *read {
            pod
        } else {
            self.host.put(pod)
        })
    }

    fn write_status(&mut self, read: &Pod, status: PodStatus) -> Option<Pod> {
        self.write_host(read, |pod| pod.status = Some(status))
    }

    fn sync(&mut self) -> Option<()> {
        let (mut host, mut bound) = (self.host.cached(), self.bound.cached());
        if step_for(&host, &bound).needs_fresh_read() {
            host = self.host.now();
            self.before_call()?;
            bound = self.bound.now();
        }
        match step_for(&host, &bound) {
            Step::Rest | Step::AwaitName { .. } => Some(()),
            Step::Create { host } => {
                self.before_call()?;
                self.bound.now().is_none().then_some(())?;
                let placement = Placement {
                    node: "n".into(),
                    claims: BTreeMap::new(),
                };
                let bound = self
                    .bound
                    .put(bound_pod(host, &Terms::default(), &placement));
                self.hand_over(host, &bound)
            }
            Step::HandOver { host, bound } => self.hand_over(host, bound),
            Step::Follow { host, bound } => self.follow(host, bound),
            Step::Stop { bound, grace } => {
                self.before_call()?;
                self.bound
                    .is_still(bound)
                    .then(|| self.bound.delete(grace.unwrap_or(30)))
            }
            Step::End { host } => self.end(host),
        }
    }

    fn hand_over(&mut self, host: &Pod, bound: &Pod) -> Option<()> {
        let held = self.write_host(host, |pod| {
            pod.metadata.finalizers = Some(vec![finalizer(BINDING)]);
            pod.metadata.annotations =
                Some([(HANDED_OVER.into(), hand_over_mark(host, bound))].into());
        })?;
        self.follow(&held, bound)
    }

    fn follow(&mut self, host: &Pod, bound: &Pod) -> Option<()> {
        if !is_gated(bound) {
            let status = running_status(host, bound, &Terms::default().settings, NOW);
            return self.write_status(host, status).map(drop);
        }
        self.before_call()?;
        let mut lifted = self.bound.now().filter(|pod| pod.uid() == bound.uid())?;
        lifted.spec.as_mut()?.scheduling_gates = None;
        self.bound.put(lifted);
        Some(())
    }

    fn end(&mut self, host: &Pod) -> Option<()> {
        let status = ended_status(host, host.status.clone().unwrap_or_default(), NOW);
        let ended = self.write_status(host, status)?;
        self.write_host(&ended, |pod| pod.metadata.finalizers = None)?;
        self.before_call()?;
        (host.is_terminating() && self.host.is_still(host)).then(|| self.host.delete(0))
    }

    /// Once nothing more goes wrong, nothing stays Terminating, Pending or without its host pod.
    fn settle(&mut self) {
        self.is_calm = true;
        for _ in 0..12 {
            self.run_controllers();
            (self.host.heard, self.bound.heard) =
                (self.host.versions.len(), self.bound.versions.len());
            self.sync();
            self.check();
        }
        let (seed, host) = (self.seed, self.host.now().unwrap());
        assert!(
            has_started(&host) && !host.is_terminating(),
            "seed {seed}: {host:?}"
        );
        assert_eq!(
            host.metadata.finalizers.is_none(),
            is_finished(&host),
            "seed {seed}"
        );
        match self.bound.now() {
            Some(bound) => assert_eq!(host_uid(&bound), host.uid(), "seed {seed}"),
            None => assert!(is_finished(&host), "seed {seed}"),
        }
    }
}

fn step_for<'a>(host: &'a Option<Pod>, bound: &'a Option<Pod>) -> Step<'a> {
    plan(&Observed {
        binding: BINDING,
        host: host.as_ref(),
        bound: bound.as_ref(),
        is_on_own_node: true,
        is_vacated: false,
    })
}

#[test]
fn no_history_runs_a_pod_twice_kills_one_or_leaves_one_behind() {
    let mut starts = 0;
    for seed in 0..3000 {
        let mut world = World {
            seed,
            random: Rng::with_seed(seed),
            is_calm: false,
            host: Stored::default(),
            bound: Stored::default(),
            starts: HashMap::new(),
            finished: HashSet::new(),
            disturbed: HashSet::new(),
        };
        for _ in 0..world.random.u32(..80) {
            world.something_happens();
            world.sync();
            world.check();
        }
        starts += world.starts.len();
        world.settle();
    }
    assert!(starts > 1500, "only {starts} pods started before the calm");
}
