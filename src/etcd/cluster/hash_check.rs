//! Compares the members' hashes: on a timer, and when a member has started again, since a stopped
//! member's files are the ones that get damaged or swapped.

use std::{collections::BTreeSet, time::Duration};

use futures::future::join_all;
use jiff::{SignedDuration, Timestamp};
use tokio::time::timeout;

use super::{connections::Connections, observed::HashComparison, record::Member, view::View};
use crate::model::hashes::{HashScope, MemberHash, Verdict};

/// A hash reads the whole database.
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

/// A difference counts only if it is seen twice in a row.
pub async fn compare(
    view: View<'_>,
    connections: &Connections,
    now: Timestamp,
) -> Option<HashCheck> {
    let cluster_id = view.record.cluster_id?;
    let mut verdict = compare_once(view, connections).await;
    if verdict.shows_a_difference() && compare_once(view, connections).await != verdict {
        verdict = Verdict::Incomplete;
    }
    Some(HashCheck {
        comparison: HashComparison {
            cluster_id,
            verdict,
        },
        at: now,
        containers: containers(view),
    })
}

async fn compare_once(view: View<'_>, connections: &Connections) -> Verdict {
    let members: Vec<_> = serving(view)
        .filter_map(|member| Some((&member.name, view.status(&member.name)?)))
        .collect();
    let revision = members
        .iter()
        .map(|(_, status)| status.revision)
        .min()
        .unwrap_or(0);

    let answers = members.iter().map(|(name, status)| async move {
        let client = connections.client(name)?;
        let answer = timeout(HASH_DEADLINE, client.hash_keys(revision))
            .await
            .ok()?
            .ok()?;
        Some(MemberHash {
            member: name.to_string(),
            hash: answer.hash,
            scope: HashScope {
                version: status.version.clone(),
                compacted_revision: answer.compacted_revision,
                revision: answer.revision,
            },
        })
    });
    let answers: Vec<_> = answers.collect();
    let hashes: Vec<_> = join_all(answers).await.into_iter().flatten().collect();
    Verdict::of(&hashes, trusted(view).count())
}
