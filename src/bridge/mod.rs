//! Keeps Postgres and Kubernetes in step, in both directions.
//!
//! There is one unit of work: compare a name's row with its resource, and take the one step that
//! follows. A request, a watch event and a recovery from a lost database all end up there.

mod decide;
mod events;
mod materialize;
mod outcome;
mod reflect;
#[cfg(test)]
mod snapshot_tests;

use std::{sync::Arc, time::Duration};

use decide::Step;
use kube::api::DynamicObject;
use tokio::time::{MissedTickBehavior, interval};

use crate::{
    k8s::{
        explain,
        host::Host,
        is_race,
        queue::{AT_ONCE, Limits, Queue, Requeue},
    },
    metrics::{METRICS, labels},
    model::{
        kind::Key,
        marks::{Marked, Origin},
    },
    store::{Reflection, Row, Store},
};

pub struct Bridge {
    pub host: Arc<Host>,
    pub store: Store,
    pub queue: Queue<Key>,
}

impl Bridge {
    /// Never returns.
    pub async fn run(self: Arc<Self>) {
        self.host.completed().await;
        let limits = Limits {
            name: "bridge",
            concurrency: 8,
            deadline: Duration::from_secs(60),
            longest_backoff: Duration::from_secs(5),
        };
        let work = self.queue.run(limits, |key| {
            let bridge = self.clone();
            async move { bridge.sync(&key).await }
        });
        tokio::join!(
            work,
            self.follow_submissions(),
            self.follow_outbox(),
            self.keep_house(),
            events::copy(&self.host, &self.store)
        );
    }

    async fn sync(&self, key: &Key) -> Requeue {
        let row = self.store.get(key).await?;
        let mut resource = self.host.cache(key.kind).get(&key.namespace, &key.name);
        let mut step = decide::step(key.kind, row.as_ref(), resource.as_deref());
        // A cache lags. Nothing is imported or forgotten on its word, so no stale event revives what was deleted.
        if matches!(step, Step::Import | Step::Forget) {
            resource = self.host.fetch(key).await?.map(Arc::new);
            step = decide::step(key.kind, row.as_ref(), resource.as_deref());
        }
        if step == Step::Reflect
            && row
                .as_ref()
                .zip(resource.as_deref())
                .is_some_and(|(row, secret)| materialize::is_edited(self, row, secret))
        {
            step = Step::Update;
        }
        let resource =
            resource.filter(|resource| row.is_some() || self.host.covers(key.kind, resource));
        let refusal = match (
            &row,
            materialize::perform(self, step, row.as_ref(), resource.as_deref()).await,
        ) {
            (_, Ok(written)) => {
                return self
                    .record(
                        key,
                        step,
                        row.as_ref(),
                        written.or(resource).as_deref(),
                        None,
                    )
                    .await;
            }
            (Some(row), Err(error)) if is_race(&error) => return self.after_race(row, error).await,
            // The row is all that remembers what is still to be removed.
            (_, Err(error)) if step == Step::Forget => return Err(error),
            (_, Err(error)) => error,
        };
        self.record(
            key,
            step,
            row.as_ref(),
            resource.as_deref(),
            Some(explain(refusal.as_ref())),
        )
        .await?;
        Err(refusal)
    }

    /// The cache will catch up, unless the name is held by something that it does not watch.
    async fn after_race(&self, row: &Row, race: anyhow::Error) -> Requeue {
        match self.host.fetch(&row.key).await? {
            Some(holder) if !self.host.covers(row.key.kind, &holder) => {
                // An edit by hand can take our own resource out of sight.
                let is_ours = row.origin == Origin::Api && row.uid.as_deref() == Some(holder.uid());
                let step = if is_ours {
                    decide::step(row.key.kind, Some(row), Some(&holder))
                } else {
                    Step::Forget
                };
                let written = materialize::perform(self, step, Some(row), Some(&holder)).await?;
                self.record(
                    &row.key,
                    step,
                    Some(row),
                    written.as_deref().or(Some(&holder)),
                    None,
                )
                .await
            }
            _ => Err(race),
        }
    }

    async fn record(
        &self,
        key: &Key,
        step: Step,
        before: Option<&Row>,
        resource: Option<&DynamicObject>,
        refusal: Option<String>,
    ) -> Requeue {
        let after = match (step, resource) {
            (Step::Forget, _) => None,
            (Step::Import, Some(resource)) => Some(reflect::imported(
                key,
                before,
                resource,
                &self.store.cipher,
            )?),
            (Step::Delete, Some(resource)) if refusal.is_none() => before.map(|row| Row {
                applied_generation: row.generation,
                ..reflect::refreshed(row, resource)
            }),
            (_, Some(resource)) => before.map(|row| reflect::refreshed(row, resource)),
            (_, None) => before.cloned(),
        };
        let open = if before.is_some() {
            self.store.open_operations(key).await?
        } else {
            Vec::new()
        };
        // An operation that is newer than the row that was read is judged next time.
        let judged = open.iter().filter(|operation| {
            before.is_some_and(|row| {
                operation.resource_id != row.id || operation.generation <= row.generation
            })
        });
        let overwritten = before.filter(|row| {
            step == Step::Import && after.as_ref().is_some_and(|after| after.id == row.id)
        });
        let outcome = |operation| {
            outcome::overtaken(operation, overwritten).or_else(|| {
                outcome::change(operation, after.as_ref(), resource, refusal.as_deref())
            })
        };
        let outcomes: Vec<_> = judged.filter_map(outcome).collect();
        self.host.fence.check()?;
        let recorded = self
            .store
            .reflect(Reflection {
                key,
                before,
                after: after.as_ref(),
                outcomes: &outcomes,
            })
            .await?;
        let settled = matches!(
            decide::step(key.kind, after.as_ref(), resource),
            Step::Reflect
        ) || step != Step::Import && step != Step::Reflect;
        Ok(if recorded && settled { None } else { AT_ONCE })
    }

    async fn follow_submissions(&self) {
        let mut submissions = self.store.submissions();
        loop {
            if let Ok(key) = submissions.recv().await {
                self.queue.wake(key);
            }
        }
    }

    /// Wakes the rows that have become due, and every few seconds all that still are.
    async fn follow_outbox(&self) {
        let (mut news, mut rescans, mut read_to) = (
            self.store.subscribe(),
            interval(Duration::from_secs(5)),
            None,
        );
        rescans.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            let since =
                tokio::select! { _ = rescans.tick() => None, _ = news.changed() => read_to };
            let end = *news.borrow_and_update();
            let due = self.store.due(since).await;
            read_to = end.filter(|_| due.is_ok());
            due.into_iter()
                .flatten()
                .for_each(|key| self.queue.wake(key));
        }
    }

    /// Compares everything at the start, whenever the database has been swapped for another, and now and then.
    async fn keep_house(&self) {
        let mut ticks = interval(Duration::from_secs(5));
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut known = None;
        for round in 0_u64.. {
            ticks.tick().await;
            if let Err(error) = self.chores(round, &mut known).await {
                tracing::warn!(
                    error = explain(error.as_ref()),
                    "cannot keep house in Postgres"
                );
                known = None;
            }
        }
    }

    async fn chores(
        &self,
        round: u64,
        known: &mut Option<crate::store::feed::Cursor>,
    ) -> anyhow::Result<()> {
        let same_database = match *known {
            Some(cursor) => self.store.knows(cursor).await?,
            None => false,
        };
        if !same_database {
            self.store.migrate().await?;
        }
        *known = Some(self.store.cursor().await?);
        if !same_database || round.is_multiple_of(120) {
            self.store
                .keys()
                .await?
                .into_iter()
                .chain(self.host.keys())
                .for_each(|key| self.queue.wake(key));
        }
        if !same_database || round.is_multiple_of(12) {
            self.store.tidy().await?;
        }
        let (pending, lag) = self.store.backlog().await?;
        METRICS
            .outbox_pending
            .get_or_create(&labels([]))
            .set(pending as f64);
        METRICS
            .outbox_lag_seconds
            .get_or_create(&labels([]))
            .set(lag);
        Ok(())
    }
}
