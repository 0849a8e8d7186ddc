//! The keys of a runner's queue. Each names an object as the host knows it.

use std::fmt;

use crate::{capacity::ObjectPath, k8s::queue::WorkKey, model::metadata::HasMetadata};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Subject {
    Pod,
    ConfigMap,
    Secret,
    Service,
    Claim,
    Volume,
    /// By its name in the bound cluster.
    StorageClass,
    /// An event of the bound cluster.
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Work {
    pub subject: Subject,
    pub namespace: String,
    pub name: String,
}

impl Subject {
    pub fn named(self, namespace: &str, name: &str) -> Work {
        Work {
            subject: self,
            namespace: namespace.into(),
            name: name.into(),
        }
    }

    pub fn of(self, object: &impl HasMetadata) -> Work {
        self.named(object.namespace(), object.name())
    }
}

impl Work {
    pub fn path(&self) -> ObjectPath {
        ObjectPath::new(&self.namespace, &self.name)
    }
}

impl WorkKey for Work {
    fn tenant(&self) -> &str {
        &self.namespace
    }
}

impl fmt::Display for Work {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => write!(f, "{:?} {}", self.subject, self.name),
            namespace => write!(f, "{:?} {namespace}/{}", self.subject, self.name),
        }
    }
}
