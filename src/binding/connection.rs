//! Builds a client from a binding's Secret. Only a vetted kubeconfig is used, and the client is
//! fenced as the host's is. Nothing here calls the cluster.

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Secret;
use kube::Client;

use super::error::ProbeError;
use crate::{
    k8s::{
        client::{self, Fence},
        client_key::{is_key_of, is_supported},
    },
    model::{
        binding::{ClusterBindingSpec, KUBECONFIG_KEY, SecretRef},
        kubeconfig,
        policy::Policy,
    },
};

#[derive(Clone)]
pub struct ClusterConnection {
    pub client: Client,
    pub credential_expires_at: Option<Timestamp>,
    /// Names the spec and the version of the Secret that the client was built from.
    pub inputs: String,
}

impl ClusterConnection {
    pub async fn new(
        policy: &Policy,
        fence: Option<Fence>,
        spec: &ClusterBindingSpec,
        kubeconfig: &[u8],
        inputs: &str,
    ) -> Result<Self, ProbeError> {
        let allow_insecure = policy.allow_insecure_kubeconfigs;
        let vetted = kubeconfig::vet(kubeconfig, spec.context.as_deref(), allow_insecure)?;

        if let Some(pair) = &vetted.client_certificate {
            if !is_supported(&pair.key) {
                return Err(ProbeError::UnsupportedClientKey);
            }
            if !is_key_of(&pair.key, &pair.certificate) {
                return Err(ProbeError::UnusableKubeconfig);
            }
        }
        let Some(client) = client::from_vetted(&vetted.text, fence).await else {
            return Err(ProbeError::UnusableKubeconfig);
        };
        Ok(Self {
            client,
            credential_expires_at: vetted.expires_at,
            inputs: inputs.into(),
        })
    }
}

/// The kubeconfig in the Secret that `reference` names. `found` is that Secret, if it exists.
pub fn read_kubeconfig<'a>(
    reference: &SecretRef,
    found: Option<&'a Secret>,
) -> Result<&'a [u8], ProbeError> {
    let secret = format!("{}/{}", reference.namespace, reference.name);
    let Some(found) = found else {
        return Err(ProbeError::SecretNotFound { secret });
    };

    let data = found.data.as_ref();
    let Some(value) = data.and_then(|data| data.get(KUBECONFIG_KEY)) else {
        return Err(ProbeError::SecretKeyMissing { secret });
    };
    if value.0.trim_ascii().is_empty() {
        return Err(ProbeError::SecretKeyEmpty { secret });
    }
    Ok(&value.0)
}
