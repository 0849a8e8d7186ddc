//! Reaches a cluster's members where they run.
//!
//! A member's name comes from a status, which its tenant can write. So a pod is used only if it says
//! itself that it is that cluster's member.

use std::time::Duration;

use futures::future::join_all;
use k8s_openapi::api::core::v1::Pod;
use kube::{Api, Client, api::LogParams};
use tokio::time::{Instant, sleep_until, timeout};

use super::{
    earlier::{EarlierSamples, KEPT_FOR, TimedSample},
    findings::Diagnostics,
    redact::redact,
    report::MemberDiagnostics,
    sample::Sample,
};
use crate::{
    dial::{self, Dial, Route},
    k8s::{
        client,
        error::{BAD_REQUEST, explain, has_code},
        secret::UserSecret,
    },
    model::{
        binding::{ClusterBindingSpec, KUBECONFIG_KEY, SecretRef},
        cluster_status::MemberStatus,
        kind::Key,
        kubeconfig, labels,
        labels::{ETCD_CONTAINER, MEMBER_LABEL},
        metadata::HasMetadata,
        policy::Policy,
        text::OBJECT_NAME,
    },
};

const MOST_LOG_BYTES: i64 = 4 << 20;
/// A forged status could list any number.
const MOST_MEMBERS: usize = 16;
const SHORTEST_WINDOW: Duration = Duration::from_secs(1);
const MEMBER_DEADLINE: Duration = Duration::from_secs(6);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the member has no pod that runs")]
    NoPod,
    #[error("the member has no such log: {0}")]
    NoLog(String),
    #[error("{0}")]
    NoMetrics(String),
    /// The cause is in the server's log: a bound cluster's address is for admins.
    #[error("the Kubernetes cluster that the members run on does not answer, or refuses")]
    Kubernetes(#[source] kube::Error),
    #[error("the bound cluster cannot be reached; its binding's status tells an admin why")]
    BoundCluster,
}

impl From<kube::Error> for Error {
    fn from(error: kube::Error) -> Self {
        tracing::warn!(error = explain(&error), "cannot look at a member");
        Self::Kubernetes(error)
    }
}

pub struct MemberSite {
    pods: Api<Pod>,
    cluster: Key,
    uses_port_forward: bool,
}

impl MemberSite {
    pub fn on_host(host: &Client, cluster: &Key, dial: Dial) -> Self {
        Self {
            pods: Api::namespaced(host.clone(), &cluster.namespace),
            cluster: cluster.clone(),
            uses_port_forward: dial.uses_port_forward(),
        }
    }

    pub async fn on_bound_cluster(
        host: &Client,
        policy: &Policy,
        binding: &ClusterBindingSpec,
        cluster: &Key,
    ) -> Result<Self, Error> {
        let SecretRef { namespace, name } = &binding.secret_ref;
        let secret = UserSecret::read(host, namespace, name).await?;
        let text = secret
            .value(KUBECONFIG_KEY)
            .map_err(|_| Error::BoundCluster)?;
        let vetted = kubeconfig::vet(
            text.as_bytes(),
            binding.context.as_deref(),
            policy.allow_insecure_kubeconfigs,
        );
        let vetted = vetted.map_err(|_| Error::BoundCluster)?;
        let bound = client::from_vetted(&vetted.text, None)
            .await
            .ok_or(Error::BoundCluster)?;
        Ok(Self {
            pods: Api::namespaced(bound, &binding.mount_namespace),
            cluster: cluster.clone(),
            uses_port_forward: true,
        })
    }

    async fn pod_of(&self, member: &MemberStatus) -> Result<Pod, Error> {
        if !OBJECT_NAME.fits(&member.pod_name) {
            return Err(Error::NoPod);
        }
        let pod = self.pods.get_opt(&member.pod_name).await?;
        let is_own = |pod: &Pod| {
            pod.annotation(labels::OWNER) == Some(&self.cluster.path())
                && pod.label(MEMBER_LABEL) == Some(&member.name)
        };
        pod.filter(is_own).ok_or(Error::NoPod)
    }

    pub async fn log(
        &self,
        member: &MemberStatus,
        lines: i64,
        previous: bool,
    ) -> Result<Vec<String>, Error> {
        let pod = self.pod_of(member).await?;
        let tail = LogParams {
            container: Some(ETCD_CONTAINER.into()),
            tail_lines: Some(lines),
            limit_bytes: Some(MOST_LOG_BYTES),
            previous,
            ..LogParams::default()
        };
        match self.pods.logs(pod.name(), &tail).await {
            Ok(log) => Ok(log.lines().map(redact).collect()),
            Err(error) if has_code(&error, BAD_REQUEST) => Err(Error::NoLog(explain(&error))),
            Err(error) => Err(error.into()),
        }
    }

    pub async fn diagnose(
        &self,
        members: &[MemberStatus],
        earlier: &EarlierSamples,
        window: Option<Duration>,
    ) -> Diagnostics {
        let reports = members.iter().take(MOST_MEMBERS).map(|member| async move {
            let error = match timeout(
                MEMBER_DEADLINE,
                self.measure(member, members, earlier, window),
            )
            .await
            {
                Ok(Ok(report)) => return report,
                Ok(Err(error)) => error.to_string(),
                Err(_) => "it does not answer".into(),
            };
            MemberDiagnostics {
                name: member.name.clone(),
                error: Some(error),
                ..MemberDiagnostics::default()
            }
        });
        Diagnostics::of(join_all(reports).await)
    }

    async fn measure(
        &self,
        member: &MemberStatus,
        members: &[MemberStatus],
        earlier: &EarlierSamples,
        window: Option<Duration>,
    ) -> Result<MemberDiagnostics, Error> {
        let pod = self.pod_of(member).await?;
        let mut now = self.sample(&pod).await?;
        let window = window.unwrap_or(KEPT_FOR);
        let oldest = earlier.oldest_after(pod.uid(), now.clone(), window);
        if now.at < oldest.at + SHORTEST_WINDOW {
            sleep_until(oldest.at + SHORTEST_WINDOW).await;
            now = self.sample(&pod).await?;
        }
        Ok(MemberDiagnostics::of(
            &member.name,
            &oldest.sample,
            &now.sample,
            now.at - oldest.at,
            members,
        ))
    }

    async fn sample(&self, pod: &Pod) -> Result<TimedSample, Error> {
        let route = Route::to_pod(&self.pods, pod, self.uses_port_forward).ok_or(Error::NoPod)?;
        let text = dial::metrics::read(route).await.map_err(|error| {
            tracing::debug!(error = explain(&*error), "cannot read a member's metrics");
            Error::NoMetrics("its metrics port cannot be reached".into())
        })?;
        Ok(TimedSample {
            at: Instant::now(),
            sample: Sample::parse(&text),
        })
    }
}
