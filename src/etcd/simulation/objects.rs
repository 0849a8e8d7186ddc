//! The objects of the modelled Kubernetes clusters, with every version that they have had.

use std::{
    cell::Cell,
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

pub const CLAIMS: &str = "persistentvolumeclaims";
pub const CONFIG_MAPS: &str = "configmaps";
pub const JOBS: &str = "jobs";
pub const PODS: &str = "pods";
pub const SECRETS: &str = "secrets";
pub const SERVICES: &str = "services";
pub const STATEFUL_SETS: &str = "statefulsets";
pub const BINDINGS: &str = "clusterbindings";
pub const CLUSTERS: &str = "etcdclusters";
pub const BACKUPS: &str = "etcdbackups";
pub const RESTORES: &str = "etcdrestores";
pub const PLURALS: [&str; 12] = [
    CLAIMS,
    CONFIG_MAPS,
    JOBS,
    PODS,
    SECRETS,
    SERVICES,
    STATEFUL_SETS,
    "poddisruptionbudgets",
    BINDINGS,
    CLUSTERS,
    BACKUPS,
    RESTORES,
];
/// The bound cluster's mount namespace. Every other namespace is on the host.
pub const MOUNT: &str = "mount";

thread_local! {
    static NOW: Cell<Timestamp> = const { Cell::new(Timestamp::UNIX_EPOCH) };
}

pub fn now() -> Timestamp {
    NOW.get()
}

pub fn reset_clock() {
    NOW.set(Timestamp::constant(1_800_000_000, 0));
}

pub fn let_time_pass(duration: SignedDuration) {
    NOW.set(now() + duration);
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Path {
    pub plural: &'static str,
    pub namespace: String,
    pub name: String,
}

pub fn path(plural: &'static str, namespace: &str, name: &str) -> Path {
    Path {
        plural,
        namespace: namespace.into(),
        name: name.into(),
    }
}

impl Path {
    pub fn is_custom(&self) -> bool {
        matches!(self.plural, BINDINGS | CLUSTERS | BACKUPS | RESTORES)
    }
}

pub struct Object {
    pub path: Path,
    pub json: Value,
    text: OnceLock<String>,
}

impl Object {
    pub fn text(&self) -> &str {
        self.text
            .get_or_init(|| serde_json::to_string(&self.json).unwrap())
    }

    /// The string at a JSON pointer; empty if there is none.
    pub fn at(&self, pointer: &str) -> &str {
        let value = pointer
            .split('/')
            .skip(1)
            .fold(&self.json, |value, key| &value[key]);
        value.as_str().unwrap_or_default()
    }

    pub fn uid(&self) -> &str {
        self.at("/metadata/uid")
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.json["metadata"]["annotations"][key].as_str()
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.json["metadata"]["labels"][key].as_str()
    }

    pub fn is_terminating(&self) -> bool {
        !self.at("/metadata/deletionTimestamp").is_empty()
    }

    pub fn id(&self) -> &str {
        self.annotation("tapestry.io/id").unwrap_or(self.uid())
    }

    pub fn condition(&self, r#type: &str) -> &Value {
        let mut conditions = self.json["status"]["conditions"]
            .as_array()
            .into_iter()
            .flatten();
        conditions
            .find(|condition| condition["type"] == r#type)
            .unwrap_or(&Value::Null)
    }

    /// The record, if this is its ConfigMap.
    pub fn record(&self) -> Option<Value> {
        serde_json::from_str(self.json["data"]["record.json"].as_str()?).ok()
    }

    /// The namespace of the resource that Tapestry made the object for.
    pub fn tenant(&self) -> &str {
        let owner = self
            .annotation("tapestry.io/owner")
            .and_then(|owner| owner.split('/').nth(1));
        owner.unwrap_or(&self.path.namespace)
    }
}

/// What a watch reports.
pub struct Change {
    pub object: Arc<Object>,
    pub is_deleted: bool,
    pub version: u64,
}

pub type Contents = BTreeMap<Path, Arc<Object>>;

#[derive(Default)]
pub struct Objects {
    pub contents: Contents,
    /// Every change so far, oldest first.
    pub changes: Vec<Change>,
}

impl Objects {
    pub fn get(&self, path: &Path) -> Option<Arc<Object>> {
        self.contents.get(path).cloned()
    }

    pub fn list(&self, plural: &'static str, namespace: &str) -> Vec<Arc<Object>> {
        let from = self.contents.range(path(plural, namespace, "")..);
        let within = from.take_while(|(path, _)| {
            path.plural == plural && (namespace.is_empty() || path.namespace == namespace)
        });
        within.map(|(_, object)| object.clone()).collect()
    }

    /// No object has version 1, which an apply names to create only.
    fn next_version(&self) -> u64 {
        self.changes.len() as u64 + 2
    }

    /// Stores an object, with what the API server adds. One that is left without finalizers goes.
    pub fn put(&mut self, path: &Path, mut json: Value) -> Arc<Object> {
        let old = self.get(path);
        if let Some(old) = &old {
            json["metadata"]["resourceVersion"] = old.json["metadata"]["resourceVersion"].clone();
            if json == old.json {
                return old.clone();
            }
        }
        let version = self.next_version();
        let is_new_spec = old
            .as_ref()
            .is_some_and(|old| old.json["spec"] != json["spec"]);
        let generation = old.and_then(|old| old.json["metadata"]["generation"].as_i64());
        let metadata = &mut json["metadata"];
        let generation = generation.or(metadata["generation"].as_i64()).unwrap_or(1);
        metadata["generation"] = json!(generation + i64::from(is_new_spec));
        metadata["name"] = json!(path.name);
        metadata["namespace"] = json!(path.namespace);
        metadata["resourceVersion"] = json!(version.to_string());
        if metadata["uid"].is_null() {
            metadata["uid"] = json!(format!("uid-{version}"));
            metadata["creationTimestamp"] = json!(now());
        }

        let has_finalizers = metadata
            .get("finalizers")
            .is_some_and(|list| list != &json!([]));
        let object = Arc::new(Object {
            path: path.clone(),
            json,
            text: OnceLock::new(),
        });
        let is_deleted = object.is_terminating() && !has_finalizers;
        if is_deleted {
            self.contents.remove(path);
        } else {
            self.contents.insert(path.clone(), object.clone());
        }
        self.changes.push(Change {
            object: object.clone(),
            is_deleted,
            version,
        });
        object
    }

    /// A merge patch. Nothing happens if there is no such object.
    pub fn patch(&mut self, path: &Path, patch: &Value) -> Option<Arc<Object>> {
        let mut json = self.get(path)?.json.clone();
        json_patch::merge(&mut json, patch);
        Some(self.put(path, json))
    }

    /// A delete as a user makes it. The kubelet releases pods and claims.
    pub fn delete(&mut self, path: &Path) {
        if self
            .get(path)
            .is_some_and(|object| !object.is_terminating())
        {
            let mut patch = json!({"metadata": {"deletionTimestamp": now()}});
            if matches!(path.plural, PODS | CLAIMS) {
                patch["metadata"]["finalizers"] = json!(["kubelet"]);
            }
            self.patch(path, &patch);
        }
    }

    /// Takes an object away, whatever its finalizers.
    pub fn remove(&mut self, path: &Path) {
        if let Some(object) = self.contents.remove(path) {
            let version = self.next_version();
            self.changes.push(Change {
                object,
                is_deleted: true,
                version,
            });
        }
    }
}
