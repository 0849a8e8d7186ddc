//! A pod's service-account tokens. They are the host's, and reach the bound pod in a Secret of its own.

use k8s_openapi::api::core::v1::{
    EnvVar, KeyToPath, Pod, PodSpec, SecretProjection, ServiceAccountTokenProjection, Volume,
    VolumeProjection,
};
use url::{Host, Url};

/// How the name of the volume begins that Kubernetes adds to every pod.
const API_ACCESS: &str = "kube-api-access-";

fn is_api_access(volume: &Volume) -> bool {
    volume.name.starts_with(API_ACCESS) && volume.projected.is_some()
}

/// Takes out that volume, for a pod that gets no tokens.
pub fn drop_api_access(spec: &mut PodSpec) {
    let Some(volumes) = &mut spec.volumes else {
        return;
    };
    let dropped: Vec<_> = volumes
        .extract_if(.., |volume| is_api_access(volume))
        .collect();

    let init_containers = spec.init_containers.iter_mut().flatten();
    for container in init_containers.chain(&mut spec.containers) {
        if let Some(mounts) = &mut container.volume_mounts {
            mounts.retain(|mount| dropped.iter().all(|volume| volume.name != mount.name));
        }
    }
}

fn projections(spec: &mut PodSpec) -> impl Iterator<Item = &mut VolumeProjection> {
    let volumes = spec.volumes.iter_mut().flatten();
    let projected = volumes.filter_map(|volume| volume.projected.as_mut());
    projected
        .flat_map(|projected| projected.sources.iter_mut().flatten())
        .filter(|source| source.service_account_token.is_some())
}

pub fn wants_tokens(spec: &mut PodSpec) -> bool {
    projections(spec).next().is_some()
}

/// The tokens that a host pod asks for, in the order of their keys.
pub fn token_requests(pod: &Pod) -> Vec<ServiceAccountTokenProjection> {
    let mut spec = pod.spec.clone().unwrap_or_default();
    projections(&mut spec)
        .filter_map(|source| source.service_account_token.take())
        .collect()
}

pub fn token_key(index: usize) -> String {
    format!("token-{index}")
}

/// The bound kubelet would otherwise put in tokens of its own cluster.
pub fn project_from_secret(spec: &mut PodSpec, secret: &str) {
    for (index, source) in projections(spec).enumerate() {
        let token = source.service_account_token.take().unwrap_or_default();
        source.secret = Some(SecretProjection {
            name: secret.into(),
            items: Some(vec![KeyToPath {
                key: token_key(index),
                path: token.path,
                mode: None,
            }]),
            optional: None,
        });
    }
}

/// The variables by which clients in a pod find their API server.
pub fn api_server_variables(server: &str) -> Vec<EnvVar> {
    let Ok(url) = Url::parse(server) else {
        return Vec::new();
    };
    let host = match url.host() {
        // Clients add the brackets.
        Some(Host::Ipv6(address)) => address.to_string(),
        _ => url.host_str().unwrap_or_default().to_owned(),
    };
    let port = url.port_or_known_default().unwrap_or(443).to_string();

    let variables = [
        ("KUBERNETES_SERVICE_HOST", &host),
        ("KUBERNETES_SERVICE_PORT", &port),
        ("KUBERNETES_SERVICE_PORT_HTTPS", &port),
    ];
    let variables = variables.map(|(name, value)| EnvVar {
        name: name.into(),
        value: Some(value.clone()),
        value_from: None,
    });
    variables.into()
}
