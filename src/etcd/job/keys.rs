//! Reads the keys that a Job needs from the tenant's Secrets.

use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use kube::Client;

use crate::{
    agent::task::Keys,
    k8s::UserSecret,
    model::{
        marks::{self, Marked},
        status::Cause,
        storage::Destination,
    },
};

/// Reads the keys of a store. Without any, the storage client would ask a cloud's metadata address.
pub async fn keys(
    client: &Client,
    namespace: &str,
    destination: &Destination,
) -> anyhow::Result<Keys> {
    let read = async |name: &str| UserSecret::read(client, namespace, name).await;
    let mut keys = Keys {
        workload_identity: destination.service_account().is_some(),
        ..Keys::default()
    };
    match (destination.credentials_secret(), &destination.local) {
        (_, Some(local)) => {
            let claim = kube::Api::<PersistentVolumeClaim>::namespaced(client.clone(), namespace)
                .get_opt(&local.claim_name)
                .await?;
            if claim.is_none_or(|claim| claim.label(marks::MANAGED_BY).is_some()) {
                return Err(Cause::new(
                    "ClaimNotFound",
                    format!(
                        "claim {namespace}/{} not found, or it is a member's",
                        local.claim_name
                    ),
                )
                .into());
            }
        }
        (Some(name), _) if destination.gcs.is_some() => {
            keys.service_account_key = Some(read(name).await?.value("credentials.json")?)
        }
        (Some(name), _) => {
            let secret = read(name).await?;
            keys.access_key = Some((
                secret.value("AWS_ACCESS_KEY_ID")?,
                secret.value("AWS_SECRET_ACCESS_KEY")?,
            ));
            keys.session_token = secret.value("AWS_SESSION_TOKEN").ok();
        }
        (None, _) if keys.workload_identity => {}
        (None, _) => {
            return Err(Cause::new(
                "NoCredentials",
                "the store has no credentials: set credentialsSecret, or serviceAccountName for a workload identity",
            )
            .into());
        }
    }
    if let Some(name) = destination.s3.as_ref().and_then(|s3| s3.ca_secret.as_ref()) {
        keys.ca = Some(read(name).await?.value("ca.crt")?);
    }
    Ok(keys)
}

pub async fn identity(
    client: &Client,
    namespace: &str,
    secret: Option<&str>,
) -> anyhow::Result<Option<String>> {
    let Some(name) = secret else { return Ok(None) };
    Ok(Some(
        UserSecret::read(client, namespace, name)
            .await?
            .value("identity")?,
    ))
}
