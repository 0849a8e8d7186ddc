//! Says in words what the members' figures show. No I/O.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::report::{Latency, MemberDiagnostics};
use crate::model::replies::Finding;

/// etcd's default heartbeat. A member that needs longer to sync or to answer misses some.
const SLOW_MS: f64 = 100.0;
const SLOW_COMMIT_MS: f64 = 250.0;
/// Round trips that are almost equal can lie in two buckets, and then one seems twice as long as the other.
const TIMES_SLOWER_TO_BLAME: f64 = 3.0;
const MANY_LEADER_CHANGES: i64 = 3;
const NEARLY_FULL_PERCENT: i64 = 80;

/// How a cluster's members are doing.
#[derive(Serialize, JsonSchema)]
pub struct Diagnostics {
    /// What is wrong. It is empty if nothing was found.
    pub findings: Vec<Finding>,
    /// The members, oldest first.
    pub members: Vec<MemberDiagnostics>,
}

impl Diagnostics {
    pub fn of(members: Vec<MemberDiagnostics>) -> Self {
        let mut findings: Vec<_> = members.iter().flat_map(about_member).collect();
        findings.extend(about_network(&members));
        let changes = members
            .iter()
            .filter_map(|member| member.recent_leader_changes)
            .max();
        if let Some(changes) = changes.filter(|changes| *changes >= MANY_LEADER_CHANGES) {
            let message = format!("the leader has changed {changes} times in the last minutes");
            findings.push(Finding {
                reason: "LeaderChanges".into(),
                member: None,
                message,
            });
        }
        Self { findings, members }
    }
}

fn about_member(member: &MemberDiagnostics) -> Vec<Finding> {
    let name = &member.name;
    let mut findings = Vec::new();
    let mut add = |reason: &str, message| {
        findings.push(Finding {
            reason: reason.into(),
            member: Some(name.clone()),
            message,
        })
    };

    if let Some(error) = &member.error {
        add(
            "NoAnswer",
            format!("member {name} gives no metrics: {error}"),
        );
    }
    if member.has_leader == Some(false) {
        add("NoLeader", format!("member {name} has no leader"));
    }
    let slow_fsync = member.fsync.filter(|fsync| fsync.p99_ms >= SLOW_MS);
    let slow_commit = member
        .commit
        .filter(|commit| commit.p99_ms >= SLOW_COMMIT_MS);
    let slow = slow_fsync
        .map(|it| ("fsync", it))
        .or(slow_commit.map(|it| ("commit", it)));
    if let Some((what, latency)) = slow {
        add(
            "SlowDisk",
            format!(
                "the disk of member {name} is slow: {what} {}",
                in_words(latency)
            ),
        );
    }
    if let (Some(size), Some(quota @ 1..)) = (member.db_size, member.quota_bytes) {
        let percent = size.saturating_mul(100) / quota;
        if percent >= NEARLY_FULL_PERCENT {
            add(
                "NearlyFull",
                format!("the database of member {name} takes {percent}% of its quota"),
            );
        }
    }
    findings
}

fn in_words(latency: Latency) -> String {
    let span = if latency.recent {
        ""
    } else {
        " since it started"
    };
    format!("p99 is {:.0} ms{span}", latency.p99_ms)
}

/// Two members, and the slower of what each has measured of the other.
struct Link<'a> {
    ends: [&'a str; 2],
    latency: Latency,
}

impl Link<'_> {
    fn is_slow(&self) -> bool {
        self.latency.p99_ms >= SLOW_MS
    }
}

/// A member is at fault if all its links are slow, and much slower than some link of the others. That
/// link may be slow too, as between regions or on busy nodes. Gives the member's worst latency.
fn latency_to_blame_on(name: &str, links: &[Link]) -> Option<Latency> {
    let (own, others): (Vec<_>, Vec<_>) = links.iter().partition(|link| link.ends.contains(&name));
    let [own_slowest, .., own_fastest] = own[..] else {
        return None;
    };
    let others_fastest = others.last()?;
    let stands_out =
        own_fastest.latency.p99_ms >= others_fastest.latency.p99_ms * TIMES_SLOWER_TO_BLAME;
    (own_fastest.is_slow() && stands_out).then_some(own_slowest.latency)
}

fn about_network(members: &[MemberDiagnostics]) -> Vec<Finding> {
    let links = links(members);
    let mut findings = Vec::new();
    let mut at_fault = Vec::new();
    for name in members.iter().map(|member| member.name.as_str()) {
        if let Some(latency) = latency_to_blame_on(name, &links) {
            at_fault.push(name);
            let message = format!(
                "the network of member {name} is slow: its round trip {}",
                in_words(latency)
            );
            findings.push(Finding {
                reason: "SlowNetwork".into(),
                member: Some(name.into()),
                message,
            });
        }
    }
    for link in links.iter().filter(|link| link.is_slow()) {
        if !link.ends.iter().any(|end| at_fault.contains(end)) {
            let [one, other] = link.ends;
            let message = format!(
                "the network between the members {one} and {other} is slow: the round trip {}",
                in_words(link.latency)
            );
            findings.push(Finding {
                reason: "SlowNetwork".into(),
                member: None,
                message,
            });
        }
    }
    findings
}

/// The slowest first.
fn links(members: &[MemberDiagnostics]) -> Vec<Link<'_>> {
    let mut links = Vec::new();
    for member in members {
        for peer in &member.peers {
            let mut ends = [member.name.as_str(), peer.name.as_str()];
            ends.sort_unstable();
            links.push(Link {
                ends,
                latency: peer.latency,
            });
        }
    }
    links.sort_by(|one, other| other.latency.p99_ms.total_cmp(&one.latency.p99_ms));
    let mut seen = BTreeSet::new();
    links.retain(|link| seen.insert(link.ends));
    links
}
