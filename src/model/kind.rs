//! The kinds that Tapestry records, and the key that names one resource.

use std::fmt;

use kube::core::ApiResource;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Kind {
    ClusterBinding,
    EtcdCluster,
    EtcdBackup,
    EtcdRestore,
    EtcdUser,
    BackupStore,
    TenantPolicy,
    /// A Kubernetes Secret that was put through REST.
    Secret,
}

impl Kind {
    /// The kinds that have a CRD.
    pub const CUSTOM: [Self; 7] = [
        Self::ClusterBinding,
        Self::EtcdCluster,
        Self::EtcdBackup,
        Self::EtcdRestore,
        Self::EtcdUser,
        Self::BackupStore,
        Self::TenantPolicy,
    ];
    pub const ALL: [Self; 8] = [
        Self::ClusterBinding,
        Self::EtcdCluster,
        Self::EtcdBackup,
        Self::EtcdRestore,
        Self::EtcdUser,
        Self::BackupStore,
        Self::TenantPolicy,
        Self::Secret,
    ];

    pub const fn name(self) -> &'static str {
        match self {
            Self::ClusterBinding => "ClusterBinding",
            Self::EtcdCluster => "EtcdCluster",
            Self::EtcdBackup => "EtcdBackup",
            Self::EtcdRestore => "EtcdRestore",
            Self::EtcdUser => "EtcdUser",
            Self::BackupStore => "BackupStore",
            Self::TenantPolicy => "TenantPolicy",
            Self::Secret => "Secret",
        }
    }

    pub const fn plural(self) -> &'static str {
        match self {
            Self::ClusterBinding => "clusterbindings",
            Self::EtcdCluster => "etcdclusters",
            Self::EtcdBackup => "etcdbackups",
            Self::EtcdRestore => "etcdrestores",
            Self::EtcdUser => "etcdusers",
            Self::BackupStore => "backupstores",
            Self::TenantPolicy => "tenantpolicies",
            Self::Secret => "secrets",
        }
    }

    pub const fn short_name(self) -> Option<&'static str> {
        match self {
            Self::ClusterBinding => Some("cb"),
            Self::EtcdCluster => Some("etcd"),
            _ => None,
        }
    }

    pub const fn api_version(self) -> &'static str {
        match self {
            Self::ClusterBinding => "cloud.tencent.com/v1beta1",
            Self::Secret => "v1",
            Self::EtcdCluster | Self::EtcdBackup | Self::EtcdRestore | Self::EtcdUser => {
                "etcd.etcd.io/v1alpha1"
            }
            Self::BackupStore | Self::TenantPolicy => "tapestry.io/v1alpha1",
        }
    }

    /// The group of a Secret is empty.
    pub fn group_and_version(self) -> (&'static str, &'static str) {
        let api_version = self.api_version();
        api_version.split_once('/').unwrap_or(("", api_version))
    }

    pub const fn finalizer(self) -> Option<&'static str> {
        match self {
            Self::ClusterBinding => Some("clusterbinding.cloud.tencent.com/finalizer"),
            Self::Secret => None,
            Self::EtcdCluster | Self::EtcdBackup | Self::EtcdRestore | Self::EtcdUser => {
                Some("etcd.etcd.io/finalizer")
            }
            Self::BackupStore | Self::TenantPolicy => Some("tapestry.io/finalizer"),
        }
    }

    pub const fn is_namespaced(self) -> bool {
        !matches!(
            self,
            Self::ClusterBinding | Self::BackupStore | Self::TenantPolicy
        )
    }

    /// The name of several, as in `listTenantPolicies`.
    pub fn plural_name(self) -> String {
        match self {
            Self::TenantPolicy => "TenantPolicies".into(),
            _ => format!("{self}s"),
        }
    }

    /// The field that carries a resource in the change feed: its kind, with a small first letter.
    pub fn field_name(self) -> String {
        let (first, rest) = self.name().split_at(1);
        first.to_lowercase() + rest
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    pub fn api_resource(self) -> ApiResource {
        let (group, version) = self.group_and_version();
        ApiResource {
            group: group.into(),
            version: version.into(),
            api_version: self.api_version().into(),
            kind: self.name().into(),
            plural: self.plural().into(),
        }
    }

    /// `namespace` is ignored if this kind has none.
    pub fn key(self, namespace: &str, name: &str) -> Key {
        let namespace = if self.is_namespaced() { namespace } else { "" };
        Key {
            kind: self,
            namespace: namespace.into(),
            name: name.into(),
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Names a resource. The namespace of a cluster-scoped one is empty.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub kind: Kind,
    pub namespace: String,
    pub name: String,
}

impl Key {
    /// The form kept in the owner annotation.
    pub fn path(&self) -> String {
        format!("{}/{}/{}", self.kind, self.namespace, self.name)
    }

    pub fn from_path(path: &str) -> Option<Self> {
        let (kind, rest) = path.split_once('/')?;
        let (namespace, name) = rest.split_once('/')?;
        Some(Kind::named(kind)?.key(namespace, name))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => write!(f, "{} {}", self.kind, self.name),
            namespace => write!(f, "{} {namespace}/{}", self.kind, self.name),
        }
    }
}
