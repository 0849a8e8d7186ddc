//! Where backups are stored.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{fault::Faults, text};

/// The CEL twin of the first rule in [`Destination::check`].
pub const MATCHES_TYPE: &str = "has(self.s3) == (self.storageType == 'S3') && has(self.gcs) == (self.storageType == 'GCS') && has(self.local) == (self.storageType == 'Local')";
pub const MISMATCHED_TYPE: &str =
    "needs the section that it names (s3, gcs or local), and no other";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum StorageType {
    S3,
    #[serde(rename = "GCS")]
    Gcs,
    Local,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Destination {
    /// Which of `s3`, `gcs` and `local` is used.
    pub storage_type: StorageType,
    pub s3: Option<S3Storage>,
    pub gcs: Option<GcsStorage>,
    pub local: Option<LocalStorage>,
}

/// A bucket of Amazon S3, or of a store that speaks its protocol.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct S3Storage {
    /// The bucket. It must exist.
    #[schemars(transform = text::bucket)]
    pub bucket: String,
    /// The bucket's region. The default is `us-east-1`.
    #[schemars(transform = text::identifier)]
    pub region: Option<String>,
    /// The store's URL. The default is Amazon's.
    #[schemars(transform = text::endpoint)]
    pub endpoint: Option<String>,
    /// A prefix for the objects' keys.
    #[schemars(transform = text::path)]
    pub path: Option<String>,
    /// A Secret whose `ca.crt` vouches for the endpoint.
    #[schemars(transform = text::object_name)]
    pub ca_secret: Option<String>,
    /// A Secret with `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`.
    #[schemars(transform = text::object_name)]
    pub credentials_secret: Option<String>,
    /// In place of keys, a service account with a workload identity.
    #[schemars(transform = text::object_name)]
    pub service_account_name: Option<String>,
}

/// A bucket of Google Cloud Storage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GcsStorage {
    /// The bucket. It must exist.
    #[schemars(transform = text::bucket)]
    pub bucket: String,
    /// A prefix for the objects' keys.
    #[schemars(transform = text::path)]
    pub path: Option<String>,
    /// The store's URL. The default is Google's.
    #[schemars(transform = text::endpoint)]
    pub endpoint: Option<String>,
    /// A Secret whose `credentials.json` is a service account's key.
    #[schemars(transform = text::object_name)]
    pub credentials_secret: Option<String>,
    /// In place of a key, a service account with a workload identity.
    #[schemars(transform = text::object_name)]
    pub service_account_name: Option<String>,
}

/// A volume in the same namespace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LocalStorage {
    /// The PersistentVolumeClaim.
    #[schemars(transform = text::object_name)]
    pub claim_name: String,
    /// A folder on the volume.
    #[schemars(transform = text::path)]
    pub path: Option<String>,
}

/// One stored snapshot.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = [{"rule": MATCHES_TYPE, "fieldPath": ".storageType", "message": MISMATCHED_TYPE}]))]
pub struct Location {
    #[serde(flatten)]
    pub destination: Destination,
    /// The object's key, below `path` if that is set.
    #[schemars(transform = text::path, length(min = 1))]
    pub object: String,
}

impl Destination {
    pub fn service_account(&self) -> Option<&str> {
        let s3 = self
            .s3
            .as_ref()
            .and_then(|s3| s3.service_account_name.as_deref());
        s3.or(self
            .gcs
            .as_ref()
            .and_then(|gcs| gcs.service_account_name.as_deref()))
    }

    pub fn credentials_secret(&self) -> Option<&str> {
        let s3 = self
            .s3
            .as_ref()
            .and_then(|s3| s3.credentials_secret.as_deref());
        s3.or(self
            .gcs
            .as_ref()
            .and_then(|gcs| gcs.credentials_secret.as_deref()))
    }

    fn section(&self) -> &'static str {
        match self.storage_type {
            StorageType::S3 => "s3",
            StorageType::Gcs => "gcs",
            StorageType::Local => "local",
        }
    }

    pub fn check(&self, pointer: &str, faults: &mut Faults) {
        let given = [
            (StorageType::S3, self.s3.is_some()),
            (StorageType::Gcs, self.gcs.is_some()),
            (StorageType::Local, self.local.is_some()),
        ];
        let matches = given
            .into_iter()
            .all(|(storage_type, given)| given == (storage_type == self.storage_type));
        faults.require(matches, &format!("{pointer}/storageType"), MISMATCHED_TYPE);
        let section = format!("{pointer}/{}", self.section());
        let both = self.service_account().is_some() && self.credentials_secret().is_some();
        faults.require(
            !both,
            &section,
            "takes credentialsSecret or serviceAccountName, not both",
        );
        let endpoint = self
            .s3
            .as_ref()
            .and_then(|s3| s3.endpoint.as_ref())
            .or(self.gcs.as_ref().and_then(|gcs| gcs.endpoint.as_ref()));
        let valid = endpoint.is_none_or(|endpoint| url::Url::parse(endpoint).is_ok());
        faults.require(
            valid,
            &format!("{section}/endpoint"),
            "must be a URL such as https://s3.example.com:9000",
        );
    }

    /// Tenants share a bound cluster's mount namespace, so nothing there may be named.
    pub fn check_on_bound_cluster(&self, pointer: &str, faults: &mut Faults) {
        faults.require(
            self.local.is_none(),
            &format!("{pointer}/storageType"),
            "a cluster with a placement cannot use Local storage; use S3 or GCS",
        );
        let field = format!("{pointer}/{}/serviceAccountName", self.section());
        faults.require(
            self.service_account().is_none(),
            &field,
            "a cluster with a placement cannot use a service account; use credentialsSecret",
        );
    }
}

impl Location {
    /// The object's whole key in its bucket or volume.
    pub fn key(&self) -> String {
        let Destination { s3, gcs, local, .. } = &self.destination;
        let paths = [
            s3.as_ref().map(|s3| &s3.path),
            gcs.as_ref().map(|gcs| &gcs.path),
            local.as_ref().map(|local| &local.path),
        ];
        let parts = paths.into_iter().flatten().flatten().chain([&self.object]);
        parts
            .flat_map(|part| part.split('/'))
            .filter(|segment| !segment.is_empty())
            .collect::<Vec<_>>()
            .join("/")
    }

    pub fn url(&self) -> String {
        let root = match &self.destination {
            Destination { s3: Some(s3), .. } => format!("s3://{}", s3.bucket),
            Destination { gcs: Some(gcs), .. } => format!("gs://{}", gcs.bucket),
            Destination { local, .. } => format!(
                "pvc://{}",
                local.as_ref().map_or("", |local| &local.claim_name)
            ),
        };
        format!("{root}/{}", self.key())
    }
}
