//! Makes a cluster's Kubernetes objects match its record.

use futures::future::{join_all, try_join_all};
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Secret};
use serde_json::json;

use super::{
    names::{self, Names},
    objects::{Objects, RETAINED, named},
    record::{Member, Record, Restoring, Stage},
    render::{VOTER, member, shared},
    trust::Trust,
    world::World,
};
use crate::{
    agent::task::Task,
    etcd::job::{self, JobState, Work},
    k8s::{
        UserSecret,
        owned::{Rendered, Shelf},
    },
    model::{marks::Marked, status::Cause, text, units::Quantity},
};

/// On a member's pod. Changing any annotation makes the kubelet refresh the mounted certificates at once.
const CERTIFICATES: &str = "tapestry.io/certificates";

pub struct Furnisher<'a> {
    pub host: &'a Shelf,
    pub site: &'a Shelf,
    pub names: &'a Names,
    pub objects: &'a Objects,
    pub record: &'a Record,
    pub world: &'a World,
    pub trust: &'a Trust,
    pub agent_image: &'a str,
}

async fn put<K: Marked + Sync>(
    shelf: &Shelf,
    wanted: Rendered,
    existing: &[K],
) -> anyhow::Result<()> {
    shelf.put(&wanted, named(existing, &wanted.name)).await
}

impl Furnisher<'_> {
    /// One object that cannot be written does not keep the others from it.
    pub async fn furnish(&self) -> anyhow::Result<()> {
        let (site, owner, names, objects, record) = (
            self.site,
            &self.site.owner,
            self.names,
            self.objects,
            self.record,
        );
        // A pod must not start before what it reads is there.
        tokio::try_join!(
            self.certificates(),
            put(
                site,
                shared::bootstrap(owner, names, record),
                &objects.config_maps
            )
        )?;
        let members = join_all(
            record
                .members
                .iter()
                .chain(record.seed())
                .map(|member| self.member(member)),
        );
        let (peers, clients, budget, pull_secrets, members, restore) = tokio::join!(
            put(site, shared::peer_service(owner, names), &objects.services),
            put(
                site,
                shared::client_service(owner, names, record),
                &objects.services
            ),
            put(
                site,
                shared::disruption_budget(owner, names, record),
                &objects.budgets
            ),
            self.pull_secrets(),
            members,
            self.restore_job(),
        );
        // A restore empties the client Service before it stops the old members.
        if clients.is_ok() || record.restoring.is_none() {
            self.remove_the_rest().await?;
        }
        [peers, clients, budget, pull_secrets, restore]
            .into_iter()
            .chain(members)
            .collect()
    }

    async fn certificates(&self) -> anyhow::Result<()> {
        let (owner, Some(certificates)) = (&self.site.owner, &self.trust.certificates) else {
            return Ok(());
        };
        let for_members = put(
            self.site,
            shared::member_certificates(owner, self.names, certificates),
            &self.objects.secrets,
        );
        tokio::try_join!(
            for_members,
            put(
                self.host,
                shared::client_certificate(owner, certificates),
                &self.objects.host_secrets
            )
        )
        .map(drop)
    }

    async fn pull_secrets(&self) -> anyhow::Result<()> {
        for wanted in self
            .record
            .spec
            .pod
            .image_pull_secrets
            .iter()
            .filter(|_| self.record.spec.placement.is_some())
        {
            let config = UserSecret::read(&self.host.client, &self.host.namespace, &wanted.name)
                .await?
                .value(".dockerconfigjson")?;
            let copy = shared::secret(
                &self.site.owner,
                &self.names.pull_secret(&wanted.name),
                "kubernetes.io/dockerconfigjson",
                [(".dockerconfigjson", &config)],
            );
            put(self.site, copy, &self.objects.secrets).await?;
        }
        Ok(())
    }

    async fn member(&self, member: &Member) -> anyhow::Result<()> {
        let (site, record) = (self.site, self.record);
        let claim = named(&self.objects.claims, &member.name);
        let was_filled = member.started
            || (record.seed() == Some(member)
                && record
                    .restoring
                    .as_ref()
                    .is_some_and(|restoring| restoring.stage != Stage::Fetching));
        match claim {
            // A learner that is given up before etcd lists it must leave no claim.
            None if was_filled || !member.is_expected() => return Ok(()),
            None => {
                site.put(
                    &member::claim(&site.owner, &member.name, &record.spec.storage),
                    claim,
                )
                .await?
            }
            Some(_) => {}
        }
        if record.running().any(|running| running.name == member.name) {
            put(
                site,
                member::stateful_set(&site.owner, self.names, record, member),
                &self.objects.sets,
            )
            .await?;
        }
        if let Some(pod) =
            named(&self.objects.pods, &names::pod(&member.name)).filter(|pod| !pod.is_terminating())
        {
            let voter = member::voter_label(record, member)
                .filter(|_| record.defragmenting.as_ref() != Some(&member.name));
            let certificates = self
                .trust
                .certificates
                .as_ref()
                .filter(|_| member.started)
                .map(|all| text::digest(&all.server.certificate, 12));
            if (pod.label(VOTER), pod.annotation(CERTIFICATES))
                != (voter.as_deref(), certificates.as_deref())
            {
                site.patch(pod, json!({"metadata": {"labels": {VOTER: voter}, "annotations": {CERTIFICATES: certificates}}})).await?;
            }
        }
        match claim {
            Some(claim) => self.grow(claim).await,
            None => Ok(()),
        }
    }

    async fn grow(&self, claim: &PersistentVolumeClaim) -> anyhow::Result<()> {
        let (size, spec) = (&self.record.spec.storage.size, claim.spec.as_ref());
        let requested = spec
            .and_then(|spec| spec.resources.as_ref()?.requests.as_ref()?.get("storage"))
            .map(|text| Quantity::Text(text.0.clone()).bytes());
        if requested.is_some_and(|bytes| (1..size.bytes()).contains(&bytes))
            && !claim.is_terminating()
        {
            let grown = self
                .site
                .patch(
                    claim,
                    json!({"spec": {"resources": {"requests": {"storage": size.to_string()}}}}),
                )
                .await;
            grown.map_err(|error| {
                Cause::new(
                    "ResizeRefused",
                    format!(
                        "claim {} cannot grow: {}",
                        claim.name(),
                        crate::k8s::explain(&error)
                    ),
                )
            })?;
        }
        Ok(())
    }

    async fn restore_job(&self) -> anyhow::Result<()> {
        let Some(Restoring {
            id,
            source,
            seed,
            bump,
            stage: Stage::Fetching,
        }) = &self.record.restoring
        else {
            return Ok(());
        };
        let name = names::restore_job(&seed.name);
        if job::state(&name, &self.objects.jobs, &self.objects.pods) != JobState::Absent {
            return Ok(());
        }
        if let Some(claim) = &source.claim_name
            && self
                .site
                .api::<k8s_openapi::api::core::v1::Pod>()
                .get_opt(&names::pod(claim))
                .await?
                .is_some()
        {
            return Err(Cause::new(
                "SourceInUse",
                format!("waiting for the member that uses the claim {claim} to stop"),
            )
            .into());
        }
        let (client, namespace) = (&self.host.client, &self.host.namespace);
        let mut task = Task {
            location: source.location.clone(),
            sha256: source.sha256.clone(),
            ..Task::default()
        };
        if let Some(location) = &source.location {
            task.keys = job::keys(client, namespace, &location.destination).await?;
            task.identity =
                job::identity(client, namespace, source.identity_secret.as_deref()).await?;
        }
        let (url, version) = (
            self.names.peer_url(&seed.name),
            seed.config.version.parse().unwrap_or_default(),
        );
        let mut flags = vec![
            format!("--name={}", seed.name),
            format!("--initial-cluster={}={url}", seed.name),
            format!("--initial-advertise-peer-urls={url}"),
            format!("--initial-cluster-token={}", text::digest(id, 16)),
        ];
        if crate::model::version::Version::can_bump_revision(version) {
            flags.extend([format!("--bump-revision={bump}"), "--mark-compacted".into()]);
        }
        let restore = job::Restore {
            image: seed.config.image.clone(),
            version,
            from_claim: source.claim_name.as_deref(),
            to_claim: Some(&seed.name),
            flags,
        };
        let pod = &self.names.pod_settings(&seed.config.pod);
        job::start(
            self.site,
            job::Order {
                name: &name,
                agent_image: self.agent_image,
                pod,
                task,
                work: Work::Restore(Box::new(restore)),
            },
        )
        .await
    }

    /// Nothing waits for these to go: on a node that is cut off, they hang.
    async fn remove_the_rest(&self) -> kube::Result<()> {
        let (site, objects, record) = (self.site, self.objects, self.record);
        let job = record
            .restoring
            .as_ref()
            .filter(|restoring| restoring.stage == Stage::Fetching)
            .map(|restoring| names::restore_job(&restoring.seed.name));
        let is_spent = |name: &str| {
            name.starts_with(&self.names.prefix)
                && name.ends_with(&names::restore_job(""))
                && Some(name) != job.as_deref()
        };
        let sets = objects
            .sets
            .iter()
            .filter(|set| record.running().all(|member| member.name != set.name()));
        let claims = objects.claims.iter().filter(|claim| {
            !record.keeps(claim.name())
                && !self.world.borrowed.contains(claim.name())
                && claim.label(RETAINED).is_none()
        });
        tokio::try_join!(
            try_join_all(sets.map(|set| site.delete(set))),
            try_join_all(claims.map(|claim| site.delete(claim))),
            try_join_all(
                objects
                    .jobs
                    .iter()
                    .filter(|job| is_spent(job.name()))
                    .map(|job| site.delete(job))
            ),
            try_join_all(
                objects
                    .secrets
                    .iter()
                    .filter(|secret| is_spent(secret.name()))
                    .map(|secret| site.delete::<Secret>(secret))
            ),
        )
        .map(drop)
    }
}
