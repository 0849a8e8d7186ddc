//! Carries a plan out. The record is saved first, so a crash at any later point resumes from it.

use k8s_openapi::api::core::v1::ConfigMap;
use serde_json::json;

use super::{
    Pass,
    furnish::Furnisher,
    names,
    objects::named,
    plan::Action,
    record::{self, Record},
    render::shared::{self, WHOLE},
    view::View,
};
use crate::{
    k8s::events::{self, Tone},
    model::object::to_json,
};

pub enum Applied {
    Nothing,
    /// Only Kubernetes objects were written; their watches will tell.
    Furnished,
    Step,
    /// etcd is not ready for the step.
    NotYet,
}

pub struct Failure {
    pub error: anyhow::Error,
    /// Whether the plan's record is the stored one.
    pub saved: bool,
}

impl Pass<'_> {
    fn record_has_changed(&self) -> bool {
        self.reading
            .stored
            .as_ref()
            .is_none_or(|(_, stored)| *stored != self.plan.record)
    }

    pub(super) fn has_work(&self) -> bool {
        self.record_has_changed() || self.plan.action.is_some() || self.trust.0 != self.trust.1
    }

    pub(super) async fn apply(&self) -> Result<Applied, Failure> {
        let map = self.save_decisions().await.map_err(|error| Failure {
            error,
            saved: false,
        })?;
        self.carry_out(map)
            .await
            .map_err(|error| Failure { error, saved: true })
    }

    async fn save(&self, record: &Record, read: Option<&ConfigMap>) -> anyhow::Result<ConfigMap> {
        let map = self.host.owner.render::<ConfigMap>(
            &self.names.record(),
            json!({"data": {record::KEY: format!("{:#}", to_json(record))}}),
        );
        self.host.swap(&map, read).await
    }

    async fn save_decisions(&self) -> anyhow::Result<Option<ConfigMap>> {
        let (held, wanted) = &self.trust;
        if let Some(authorities) = wanted
            .authorities
            .as_ref()
            .filter(|_| held.authorities != wanted.authorities)
        {
            let name = self.names.authorities();
            let secret = shared::secret(
                &self.host.owner,
                &name,
                "Opaque",
                [(WHOLE, &json!(authorities).to_string())],
            );
            self.host
                .swap(&secret, named(&self.reading.objects.host_secrets, &name))
                .await?;
        }
        let read = self.reading.stored.as_ref().map(|(map, _)| map);
        Ok(if self.record_has_changed() {
            Some(self.save(&self.plan.record, read).await?)
        } else {
            read.cloned()
        })
    }

    async fn carry_out(&self, map: Option<ConfigMap>) -> anyhow::Result<Applied> {
        let (plan, key) = (&self.plan, self.cluster.key());
        if plan.record.spec.paused || plan.halts() {
            return Ok(if self.has_work() {
                Applied::Step
            } else {
                Applied::Nothing
            });
        }
        let furnisher = Furnisher {
            host: &self.host,
            site: &self.site,
            names: &self.names,
            objects: &self.reading.objects,
            record: &plan.record,
            world: &self.world,
            trust: &self.trust.1,
            agent_image: &self.etcd.agent_image,
        };
        // A Service that cannot be written must not hold up a repair.
        let furnished = furnisher.furnish().await;
        let is_done = match &plan.action {
            Some(action) => self.act(action).await?,
            None => true,
        };
        if let Some(then) = plan.then.as_ref().filter(|_| is_done) {
            self.save(then, map.as_ref()).await?;
        }
        if let Some(news) = plan.activity.as_ref().filter(|activity| {
            is_done
                && activity.is_news
                && self
                    .etcd
                    .wakers
                    .memos
                    .is_news(&key, &activity.cause.message)
        }) {
            events::publish(
                &self.etcd.host,
                self.cluster,
                Tone::Normal,
                news.cause.reason,
                &news.cause.message,
            )
            .await;
        }
        furnished?;
        Ok(match self.has_work() {
            true if is_done => Applied::Step,
            true => Applied::NotYet,
            false if self.host.has_written() || self.site.has_written() => Applied::Furnished,
            false => Applied::Nothing,
        })
    }

    async fn act(&self, action: &Action) -> anyhow::Result<bool> {
        if let Action::DeletePod(member) = action {
            if let Some(pod) = named(&self.reading.objects.pods, &names::pod(member)) {
                self.site.delete(pod).await?;
            }
            return Ok(true);
        }
        let view = View {
            record: self.plan.record.clone(),
            world: &self.world,
        };
        let leader = view
            .voters()
            .find(|member| view.is_leader(member))
            .map(|leader| leader.name.as_str());
        self.etcd.host.fence.check()?;
        self.etcd
            .wakers
            .memos
            .connections(&self.cluster.key())
            .perform(action, &self.names, leader)
            .await
    }
}
