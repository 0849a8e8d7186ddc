//! Compares the objects that Tapestry builds with the snapshots in `tests/snapshots`.
//!
//! Each file there has what is `given`, and the `objects` that follow from it. After a change that is
//! meant, `UPDATE_SNAPSHOTS=1 cargo test --lib snapshot` rewrites the objects; read the diff.

use std::{fs, path::Path};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::model::object::{Object, Spec};

/// Checks every snapshot in a folder. The order of the objects does not matter.
pub fn check(folder: &str, build: impl Fn(&Value) -> Vec<Value>) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/snapshots");
    let files: Vec<_> = fs::read_dir(root.join(folder)).unwrap().collect();
    assert!(!files.is_empty(), "{folder} has no snapshots");

    for file in files {
        let path = file.unwrap().path();
        let mut snapshot: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        let mut built = build(&snapshot["given"]);
        built.sort_by_key(title);

        if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
            snapshot["objects"] = json!(built);
            fs::write(&path, format!("{snapshot:#}\n")).unwrap();
        }
        let expected = snapshot["objects"].as_array().unwrap();
        let titles = |objects: &[Value]| Vec::from_iter(objects.iter().map(title));
        assert_eq!(titles(&built), titles(expected), "in {}", path.display());
        for (built, expected) in built.iter().zip(expected) {
            let changes = json_patch::diff(expected, built);
            let place = format!("{} in {}", title(built), path.display());
            assert!(changes.is_empty(), "{place} has changed: {changes:#}");
        }
    }
}

fn title(object: &Value) -> String {
    format!("{} {}", object["kind"], object["metadata"]["name"])
}

pub fn parse<T: DeserializeOwned>(given: &Value) -> T {
    T::deserialize(given).unwrap()
}

pub fn resource<S: Spec>(given: &Value) -> Object<S> {
    Object::read(&parse(given)).unwrap()
}

/// Runs `act` against a stand-in API server, and gives the objects that it wrote.
pub fn written(act: impl AsyncFnOnce(std::sync::Arc<crate::k8s::host::Host>)) -> Vec<Value> {
    let writes = std::sync::Arc::new(parking_lot::Mutex::new(Vec::new()));
    let log = writes.clone();
    let server = tower::service_fn(move |request: http::Request<kube::client::Body>| {
        let log = log.clone();
        async move {
            let (parts, body) = request.into_parts();
            let answer = if parts.method == http::Method::GET {
                read(&parts.uri)
            } else {
                let mut object: Value =
                    serde_json::from_slice(&body.collect_bytes().await.unwrap()).unwrap();
                if parts.method == http::Method::PATCH {
                    object["metadata"]
                        .as_object_mut()
                        .unwrap()
                        .remove("resourceVersion");
                }
                log.lock().push(object.clone());
                Some(object)
            };
            let status = if answer.is_some() { 200 } else { 404 };
            let missing = json!({"status": "Failure", "reason": "NotFound", "code": 404});
            let body = kube::client::Body::from(answer.unwrap_or(missing).to_string().into_bytes());
            http::Response::builder().status(status).body(body)
        }
    });
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let client = kube::Client::new(server, "default");
        act(crate::k8s::host::Host::new(
            client,
            Default::default(),
            Default::default(),
        ))
        .await;
    });
    writes.lock().clone()
}

fn read(uri: &http::Uri) -> Option<Value> {
    use base64::{Engine, prelude::BASE64_STANDARD};

    if uri
        .query()
        .is_some_and(|query| query.contains("labelSelector"))
    {
        return Some(json!({"metadata": {}, "items": []}));
    }
    let mut segments = uri.path().rsplit('/');
    let name = segments.next()?;
    let keys: &[&str] = match (segments.next()?, name) {
        ("persistentvolumeclaims", "backups") => return Some(json!({"metadata": {}})),
        ("secrets", "s3") => &["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "ca.crt"],
        ("secrets", "gcs") => &["credentials.json"],
        ("secrets", "age") => &["identity"],
        ("secrets", "registry") => &[".dockerconfigjson"],
        ("secrets", name) if name.ends_with("-tls") && !name.contains("client") => {
            let instance = name.split('-').nth(1)?;
            let labels =
                json!({"tapestry.io/managed-by": "tapestry", "tapestry.io/instance": instance});
            let at_rest: Value =
                serde_json::from_str(include_str!("../tests/snapshots/clusters/at-rest.json"))
                    .unwrap();
            let document = BASE64_STANDARD.encode(at_rest["given"]["certificates"].to_string());
            return Some(
                json!({"metadata": {"name": name, "labels": labels}, "data": {"tapestry.json": document}}),
            );
        }
        _ => return None,
    };
    let data: Value = keys
        .iter()
        .map(|key| (*key, BASE64_STANDARD.encode(format!("a {key}"))))
        .collect();
    Some(json!({"metadata": {"name": name}, "data": data}))
}
