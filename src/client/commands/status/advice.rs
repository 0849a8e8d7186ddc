//! What is wrong with a cluster, the worst first, and what to do about each. No I/O.

use jiff::SignedDuration;
use serde::Serialize;

use super::facts::Facts;
use crate::{
    client::format::{self, shell_word},
    model::{
        cluster_status::CaStage,
        condition::{Condition, ConditionType},
        reason::Reason,
        replies::Finding,
    },
};

/// A worker refreshes status every five minutes.
const STALE_AFTER: SignedDuration = SignedDuration::from_mins(15);
/// How long a member may take to start before its own cause is worth showing.
const TIME_TO_START: SignedDuration = SignedDuration::from_secs(30);
/// Each condition that can say that something is wrong, with the status in which it does.
const BAD_CONDITIONS: [(ConditionType, bool); 7] = [
    (ConditionType::Stalled, true),
    (ConditionType::Available, false),
    (ConditionType::Degraded, true),
    (ConditionType::Blocked, true),
    (ConditionType::StorageAdvisory, true),
    (ConditionType::VersionAdvisory, true),
    (ConditionType::BackedUp, false),
];

#[derive(Debug, Serialize)]
pub struct Problem {
    pub message: String,
    pub next: Vec<String>,
}

struct Adviser<'a> {
    facts: &'a Facts,
    /// How a command begins.
    program: &'a str,
    problems: Vec<Problem>,
}

pub fn problems(facts: &Facts, program: &str) -> Vec<Problem> {
    let mut adviser = Adviser {
        facts,
        program,
        problems: Vec::new(),
    };
    adviser.check_age();
    adviser.check_conditions();
    adviser.check_members();
    adviser.check_waiting();
    adviser.check_schedules();
    adviser.problems
}

impl Adviser<'_> {
    /// Several conditions often give one cause, which is said once.
    fn add(&mut self, message: impl ToString, mut next: Vec<String>) {
        let message = message.to_string();
        next.retain(|step| self.problems.iter().all(|known| !known.next.contains(step)));
        match self
            .problems
            .iter_mut()
            .find(|known| known.message == message)
        {
            Some(known) => known.next.extend(next),
            None => self.problems.push(Problem { message, next }),
        }
    }

    /// A command on this cluster, after what it is for.
    fn step(&self, purpose: &str, verb: &str, rest: &str) -> String {
        let cluster = shell_word(self.facts.cluster.name());
        let step = format!("{purpose}: {} {verb} {cluster} {rest}", self.program);
        step.trim_end().into()
    }

    fn check_age(&mut self) {
        let Facts { cluster, now, .. } = self.facts;
        let status = &cluster.status;
        let age = status.last_sync_time.map(|time| now.duration_since(time));
        if let Some(age) = age.filter(|age| *age > STALE_AFTER)
            && status.common.is_true(ConditionType::Available)
        {
            let message = format!(
                "this status is {} old, and may be untrue",
                format::span(age)
            );
            self.add(
                message,
                vec!["Ask an administrator whether Tapestry's workers run".into()],
            );
        }
    }

    fn check_conditions(&mut self) {
        let status = &self.facts.cluster.status;
        for (r#type, is_bad_when) in BAD_CONDITIONS {
            // A cluster that has yet to form has no quorum and no backup, and that is no fault.
            if !is_bad_when && status.cluster_id.is_none() {
                continue;
            }
            if let Some(condition) = status.common.condition(r#type)
                && condition.is_true() == is_bad_when
            {
                self.add(&condition.message, self.remedies(condition));
            }
        }
    }

    fn remedies(&self, condition: &Condition) -> Vec<String> {
        let status = &self.facts.cluster.status;
        let mut steps = Vec::new();
        match condition.reason.known() {
            Some(Reason::QuorumLost) => {
                steps.push(self.step("See whether the members can return", "logs", ""));
                if status.survivor.is_some() {
                    steps.push(self.step("If they cannot", "restore", "--survivor"));
                } else {
                    steps.extend(self.restore_step());
                }
            }
            Some(
                Reason::DataLost | Reason::Corrupt | Reason::DataWentBack | Reason::DataAmbiguous,
            ) => {
                steps.extend(self.restore_step());
                for choice in &status.choices {
                    steps.push(self.step(&choice.description, "accept", &shell_word(&choice.id)));
                }
            }
            Some(Reason::NoBackup) => steps.push(self.step("Take one", "backup", "")),
            Some(Reason::KnownFlaw) => steps.push(self.step("Upgrade", "upgrade", "VERSION")),
            Some(Reason::Alarm | Reason::QuotaFull) => steps.extend(self.make_room()),
            Some(Reason::VolumeTooSmall) => steps.push(self.edit("Raise spec.storage.size")),
            Some(Reason::InvalidSpec | Reason::ResizeRefused | Reason::RecordRefused) => {
                steps.push(self.edit("Correct the spec"));
            }
            Some(Reason::LimitExceeded) => {
                steps.push(format!("See the limits: {} get usage", self.program));
            }
            Some(Reason::StorageQuotaExceeded) => {
                steps.push(self.step(
                    "Raise the quota, or free a retired claim",
                    "discard",
                    "CLAIM",
                ));
            }
            Some(Reason::ImageUnavailable) => {
                steps.push(self.step("Choose a version that has an image", "upgrade", "VERSION"));
            }
            _ => steps.push(self.step("See what led to it", "history", "")),
        }
        steps
    }

    fn restore_step(&self) -> Option<String> {
        let mut schedules = self.facts.schedules();
        if schedules.any(|schedule| schedule.status.windows.iter().flatten().count() > 0) {
            return Some(self.step("Restore the last recorded write", "restore", "--to latest"));
        }
        let has_backup = self.facts.cluster.status.last_backup.is_some();
        has_backup.then(|| self.step("Restore the newest backup", "restore", ""))
    }

    fn make_room(&self) -> Vec<String> {
        vec![
            self.step("Delete keys that are not needed, then", "defragment", ""),
            self.edit("Or raise spec.storage.quota"),
        ]
    }

    fn edit(&self, purpose: &str) -> String {
        if self.facts.cluster.resource.is_made_with_kubectl() {
            return format!("{purpose}, with kubectl");
        }
        format!("{purpose}: {} apply -f FILE", self.program)
    }

    fn check_members(&mut self) {
        let facts = self.facts;
        let status = &facts.cluster.status;
        // A member that a roll restarts, or a new one that catches up, is not at fault.
        let is_degraded = status.common.is_true(ConditionType::Degraded);
        let is_planned = status.common.is_true(ConditionType::Progressing) && !is_degraded;

        let shows_causes = is_degraded || self.is_slow_to_form();

        for member in status
            .members
            .iter()
            .filter(|member| !member.ready && shows_causes)
        {
            let name = shell_word(&member.name);
            let mut next = vec![self.step("Read its log", "logs", &name)];
            if let Some(time) = member.replace_at {
                let time = format::time_and_distance(time, facts.now);
                next.push(self.step(
                    &format!("It is replaced at {time}, or now"),
                    "replace",
                    &name,
                ));
            }
            let cause = member.message.as_deref().unwrap_or("it does not serve");
            if cause.contains(&member.name) {
                self.add(cause, next);
            } else {
                self.add(format!("member {}: {cause}", member.name), next);
            }
        }

        match &facts.findings {
            Ok(findings) => {
                for finding in findings {
                    let is_known =
                        finding.reason == "NoAnswer" && (is_planned || self.is_down(finding));
                    if !is_known && status.cluster_id.is_some() {
                        self.add(&finding.message, self.remedies_of_finding(finding));
                    }
                }
            }
            Err(cause) if status.cluster_id.is_some() => {
                self.add(
                    format!("the members could not be checked just now: {cause}"),
                    Vec::new(),
                );
            }
            Err(_) => {}
        }
    }

    /// No condition calls a cluster that never starts, for want of a node or a volume, a fault.
    fn is_slow_to_form(&self) -> bool {
        let status = &self.facts.cluster.status;
        let ready = status.common.condition(ConditionType::Ready);
        let waited = ready.map(|ready| self.facts.now.duration_since(ready.last_transition_time));
        status.cluster_id.is_none() && waited.is_some_and(|waited| waited > TIME_TO_START)
    }

    fn is_down(&self, finding: &Finding) -> bool {
        let mut members = self.facts.cluster.status.members.iter();
        members.any(|member| !member.ready && finding.member.as_ref() == Some(&member.name))
    }

    fn remedies_of_finding(&self, finding: &Finding) -> Vec<String> {
        let member = finding
            .member
            .as_deref()
            .map(shell_word)
            .unwrap_or_default();
        match finding.reason.as_str() {
            "NearlyFull" => self.make_room(),
            "SlowDisk" => vec![self.step("Give it another volume", "replace", &member)],
            "SlowNetwork" => {
                vec![self.edit("Mend the network, or raise the timeouts in spec.tuning")]
            }
            _ => vec![self.step("Read the log", "logs", &member)],
        }
    }

    /// What waits for a person, although nothing has failed.
    fn check_waiting(&mut self) {
        let cluster = &self.facts.cluster;
        if cluster.spec.paused {
            let next = vec![self.step("When it may go on", "resume", "")];
            self.add("it is paused, so nothing is changed or repaired", next);
        }

        let rotation = cluster.status.ca_rotation.as_ref();
        let (purpose, stage) = match rotation.and_then(|rotation| rotation.stage.known()) {
            Some(CaStage::Trusted) => ("Once clients trust the new CA", "--stage switch"),
            Some(CaStage::Switched) => ("Once clients have new certificates", "--stage drop"),
            _ => return,
        };
        let next = vec![self.step(purpose, "rotate-ca", stage)];
        self.add("a rotation of the CAs waits for you", next);
    }

    fn check_schedules(&mut self) {
        for schedule in self.facts.schedules() {
            let ready = schedule.status.common.condition(ConditionType::Ready);
            if let Some(ready) = ready.filter(|ready| !ready.is_true()) {
                let name = shell_word(schedule.name());
                let next = format!("See its runs: {} history backup/{name}", self.program);
                self.add(
                    format!("the schedule {name}: {}", ready.message),
                    vec![next],
                );
            }
        }
    }
}
