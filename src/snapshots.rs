//! Compares the objects that Tapestry builds with the snapshots in `tests/snapshots`.
//!
//! Each file there has what is `given`, and the `objects` that follow from it. After a change that is
//! meant, `UPDATE_SNAPSHOTS=1 cargo test --lib snapshot` rewrites the objects; read the diff.

use std::{fs, path::Path};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{
    k8s::owner::{Namespaced, with_content_hash},
    model::object::{CustomResource, Spec},
};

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

pub fn resource<S: Spec>(given: &Value) -> CustomResource<S> {
    CustomResource::read(&parse(given)).unwrap()
}

/// An object of a resource's own, as it is sent to Kubernetes.
pub fn as_sent<K: Namespaced>(object: K) -> Value {
    json!(with_content_hash(&object))
}
