//! What helps an admin to find a binding's mistakes: trials of a kubeconfig, and `MountAdvisory`.

use super::steps::bind;
use crate::harness::*;

#[tokio::test]
async fn a_kubeconfig_is_tried_apart_from_the_binding_and_a_wrong_mount_namespace_shows() {
    let (tapestry, edge) = tokio::join!(Tapestry::start(), ExtraCluster::start());
    let kubeconfig = edge.kubeconfig().await;
    let open = json!({"allowedNamespaces": [tapestry.namespace]});
    let path = bind(&tapestry, &tapestry.prefix, &kubeconfig, open).await;
    let before = tapestry.get(&path).await;
    assert!(before.condition("MountAdvisory").is_null());

    let trial_path = format!("{path}/try-kubeconfig");
    let try_kubeconfig = async |text: String| {
        let body = json!({"kubeconfig": text});
        tapestry.call("POST", &trial_path, body).await
    };
    let works = try_kubeconfig(kubeconfig.to_string()).await.expect(200);
    assert_eq!(works["warnings"], json!([]));

    let mut revoked = kubeconfig.clone();
    revoked["users"][0]["user"]["token"] = json!("revoked");
    let of_the_host = std::fs::read_to_string(variable("KUBECONFIG")).unwrap();
    let refusals = [
        (revoked.to_string(), "refuses the credential"),
        (of_the_host, "leads to another cluster"),
        ("clusters: [".into(), "invalid kubeconfig"),
    ];
    for (text, cause) in refusals {
        let problem = try_kubeconfig(text).await.expect(422);
        assert_eq!(problem["errors"][0]["pointer"], "/kubeconfig");
        assert!(problem.mentions(cause), "{problem}");
    }
    assert_eq!(tapestry.get(&path).await["metadata"], before["metadata"]);

    // This credential may not read namespaces, and an administrator's may.
    let mistyped = json!({"mountNamespace": "mistyped"});
    tapestry.change(&path, mistyped).await;
    let binding = tapestry.get(&path).await;
    assert_eq!(
        binding.condition("MountAdvisory")["reason"],
        "MissingRights"
    );
    let of_an_administrator = std::fs::read_to_string(&edge.path).unwrap();
    let works = try_kubeconfig(of_an_administrator).await.expect(200);
    assert!(works.mentions("mistyped does not exist"), "{works}");

    let corrected = json!({"mountNamespace": "tapestry"});
    tapestry.change(&path, corrected).await;
    let binding = tapestry.get(&path).await;
    assert!(binding.condition("MountAdvisory").is_null());
}
