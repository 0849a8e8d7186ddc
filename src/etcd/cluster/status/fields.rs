//! The fields of a cluster's status: its members, endpoints and sizes.

use jiff::SignedDuration;
use k8s_openapi::api::core::v1::Service;

use super::{conditions::write_conditions, findings::Findings};
use crate::{
    dial::CLIENT_PORT,
    etcd::cluster::{
        names,
        objects::named,
        record::{Member, hex},
        view::View,
    },
    model::{
        backup::EtcdBackup,
        cluster_status::{EtcdClusterStatus, MemberRole, MemberStatus, RetiredClaimStatus},
        condition::ConditionType,
    },
};

const REFRESH_SIZES_EVERY: SignedDuration = SignedDuration::from_mins(5);

pub fn write(findings: &Findings, status: &mut EtcdClusterStatus) {
    let before = status.clone();
    let view = findings.view;
    let record = view.record;
    let members = || record.members.iter();

    status.members = members()
        .map(|member| member_status(findings, member, &before))
        .collect();
    let ready = members().filter(|member| view.is_ready(member)).count();
    status.ready_replicas = ready.try_into().unwrap_or(0);
    status.leader_id = view.member_list().map(|list| hex(list.leader));
    status.cluster_id = record.cluster_id.map(hex);
    status.restored_from = record.restored_from.clone();
    status.client_endpoints.clear();
    if record.is_formed() {
        status.client_endpoints.push(findings.names.endpoint());
    }
    status.external_endpoints = external_endpoints(findings);
    status.alarms = view
        .alarms()
        .iter()
        .map(|alarm| alarm.as_ref().into())
        .collect();
    status.retired_claims = retired_claims(view);
    status.retained_claims = view
        .retired_claims()
        .map(|claim| claim.name.clone())
        .collect();
    status.choices = findings.plan.choices.clone();
    status.high_water_mark = findings.plan.high_water_mark.clone();
    // Like the sizes, the mark's revision is no reason for a write by itself.
    if let (Some(mark), Some(old)) = (&mut status.high_water_mark, &before.high_water_mark) {
        mark.revision = old.revision;
    }
    status.quota_bytes = members().map(|member| member.config.quota).min();
    let certificates = findings.plan.trust.certificates.as_ref();
    status.certificates_expire_at = certificates.map(|certificates| certificates.expire_at);
    write_conditions(findings, status);

    // Sizes change with every write, so they are refreshed on a timer, or along with another change.
    let last_refresh = before.last_sync_time;
    let is_stale =
        last_refresh.is_none_or(|last| findings.now.duration_since(last) >= REFRESH_SIZES_EVERY);
    if is_stale || has_changed(&before, status) {
        refresh_sizes(findings, status);
    }
}

/// The error that blocks a cluster is put into its conditions later, so they differ at every retry.
fn has_changed(before: &EtcdClusterStatus, after: &EtcdClusterStatus) -> bool {
    let mut after = after.clone();
    if before.common.is_true(ConditionType::Blocked) {
        after.common.conditions = before.common.conditions.clone();
    }
    after != *before
}

fn retired_claims(view: View) -> Vec<RetiredClaimStatus> {
    let claims = view.retired_claims().map(|claim| RetiredClaimStatus {
        name: claim.name.clone(),
        reason: view.record.why_retired(&claim.name),
        until: claim.until,
        cluster_id: view.observed.member(&claim.name).holds_data_of().map(hex),
    });
    claims.collect()
}

/// Only the backups of this cluster's own data count, not those of an earlier one of its name.
pub fn write_last_backup_time(backups: &[EtcdBackup], status: &mut EtcdClusterStatus) {
    for backup in backups.iter().filter(|backup| backup.is_good()) {
        let Some(id) = &backup.status.cluster_id else {
            continue;
        };
        if status.cluster_id.as_ref() == Some(id) || status.restored_from.contains(id) {
            status.last_backup_time = status.last_backup_time.max(backup.status.completion_time);
        }
    }
}

fn member_status(findings: &Findings, member: &Member, before: &EtcdClusterStatus) -> MemberStatus {
    let view = findings.view;
    let name = &member.name;
    let old = before.members.iter().find(|old| old.name == *name);
    let pod = named(&findings.objects.pods, &names::pod(name));
    let ready = view.is_ready(member);
    MemberStatus {
        name: name.clone(),
        id: member.id.map(hex),
        role: role(view, member).into(),
        ready,
        message: (!ready).then(|| view.why_down(member).message),
        version: member.version.clone().or_else(|| old?.version.clone()),
        pod_name: names::pod(name),
        claim_name: name.clone(),
        node_name: pod.and_then(|pod| pod.spec.as_ref()?.node_name.clone()),
        client_url: findings.names.client_url(name),
        peer_url: findings.names.peer_url(name),
        db_size: old.and_then(|old| old.db_size),
        db_size_in_use: old.and_then(|old| old.db_size_in_use),
    }
}

fn role(view: View, member: &Member) -> MemberRole {
    if view.status(&member.name).is_none() {
        MemberRole::Unknown
    } else if !member.voter {
        MemberRole::Learner
    } else if view.is_leader(member) {
        MemberRole::Leader
    } else {
        MemberRole::Follower
    }
}

fn refresh_sizes(findings: &Findings, status: &mut EtcdClusterStatus) {
    let revisions = findings.view.statuses().map(|etcd| etcd.revision);
    status.revision = revisions.max().or(status.revision);
    status.high_water_mark = findings.plan.high_water_mark.clone();
    status.last_hash_check_time = findings.hashes_agreed_at.or(status.last_hash_check_time);
    for member in &mut status.members {
        if let Some(etcd) = findings.view.status(&member.name) {
            member.db_size = Some(etcd.db_size);
            member.db_size_in_use = Some(etcd.db_size_in_use);
            status.last_sync_time = Some(findings.now);
        }
    }
}

fn external_endpoints(findings: &Findings) -> Vec<String> {
    let Findings { names, objects, .. } = findings;
    let Some(service) = named(&objects.services, &names.client_service) else {
        return Vec::new();
    };
    let mut urls = Vec::new();
    for host in load_balancer_hosts(service) {
        urls.push(names.url(host, CLIENT_PORT));
    }
    if let Some(port) = node_port(service) {
        let node_addresses = objects
            .pods
            .iter()
            .filter_map(|pod| pod.status.as_ref()?.host_ip.as_ref());
        urls.extend(node_addresses.map(|address| names.url(address, port)));
    }
    urls.sort();
    urls.dedup();
    urls
}

fn load_balancer_hosts(service: &Service) -> impl Iterator<Item = &String> {
    let status = service.status.as_ref();
    let ingress = status.and_then(|status| status.load_balancer.as_ref()?.ingress.as_ref());
    let points = ingress.into_iter().flatten();
    points.filter_map(|point| point.hostname.as_ref().or(point.ip.as_ref()))
}

fn node_port(service: &Service) -> Option<i32> {
    let spec = service.spec.as_ref()?;
    if spec.type_.as_deref() != Some("NodePort") {
        return None;
    }
    spec.ports.as_ref()?.first()?.node_port
}
