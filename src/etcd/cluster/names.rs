//! The names of a cluster's objects and addresses. All but the two that clients on the host use
//! carry a hash of the cluster's namespace, name and ID, so tenants can share a namespace.

use crate::{
    etcd::dial::CLIENT_PORT,
    model::{cluster::EtcdCluster, marks::Marked, pod::PodSettings},
};

pub const PEER_PORT: u16 = 2380;

#[derive(Clone)]
pub struct Names {
    /// Also the name of the headless peer Service.
    pub prefix: String,
    pub client_service: String,
    /// The namespace that the members are in.
    namespace: String,
    scheme: &'static str,
    is_placed: bool,
}

impl Names {
    pub fn of(cluster: &EtcdCluster, namespace: &str) -> Self {
        let (prefix, is_placed) = (
            format!("{}-{}", cluster.name(), cluster.instance()),
            cluster.spec.placement.is_some(),
        );
        Self {
            client_service: format!(
                "{}-client",
                if is_placed { &prefix } else { cluster.name() }
            ),
            prefix,
            namespace: namespace.into(),
            scheme: if cluster.spec.security.tls.enabled {
                "https"
            } else {
                "http"
            },
            is_placed,
        }
    }

    /// The ConfigMap on the host that holds the record.
    pub fn record(&self) -> String {
        format!("{}-record", self.prefix)
    }

    /// The Secret on the host that holds the CAs.
    pub fn authorities(&self) -> String {
        format!("{}-ca", self.prefix)
    }

    /// The Secret that members mount.
    pub fn certificates(&self) -> String {
        format!("{}-tls", self.prefix)
    }

    /// The ConfigMap that tells members how to start on an empty volume.
    pub fn bootstrap(&self) -> String {
        format!("{}-bootstrap", self.prefix)
    }

    /// On a bound cluster, pull secrets are copies under names of this cluster's own.
    pub fn pull_secret(&self, name: &str) -> String {
        if self.is_placed {
            format!(
                "{}-pull-{}",
                self.prefix,
                crate::model::text::digest(name, 8)
            )
        } else {
            name.into()
        }
    }

    pub fn pod_settings(&self, wanted: &PodSettings) -> PodSettings {
        let mut settings = wanted.clone();
        settings
            .image_pull_secrets
            .iter_mut()
            .for_each(|secret| secret.name = self.pull_secret(&secret.name));
        settings
    }

    pub fn host(&self, member: &str) -> String {
        format!("{}.{}.{}.svc", pod(member), self.prefix, self.namespace)
    }

    pub fn url(&self, host: &str, port: impl std::fmt::Display) -> String {
        if host.contains(':') {
            format!("{}://[{host}]:{port}", self.scheme)
        } else {
            format!("{}://{host}:{port}", self.scheme)
        }
    }

    pub fn peer_url(&self, member: &str) -> String {
        self.url(&self.host(member), PEER_PORT)
    }

    pub fn client_url(&self, member: &str) -> String {
        self.url(&self.host(member), CLIENT_PORT)
    }

    pub fn endpoint(&self) -> String {
        self.url(
            &format!("{}.{}.svc", self.client_service, self.namespace),
            CLIENT_PORT,
        )
    }

    /// The member that a peer URL belongs to, if it is one of this cluster's.
    pub fn member_at(&self, peer_url: &str) -> Option<String> {
        let member = peer_url
            .split_once("://")?
            .1
            .split('.')
            .next()?
            .strip_suffix("-0")?;
        (self.peer_url(member) == peer_url).then(|| member.into())
    }

    pub fn peer_names(&self) -> Vec<String> {
        [".svc", ".svc.cluster.local"]
            .map(|domain| format!("*.{}.{}{domain}", self.prefix, self.namespace))
            .into()
    }

    pub fn server_names(&self, extra: &[String]) -> Vec<String> {
        let service = ["", ".svc", ".svc.cluster.local"]
            .map(|domain| format!("{}.{}{domain}", self.client_service, self.namespace));
        let local = [
            self.client_service.as_str(),
            "localhost",
            "127.0.0.1",
            "::1",
        ]
        .map(String::from);
        self.peer_names()
            .into_iter()
            .chain(service)
            .chain(local)
            .chain(extra.iter().cloned())
            .collect()
    }
}

pub fn pod(member: &str) -> String {
    format!("{member}-0")
}

/// The Job that writes the claim of a restore's first member.
pub fn restore_job(seed: &str) -> String {
    format!("{seed}-fill")
}
