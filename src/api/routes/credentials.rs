//! Gives out the credentials of an etcd cluster's `root`, and of its users. They are not recorded, so they
//! are read from the host cluster. No other reply holds a credential.

use std::{collections::BTreeMap, sync::Arc};

use axum::extract::{Path, State};
use k8s_openapi::{ByteString, api::core::v1::Secret};
use kube::Api;
use serde::Deserialize;
use serde_json::Value;
use utoipa_axum::{router::UtoipaMethodRouter, routes};

use crate::{
    api::{
        access::AccessRule,
        app::App,
        extract::path::ResourcePath,
        problem::{Problem, ProblemCode},
        reply::{error::MayFail, success::Reply},
        resources::read::existing_row,
    },
    model::{
        action::Action,
        cluster_status::{EtcdClusterStatus, client_secret_name},
        kind::{Key, Kind},
        kubeconfig::certificate_end,
        labels,
        metadata::HasMetadata,
        replies::Credentials,
        user,
    },
    store::Row,
};

type SecretData = BTreeMap<String, ByteString>;

pub fn all() -> Vec<UtoipaMethodRouter<Arc<App>>> {
    vec![routes!(get_credentials), routes!(get_user_credentials)]
}

/// Read what a client needs to connect
///
/// The certificate is renewed at two thirds of its life; read it again before `notAfter`.
#[utoipa::path(
    get,
    path = "/api/v1/namespaces/{namespace}/etcdclusters/{name}/credentials",
    operation_id = "getEtcdClusterCredentials",
    tag = "etcdclusters",
    extensions(("x-role" = json!(AccessRule::Editor))),
    responses(Reply<Credentials>, MayFail<409>),
)]
async fn get_credentials(
    State(app): State<Arc<App>>,
    Path(path): Path<ResourcePath>,
) -> Result<Reply<Credentials>, Problem> {
    let key = path.into_key(Kind::EtcdCluster);
    let cluster: Row = existing_row(&app.store, &key).await?;
    let status = status_with_endpoints(&cluster).ok_or_else(|| not_ready(&key))?;

    let uses_tls = cluster.spec.pointer("/security/tls/enabled") != Some(&Value::Bool(false));
    let data = if uses_tls {
        secret_data(&app.kubernetes, &key, &client_secret_name(&key.name)).await?
    } else {
        SecretData::new()
    };

    Ok(Reply(credentials(status, &data)))
}

/// Read what a user needs to connect
///
/// The certificate is renewed at two thirds of its life; read it again before `notAfter`.
#[utoipa::path(
    get,
    path = "/api/v1/namespaces/{namespace}/etcdusers/{name}/credentials",
    operation_id = "getEtcdUserCredentials",
    tag = "etcdusers",
    extensions(("x-role" = json!(AccessRule::Editor))),
    responses(Reply<Credentials>, MayFail<409>),
)]
async fn get_user_credentials(
    State(app): State<Arc<App>>,
    Path(path): Path<ResourcePath>,
) -> Result<Reply<Credentials>, Problem> {
    let key = path.into_key(Kind::EtcdUser);
    let row: Row = existing_row(&app.store, &key).await?;
    let cluster_name = row.spec["clusterName"].as_str().unwrap_or_default();
    let cluster: Option<Row> = app
        .store
        .get(&Kind::EtcdCluster.key(&key.namespace, cluster_name))
        .await?;
    let status = cluster
        .as_ref()
        .and_then(status_with_endpoints)
        .ok_or_else(|| not_ready(&key))?;

    let data = secret_data(&app.kubernetes, &key, &user::secret_name(&key.name)).await?;
    let credentials = credentials(status, &data);
    // The Secret may still be that of before a rotation, or of an earlier user of this name.
    let in_force = row
        .status
        .as_ref()
        .and_then(|status| status["username"].as_str());
    let is_ending = row.deleted_at.is_some() || row.requests.contains_key(Action::Rotate.name());
    if is_ending || in_force != credentials.username.as_deref() {
        return Err(not_ready(&key));
    }
    Ok(Reply(credentials))
}

fn credentials(status: EtcdClusterStatus, data: &SecretData) -> Credentials {
    let certificate = text(data, "tls.crt");
    let not_after = certificate
        .as_ref()
        .and_then(|certificate| certificate_end(certificate.as_bytes()));
    Credentials {
        endpoints: status.client_endpoints,
        external_endpoints: status.external_endpoints,
        ca: text(data, "ca.crt"),
        certificate,
        key: text(data, "tls.key"),
        gateway_cert: text(data, "gateway.crt"),
        gateway_key: text(data, "gateway.key"),
        not_after,
        username: text(data, "username"),
        password: text(data, "password"),
    }
}

fn status_with_endpoints(cluster: &Row) -> Option<EtcdClusterStatus> {
    let status = EtcdClusterStatus::deserialize(cluster.status.as_ref()?).ok()?;
    if status.client_endpoints.is_empty() {
        return None;
    }
    Some(status)
}

async fn secret_data(
    client: &kube::Client,
    owner: &Key,
    name: &str,
) -> Result<SecretData, Problem> {
    let secrets = Api::<Secret>::namespaced(client.clone(), &owner.namespace);
    let Some(secret) = secrets
        .get_opt(name)
        .await
        .map_err(Problem::host_unreachable)?
    else {
        return Err(not_ready(owner));
    };
    // Someone else's Secret may have the same name, and must not be given out.
    if secret.annotation(labels::OWNER) != Some(owner.path().as_str()) {
        return Err(not_ready(owner));
    }
    secret.data.ok_or_else(|| not_ready(owner))
}

fn text(data: &SecretData, key: &str) -> Option<String> {
    let bytes = data.get(key)?;
    Some(String::from_utf8_lossy(&bytes.0).into_owned())
}

fn not_ready(owner: &Key) -> Problem {
    let detail = format!("{owner} has no credentials yet; its status says why");
    Problem::new(ProblemCode::NotReady, detail)
}
