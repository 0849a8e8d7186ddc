//! One fault at a time, each of a kind that Tapestry promises to get through.

use crate::harness::*;

#[derive(Debug, PartialEq)]
pub enum Fault {
    /// The cluster was in no state to get through the fault that was drawn.
    None,
    TapestryKilled,
    /// The kind of server, and its name.
    ServerKilled(&'static str, &'static str),
    MemberKilled(String),
    VolumeWiped(String),
    NodeCutOff(u8),
}

pub async fn inflict(etcd: &Etcd<'_>, random: &mut fastrand::Rng) -> Fault {
    let (tapestry, kind, pick) = (etcd.tapestry, random.u8(..8), random.u8(..15));
    match kind {
        0 => {
            tapestry.kill();
            Fault::TapestryKilled
        }
        1..=3 => {
            let (kind, name) =
                [("postgres", "db"), ("cluster", "host"), ("minio", "s3")][usize::from(kind - 1)];
            sandbox(&["signal", name, "KILL"]).await;
            Fault::ServerKilled(kind, name)
        }
        4 => {
            sandbox(&["partition", &(pick % 3 + 1).to_string()]).await;
            Fault::NodeCutOff(pick % 3 + 1)
        }
        _ => {
            let Some(members) = healthy_voters(etcd).await else {
                return Fault::None;
            };
            let member = members[usize::from(pick) % members.len()].clone();
            if kind > 5 {
                try_run(
                    "rm",
                    &["-rf", &format!("{}/data", etcd.volume(&member).await)],
                    "",
                )
                .await
                .ok();
            }
            // A roll may have stopped it just now.
            try_run(
                &variable("SANDBOX"),
                &["kill-pod", &tapestry.namespace, &format!("{member}-0")],
                "",
            )
            .await
            .ok();
            if kind > 5 {
                Fault::VolumeWiped(member)
            } else {
                Fault::MemberKilled(member)
            }
        }
    }
}

/// The voters, if there are at least three and all serve. Losing a volume at any other time can cost quorum for good.
async fn healthy_voters(etcd: &Etcd<'_>) -> Option<Vec<String>> {
    let files = etcd.files().await;
    let list: Value = serde_json::from_str(
        &etcd
            .etcdctl_with(&files, "member list -w json")
            .await
            .ok()?,
    )
    .unwrap();
    let voters: Vec<_> = list["members"]
        .list()
        .iter()
        .filter(|member| member["isLearner"] != true)
        .collect();
    for voter in &voters {
        let url = voter["clientURLs"][0].as_str()?;
        etcd.etcdctl_at(url, &files, "get k").await.ok()?;
    }
    (voters.len() >= 3).then(|| {
        voters
            .iter()
            .map(|member| member["name"].text().into())
            .collect()
    })
}

impl Fault {
    /// A partition may outlast `replaceAfter`.
    pub fn longest_seconds(&self) -> u64 {
        match self {
            Self::NodeCutOff(_) => 60,
            Self::TapestryKilled | Self::ServerKilled(..) => 20,
            _ => 0,
        }
    }

    pub async fn mend(&self, tapestry: &Tapestry) {
        match self {
            Self::TapestryKilled => tapestry.resume().await,
            Self::ServerKilled(kind, name) => drop(sandbox(&[kind, name]).await),
            Self::NodeCutOff(node) => drop(sandbox(&["heal", &node.to_string()]).await),
            _ => {}
        }
        until(
            "the API answers",
            async || {
                tapestry
                    .call("GET", "etcdclusters", Value::Null)
                    .await
                    .status
            },
            |status| *status == 200,
        )
        .await;
    }
}
