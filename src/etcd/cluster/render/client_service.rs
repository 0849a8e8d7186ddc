//! The Service that clients use. It selects the voters of one etcd cluster, and nobody before that
//! has formed or while a restore switches to another.

use k8s_openapi::api::core::v1::{Service, ServicePort, ServiceSpec};

use super::selectors;
use crate::{
    dial::CLIENT_PORT,
    etcd::cluster::{names::Names, record::Record},
    k8s::owner::Owner,
    model::cluster::ServiceType,
};

pub fn client_service(owner: &Owner, names: &Names, record: &Record) -> Service {
    let settings = record.spec.service.clone().unwrap_or_default();
    let service_type = match settings.r#type {
        ServiceType::ClusterIP => "ClusterIP",
        ServiceType::NodePort => "NodePort",
        ServiceType::LoadBalancer => "LoadBalancer",
    };
    let source_ranges = settings.load_balancer_source_ranges;
    // While a restore switches over, the selector matches no pod, so no client reaches the old data.
    let serving_cluster = if record.is_switching() {
        None
    } else {
        record.cluster_id
    };
    Service {
        metadata: owner.annotated_metadata(&names.client_service, settings.annotations),
        spec: Some(ServiceSpec {
            type_: Some(service_type.into()),
            selector: Some(selectors::voters(owner, serving_cluster)),
            ports: Some(vec![ServicePort {
                name: Some("client".into()),
                port: CLIENT_PORT.into(),
                node_port: settings.node_port,
                ..ServicePort::default()
            }]),
            load_balancer_source_ranges: (!source_ranges.is_empty()).then_some(source_ranges),
            ..ServiceSpec::default()
        }),
        status: None,
    }
}
