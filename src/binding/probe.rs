//! Asks a bound cluster who it is, who the credential is, and what the credential may do. A probe
//! changes nothing in the cluster, and ends within its deadline.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::api::{
    authentication::v1::SelfSubjectReview,
    authorization::v1::{ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec},
    core::v1::{Namespace, Node},
};
use kube::{
    Api, Client,
    api::{ListParams, PostParams},
};
use tokio::time::{Instant, timeout};

use super::{connection::ClusterConnection, error::ConnectivityError, identity::ClusterIdentity};
use crate::{
    k8s::error::{FORBIDDEN, NOT_FOUND, none_if},
    metrics::{METRICS, label_set},
    model::{
        binding::{ClusterBinding, ClusterBindingSpec},
        reason::{Cause, Reason},
    },
};

/// For a cluster that has never answered.
const FIRST_DEADLINE: Duration = Duration::from_secs(30);
/// A cluster that has answered before is probed every ten seconds, and has that long.
const LATER_DEADLINE: Duration = Duration::from_secs(10);

/// The mirror lists and watches these.
const MIRRORED_RESOURCES: [GroupResource; 2] = [
    GroupResource {
        group: "",
        resource: "nodes",
    },
    GroupResource {
        group: "storage.k8s.io",
        resource: "csinodes",
    },
];

/// Each member of an etcd cluster is one of these.
const STATEFUL_SETS: GroupResource = GroupResource {
    group: "apps",
    resource: "statefulsets",
};

struct GroupResource {
    group: &'static str,
    resource: &'static str,
}

/// What a probe learnt.
#[derive(Clone, Debug, Default)]
pub struct ProbedCluster {
    pub identity: ClusterIdentity,
    pub kubernetes_version: String,
    pub credential_expires_at: Option<Timestamp>,
    /// Set if the credential may not read all that the mirror needs.
    pub missing_rights: Option<Cause>,
    /// Set if etcd cannot be put in the mount namespace.
    pub mount_problem: Option<Cause>,
}

pub async fn probe(
    connection: &ClusterConnection,
    binding: &ClusterBinding,
) -> Result<ProbedCluster, ConnectivityError> {
    let deadline = match binding.status.cluster_id {
        Some(_) => LATER_DEADLINE,
        None => FIRST_DEADLINE,
    };
    let began = Instant::now();
    let result = inspect_within(deadline, connection, &binding.spec).await;

    let outcome = if result.is_ok() { "ok" } else { "error" };
    METRICS
        .binding_probe_duration_seconds
        .get_or_create(&label_set([("result", outcome)]))
        .observe(began.elapsed().as_secs_f64());
    result
}

pub async fn inspect_within(
    deadline: Duration,
    connection: &ClusterConnection,
    spec: &ClusterBindingSpec,
) -> Result<ProbedCluster, ConnectivityError> {
    match timeout(deadline, inspect(connection, spec)).await {
        Ok(result) => result,
        Err(_) => Err(ConnectivityError::Timeout {
            seconds: deadline.as_secs(),
        }),
    }
}

async fn inspect(
    connection: &ClusterConnection,
    spec: &ClusterBindingSpec,
) -> Result<ProbedCluster, ConnectivityError> {
    let client = &connection.client;
    let version = client.apiserver_version().await?;

    // `/version` also answers anonymous callers, so it says nothing about the credential.
    let user = username(client).await?;
    let user = user.unwrap_or_else(|| "the credential".into());
    if user == "system:anonymous" {
        return Err(ConnectivityError::Anonymous);
    }

    let uid = cluster_uid(client).await?;
    let Some(id) = spec.cluster_id.clone().or_else(|| uid.clone()) else {
        return Err(ConnectivityError::Unidentified { user });
    };

    try_listing_nodes(client).await?;
    let missing_rights = missing_rights(client, &user).await?;
    let mount_problem = mount_problem(client, &user, spec).await?;

    Ok(ProbedCluster {
        identity: ClusterIdentity { id, uid },
        kubernetes_version: version.git_version,
        credential_expires_at: connection.credential_expires_at,
        missing_rights,
        mount_problem,
    })
}

/// Who the cluster takes the credential for. Clusters before 1.28 cannot say.
async fn username(client: &Client) -> kube::Result<Option<String>> {
    let api = Api::<SelfSubjectReview>::all(client.clone());
    let review = SelfSubjectReview::default();
    let answer = none_if(NOT_FOUND, api.create(&PostParams::default(), &review).await)?;
    Ok(answer.and_then(|answer| answer.status?.user_info?.username))
}

/// `None` if the credential may not read it.
async fn cluster_uid(client: &Client) -> kube::Result<Option<String>> {
    let api = Api::<Namespace>::all(client.clone());
    let namespace = none_if(FORBIDDEN, api.get("kube-system").await)?;
    Ok(namespace.and_then(|namespace| namespace.metadata.uid))
}

/// A 403 is no failure here: [`missing_rights`] reports it.
async fn try_listing_nodes(client: &Client) -> kube::Result<()> {
    let api = Api::<Node>::all(client.clone());
    let only_one = ListParams::default().limit(1);
    none_if(FORBIDDEN, api.list_metadata(&only_one).await)?;
    Ok(())
}

async fn missing_rights(client: &Client, user: &str) -> kube::Result<Option<Cause>> {
    let mut missing = Vec::new();
    for mirrored in &MIRRORED_RESOURCES {
        for verb in ["list", "watch"] {
            if is_denied(client, verb, mirrored, None).await? {
                missing.push(format!("{verb} {}", mirrored.resource));
            }
        }
    }
    if missing.is_empty() {
        return Ok(None);
    }

    let missing = missing.join(", ");
    let message = format!("nodes are not mirrored: {user} may not {missing}");
    Ok(Some(Cause::new(Reason::MissingRights, message)))
}

/// A credential with the least rights may not read the namespace. Its Role is in the right one,
/// though, so a wrong name shows as a missing right.
async fn mount_problem(
    client: &Client,
    user: &str,
    spec: &ClusterBindingSpec,
) -> kube::Result<Option<Cause>> {
    let name = &spec.mount_namespace;
    let api = Api::<Namespace>::all(client.clone());
    if let Some(None) = none_if(FORBIDDEN, api.get_metadata_opt(name).await)? {
        let message = format!("the mount namespace {name} does not exist in the bound cluster");
        return Ok(Some(Cause::new(Reason::NamespaceNotFound, message)));
    }

    let may_host_etcd = !spec.allowed_namespaces.is_empty();
    if may_host_etcd && is_denied(client, "create", &STATEFUL_SETS, Some(name)).await? {
        let message = format!(
            "etcd cannot be placed here: {user} may not create StatefulSets in the mount namespace {name}"
        );
        return Ok(Some(Cause::new(Reason::MissingRights, message)));
    }
    Ok(None)
}

/// A credential that may not ask about a right is taken to have it.
async fn is_denied(
    client: &Client,
    verb: &str,
    target: &GroupResource,
    namespace: Option<&str>,
) -> kube::Result<bool> {
    let attributes = ResourceAttributes {
        verb: Some(verb.into()),
        group: Some(target.group.into()),
        resource: Some(target.resource.into()),
        namespace: namespace.map(String::from),
        ..Default::default()
    };
    let review = SelfSubjectAccessReview {
        spec: SelfSubjectAccessReviewSpec {
            resource_attributes: Some(attributes),
            ..Default::default()
        },
        ..Default::default()
    };

    let api = Api::<SelfSubjectAccessReview>::all(client.clone());
    let answer = none_if(FORBIDDEN, api.create(&PostParams::default(), &review).await)?;
    let status = answer.and_then(|answer| answer.status);
    Ok(status.is_some_and(|status| !status.allowed))
}
