//! Who may call. As at a kubelet, that takes a client certificate of the host's, for a user who may use
//! `nodes/proxy`. A certificate alone is not enough, since every node and many people have one.

use std::sync::Arc;

use k8s_openapi::api::{
    authorization::v1::{ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec},
    core::v1::ConfigMap,
};
use kube::{Api, Client, api::PostParams};
use rustls::{
    RootCertStore,
    pki_types::{CertificateDer, pem::PemObject},
    server::{WebPkiClientVerifier, danger::ClientCertVerifier},
};

use crate::{
    k8s::{cache::Cache, watch::selection},
    tls,
};

/// Where an API server publishes the CAs of its clients.
const NAMESPACE: &str = "kube-system";
const CONFIG_MAP: &str = "extension-apiserver-authentication";
const KEY: &str = "client-ca-file";

#[derive(Default)]
pub struct ClientCas(Cache<ConfigMap>);

impl ClientCas {
    /// Never returns.
    pub async fn keep_filled(&self, host: &Client) {
        let api = Api::namespaced(host.clone(), NAMESPACE);
        let only_that = selection("").fields(&format!("metadata.name={CONFIG_MAP}"));
        self.0.fill(api, only_that, |_| true, |_| {}).await;
    }

    pub fn verifier(&self) -> Result<Arc<dyn ClientCertVerifier>, String> {
        let config_map = self.0.get(NAMESPACE, CONFIG_MAP);
        let data = config_map.as_ref().and_then(|found| found.data.as_ref());
        let pem = data
            .and_then(|data| data.get(KEY))
            .map_or("", String::as_str);

        let certificates = CertificateDer::pem_slice_iter(pem.as_bytes()).flatten();
        let roots: RootCertStore = certificates
            .filter_map(|ca| tls::trust_anchor(&ca))
            .collect();
        let builder =
            WebPkiClientVerifier::builder_with_provider(roots.into(), tls::provider().into());
        builder.build().map_err(|_| {
            let why = self.0.error().unwrap_or_else(|| format!("it has no {KEY}"));
            format!(
                "the ConfigMap {NAMESPACE}/{CONFIG_MAP} gives no CA of the host's clients: {why}"
            )
        })
    }
}

pub struct Caller {
    pub user: String,
    groups: Vec<String>,
}

impl Caller {
    pub fn of(certificate: &CertificateDer) -> Option<Self> {
        let (_, parsed) = x509_parser::parse_x509_certificate(certificate).ok()?;
        let subject = parsed.subject();
        let user = subject.iter_common_name().last()?.as_str().ok()?;
        let organizations = subject.iter_organization().flat_map(|name| name.as_str());
        let groups = organizations.chain(["system:authenticated"]);
        Some(Self {
            user: user.into(),
            groups: groups.map(String::from).collect(),
        })
    }

    pub async fn may(&self, host: &Client, verb: &str) -> kube::Result<bool> {
        let review = SubjectAccessReview {
            spec: SubjectAccessReviewSpec {
                user: Some(self.user.clone()),
                groups: Some(self.groups.clone()),
                resource_attributes: Some(ResourceAttributes {
                    verb: Some(verb.into()),
                    resource: Some("nodes".into()),
                    subresource: Some("proxy".into()),
                    ..ResourceAttributes::default()
                }),
                ..SubjectAccessReviewSpec::default()
            },
            ..SubjectAccessReview::default()
        };
        let api = Api::<SubjectAccessReview>::all(host.clone());
        let answer = api.create(&PostParams::default(), &review).await?;
        Ok(answer.status.is_some_and(|status| status.allowed))
    }
}
