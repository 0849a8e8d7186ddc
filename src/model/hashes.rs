//! Judges the hashes that the members of one etcd cluster give of their keys at one revision.

use std::collections::BTreeMap;

/// A member applies no write while it hashes, which takes about a second for each gigabyte. Up to this
/// size, all members can do that at once.
const LARGEST_QUICK_DATABASE_BYTES: i64 = 512 << 20;

pub fn is_slow_to_hash(database_bytes: i64) -> bool {
    database_bytes > LARGEST_QUICK_DATABASE_BYTES
}

#[derive(Clone, Debug, PartialEq)]
pub struct MemberHash {
    pub member: String,
    pub hash: u32,
    pub scope: HashScope,
}

/// Hashes can be compared only if they cover the same revisions, and one version computed them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct HashScope {
    pub version: String,
    pub compacted_revision: i64,
    pub revision: i64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// Every voter has the same hash.
    Same,
    /// Most voters have the same hash, and the others could not be compared.
    MostAgree,
    /// No difference was seen, but too few could be compared to say more.
    Incomplete,
    /// Most voters agree, and these members differ from them.
    Odd(Vec<String>),
    /// Members differ, and no majority says which of them are right.
    Split,
}

impl Verdict {
    pub fn of(hashes: &[MemberHash], voters: usize) -> Self {
        let comparable = largest_group(hashes, |member| &member.scope);
        let agreeing = agreeing(hashes);
        let is_majority = agreeing.len() > voters / 2;
        let is_unanimous = agreeing.len() == comparable.len();
        match (is_unanimous, is_majority) {
            (true, true) if agreeing.len() >= voters => return Self::Same,
            (true, true) => return Self::MostAgree,
            (true, false) => return Self::Incomplete,
            (false, false) => return Self::Split,
            (false, true) => {}
        }
        let odd = comparable
            .iter()
            .filter(|member| !agreeing.contains(member));
        Self::Odd(odd.map(|member| member.member.clone()).collect())
    }

    pub fn shows_a_difference(&self) -> bool {
        matches!(self, Self::Odd(_) | Self::Split)
    }
}

/// The largest number of members that have one hash.
pub fn agreeing(hashes: &[MemberHash]) -> Vec<&MemberHash> {
    let comparable = largest_group(hashes, |member| &member.scope);
    largest_group(comparable, |member| member.hash)
}

fn largest_group<'a, K: Ord>(
    hashes: impl IntoIterator<Item = &'a MemberHash>,
    key: impl Fn(&'a MemberHash) -> K,
) -> Vec<&'a MemberHash> {
    let mut groups = BTreeMap::<K, Vec<_>>::new();
    for member in hashes {
        groups.entry(key(member)).or_default().push(member);
    }
    groups
        .into_values()
        .max_by_key(Vec::len)
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each answer is a hash, and the revision that its member was compacted at.
    fn verdict(answers: &[(u32, i64)], voters: usize) -> Verdict {
        let hashes = answers.iter().zip('a'..).map(|(answer, name)| MemberHash {
            member: name.into(),
            hash: answer.0,
            scope: HashScope {
                version: "3.5.30".into(),
                compacted_revision: answer.1,
                revision: 9,
            },
        });
        Verdict::of(&Vec::from_iter(hashes), voters)
    }

    #[test]
    fn only_a_majority_of_all_voters_names_the_odd_member() {
        assert_eq!(verdict(&[(1, 0), (1, 0), (1, 0)], 3), Verdict::Same);
        assert_eq!(
            verdict(&[(1, 0), (2, 0), (1, 0)], 3),
            Verdict::Odd(vec!["b".into()])
        );
        assert_eq!(verdict(&[(1, 0), (2, 0), (1, 0)], 5), Verdict::Split);
        assert_eq!(verdict(&[(1, 0), (2, 0), (3, 0)], 3), Verdict::Split);
        assert_eq!(verdict(&[(1, 0), (2, 0)], 3), Verdict::Split);
    }

    #[test]
    fn a_compaction_in_between_is_no_difference() {
        assert_eq!(verdict(&[(1, 0), (2, 5), (1, 0)], 3), Verdict::MostAgree);
        assert_eq!(verdict(&[], 3), Verdict::Incomplete);
    }
}
