//! Keeps the database files small, and ends a NOSPACE alarm where that can be done.
//! It runs only when every member is healthy and up to date.

use jiff::SignedDuration;

use super::{Action, Flow, GO_ON, Planner, wait};
use crate::{
    etcd::cluster::{
        record::Record,
        world::{Answer, NOSPACE},
    },
    model::{status::phase, units::mebibytes},
};

/// A file is worth defragmenting unasked from this size, or from half the quota if that is less.
const SIZEABLE: i64 = 100 << 20;
/// While the quota is full, how often keys that were deleted since are reclaimed.
const RECLAIM_EVERY: SignedDuration = SignedDuration::from_secs(30);

impl Planner<'_> {
    fn answers(&self) -> Vec<(String, Answer)> {
        self.view
            .voters()
            .filter_map(|member| {
                Some((member.name.clone(), self.view.answer(&member.name)?.clone()))
            })
            .collect()
    }

    pub(super) fn maintain(&mut self) -> Flow {
        let (answers, sizeable) = (self.answers(), SIZEABLE.min(self.want.config.quota / 2));
        let record = &mut self.view.record;
        if self.want.defragment.is_some() && self.want.defragment != record.defragment {
            record.defragment = self.want.defragment.clone();
            record
                .fragmented
                .extend(answers.iter().map(|(name, _)| name.clone()));
        }
        // A lone member serves nobody while it is defragmented, so that is done only when asked or needed.
        let is_wasteful = |answer: &Answer| {
            answers.len() > 1
                && answer.db_size >= sizeable
                && answer.db_size_in_use < answer.db_size / 2
        };
        record.fragmented.extend(
            answers
                .iter()
                .filter(|(_, answer)| is_wasteful(answer))
                .map(|(name, _)| name.clone()),
        );
        self.defragment()?;
        self.reclaim(&answers)?;
        self.await_volumes()
    }

    fn defragment(&mut self) -> Flow {
        let view = &self.view;
        let waiting = view
            .voters()
            .filter(|member| view.record.fragmented.contains(&member.name));
        let Some(name) = waiting
            .min_by_key(|member| view.is_leader(member))
            .map(|member| member.name.clone())
        else {
            return GO_ON;
        };
        let is_alone = view.voters().count() == 1;
        self.lead_elsewhere(&name, phase::RUNNING)?;
        if !is_alone {
            self.view.record.defragmenting = Some(name.clone());
            if self.view.world.of(&name).pod_is(|pod| pod.in_service) {
                return wait(
                    phase::RUNNING,
                    "Defragmenting",
                    format!("taking member {name} out of the client Service"),
                );
            }
        }
        let mut done = Record {
            defragmenting: None,
            ..self.view.record.clone()
        };
        done.fragmented.remove(&name);
        self.then = Some(done);
        self.act(
            Action::Defragment(name.clone()),
            phase::RUNNING,
            "Defragmenting",
            format!("defragmenting member {name}"),
        )
    }

    fn reclaim(&mut self, answers: &[(String, Answer)]) -> Flow {
        if !self.view.alarms().contains(NOSPACE) {
            self.view.record.reclaimed = None;
            return GO_ON;
        }
        let most = |of: fn(&Answer) -> i64| {
            answers
                .iter()
                .map(|(_, answer)| of(answer))
                .max()
                .unwrap_or(0)
        };
        let (size, revision, quota) = (
            most(|answer| answer.db_size),
            most(|answer| answer.revision),
            self.want.config.quota,
        );
        let reclaimed = self.view.record.reclaimed;
        if size < quota / 10 * 9 && (reclaimed.is_some() || size < quota / 2) {
            return self.act(
                Action::Disarm,
                phase::RUNNING,
                "AlarmDisarmed",
                "there is room again; ending the NOSPACE alarm",
            );
        }
        if reclaimed.is_none_or(|(done, at)| done != revision && at + RECLAIM_EVERY <= self.now) {
            let fragmented = answers.iter().map(|(name, _)| name.clone()).collect();
            self.then = Some(Record {
                reclaimed: Some((revision, self.now)),
                fragmented,
                ..self.view.record.clone()
            });
            return self.act(
                Action::Compact(revision),
                phase::RUNNING,
                "Compacting",
                "the quota is full (NOSPACE); discarding old revisions",
            );
        }
        let message = format!(
            "live data ({}) fills the quota ({}), so etcd refuses writes; raise storage.quota or delete keys",
            mebibytes(size),
            mebibytes(quota)
        );
        wait(phase::FAILED, "QuotaFull", message)
    }

    fn await_volumes(&self) -> Flow {
        let size = &self.view.record.spec.storage.size;
        let is_small = |name: &String| {
            self.view
                .world
                .of(name)
                .claim
                .as_ref()
                .and_then(|claim| claim.capacity)
                .is_some_and(|capacity| capacity < size.bytes())
        };
        match self
            .view
            .record
            .members
            .iter()
            .find(|member| is_small(&member.name))
        {
            Some(member) => wait(
                phase::RUNNING,
                super::RESIZING,
                format!(
                    "claim {} waits for its storage driver to grow it to {size}",
                    member.name
                ),
            ),
            None => GO_ON,
        }
    }
}
