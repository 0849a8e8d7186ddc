//! Compares the members' hashes: on a timer, and when a member has started again, since a stopped
//! member's files are the ones that get damaged or swapped.

use std::{collections::BTreeSet, time::Duration};

use futures::future::join_all;
use jiff::{SignedDuration, Timestamp};
use tokio::time::timeout;

use super::{connections::Connections, observed::HashComparison, record::Member, view::View};
use crate::model::{
    hashes::{HashScope, MemberHash, Verdict},
    patience::time_to_read,
};

/// A hash reads the whole database, so the time for that is added.
const HASH_DEADLINE: Duration = Duration::from_secs(60);
/// How soon a comparison is repeated that left a question open.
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

pub fn is_due(
    view: View,
    last: Option<&HashCheck>,
    interval: SignedDuration,
    now: Timestamp,
) -> bool {
    if !view.record.is_formed() || serving(view).count() < 2 {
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
        interval.min(RETRY_AFTER)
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
        Some(Self {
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

    async fn compare_once(&self) -> Verdict {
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
