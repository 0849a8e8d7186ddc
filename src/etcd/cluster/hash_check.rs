//! Compares the members' hashes: on a timer, and when a member has started again, since a stopped
//! member's files are the ones that get damaged or swapped.
//!
//! A member applies no write while it hashes. So where that takes long, the followers take turns, and the
//! leader is asked only if they differ. The cluster then goes on taking writes.

use std::{collections::BTreeSet, time::Duration};

use futures::future::join_all;
use jiff::{SignedDuration, Timestamp};
use tokio::time::timeout;

use super::{connections::Connections, observed::HashComparison, record::Member, view::View};
use crate::model::{
    hashes::{HashScope, MemberHash, Verdict, is_slow_to_hash},
    patience::time_to_read,
};

/// A hash reads the whole database, so the time for that is added.
const HASH_DEADLINE: Duration = Duration::from_secs(60);
/// How soon a comparison is repeated that left a question open, besides the time to read the database.
const RETRY_AFTER: SignedDuration = SignedDuration::from_secs(60);

#[derive(Clone)]
pub struct HashCheck {
    pub comparison: HashComparison,
    pub at: Timestamp,
    /// The containers that were compared.
    containers: BTreeSet<String>,
}

/// The voters whose word counts.
fn trusted(view: View<'_>) -> impl Iterator<Item = &Member> {
    view.voters().filter(|member| !member.damaged)
}

fn serving(view: View<'_>) -> impl Iterator<Item = &Member> {
    trusted(view).filter(move |member| view.serves(&member.name))
}

fn containers(view: View) -> BTreeSet<String> {
    let pods = serving(view).filter_map(|member| view.observation(member).pod.as_ref());
    pods.filter_map(|pod| pod.container_id.clone()).collect()
}

/// A follower that hashes cannot apply a change of the members either, and stops voting until it has.
fn can_spare_a_follower(view: View) -> bool {
    let record = view.record;
    let is_whole = record
        .members
        .iter()
        .all(|member| member.voter && view.is_healthy(member));
    let is_at_rest = record.rolling.is_none() && record.fragmented.is_empty();
    is_whole && is_at_rest && view.leader().is_some() && trusted(view).count() >= 3
}

pub fn is_due(
    view: View,
    last: Option<&HashCheck>,
    interval: SignedDuration,
    now: Timestamp,
) -> bool {
    if !view.record.is_formed() || serving(view).count() < 2 {
        return false;
    }
    if is_slow_to_hash(view.database_bytes()) && !can_spare_a_follower(view) {
        return false;
    }
    let Some(last) = last else {
        return true;
    };
    // A roll is checked once, when it has ended.
    let is_rolling = view.record.rolling.is_some();
    let is_open = matches!(
        last.comparison.verdict,
        Verdict::MostAgree | Verdict::Incomplete | Verdict::Split
    );
    let is_whole = serving(view).count() == trusted(view).count();
    let interval = if is_open && is_whole && !is_rolling {
        let pause = time_to_read(view.database_bytes()).try_into();
        interval.min(RETRY_AFTER + pause.unwrap_or_default())
    } else {
        interval
    };
    let has_new_container = !containers(view).is_subset(&last.containers);
    now.duration_since(last.at) >= interval || (has_new_container && !is_rolling)
}

/// All that a comparison needs, so that it can go on after its pass has ended.
pub struct HashRequest {
    cluster_id: u64,
    /// The members to ask, each with its version.
    members: Vec<(String, String)>,
    /// The leader, if the members are to take turns.
    spared: Option<String>,
    revision: i64,
    trusted_voters: usize,
    deadline: Duration,
    connections: Connections,
    containers: BTreeSet<String>,
    at: Timestamp,
}

impl HashRequest {
    pub fn of(view: View, connections: &Connections, now: Timestamp) -> Option<Self> {
        let statuses: Vec<_> = serving(view)
            .filter_map(|member| Some((&member.name, view.status(&member.name)?)))
            .collect();
        let is_slow = is_slow_to_hash(view.database_bytes());
        let spared = view.leader().filter(|_| is_slow);
        Some(Self {
            spared: spared.map(|leader| leader.name.clone()),
            cluster_id: view.record.cluster_id?,
            members: statuses
                .iter()
                .map(|(name, status)| (name.to_string(), status.version.clone()))
                .collect(),
            revision: statuses.iter().map(|(_, status)| status.revision).min()?,
            trusted_voters: trusted(view).count(),
            deadline: HASH_DEADLINE + time_to_read(view.database_bytes()),
            connections: connections.clone(),
            containers: containers(view),
            at: now,
        })
    }

    /// A difference counts only if it is seen twice in a row.
    pub async fn compare(self) -> HashCheck {
        let mut verdict = self.compare_once().await;
        if verdict.shows_a_difference() && self.compare_once().await != verdict {
            verdict = Verdict::Incomplete;
        }
        HashCheck {
            comparison: HashComparison {
                cluster_id: self.cluster_id,
                verdict,
            },
            at: self.at,
            containers: self.containers,
        }
    }

    async fn compare_in_turn(&self, leader: &str) -> Verdict {
        let (leaders, followers): (Vec<_>, Vec<_>) =
            self.members.iter().partition(|(name, _)| name == leader);
        let mut hashes = Vec::new();
        for (name, version) in &followers {
            hashes.extend(self.hash_of(name, version).await);
        }
        let of_followers = Verdict::of(&hashes, followers.len());
        if of_followers == Verdict::Same {
            return of_followers;
        }

        if of_followers.shows_a_difference() {
            for (name, version) in leaders {
                hashes.extend(self.hash_of(name, version).await);
            }
        }
        Verdict::of(&hashes, self.trusted_voters)
    }

    async fn compare_once(&self) -> Verdict {
        if let Some(leader) = &self.spared {
            return self.compare_in_turn(leader).await;
        }
        let mut answers = Vec::new();
        for (name, version) in &self.members {
            answers.push(self.hash_of(name, version));
        }
        let hashes: Vec<_> = join_all(answers).await.into_iter().flatten().collect();
        Verdict::of(&hashes, self.trusted_voters)
    }

    async fn hash_of(&self, member: &str, version: &str) -> Option<MemberHash> {
        let client = self.connections.client(member)?;
        let answer = timeout(self.deadline, client.hash_keys(self.revision))
            .await
            .ok()?
            .ok()?;
        Some(MemberHash {
            member: member.into(),
            hash: answer.hash,
            scope: HashScope {
                version: version.into(),
                compacted_revision: answer.compacted_revision,
                revision: answer.revision,
            },
        })
    }
}
