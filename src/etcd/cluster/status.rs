//! A cluster's status, from its plan and what was observed. No I/O.

use jiff::{SignedDuration, Timestamp};

use super::{
    names::{self, Names},
    objects::{Objects, named},
    plan::{Activity, DATA_LOST, RESIZING},
    record::{Member, hex},
    trust::Trust,
    view::View,
};
use crate::{
    etcd::dial::CLIENT_PORT,
    model::{
        cluster::EtcdCluster,
        cluster_status::{AVAILABLE, EtcdClusterStatus, MemberStatus, role},
        marks::{Action, Marked},
        status::{Cause, DEGRADED, PROGRESSING, Progress, READY, STALLED, VERSION_ADVISORY, phase},
    },
};

const SIZES_EVERY: SignedDuration = SignedDuration::from_mins(5);

pub struct Facts<'a> {
    pub cluster: &'a EtcdCluster,
    pub view: &'a View<'a>,
    pub names: &'a Names,
    pub objects: &'a Objects,
    pub trust: &'a Trust,
    pub activity: Option<&'a Activity>,
    /// Why the spec is not accepted.
    pub refusal: Option<&'a Cause>,
    pub warning: Option<&'a Cause>,
    /// This pass found nothing to write.
    pub is_furnished: bool,
    pub now: Timestamp,
}

impl Facts<'_> {
    pub fn write(&self, status: &mut EtcdClusterStatus) {
        let (view, record) = (self.view, &self.view.record);
        let cluster_id = record.cluster_id.map(hex);
        // Sizes change with every write, so they are refreshed on a timer, or when something else has changed.
        let is_stale = status
            .last_sync_time
            .is_none_or(|last| last + SIZES_EVERY <= self.now);
        let before = status.clone();
        status.members = record
            .members
            .iter()
            .map(|member| {
                self.member(
                    member,
                    before.members.iter().find(|old| old.name == member.name),
                )
            })
            .collect();
        status.ready_replicas = record
            .members
            .iter()
            .filter(|member| view.is_ready(member))
            .count()
            .try_into()
            .unwrap_or(0);
        status.leader_id = view.roster().map(|roster| hex(roster.leader));
        status.client_endpoints = cluster_id.iter().map(|_| self.names.endpoint()).collect();
        status.cluster_id = cluster_id;
        status.restored_from = record.restored_from.clone();
        status.external_endpoints = self.external_endpoints();
        status.alarms = view.alarms().into_iter().collect();
        status.retained_claims = record
            .retained
            .iter()
            .map(|(claim, _)| claim.clone())
            .collect();
        status.quota_bytes = record
            .members
            .iter()
            .map(|member| member.config.quota)
            .min();
        status.certificates_expire_at = self
            .trust
            .certificates
            .as_ref()
            .map(|certificates| certificates.expire_at);
        self.judge(status, &before);
        if is_stale || *status != before {
            self.refresh_sizes(status);
        }
    }

    fn member(&self, member: &Member, old: Option<&MemberStatus>) -> MemberStatus {
        let (view, name) = (self.view, &member.name);
        let role = match view.answer(name) {
            None => role::UNKNOWN,
            Some(_) if !member.voter => role::LEARNER,
            Some(_) if view.is_leader(member) => role::LEADER,
            Some(_) => role::FOLLOWER,
        };
        MemberStatus {
            name: name.clone(),
            id: member.id.map(hex),
            role: role.into(),
            ready: view.is_ready(member),
            message: (!view.is_ready(member)).then(|| view.why_down(member).message),
            version: member
                .version
                .clone()
                .or(old.and_then(|old| old.version.clone())),
            pod_name: names::pod(name),
            claim_name: name.clone(),
            node_name: named(&self.objects.pods, &names::pod(name))
                .and_then(|pod| pod.spec.as_ref()?.node_name.clone()),
            client_url: self.names.client_url(name),
            peer_url: self.names.peer_url(name),
            db_size: old.and_then(|old| old.db_size),
            db_size_in_use: old.and_then(|old| old.db_size_in_use),
        }
    }

    fn refresh_sizes(&self, status: &mut EtcdClusterStatus) {
        for member in &mut status.members {
            if let Some(answer) = self.view.answer(&member.name) {
                (member.db_size, member.db_size_in_use) =
                    (Some(answer.db_size), Some(answer.db_size_in_use));
                status.revision = status.revision.max(Some(answer.revision));
                status.last_sync_time = Some(self.now);
            }
        }
    }

    fn external_endpoints(&self) -> Vec<String> {
        let Some(service) = named(&self.objects.services, &self.names.client_service) else {
            return Vec::new();
        };
        let ingress = service
            .status
            .iter()
            .filter_map(|status| status.load_balancer.as_ref()?.ingress.as_ref())
            .flatten();
        let mut urls: Vec<_> = ingress
            .filter_map(|point| point.hostname.as_ref().or(point.ip.as_ref()))
            .map(|host| self.names.url(host, CLIENT_PORT))
            .collect();
        if let Some(port) = service
            .spec
            .as_ref()
            .filter(|spec| spec.type_.as_deref() == Some("NodePort"))
            .and_then(|spec| spec.ports.as_ref()?.first()?.node_port)
        {
            urls.extend(
                self.objects
                    .pods
                    .iter()
                    .filter_map(|pod| pod.status.as_ref()?.host_ip.as_ref())
                    .map(|host| self.names.url(host, port)),
            );
        }
        urls.sort();
        urls.dedup();
        urls
    }

    fn judge(&self, status: &mut EtcdClusterStatus, before: &EtcdClusterStatus) {
        let (view, spec) = (self.view, &self.view.record.spec);
        let is_formed = view.record.cluster_id.is_some();
        let is_available = is_formed && view.has_quorum() && !view.record.is_switching();
        let is_busy = self
            .activity
            .is_some_and(|activity| activity.cause.reason != RESIZING)
            || self.trust.is_rotating();
        let is_whole = is_available
            && status.ready_replicas == spec.size
            && status.members.len() == view.voters().count()
            && status.alarms.is_empty();
        let healthy = Cause::new(
            "Healthy",
            format!("{} of {} members serve", status.ready_replicas, spec.size),
        );
        let paused = Cause::new("Paused", "the cluster is paused, so nothing is changed");
        let cause = self.activity.map_or(&healthy, |activity| &activity.cause);
        let phase = match self
            .activity
            .map_or(phase::RUNNING, |activity| activity.phase)
        {
            // Members that start late, or that join after a restore, are still part of that.
            phase::RUNNING | phase::SCALING
                if is_busy
                    && [phase::CREATING, phase::RESTORING]
                        .contains(&before.common.phase.as_str()) =>
            {
                &before.common.phase
            }
            phase::SCALING | phase::UPGRADING | phase::RESTORING if spec.paused && is_available => {
                phase::RUNNING
            }
            phase => phase,
        };
        if !is_busy && self.is_furnished && !spec.paused {
            self.acknowledge(status);
        }
        let down = view.voters().find(|member| {
            member.started
                && !view.is_healthy(member)
                && view.record.rolling.as_ref() != Some(&member.name)
        });
        let alarm = status
            .alarms
            .first()
            .map(|alarm| Cause::new("Alarm", format!("etcd has raised the alarm {alarm}")));
        let degraded = down
            .filter(|_| is_formed && !view.record.is_switching())
            .map(|member| view.why_down(member))
            .or(alarm)
            .or(self.warning.cloned());
        let advisory = status
            .running_versions()
            .chain([spec.etcd_version()])
            .min()
            .and_then(|version| version.advisory());
        status.common.progress = (is_busy && phase != phase::FAILED).then(|| self.progress());

        let mut judgement = status.common.judge(self.cluster.generation(), self.now);
        judgement
            .phase(phase)
            .set(READY, is_whole, if is_whole { &healthy } else { cause });
        judgement.set(
            AVAILABLE,
            is_available,
            &if is_available {
                Cause::new("QuorumHeld", "the cluster has quorum")
            } else {
                cause.clone()
            },
        );
        let is_progressing = self.activity.is_some() && phase != phase::FAILED && !spec.paused;
        judgement.set(
            PROGRESSING,
            is_progressing,
            if spec.paused { &paused } else { cause },
        );
        judgement.set(
            DEGRADED,
            degraded.is_some(),
            degraded.as_ref().unwrap_or(&Cause::new(
                "NoFault",
                "no member is down, and there is no alarm",
            )),
        );
        let advice = advisory.as_ref().map_or(
            Cause::new("NoKnownFlaw", "the version has no known flaw"),
            |flaw| Cause::new("KnownFlaw", flaw),
        );
        judgement.set(VERSION_ADVISORY, advisory.is_some(), &advice);
        judgement.flag(
            STALLED,
            self.refusal
                .or(Some(cause).filter(|cause| cause.reason == DATA_LOST)),
        );
        if self.refusal.is_none()
            && (spec.paused || (self.activity.is_none() && !is_busy && self.is_furnished))
        {
            judgement.carried_out();
        }
    }

    fn progress(&self) -> Progress {
        let (view, record) = (self.view, &self.view.record);
        let is_done = |member: &&Member| {
            view.is_ready(member)
                && member.config.version == record.spec.version
                && member.config.restart == record.restart
                && !record.fragmented.contains(&member.name)
        };
        let (done, size) = (
            record.members.iter().filter(is_done).count() as i64,
            i64::from(record.spec.size),
        );
        Progress {
            done: if done > size {
                (2 * size - done).max(0)
            } else {
                done
            },
            total: size,
            unit: "members".into(),
        }
    }

    /// A request has ended when it has been taken up and the cluster is at rest again.
    fn acknowledge(&self, status: &mut EtcdClusterStatus) {
        let record = &self.view.record;
        for action in [
            Action::Restart,
            Action::Defragment,
            Action::RotateCa,
            Action::Replace,
        ] {
            let Some(token) = status.common.open_request(self.cluster, action) else {
                continue;
            };
            let is_done = match action {
                Action::Restart => record.restart.as_deref() == Some(token),
                Action::Defragment => record.defragment.as_deref() == Some(token),
                Action::RotateCa => {
                    !record.spec.security.tls.enabled
                        || self
                            .trust
                            .authorities
                            .as_ref()
                            .is_some_and(|all| all.request.as_deref() == Some(token))
                }
                _ => record.member(token).is_none(),
            };
            if is_done {
                status.common.acknowledge(action, token, None);
            }
        }
    }
}
