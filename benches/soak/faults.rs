//! One fault at a time, each of a kind that Tapestry promises to get through.

use fastrand::Rng;

use crate::harness::*;

#[derive(Debug, PartialEq)]
pub enum Fault {
    /// The cluster was in no state to get through the fault that was drawn.
    None,
    ApiKilled,
    WorkerKilled,
    /// The command of `dev/sandbox` that starts the server, and the server's name.
    ServerKilled(&'static str, &'static str),
    /// Its API server.
    LenderKilled,
    MemberKilled(String),
    RecorderKilled,
    VolumeWiped(String),
    NodeCutOff(String),
    /// So many of the cluster's objects were put back from an earlier copy.
    OldStatePutBack(usize),
    MemberDamaged(String),
}

/// The ConfigMaps and Services of a cluster, the record among them, with their paths.
pub type Copy = Vec<(String, Value)>;

pub async fn take_copy(etcd: &Etcd<'_>) -> Copy {
    let mut copy = Copy::new();
    for plural in ["configmaps", "services"] {
        for name in etcd.owned_names(plural).await {
            let path = etcd.tapestry.core(&format!("{plural}/{name}"));
            copy.push((path.clone(), etcd.tapestry.kube.get(&path).await));
        }
    }
    copy
}

/// `copies` are of this cluster.
pub async fn inflict(
    lending: &Lending,
    etcd: &Etcd<'_>,
    copies: &[Copy],
    random: &mut Rng,
) -> Fault {
    let kind = random.u8(..15);
    // Divides evenly among three nodes, and among three or five members.
    let pick = random.u8(..15);

    match kind {
        0 => {
            lending.workers.kill();
            Fault::WorkerKilled
        }
        1 => kill_server("postgres", "db").await,
        2 => kill_server("cluster", "host").await,
        3 => kill_server("minio", "s3").await,
        4 => cut_node_off((pick % 3 + 1).to_string()).await,
        5 => kill_member(etcd, pick).await,
        6 | 7 => put_back(etcd, random.choice(copies).unwrap()).await,
        8 => damage_member(etcd, pick).await,
        9 => kill_recorder(etcd).await,
        10 => {
            lending.tapestry.kill();
            Fault::ApiKilled
        }
        11 => cut_node_off("lender-1".into()).await,
        12 => {
            sandbox(&["signal", "lender", "KILL"]).await;
            Fault::LenderKilled
        }
        _ => wipe_volume(etcd, pick).await,
    }
}

async fn put_back(etcd: &Etcd<'_>, copy: &Copy) -> Fault {
    for (path, old) in copy {
        let annotations = &old["metadata"]["annotations"];
        let patch = json!({"metadata": {"annotations": annotations}, "data": old["data"], "spec": old["spec"]});
        etcd.tapestry.kube.patch(path, patch).await;
    }
    Fault::OldStatePutBack(copy.len())
}

/// Changes every value in a member's database file. Members of different versions cannot be compared,
/// so this waits for the end of an upgrade.
async fn damage_member(etcd: &Etcd<'_>, pick: u8) -> Fault {
    until(
        "the cluster has settled",
        async || etcd.tapestry.get(&etcd.path).await,
        is_settled,
    )
    .await;
    let Some(member) = pick_victim(etcd, pick).await else {
        return Fault::None;
    };
    etcd.damage(&member, "written").await;
    etcd.wait_until_settled(std::slice::from_ref(&member)).await;
    Fault::MemberDamaged(member)
}

fn is_settled(cluster: &Value) -> bool {
    cluster["status"]["observedGeneration"] == cluster["metadata"]["generation"]
        && cluster.condition("Ready")["status"] == "True"
        && cluster.condition("Progressing")["status"] == "False"
}

async fn kill_server(command: &'static str, name: &'static str) -> Fault {
    sandbox(&["signal", name, "KILL"]).await;
    Fault::ServerKilled(command, name)
}

async fn cut_node_off(node: String) -> Fault {
    sandbox(&["partition", &node]).await;
    Fault::NodeCutOff(node)
}

async fn kill_member(etcd: &Etcd<'_>, pick: u8) -> Fault {
    let Some(member) = pick_victim(etcd, pick).await else {
        return Fault::None;
    };
    kill_if_running(etcd, &member).await;
    Fault::MemberKilled(member)
}

async fn kill_recorder(etcd: &Etcd<'_>) -> Fault {
    Schedule::named(etcd, &etcd.name).kill_recorder().await;
    Fault::RecorderKilled
}

async fn wipe_volume(etcd: &Etcd<'_>, pick: u8) -> Fault {
    let Some(member) = pick_victim(etcd, pick).await else {
        return Fault::None;
    };
    let data = format!("{}/data", etcd.volume(&member).await);
    try_run("rm", &["-rf", &data], "").await.ok();
    kill_if_running(etcd, &member).await;
    Fault::VolumeWiped(member)
}

/// A roll may have stopped the member just now, so a failure is ignored.
async fn kill_if_running(etcd: &Etcd<'_>, member: &str) {
    let pod = format!("{member}-0");
    let arguments = ["kill-pod", &etcd.tapestry.namespace, &pod];
    try_run(&variable("SANDBOX"), &arguments, "").await.ok();
}

/// One of the voters, if there are at least three and all serve. Losing a volume at any other time
/// can cost quorum for good.
async fn pick_victim(etcd: &Etcd<'_>, pick: u8) -> Option<String> {
    let files = etcd.files().await;
    let output = etcd.etcdctl_with(&files, "member list -w json").await;
    let list: Value = serde_json::from_str(&output.ok()?).unwrap();
    let is_voter = |member: &&Value| member["isLearner"] != true;
    let voters: Vec<_> = list["members"].list().iter().filter(is_voter).collect();

    for voter in &voters {
        let url = voter["clientURLs"][0].as_str()?;
        etcd.etcdctl_at(url, &files, "get k").await.ok()?;
    }
    if voters.len() < 3 {
        return None;
    }

    let victim = voters[usize::from(pick) % voters.len()];
    Some(victim["name"].text().to_owned())
}

impl Fault {
    /// How long the fault may be left in place. A partition may outlast `replaceAfter`.
    pub fn longest_seconds(&self) -> u64 {
        match self {
            Self::NodeCutOff(_) => 60,
            Self::ApiKilled | Self::WorkerKilled | Self::ServerKilled(..) | Self::LenderKilled => {
                20
            }
            Self::None
            | Self::MemberKilled(_)
            | Self::RecorderKilled
            | Self::VolumeWiped(_)
            | Self::OldStatePutBack(_)
            | Self::MemberDamaged(_) => 0,
        }
    }

    /// Undoes what Tapestry cannot repair itself, and waits until the API answers.
    pub async fn end(&self, lending: &Lending) {
        let tapestry = &lending.tapestry;
        match self {
            Self::ApiKilled => tapestry.resume().await,
            Self::WorkerKilled => lending.workers.resume().await,
            Self::LenderKilled => {
                sandbox(&["lender"]).await;
            }
            Self::ServerKilled(command, name) => {
                sandbox(&[command, name]).await;
            }
            Self::NodeCutOff(node) => {
                sandbox(&["heal", node]).await;
            }
            Self::None
            | Self::MemberKilled(_)
            | Self::RecorderKilled
            | Self::VolumeWiped(_)
            | Self::OldStatePutBack(_)
            | Self::MemberDamaged(_) => {}
        }

        let list_status = async || {
            let reply = tapestry.call("GET", "etcdclusters", Value::Null).await;
            reply.status
        };
        until("the API answers", list_status, |status| *status == 200).await;
    }
}
