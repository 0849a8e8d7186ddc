//! Restores a cluster. The new member is built beside the old ones, which a failure leaves untouched.
//! Then, in this order: check the new member, empty the client Service, stop the old members, and
//! record the switch in one write. Open connections do not follow a Service, so in any other order
//! two clusters would take writes.

use jiff::SignedDuration;

use super::{Flow, GO_ON, Planner, announce, wait};
use crate::{
    etcd::{
        cluster::record::{Ended, Member, Restoring, Stage, hex},
        job::JobState,
    },
    model::{restore::RestoreSource, status::phase, units::duration},
};

const UNDO_FOR: SignedDuration = SignedDuration::from_hours(24);
/// More revisions than the old cluster can have given out since its revision was last read.
const HEADROOM: i64 = 1_000_000_000;
const MOST_REMEMBERED: usize = 100;

/// An EtcdRestore that is under way.
#[derive(Clone, Debug)]
pub struct Order {
    pub id: String,
    pub source: RestoreSource,
    /// The ID of the etcd cluster that it is to replace; none if it is to form a new one.
    pub replaces: Option<String>,
    pub cancelled: bool,
}

impl Planner<'_> {
    pub(super) fn restore(&mut self) -> Flow {
        let open: Vec<_> = self
            .want
            .restores
            .iter()
            .filter(|order| self.view.record.ended(&order.id).is_none())
            .collect();
        if let Some(cancelled) = open.iter().find(|order| order.cancelled) {
            return self.end_restore(&cancelled.id, Err("the restore was cancelled".into()));
        }
        self.lend_claims();
        match (self.view.record.restoring.clone(), open.first()) {
            (Some(restoring), _) => self.advance(restoring),
            (None, Some(order)) => self.begin(order),
            (None, None) => GO_ON,
        }
    }

    /// A restore may copy a member's claim only while the member is stopped, and stops one only where there is no quorum.
    fn lend_claims(&mut self) {
        let (has_quorum, is_switching) = (self.view.has_quorum(), self.view.record.is_switching());
        let (record, borrowed) = (&mut self.view.record, &self.view.world.borrowed);
        record
            .stopped
            .retain(|name| is_switching || borrowed.contains(name));
        record.stopped.extend(
            record
                .members
                .iter()
                .map(|member| member.name.clone())
                .filter(|name| !has_quorum && borrowed.contains(name)),
        );
    }

    fn begin(&mut self, order: &Order) -> Flow {
        let record = &self.view.record;
        if order.replaces != record.cluster_id.map(hex)
            || (order.replaces.is_none() && !record.awaits_restore)
        {
            return self.end_restore(
                &order.id,
                Err("the cluster is no longer the one that this restore was to replace".into()),
            );
        }
        let live = record
            .members
            .iter()
            .filter_map(|member| self.view.answer(&member.name))
            .map(|answer| answer.revision);
        let bump = live
            .fold(self.want.revision, i64::max)
            .saturating_add(HEADROOM);
        let seed = self.new_member(true);
        self.view.record.restoring = Some(Restoring {
            id: order.id.clone(),
            source: order.source.clone(),
            seed,
            bump,
            stage: Stage::Fetching,
        });
        announce(
            phase::RESTORING,
            "RestoreStarted",
            "building a new member from the snapshot",
        )
    }

    fn advance(&mut self, restoring: Restoring) -> Flow {
        let (view, seed) = (&self.view, &restoring.seed);
        let serving = view
            .world
            .of(&seed.name)
            .answer
            .clone()
            .filter(|answer| answer.serves);
        let stage = match (&restoring.stage, &view.world.restore_job, serving) {
            (Stage::Fetching, JobState::Succeeded(_), _) => Stage::Starting,
            (Stage::Fetching, JobState::Failed { message, .. }, _) => {
                return self.end_restore(&restoring.id, Err(message.clone()));
            }
            (Stage::Fetching, ..)
                if restoring.source.claim_name.as_ref().is_some_and(|claim| {
                    view.record.member(claim).is_some() && !view.record.stopped.contains(claim)
                }) =>
            {
                return self
                    .end_restore(&restoring.id, Err("the claim is a member's, and its cluster has quorum; take a backup instead".into()));
            }
            (Stage::Fetching, ..) => {
                return wait(
                    phase::RESTORING,
                    "Fetching",
                    "writing the new member's data",
                );
            }
            (_, _, None) => return self.await_seed(restoring),
            (Stage::Starting, ..) if !view.world.of(&seed.name).pod_is(|pod| pod.ready) => {
                return wait(
                    phase::RESTORING,
                    "Starting",
                    "the restored member is starting",
                );
            }
            (Stage::Starting, ..) => Stage::Stopping {
                last: view.survivor().map(|member| member.name.clone()),
            },
            (Stage::Stopping { last }, _, Some(answer)) => {
                let last = self.stop_old_members(last.clone(), &restoring)?;
                let seed = Member {
                    id: Some(answer.id),
                    started: true,
                    version: Some(answer.version),
                    down_since: None,
                    ..seed.clone()
                };
                return self.switch(&restoring, seed, answer.cluster_id, last);
            }
        };
        let message = if stage == Stage::Starting {
            "the snapshot is sound; starting a member on it"
        } else {
            "the restored member serves; switching to it"
        };
        self.view.record.restoring = Some(Restoring { stage, ..restoring });
        announce(phase::RESTORING, "Restoring", message)
    }

    /// Once the client Service is empty nobody is served, so that wait has an end.
    fn await_seed(&mut self, mut restoring: Restoring) -> Flow {
        let (seen, cause) = (
            self.view.world.of(&restoring.seed.name),
            self.view.why_down(&restoring.seed),
        );
        if seen.claim.is_none() || seen.pod_is(|pod| pod.wiped) {
            return self.end_restore(
                &restoring.id,
                Err("the restored member lost its volume".into()),
            );
        }
        if self.view.record.is_switching() {
            let since = *restoring.seed.down_since.get_or_insert(self.now);
            if since + duration(&self.view.record.spec.healing.replace_after) <= self.now {
                return self.end_restore(
                    &restoring.id,
                    Err(format!(
                        "the restored member went down before the switch ({})",
                        cause.message
                    )),
                );
            }
            self.view.record.restoring = Some(restoring);
        }
        wait(
            phase::RESTORING,
            cause.reason,
            format!("starting the restored {}", cause.message),
        )
    }

    /// The leader stops last, when it can commit nothing more, so its claim has every acknowledged write.
    fn stop_old_members(
        &mut self,
        last: Option<String>,
        restoring: &Restoring,
    ) -> std::ops::ControlFlow<super::Activity, Option<String>> {
        let view = &self.view;
        // A leader that is already stopping is passed over only for a member that hears all it commits.
        let last_serves = last
            .as_ref()
            .and_then(|last| view.answer(last))
            .is_some_and(|answer| answer.serves);
        let leader = view.record.members.iter().find(|member| {
            view.is_leader(member) && !(last_serves && view.record.stopped.contains(&member.name))
        });
        let last = leader.map(|leader| leader.name.clone()).or(last);
        let is_up = |name: &String| {
            view.world.of(name).answer.is_some()
                || view.world.of(name).pod_is(|pod| !pod.overdue)
                || !view.record.stopped.contains(name)
        };
        let (followers, leader): (Vec<_>, Vec<_>) = view
            .record
            .members
            .iter()
            .map(|member| member.name.clone())
            .filter(is_up)
            .partition(|name| Some(name) != last.as_ref());
        let next = if followers.is_empty() {
            leader
        } else {
            followers
        };
        if !next.is_empty() {
            let message = format!("stopping the old members {}", next.join(", "));
            self.view.record.stopped.extend(next);
            self.view.record.restoring = Some(Restoring {
                stage: Stage::Stopping { last: last.clone() },
                ..restoring.clone()
            });
            wait(phase::RESTORING, "Switching", message)?;
        }
        std::ops::ControlFlow::Continue(last)
    }

    fn switch(
        &mut self,
        restoring: &Restoring,
        seed: Member,
        cluster_id: u64,
        undo_claim: Option<String>,
    ) -> Flow {
        let record = &mut self.view.record;
        let old = std::mem::replace(&mut record.members, vec![seed]);
        record.retained.extend(
            old.into_iter()
                .map(|member| (member.name, self.now + UNDO_FOR)),
        );
        record.restored_from.extend(
            record
                .cluster_id
                .replace(cluster_id)
                .map(hex)
                .into_iter()
                .chain(restoring.source.cluster_id.clone()),
        );
        record.restored_from.dedup();
        (record.awaits_restore, record.rolling, record.reclaimed) = (false, None, None);
        self.end_restore(&restoring.id, Ok(undo_claim))
    }

    fn end_restore(&mut self, id: &str, result: Result<Option<String>, String>) -> Flow {
        let record = &mut self.view.record;
        if record
            .restoring
            .take_if(|restoring| restoring.id == id)
            .is_some()
        {
            record.stopped.clear();
        }
        record.restores.push(Ended {
            id: id.into(),
            error: result.clone().err(),
            undo_claim: result.clone().unwrap_or_default(),
        });
        record
            .restores
            .drain(..record.restores.len().saturating_sub(MOST_REMEMBERED));
        match result {
            Ok(_) => announce(
                phase::RESTORING,
                "Restored",
                "clients now reach the restored data",
            ),
            Err(error) => announce(
                phase::RESTORING,
                "RestoreFailed",
                format!("the restore ended, and the cluster's data is as it was: {error}"),
            ),
        }
    }
}
