//! The objects that a cluster's members share.

use base64::{Engine, prelude::BASE64_STANDARD};
use k8s_openapi::api::{
    core::v1::{ConfigMap, Secret, Service},
    policy::v1::PodDisruptionBudget,
};
use serde_json::{Value, json};

use super::{APP, PORTS, VOTER};
use crate::{
    etcd::{
        cluster::{
            names::Names,
            record::{Record, hex},
        },
        dial::CLIENT_PORT,
        pki::Certificates,
    },
    k8s::owned::{Owner, Rendered},
    model::{cluster_status::client_secret_name, marks},
};

/// The key under which a Secret holds the CAs or certificates whole.
pub const WHOLE: &str = "tapestry.json";

/// etcd reads these only on an empty volume, and the kubelet reads them anew at each start of the
/// container. Once a member has started, it is told of no peer and of an existing cluster: if its
/// volume is then wiped, it stops, where it would have rejoined without its promises or begun anew.
pub fn bootstrap(owner: &Owner, names: &Names, record: &Record) -> Rendered {
    let entry = |name: &str| format!("{name}={}", names.peer_url(name));
    let everyone = record
        .members
        .iter()
        .map(|member| entry(&member.name))
        .collect::<Vec<_>>()
        .join(",");
    let is_new = record.cluster_id.is_none() && !record.awaits_restore;
    let mut data = marks::labels([
        ("state", if is_new { "new" } else { "existing" }),
        ("token", &record.token),
    ]);
    data.extend(record.members.iter().map(|member| {
        (
            member.name.clone(),
            if member.started && !is_new {
                entry(&member.name)
            } else {
                everyone.clone()
            },
        )
    }));
    data.extend(
        record
            .seed()
            .map(|seed| (seed.name.clone(), entry(&seed.name))),
    );
    owner.render::<ConfigMap>(&names.bootstrap(), json!({"data": data}))
}

pub fn peer_service(owner: &Owner, names: &Names) -> Rendered {
    let spec = json!({
        "clusterIP": "None",
        "publishNotReadyAddresses": true,
        "selector": {marks::INSTANCE: owner.instance, APP.0: APP.1},
        "ports": PORTS.map(|(name, port)| json!({"name": name, "port": port})),
    });
    owner.render::<Service>(&names.prefix, json!({"spec": spec}))
}

fn voters(owner: &Owner, cluster_id: Option<u64>) -> Value {
    json!({marks::INSTANCE: owner.instance, VOTER: cluster_id.map_or("none".into(), hex)})
}

pub fn client_service(owner: &Owner, names: &Names, record: &Record) -> Rendered {
    let service = record.spec.service.clone().unwrap_or_default();
    let spec = json!({
        "type": service.r#type,
        "selector": voters(owner, record.cluster_id.filter(|_| !record.is_switching())),
        "ports": [{"name": "client", "port": CLIENT_PORT}],
        "loadBalancerSourceRanges": Some(service.load_balancer_source_ranges).filter(|ranges| !ranges.is_empty()),
    });
    owner.render::<Service>(
        &names.client_service,
        json!({"metadata": {"annotations": service.annotations}, "spec": spec}),
    )
}

pub fn disruption_budget(owner: &Owner, names: &Names, record: &Record) -> Rendered {
    let quorum = record.members.iter().filter(|member| member.voter).count() / 2 + 1;
    let spec = json!({"minAvailable": quorum, "selector": {"matchLabels": voters(owner, record.cluster_id)}});
    owner.render::<PodDisruptionBudget>(&names.prefix, json!({"spec": spec}))
}

pub fn secret<const N: usize>(
    owner: &Owner,
    name: &str,
    r#type: &str,
    files: [(&str, &str); N],
) -> Rendered {
    let data: Value = files
        .into_iter()
        .map(|(file, text)| (file, BASE64_STANDARD.encode(text)))
        .collect();
    owner.render::<Secret>(name, json!({"type": r#type, "data": data}))
}

pub fn member_certificates(owner: &Owner, names: &Names, all: &Certificates) -> Rendered {
    let files = [
        ("server.crt", all.server.certificate.as_str()),
        ("server.key", &all.server.key),
        ("peer.crt", &all.peer.certificate),
        ("peer.key", &all.peer.key),
        ("client-ca.crt", &all.trust.client),
        ("peer-ca.crt", &all.trust.peer),
        (WHOLE, &json!(all).to_string()),
    ];
    secret(owner, &names.certificates(), "Opaque", files)
}

pub fn client_certificate(owner: &Owner, all: &Certificates) -> Rendered {
    let files = [
        ("ca.crt", all.trust.client.as_str()),
        ("tls.crt", &all.client.certificate),
        ("tls.key", &all.client.key),
    ];
    secret(
        owner,
        &client_secret_name(&owner.cluster),
        "kubernetes.io/tls",
        files,
    )
}
