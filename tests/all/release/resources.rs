//! An API server with today's CRDs accepts each frozen resource, and drops none of its fields.
//!
//! A dry run of a create would ignore status, so each resource is really made. That happens in an
//! API server of the test's own, where no controller can act on it.

use serde_json::{Value, json};

use super::{
    fixtures::{Release, file_name, read_json, todays_output},
    superset::differences,
};
use crate::harness::{ExtraCluster, Json, Kube, try_run};

#[tokio::test]
async fn the_crds_accept_the_resources_of_each_release() {
    let cluster = ExtraCluster::start().await;
    let arguments = ["--kubeconfig", cluster.path.as_str(), "create", "-f", "-"];
    let crds = todays_output(&["crds"]);
    try_run("kubectl", &arguments, &crds).await.unwrap();

    for release in Release::all() {
        let mut breaking_changes = Vec::new();
        for file in release.files("resources") {
            let name = file_name(&file);
            let frozen = read_json(&file);
            let stored = match store(&cluster.kube, &frozen).await {
                Ok(stored) => stored,
                Err(error) => panic!("{name} of {} is refused: {error}", release.name),
            };

            for part in ["spec", "status"] {
                let place = format!("{name} {part}");
                breaking_changes.extend(differences(&place, &frozen[part], &stored[part]));
            }
        }
        release.assert_compatible(&breaking_changes);
    }
}

/// Writes a resource and its status, deletes it again, and gives what the API server had stored.
async fn store(kube: &Kube, frozen: &Value) -> Result<Value, kube::Error> {
    let metadata = &frozen["metadata"];
    if let Some(namespace) = metadata["namespace"].as_str() {
        kube.namespace(namespace).await;
    }
    let collection = collection_path(frozen);
    kube.until(&collection, "the CRD is served", Value::is_object)
        .await;

    // Without the server's own metadata, and without the finalizer that would hold the delete.
    let mut resource = frozen.clone();
    resource["metadata"] = json!({
        "name": metadata["name"],
        "labels": metadata["labels"],
        "annotations": metadata["annotations"],
    });
    let create_path = format!("{collection}?fieldValidation=Strict");
    let mut created = kube.call("POST", &create_path, &resource).await?;

    created["status"] = frozen["status"].clone();
    let path = format!("{collection}/{}", metadata["name"].text());
    let status_path = format!("{path}/status?fieldValidation=Strict");
    let stored = kube.call("PUT", &status_path, &created).await?;

    kube.delete(&path).await;
    Ok(stored)
}

fn collection_path(resource: &Value) -> String {
    let api_version = resource["apiVersion"].text();
    let plural = format!("{}s", resource["kind"].text().to_lowercase());
    match resource["metadata"]["namespace"].as_str() {
        Some(namespace) => format!("/apis/{api_version}/namespaces/{namespace}/{plural}"),
        None => format!("/apis/{api_version}/{plural}"),
    }
}
