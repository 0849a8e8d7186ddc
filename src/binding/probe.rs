//! Builds a client from a binding's Secret, and asks the cluster who it is.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::api::{
    authentication::v1::SelfSubjectReview,
    authorization::v1::{ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec},
    core::v1::{Namespace, Node, Secret},
};
use kube::{
    Api, Client, Config,
    api::{ListParams, PostParams},
};
use tokio::time::{Instant, timeout};

use super::plan::{self, Found};
use crate::{
    k8s::{client, explain, has_code, host::Host, unless},
    metrics::{METRICS, labels},
    model::{
        binding::{ClusterBinding, ClusterBindingSpec, KUBECONFIG_KEY},
        kubeconfig,
        status::Cause,
    },
};

const FAILED: &str = "cluster connectivity test failed";
/// What the mirror needs, as verb, group and resource.
const RIGHTS: [(&str, &str, &str); 4] = [
    ("list", "", "nodes"),
    ("watch", "", "nodes"),
    ("list", "storage.k8s.io", "csinodes"),
    ("watch", "storage.k8s.io", "csinodes"),
];

#[derive(Clone)]
pub struct Connection {
    pub client: Client,
    expires_at: Option<Timestamp>,
}

pub fn kubeconfig<'a>(
    spec: &ClusterBindingSpec,
    secret: Option<&'a Secret>,
) -> Result<&'a [u8], Cause> {
    let name = format!(
        "kubeconfig secret {}/{}",
        spec.secret_ref.namespace, spec.secret_ref.name
    );
    let secret = secret.ok_or_else(|| Cause::new(plan::NO_SECRET, format!("{name} not found")))?;
    match secret
        .data
        .as_ref()
        .and_then(|data| data.get(KUBECONFIG_KEY))
    {
        None => Err(Cause::new(
            plan::NO_KEY,
            format!("{name} has no key {KUBECONFIG_KEY}"),
        )),
        Some(bytes) if bytes.0.trim_ascii().is_empty() => Err(Cause::new(
            plan::NO_KEY,
            format!("{name} has an empty key {KUBECONFIG_KEY}"),
        )),
        Some(bytes) => Ok(&bytes.0),
    }
}

pub async fn connect(
    host: &Host,
    spec: &ClusterBindingSpec,
    bytes: &[u8],
) -> Result<Connection, Cause> {
    let vetted = kubeconfig::vet(
        bytes,
        spec.context.as_deref(),
        host.policy.allow_insecure_kubeconfigs,
    )
    .map_err(|error| Cause::new(plan::UNUSABLE, error))?;
    let build = async {
        let config = Config::from_custom_kubeconfig(
            serde_json::from_str(&vetted.text)?,
            &Default::default(),
        )
        .await?;
        anyhow::Ok(client::connect(config, Some(host.fence.clone()))?)
    };
    let unusable = |_| {
        Cause::new(
            plan::UNUSABLE,
            "invalid kubeconfig format: its certificates, key or server name cannot be used; is the key the certificate's?",
        )
    };
    Ok(Connection {
        client: build.await.map_err(unusable)?,
        expires_at: vetted.expires_at,
    })
}

pub async fn probe(connection: &Connection, binding: &ClusterBinding) -> Result<Found, Cause> {
    // A cluster that has answered before is probed every ten seconds, and has that long.
    let seconds = if binding.status.cluster_id.is_some() {
        10
    } else {
        30
    };
    let began = Instant::now();
    let answer = timeout(Duration::from_secs(seconds), ask(connection, &binding.spec)).await;
    let result = answer.unwrap_or_else(|_| {
        Err(Cause::new(
            "NetworkError",
            format!("{FAILED}: no answer within {seconds} seconds"),
        ))
    });
    let outcome = labels([("result", if result.is_ok() { "ok" } else { "error" })]);
    METRICS
        .binding_probe_duration_seconds
        .get_or_create(&outcome)
        .observe(began.elapsed().as_secs_f64());
    result
}

async fn ask(connection: &Connection, spec: &ClusterBindingSpec) -> Result<Found, Cause> {
    let client = &connection.client;
    let version = client
        .apiserver_version()
        .await
        .map_err(classify)?
        .git_version;
    // `/version` also answers anonymous callers. Clusters before 1.28 have no such review.
    let review = unless(
        404,
        Api::all(client.clone())
            .create(&PostParams::default(), &SelfSubjectReview::default())
            .await,
    )
    .map_err(classify)?;
    let user = review
        .and_then(|review| review.status?.user_info?.username)
        .unwrap_or("the credential".into());
    if user == "system:anonymous" {
        return Err(Cause::new(
            "Unauthorized",
            format!(
                "{FAILED}: the cluster does not recognize the credential, and treats it as anonymous"
            ),
        ));
    }
    let cluster_uid = unless(
        403,
        Api::<Namespace>::all(client.clone())
            .get("kube-system")
            .await,
    )
    .map_err(classify)?
    .and_then(|namespace| namespace.metadata.uid);
    let cluster_id = spec.cluster_id.clone().or(cluster_uid.clone()).ok_or_else(|| {
        Cause::new(
            "Forbidden",
            format!(
                "{FAILED}: {user} may not read the namespace kube-system, which identifies the cluster; allow that, or set spec.clusterID"
            ),
        )
    })?;
    unless(
        403,
        Api::<Node>::all(client.clone())
            .list_metadata(&ListParams::default().limit(1))
            .await,
    )
    .map_err(classify)?;
    let mut missing = Vec::new();
    for (verb, group, resource) in RIGHTS {
        let attributes = ResourceAttributes {
            verb: Some(verb.into()),
            group: Some(group.into()),
            resource: Some(resource.into()),
            ..Default::default()
        };
        let review = SelfSubjectAccessReview {
            spec: SelfSubjectAccessReviewSpec {
                resource_attributes: Some(attributes),
                ..Default::default()
            },
            ..Default::default()
        };
        let answer = unless(
            403,
            Api::all(client.clone())
                .create(&PostParams::default(), &review)
                .await,
        )
        .map_err(classify)?;
        if answer
            .and_then(|answer| answer.status)
            .is_some_and(|status| !status.allowed)
        {
            missing.push(format!("{verb} {resource}"));
        }
    }
    let missing_rights = (!missing.is_empty()).then(|| {
        Cause::new(
            "MissingRights",
            format!(
                "nodes are not mirrored: {user} may not {}",
                missing.join(", ")
            ),
        )
    });
    Ok(Found {
        version,
        cluster_uid,
        cluster_id,
        missing_rights,
        expires_at: connection.expires_at,
    })
}

/// What a server says is not repeated for a 401 or a 403, nor when it is no API server: it may echo the credential.
fn classify(error: kube::Error) -> Cause {
    let words = explain(&error);
    let (reason, detail) = match &error {
        _ if has_code(&error, 401) => (
            "Unauthorized",
            "the cluster refuses the credential (401); it may have expired or been revoked".into(),
        ),
        _ if has_code(&error, 403) => (
            "Forbidden",
            "the cluster forbids the credential to ask who it is (403)".into(),
        ),
        kube::Error::Api(status) => (
            "ServerError",
            format!(
                "the server answers with the status {}; is it a Kubernetes API server, at that path?",
                status.code
            ),
        ),
        kube::Error::SerdeError(_) => (
            "ServerError",
            "the server's answer is not that of a Kubernetes API server".into(),
        ),
        _ if ["certificate", "tls", "alert", "corrupt message"]
            .iter()
            .any(|word| words.to_lowercase().contains(word)) =>
        {
            ("TLSError", format!("TLS: {words}"))
        }
        _ => ("NetworkError", words),
    };
    Cause::new(reason, format!("{FAILED}: {detail}"))
}
