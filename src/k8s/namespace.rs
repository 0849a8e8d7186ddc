//! Makes a namespace on its first use. One that exists is left as it is.

use k8s_openapi::api::core::v1::Namespace;
use kube::{Api, Client, api::PostParams};

use super::error::{CONFLICT, none_if};

pub async fn ensure_namespace(client: &Client, name: &str) -> kube::Result<()> {
    let mut namespace = Namespace::default();
    namespace.metadata.name = Some(name.into());
    let api = Api::all(client.clone());
    none_if(
        CONFLICT,
        api.create(&PostParams::default(), &namespace).await,
    )?;
    Ok(())
}
