//! Opens the store of one object.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, anyhow, bail};
use object_store::{
    Certificate, ClientOptions, ObjectStore, ObjectStoreExt, aws::AmazonS3Builder,
    gcp::GoogleCloudStorageBuilder, local::LocalFileSystem, path::Path,
};

use super::{
    retry,
    task::{Keys, LOCAL_STORE, Task},
};
use crate::model::storage::{Destination, GcsStorage, S3Storage};

pub struct Store {
    pub client: Arc<dyn ObjectStore>,
    pub object: Path,
    pub manifest: Path,
    url: String,
}

impl Store {
    pub fn open(task: &Task) -> anyhow::Result<Self> {
        let location = task.location.as_ref().context("the task names no object")?;
        let client = match &location.destination {
            Destination {
                s3: Some(storage), ..
            } => s3(storage, &task.keys)?,
            Destination {
                gcs: Some(storage), ..
            } => gcs(storage, &task.keys)?,
            _ => Arc::new(LocalFileSystem::new_with_prefix(LOCAL_STORE)?.with_fsync(true)),
        };
        Ok(Self {
            client,
            object: Path::parse(location.key())?,
            manifest: Path::parse(format!("{}.json", location.key()))?,
            url: location.url(),
        })
    }

    pub async fn delete(&self) -> anyhow::Result<()> {
        for path in [&self.object, &self.manifest] {
            match self.client.delete(path).await {
                Ok(()) | Err(object_store::Error::NotFound { .. }) => {}
                Err(error) => return Err(self.explain(&error)),
            }
        }
        Ok(())
    }

    /// A store's refusal can echo the request and its token, so only its code is repeated.
    pub fn explain(&self, error: &object_store::Error) -> anyhow::Error {
        let text = error.to_string();
        let code = text
            .split_once("<Code>")
            .and_then(|(_, rest)| rest.split_once('<'))
            .map(|(code, _)| code);
        let root = std::iter::successors(Some(error as &dyn std::error::Error), |cause| {
            cause.source()
        })
        .last()
        .map(ToString::to_string)
        .unwrap_or_default();
        let cause = match (code, error) {
            (Some("NoSuchBucket"), _) => "the bucket does not exist".into(),
            (
                Some(
                    code @ ("InvalidAccessKeyId"
                    | "SignatureDoesNotMatch"
                    | "AccessDenied"
                    | "ExpiredToken"),
                ),
                _,
            ) => {
                format!("the store refuses the credentials ({code})")
            }
            (_, object_store::Error::NotFound { .. }) => "the object does not exist".into(),
            (Some(code), _) => format!("the store refuses the request ({code})"),
            (
                None,
                object_store::Error::PermissionDenied { .. }
                | object_store::Error::Unauthenticated { .. },
            ) => "the store refuses the credentials".into(),
            (None, _) if text.contains("status code") => {
                format!(
                    "the store answers with an error: {}",
                    root.split(": ").take(2).collect::<Vec<_>>().join(": ")
                )
            }
            (None, _) => format!("the store cannot be reached: {root}"),
        };
        anyhow!("{}: {cause}", self.url)
    }
}

/// The client's default timeout covers a whole body, which a large download would pass.
fn options(keys: &Keys) -> anyhow::Result<ClientOptions> {
    let options = ClientOptions::new()
        .with_allow_http(true)
        .with_timeout_disabled()
        .with_read_timeout(Duration::from_secs(120));
    let roots = keys
        .ca
        .as_ref()
        .map(|pem| Certificate::from_pem_bundle(pem.as_bytes()))
        .transpose()
        .context("caSecret holds no PEM certificate")?;
    Ok(roots
        .into_iter()
        .flatten()
        .fold(options, ClientOptions::with_root_certificate))
}

/// With no keys the client would ask a cloud's metadata address, so none is built.
fn s3(storage: &S3Storage, keys: &Keys) -> anyhow::Result<Arc<dyn ObjectStore>> {
    let has_identity = [
        "AWS_WEB_IDENTITY_TOKEN_FILE",
        "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    ]
    .iter()
    .any(|name| std::env::var_os(name).is_some());
    let mut builder = match &keys.access_key {
        Some((id, secret))
            if id
                .bytes()
                .chain(keys.session_token.iter().flat_map(|token| token.bytes()))
                .all(|byte| byte.is_ascii_graphic()) =>
        {
            AmazonS3Builder::new()
                .with_access_key_id(id)
                .with_secret_access_key(secret)
        }
        Some(_) => bail!("AWS_ACCESS_KEY_ID or AWS_SESSION_TOKEN has a character that no key has"),
        None if keys.workload_identity && has_identity => AmazonS3Builder::from_env(),
        None if keys.workload_identity => bail!(
            "the store has no credentials: the service account gives this pod no AWS identity"
        ),
        None => bail!("the store has no credentials"),
    };
    if let Some(token) = &keys.session_token {
        builder = builder.with_token(token);
    }
    if let Some(endpoint) = &storage.endpoint {
        builder = builder.with_endpoint(endpoint.trim_end_matches('/'));
    }
    let builder = builder
        .with_bucket_name(&storage.bucket)
        .with_region(storage.region.as_deref().unwrap_or("us-east-1"))
        .with_disable_bulk_delete(true);
    Ok(Arc::new(
        builder
            .with_client_options(options(keys)?)
            .with_retry(retry::for_a_minute())
            .with_http_connector(retry::Connector)
            .build()?,
    ))
}

fn gcs(storage: &GcsStorage, keys: &Keys) -> anyhow::Result<Arc<dyn ObjectStore>> {
    let mut builder = match &keys.service_account_key {
        Some(key) => GoogleCloudStorageBuilder::new().with_service_account_key(key),
        None if keys.workload_identity => GoogleCloudStorageBuilder::new(),
        None => bail!("the store has no credentials"),
    };
    if let Some(endpoint) = &storage.endpoint {
        builder = builder.with_base_url(endpoint.trim_end_matches('/'));
    }
    let built = builder
        .with_bucket_name(&storage.bucket)
        .with_client_options(options(keys)?)
        .with_retry(retry::for_a_minute())
        .with_http_connector(retry::Connector)
        .build();
    Ok(Arc::new(built.ok().context(
        "credentials.json is not a service account's key",
    )?))
}
