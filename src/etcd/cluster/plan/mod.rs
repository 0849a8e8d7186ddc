//! The planner: from what is wanted, recorded and observed, the next step. It does no I/O.
//!
//! It takes one disruptive step at a time. Removing a dead member needs only quorum; disturbing a
//! live one needs all the others healthy. Repair comes before scaling, and scaling before restarts.

mod formation;
mod maintenance;
mod membership;
mod restore;
mod roll;
#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;

use std::ops::ControlFlow;

use jiff::Timestamp;
pub use restore::Order;

use super::{
    record::{Config, Member, Record},
    view::View,
    world::{CORRUPT, World},
};
use crate::model::status::{Cause, phase};

pub const DATA_LOST: &str = "DataLost";
pub const CORRUPTED: &str = "Corrupt";
pub const RESIZING: &str = "ResizingVolumes";

/// What is asked for besides the spec in the record.
#[derive(Clone, Debug, Default)]
pub struct Want {
    /// Begins each member's name.
    pub prefix: String,
    pub config: Config,
    /// The member that a user wants replaced.
    pub replace: Option<String>,
    /// The token of an open request to defragment.
    pub defragment: Option<String>,
    /// The restores of this cluster that are under way, oldest first.
    pub restores: Vec<Order>,
    /// The highest revision that status has recorded.
    pub revision: i64,
    /// Random text, for a new cluster token.
    pub nonce: String,
}

/// What only etcd or the kubelet can do. All else follows from the record.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    AddLearner(String),
    Promote(u64),
    Remove(u64),
    MoveLeader(u64),
    DeletePod(String),
    Defragment(String),
    Compact(i64),
    Disarm,
}

/// Why the cluster is not at rest.
#[derive(Clone, Debug, PartialEq)]
pub struct Activity {
    pub phase: &'static str,
    pub cause: Cause,
    /// It is worth an event.
    pub is_news: bool,
}

#[derive(Clone, Debug)]
pub struct Plan {
    /// It is saved before the action.
    pub record: Record,
    pub action: Option<Action>,
    /// What is saved once the action has succeeded.
    pub then: Option<Record>,
    pub activity: Option<Activity>,
}

impl Plan {
    /// Whether even the Kubernetes objects must be left as they are.
    pub fn halts(&self) -> bool {
        self.activity
            .as_ref()
            .is_some_and(|activity| [DATA_LOST, CORRUPTED].contains(&activity.cause.reason))
    }
}

/// A stage either lets the next one look, or has decided.
type Flow = ControlFlow<Activity>;
const GO_ON: Flow = ControlFlow::Continue(());

fn wait(phase: &'static str, reason: &'static str, message: impl Into<String>) -> Flow {
    ControlFlow::Break(Activity {
        phase,
        cause: Cause::new(reason, message),
        is_news: false,
    })
}

fn announce(phase: &'static str, reason: &'static str, message: impl Into<String>) -> Flow {
    ControlFlow::Break(Activity {
        phase,
        cause: Cause::new(reason, message),
        is_news: true,
    })
}

pub fn plan(want: &Want, record: &Record, world: &World, now: Timestamp) -> Plan {
    let mut planner = Planner {
        want,
        view: View {
            record: record.clone(),
            world,
        },
        now,
        action: None,
        then: None,
    };
    planner.learn();
    let activity = planner.decide();
    Plan {
        record: planner.view.record,
        action: planner.action,
        then: planner.then,
        activity,
    }
}

struct Planner<'a> {
    want: &'a Want,
    view: View<'a>,
    now: Timestamp,
    action: Option<Action>,
    then: Option<Record>,
}

impl Planner<'_> {
    fn decide(&mut self) -> Option<Activity> {
        match self.restore().break_value() {
            // While a restore is built beside it, the cluster that serves is still looked after.
            Some(restoring)
                if !restoring.is_news
                    && self.view.has_quorum()
                    && !self.view.record.is_switching() =>
            {
                self.tend()
                    .break_value()
                    .filter(|other| other.is_news)
                    .or(Some(restoring))
            }
            Some(restoring) => Some(restoring),
            None => self.tend().break_value(),
        }
    }

    fn tend(&mut self) -> Flow {
        self.form()?;
        self.check_data()?;
        if !self.view.has_quorum() {
            self.revive()?;
            return wait(phase::FAILED, "QuorumLost", self.view.quorum_advice());
        }
        self.forget_removed()?;
        self.remove_dead()?;
        self.revive()?;
        self.finish_joining()?;
        self.resize()?;
        self.roll()?;
        self.maintain()
    }

    fn check_data(&self) -> Flow {
        if self.view.is_data_lost() {
            let message = "the volumes of all members are gone, and the cluster will not be started empty; bring it back with an EtcdRestore of the type Replace, or delete it";
            return wait(phase::FAILED, DATA_LOST, message);
        }
        if self.view.alarms().contains(CORRUPT) {
            return wait(
                phase::FAILED,
                CORRUPTED,
                "etcd reports that its members' data differs (CORRUPT), so nothing is changed; restore a backup with the type Replace",
            );
        }
        GO_ON
    }

    fn act(
        &mut self,
        action: Action,
        phase: &'static str,
        reason: &'static str,
        message: impl Into<String>,
    ) -> Flow {
        self.action = Some(action);
        announce(phase, reason, message)
    }

    fn edit(&mut self, name: &str, change: impl FnOnce(&mut Member)) {
        self.view
            .record
            .members
            .iter_mut()
            .find(|member| member.name == name)
            .map(change);
    }

    fn new_member(&mut self, voter: bool) -> Member {
        let record = &mut self.view.record;
        record.next_member += 1;
        Member {
            name: format!("{}-{}", self.want.prefix, record.next_member - 1),
            voter,
            config: self.want.config.clone(),
            ..Member::default()
        }
    }

    /// Writes down what was observed and will be needed when it no longer can be.
    fn learn(&mut self) {
        let seen = self.view.clone();
        let (has_quorum, record) = (seen.has_quorum(), &mut self.view.record);
        for member in &mut record.members {
            if let Some(answer) = seen.answer(&member.name) {
                (member.started, member.version) = (true, Some(answer.version.clone()));
            }
            if let Some(entry) = seen.entry(&member.name) {
                (member.id, member.voter) = (Some(entry.id), !entry.learner);
            }
            // Time without quorum does not count: all get a fresh start when it returns.
            let is_down = has_quorum && !seen.is_healthy(member);
            member.down_since = is_down.then(|| member.down_since.unwrap_or(self.now));
        }
        let is_back = |name: &String| {
            seen.record
                .member(name)
                .is_none_or(|member| seen.is_healthy(member) && seen.runs_its_config(member))
        };
        record.rolling.take_if(|name| is_back(name));
        record
            .fragmented
            .retain(|name| seen.record.member(name).is_some());
        record.retained.retain(|(claim, until)| {
            seen.world.of(claim).claim.is_some()
                && (self.now < *until || seen.world.borrowed.contains(claim))
        });
        // It is taken out again for as long as nothing more urgent comes first.
        record.defragmenting = None;
    }
}
