use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::render;
use crate::model::{lending::LendingSettings, object::to_json, reason::Reason};

fn object<K: DeserializeOwned>(name: &str, mut rest: Value) -> K {
    json_patch::merge(
        &mut rest,
        &json!({"metadata": {"name": name, "namespace": "a", "uid": "u"}}),
    );
    serde_json::from_value(rest).unwrap()
}

#[test]
fn a_secret_cannot_ask_the_lender_for_a_token() {
    let asking = json!({
        "metadata": {"annotations": {"kubernetes.io/service-account.name": "admin"}},
        "type": "kubernetes.io/service-account-token",
    });
    let copy = to_json(&render::secret("b", object("s", asking)).unwrap());
    assert_eq!(copy["type"], "Opaque");
    assert!(!copy.to_string().contains("admin"));
}

#[test]
fn of_an_etcd_clusters_secrets_only_the_clients_is_copied() {
    let owned = json!({"metadata": {"annotations": {"tapestry.io/owner": "EtcdCluster/a/orders"}}});
    assert!(render::secret("b", object("orders-client-tls", owned.clone())).is_ok());
    let refusal = render::secret("b", object("orders-ca", owned)).unwrap_err();
    assert_eq!(refusal.reason, Reason::SecretNotAllowed);
}

#[test]
fn a_service_takes_no_port_or_address_of_the_lenders() {
    let spec = json!({
        "type": "LoadBalancer",
        "clusterIP": "10.79.0.5",
        "externalIPs": ["10.87.0.1"],
        "loadBalancerIP": "10.87.0.2",
        "selector": {"app": "x"},
        "ports": [{"port": 80, "nodePort": 30080}],
    });
    let copy = render::service("b", &object("s", json!({"spec": spec})));
    let expected = json!({"type": "ClusterIP", "selector": {"app": "x"}, "ports": [{"port": 80}]});
    assert_eq!(to_json(&copy.spec), expected);
}

#[test]
fn only_endpoints_on_the_hosts_own_nodes_are_copied_and_only_with_a_route() {
    let endpoint = |address: &str, node: &str| json!({"addresses": [address], "nodeName": node});
    let slice = object(
        "s-1",
        json!({
            "metadata": {"labels": {"kubernetes.io/service-name": "s"}},
            "addressType": "IPv4",
            "endpoints": [endpoint("10.78.1.2", "node-1"), endpoint("10.99.0.2", "vnode-x"), endpoint("10.88.1.2", "node-1")],
        }),
    );
    let mut settings = LendingSettings::default();
    assert_eq!(render::slice("b", &slice, &settings), None);

    settings.routed_cidrs.push("10.88.0.0/16".into());
    let copy = render::slice("b", &slice, &settings).unwrap();
    assert_eq!(
        to_json(&copy.endpoints),
        json!([{"addresses": ["10.78.1.2"]}])
    );
}
