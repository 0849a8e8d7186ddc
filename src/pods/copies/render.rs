//! What each copy should be. No I/O.

use k8s_openapi::api::{
    core::v1::{ConfigMap, Secret, Service, ServicePort, ServiceSpec},
    discovery::v1::{Endpoint, EndpointSlice},
};

use crate::{
    model::{
        binding::is_virtual_node,
        cluster_status::client_secret_name,
        labels::{self, INSTANCE, OWNER},
        lending::LendingSettings,
        metadata::HasMetadata,
        reason::{Cause, Reason},
        user,
    },
    pods::{
        lent_namespace::SERVICE_NAME_LABEL,
        marks::{copy_metadata, copy_name},
    },
};

/// A kubelet reads a pull secret by its type. Any other type could set a controller of the lender's to
/// work: that of a service account's token would have the Secret filled with one.
const KEPT_SECRET_TYPES: [&str; 2] = ["kubernetes.io/dockerconfigjson", "kubernetes.io/dockercfg"];
pub const HEADLESS: &str = "None";
const EXTERNAL_NAME: &str = "ExternalName";

pub fn config_map(binding: &str, original: ConfigMap) -> ConfigMap {
    ConfigMap {
        metadata: copy_metadata(binding, &copy_name(original.name()), &original),
        data: original.data,
        binary_data: original.binary_data,
        immutable: None,
    }
}

pub fn secret(binding: &str, original: Secret) -> Result<Secret, Cause> {
    if holds_etcd_keys(&original) {
        let name = original.name();
        let message = format!("the Secret {name} holds etcd's own keys, which stay on the host");
        return Err(Cause::new(Reason::SecretNotAllowed, message));
    }
    let kept_type = original.type_.as_deref();
    let kept_type = kept_type.filter(|name| KEPT_SECRET_TYPES.contains(name));
    Ok(Secret {
        metadata: copy_metadata(binding, &copy_name(original.name()), &original),
        type_: Some(kept_type.unwrap_or("Opaque").into()),
        data: original.data,
        ..Secret::default()
    })
}

/// Of the Secrets that Tapestry makes for a resource, only those for clients may leave the host.
fn holds_etcd_keys(secret: &Secret) -> bool {
    let Some(owner) = secret.annotation(OWNER) else {
        return secret.label(INSTANCE).is_some();
    };
    let owner_name = owner.rsplit('/').next().unwrap_or_default();
    let for_clients = [
        client_secret_name(owner_name),
        user::secret_name(owner_name),
    ];
    !for_clients.iter().any(|name| name == secret.name())
}

/// It has a cluster IP of the bound cluster's, or none. It never opens a port or takes an address there.
pub fn service(binding: &str, original: &Service) -> Service {
    let spec = original.spec.clone().unwrap_or_default();
    let is_alias = spec.type_.as_deref() == Some(EXTERNAL_NAME);
    let without_node_port = |port| ServicePort {
        node_port: None,
        ..port
    };
    let ports = spec
        .ports
        .map(|ports| ports.into_iter().map(without_node_port));

    Service {
        metadata: copy_metadata(binding, original.name(), original),
        spec: Some(ServiceSpec {
            type_: Some(if is_alias { EXTERNAL_NAME } else { "ClusterIP" }.into()),
            external_name: spec.external_name.filter(|_| is_alias),
            cluster_ip: spec.cluster_ip.filter(|address| address == HEADLESS),
            ports: ports.map(Iterator::collect),
            selector: spec.selector,
            publish_not_ready_addresses: spec.publish_not_ready_addresses,
            session_affinity: spec.session_affinity,
            session_affinity_config: spec.session_affinity_config,
            ..ServiceSpec::default()
        }),
        status: None,
    }
}

/// The endpoints of a slice that are on the host's own nodes. `None` if there are none, or no route.
pub fn slice(
    binding: &str,
    original: &EndpointSlice,
    settings: &LendingSettings,
) -> Option<EndpointSlice> {
    if settings.routed_cidrs.is_empty() {
        return None;
    }
    let all = original.endpoints.iter();
    let endpoints: Vec<_> = all
        .filter(|endpoint| is_on_the_host(endpoint, settings))
        .map(|endpoint| Endpoint {
            addresses: endpoint.addresses.clone(),
            conditions: endpoint.conditions.clone(),
            hostname: endpoint.hostname.clone(),
            ..Endpoint::default()
        })
        .collect();
    if endpoints.is_empty() {
        return None;
    }

    let mut metadata = copy_metadata(binding, &copy_name(original.name()), original);
    metadata
        .labels
        .get_or_insert_default()
        .extend(labels::from_pairs([
            (SERVICE_NAME_LABEL, original.label(SERVICE_NAME_LABEL)?),
            ("endpointslice.kubernetes.io/managed-by", "tapestry.io"),
        ]));
    Some(EndpointSlice {
        metadata,
        address_type: original.address_type.clone(),
        endpoints,
        ports: original.ports.clone(),
    })
}

/// The bound cluster finds its own pods by the selector, and has no route to another binding's.
fn is_on_the_host(endpoint: &Endpoint, settings: &LendingSettings) -> bool {
    let node = endpoint.node_name.as_deref().unwrap_or_default();
    let mut addresses = endpoint.addresses.iter();
    !is_virtual_node(node) && !addresses.any(|address| settings.is_routed(address))
}
