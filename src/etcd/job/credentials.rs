//! Reads the keys that a Job needs from the tenant's Secrets.
//!
//! A store with no credentials is refused: the storage client would ask a cloud's metadata address.

use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use kube::{Api, Client};

use super::{access::JobUser, error::Error, request::JobRequest};
use crate::{
    agent::task::{Keys, ProxyAccess},
    k8s::secret::UserSecret,
    model::{
        jobs::Proxy,
        labels,
        metadata::HasMetadata,
        reason::{Cause, Reason},
        storage::Destination,
    },
};

/// Checks the request's location, and puts the keys for it in the task.
pub async fn add_keys(
    client: &Client,
    user: JobUser<'_>,
    request: &mut JobRequest,
) -> Result<(), Error> {
    let Some(location) = &request.task.location else {
        return Ok(());
    };
    user.check_location(location)?;
    request.task.keys = store_keys(client, user.namespace, &location.destination).await?;
    request.task.keys.proxy = proxy(client, user.namespace, request.proxy.as_ref()).await?;
    Ok(())
}

pub async fn store_keys(
    client: &Client,
    namespace: &str,
    destination: &Destination,
) -> Result<Keys, Error> {
    let mut keys = Keys {
        workload_identity: destination.service_account().is_some(),
        ..Keys::default()
    };

    if let Some(local) = &destination.local {
        check_local_claim(client, namespace, &local.claim_name).await?;
    } else if let Some(name) = destination.credentials_secret() {
        let secret = UserSecret::read(client, namespace, name).await?;
        if destination.gcs.is_some() {
            keys.service_account_key = Some(secret.value("credentials.json")?);
        } else {
            let id = secret.value("AWS_ACCESS_KEY_ID")?;
            keys.access_key = Some((id, secret.value("AWS_SECRET_ACCESS_KEY")?));
            keys.session_token = secret.value("AWS_SESSION_TOKEN").ok();
        }
    } else if !keys.workload_identity {
        let message = "the store has no credentials: set credentialsSecret, or serviceAccountName \
                       for a workload identity";
        return Err(Cause::new(Reason::NoCredentials, message).into());
    }

    if let Some(s3) = &destination.s3
        && let Some(name) = &s3.ca_secret
    {
        let secret = UserSecret::read(client, namespace, name).await?;
        keys.ca = Some(secret.value("ca.crt")?);
    }
    Ok(keys)
}

pub async fn proxy(
    client: &Client,
    namespace: &str,
    proxy: Option<&Proxy>,
) -> Result<Option<ProxyAccess>, Error> {
    let Some(proxy) = proxy else {
        return Ok(None);
    };
    let mut access = ProxyAccess {
        url: proxy.url.clone(),
        no_proxy: proxy.no_proxy.clone(),
        login: None,
    };
    if let Some(name) = &proxy.credentials_secret {
        let secret = UserSecret::read(client, namespace, name).await?;
        access.login = Some((secret.value("username")?, secret.value("password")?));
    }
    Ok(Some(access))
}

async fn check_local_claim(client: &Client, namespace: &str, name: &str) -> Result<(), Error> {
    let claims = Api::<PersistentVolumeClaim>::namespaced(client.clone(), namespace);
    match claims.get_opt(name).await? {
        Some(claim) if claim.label(labels::MANAGED_BY).is_none() => Ok(()),
        _ => {
            let message = format!("claim {namespace}/{name} not found, or it is a member's");
            Err(Cause::new(Reason::ClaimNotFound, message).into())
        }
    }
}

/// The age private key in a Secret, if one is named.
pub async fn age_identity(
    client: &Client,
    namespace: &str,
    secret: Option<&str>,
) -> Result<Option<String>, Error> {
    let Some(name) = secret else {
        return Ok(None);
    };
    let secret = UserSecret::read(client, namespace, name).await?;
    Ok(Some(secret.value("identity")?))
}
