//! The headless Service that gives each member its DNS name, even before it is ready.

use k8s_openapi::api::core::v1::{Service, ServicePort, ServiceSpec};

use super::{flags::PORTS, selectors};
use crate::{etcd::cluster::names::Names, k8s::owner::Owner};

pub fn peer_service(owner: &Owner, names: &Names) -> Service {
    let ports = PORTS.map(|(name, port)| ServicePort {
        name: Some(name.into()),
        port: port.into(),
        ..ServicePort::default()
    });
    Service {
        metadata: owner.metadata(&names.prefix),
        spec: Some(ServiceSpec {
            cluster_ip: Some("None".into()),
            publish_not_ready_addresses: Some(true),
            selector: Some(selectors::all_members(owner)),
            ports: Some(ports.into()),
            ..ServiceSpec::default()
        }),
        status: None,
    }
}
