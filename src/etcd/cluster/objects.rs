//! Reads a cluster's record and Kubernetes objects, always from the API server.

use k8s_openapi::api::{
    apps::v1::StatefulSet,
    batch::v1::Job,
    core::v1::{ConfigMap, PersistentVolumeClaim, Pod, Secret, Service},
    policy::v1::PodDisruptionBudget,
};
use serde::de::DeserializeOwned;

use super::{
    names::{DOCUMENT_KEY, Names, RECORD_KEY},
    record::Record,
};
use crate::{
    etcd::pki::{Identity, InvalidCa},
    k8s::{
        error::explain,
        owned::OwnedObjects,
        secret::{UserSecret, secret_text},
    },
    model::{
        cluster::EtcdCluster,
        metadata::HasMetadata,
        reason::{Cause, Reason},
        status,
    },
};

/// All that one reconcile reads from Kubernetes.
pub struct KubernetesState {
    pub stored: Option<StoredRecord>,
    pub objects: Objects,
    /// The user's CA, where the spec names one.
    pub user_ca: Option<Result<Identity, Cause>>,
}

impl KubernetesState {
    pub fn record(&self) -> Option<&Record> {
        self.stored.as_ref().map(|stored| &stored.record)
    }
}

pub struct StoredRecord {
    pub config_map: ConfigMap,
    pub record: Record,
}

#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("{}", explain(.0))]
    Kubernetes(kube::Error),
    #[error(
        "the ConfigMap {name} is not a record that can be read; delete it, and it is rebuilt from \
         the members"
    )]
    Unreadable { name: String },
}

pub async fn read_record(
    host: &OwnedObjects,
    cluster: &EtcdCluster,
) -> Result<Option<StoredRecord>, RecordError> {
    let name = Names::of_objects(cluster).record();
    let found = host.api::<ConfigMap>().get_opt(&name).await;
    let Some(config_map) = found.map_err(RecordError::Kubernetes)? else {
        return Ok(None);
    };
    match parse_record(&config_map) {
        Some(record) if host.owner.owns(&config_map) => {
            Ok(Some(StoredRecord { config_map, record }))
        }
        _ => Err(RecordError::Unreadable { name }),
    }
}

pub fn parse_record(config_map: &ConfigMap) -> Option<Record> {
    let text = config_map.data.as_ref()?.get(RECORD_KEY)?;
    serde_json::from_str(text).ok()
}

/// The objects that are labelled as one cluster's.
#[derive(Default)]
pub struct Objects {
    /// The Secrets on the host. All other fields are from where the members run.
    pub host_secrets: Vec<Secret>,
    pub secrets: Vec<Secret>,
    pub config_maps: Vec<ConfigMap>,
    pub services: Vec<Service>,
    pub budgets: Vec<PodDisruptionBudget>,
    pub stateful_sets: Vec<StatefulSet>,
    pub pods: Vec<Pod>,
    pub claims: Vec<PersistentVolumeClaim>,
    pub jobs: Vec<Job>,
}

impl Objects {
    pub async fn read(
        cluster: &EtcdCluster,
        host: &OwnedObjects,
        site: &OwnedObjects,
    ) -> kube::Result<Self> {
        if cluster.spec.placement.is_none() {
            let mut objects = Self::read_site(site).await?;
            objects.host_secrets = objects.secrets.clone();
            return Ok(objects);
        }
        let (host_secrets, objects) = tokio::try_join!(host.list(), Self::read_site(site))?;
        Ok(Self {
            host_secrets,
            ..objects
        })
    }

    async fn read_site(site: &OwnedObjects) -> kube::Result<Self> {
        let (secrets, config_maps, services, budgets, stateful_sets, pods, claims, jobs) = tokio::try_join!(
            site.list::<Secret>(),
            site.list::<ConfigMap>(),
            site.list::<Service>(),
            site.list::<PodDisruptionBudget>(),
            site.list::<StatefulSet>(),
            site.list::<Pod>(),
            site.list::<PersistentVolumeClaim>(),
            site.list::<Job>(),
        )?;
        Ok(Self {
            host_secrets: Vec::new(),
            secrets,
            config_maps,
            services,
            budgets,
            stateful_sets,
            pods,
            claims,
            jobs,
        })
    }
}

pub fn named<'a, K: HasMetadata>(objects: &'a [K], name: &str) -> Option<&'a K> {
    objects.iter().find(|object| object.name() == name)
}

/// The CAs or the certificates, from the Secret that holds them as one document.
pub fn document_in<T: DeserializeOwned>(secret: &Secret) -> Option<T> {
    serde_json::from_str(&secret_text(secret, DOCUMENT_KEY)?).ok()
}

#[derive(Debug, thiserror::Error)]
enum UserCaError {
    #[error("{}", explain(.0))]
    Kubernetes(kube::Error),
    #[error(transparent)]
    Missing(#[from] Cause),
    #[error(transparent)]
    Invalid(#[from] InvalidCa),
}

/// A CA that cannot be read is no error: the cluster runs on with the one that it has.
pub async fn read_user_ca(host: &OwnedObjects, name: &str) -> Result<Identity, Cause> {
    let read = async {
        let secret = UserSecret::read(&host.client, &host.namespace, name).await;
        let secret = secret.map_err(UserCaError::Kubernetes)?;
        let certificate = secret.value("tls.crt")?;
        let key = secret.value("tls.key")?;
        Ok(Identity::user_ca(&certificate, &key, status::now())?)
    };
    read.await.map_err(|error: UserCaError| {
        Cause::new(Reason::InvalidCa, format!("caSecret {name}: {error}"))
    })
}
