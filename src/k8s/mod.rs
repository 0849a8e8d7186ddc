//! What controllers share: clients with deadlines, caches, work queues, leader election and careful writes.

pub mod cache;
pub mod client;
pub mod events;
pub mod host;
pub mod leader;
pub mod owned;
pub mod queue;
pub mod resource;

use k8s_openapi::api::core::v1::{Namespace, Secret};
use kube::{Api, Client, api::PostParams};

use crate::model::status::Cause;

pub fn has_code(error: &kube::Error, code: u16) -> bool {
    matches!(error, kube::Error::Api(status) if status.code == code)
}

/// Takes one HTTP status as an answer rather than an error.
pub fn unless<T>(code: u16, result: kube::Result<T>) -> kube::Result<Option<T>> {
    match result {
        Err(error) if has_code(&error, code) => Ok(None),
        result => result.map(Some),
    }
}

/// An error and its causes, without the debugging detail that the client adds to the API server's words.
pub fn explain(error: &(dyn std::error::Error + 'static)) -> String {
    let mut parts: Vec<String> = Vec::new();
    for cause in std::iter::successors(Some(error), |cause| cause.source()) {
        match cause.downcast_ref() {
            Some(kube::Error::Api(status)) => {
                return [parts, vec![status.message.clone()]].concat().join(": ");
            }
            Some(kube::Error::Service(_) | kube::Error::HyperError(_)) => {}
            _ if parts
                .last()
                .is_some_and(|last| last.contains(&cause.to_string())) => {}
            _ => parts.push(cause.to_string()),
        }
    }
    parts.join(": ")
}

/// The cause that an error carries, or else the error in words.
pub fn cause_of(error: &anyhow::Error) -> Cause {
    error
        .downcast_ref()
        .cloned()
        .unwrap_or_else(|| Cause::new("ReconcileError", explain(error.as_ref())))
}

/// Whether an error only says that someone else wrote first.
pub fn is_race(error: &anyhow::Error) -> bool {
    error
        .downcast_ref()
        .is_some_and(|error| has_code(error, 409))
}

pub async fn ensure_namespace(client: &Client, name: &str) -> kube::Result<()> {
    let mut namespace = Namespace::default();
    namespace.metadata.name = Some(name.into());
    unless(
        409,
        Api::all(client.clone())
            .create(&PostParams::default(), &namespace)
            .await,
    )
    .map(drop)
}

/// One value of a Secret, as text.
pub fn secret_text(secret: &Secret, key: &str) -> Option<String> {
    let bytes = secret.data.as_ref()?.get(key)?;
    Some(encoding_rs::UTF_8.decode(&bytes.0).0.into_owned()).filter(|text| !text.trim().is_empty())
}

/// A Secret that a spec names. What is missing from it is a cause that the user can act on.
pub struct UserSecret(pub Secret);

impl UserSecret {
    pub async fn read(client: &Client, namespace: &str, name: &str) -> anyhow::Result<Self> {
        let secret = Api::namespaced(client.clone(), namespace)
            .get_opt(name)
            .await?;
        Ok(Self(secret.ok_or_else(|| {
            Cause::new(
                "SecretNotFound",
                format!("secret {namespace}/{name} not found"),
            )
        })?))
    }

    pub fn value(&self, key: &str) -> Result<String, Cause> {
        let name = self.0.metadata.name.as_deref().unwrap_or_default();
        let text = secret_text(&self.0, key).map(|text| text.trim().to_owned());
        text.ok_or_else(|| {
            Cause::new(
                "SecretKeyMissing",
                format!("secret {name} has no value for the key {key}"),
            )
        })
    }
}
