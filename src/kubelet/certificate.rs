//! The server's certificate. Its key never leaves this process, and each renewal makes a new one.

use std::{net::IpAddr, sync::Arc, time::Duration};

use clap::ValueEnum;
use jiff::Timestamp;
use k8s_openapi::{
    ByteString,
    api::certificates::v1::{CertificateSigningRequest, CertificateSigningRequestSpec},
};
use kube::{
    Api,
    api::{DeleteParams, ObjectMeta, Patch, PatchParams, PostParams},
};
use parking_lot::Mutex;
use rcgen::{CertificateParams, DistinguishedName, DnType, KeyPair};
use rustls::{
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    sign::CertifiedKey,
};
use serde_json::json;
use tokio::time::{sleep, timeout};

use crate::{
    k8s::{
        error::{NOT_FOUND, explain, none_if},
        host::Host,
    },
    tls,
};

const SIGNER_NAME: &str = "kubernetes.io/kubelet-serving";
const SIGNING_DEADLINE: Duration = Duration::from_secs(20);
const POLL_EVERY: Duration = Duration::from_millis(200);
const RETRY_AFTER: Duration = Duration::from_secs(5);

/// Who signs the certificate.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Signer {
    /// Enough for an API server without --kubelet-certificate-authority
    SelfSigned,
    /// The host's signer of kubelets' certificates
    Host,
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("{}", explain(.0))]
    Kubernetes(#[from] kube::Error),
    #[error("the host has not signed the CertificateSigningRequest {0}")]
    NotSigned(String),
    #[error("the host's answer holds no certificate that is valid now")]
    Unreadable,
    #[error(transparent)]
    Making(#[from] rcgen::Error),
    #[error(transparent)]
    Tls(#[from] rustls::Error),
}

#[derive(Default)]
pub struct ServingCertificate {
    current: Mutex<Option<Arc<CertifiedKey>>>,
    error: Mutex<Option<String>>,
}

impl ServingCertificate {
    pub fn current(&self) -> Option<Arc<CertifiedKey>> {
        self.current.lock().clone()
    }

    /// Why the last renewal failed. The certificate before it stays in use.
    pub fn problem(&self) -> Option<String> {
        let error = self.error.lock().clone()?;
        Some(format!("no certificate was issued: {error}"))
    }

    /// Never returns.
    pub async fn keep_renewed(&self, host: &Host, address: IpAddr, signer: Signer) {
        loop {
            let wait = match issue(host, address, signer).await {
                Ok((certificate, life_left)) => {
                    *self.current.lock() = Some(Arc::new(certificate));
                    *self.error.lock() = None;
                    life_left / 5 * 4
                }
                Err(error) => {
                    *self.error.lock() = Some(error.to_string());
                    RETRY_AFTER
                }
            };
            sleep(wait).await;
        }
    }
}

/// Also gives the time until the certificate ends.
async fn issue(
    host: &Host,
    address: IpAddr,
    signer: Signer,
) -> Result<(CertifiedKey, Duration), Error> {
    let key = KeyPair::generate()?;
    let mut parameters = CertificateParams::new([address.to_string()])?;
    // The signer takes only a node's subject. The certificate is for a server alone, so it signs nobody in.
    let mut subject = DistinguishedName::new();
    subject.push(DnType::OrganizationName, "system:nodes");
    subject.push(DnType::CommonName, "system:node:tapestry");
    parameters.distinguished_name = subject;

    let pem = match signer {
        Signer::SelfSigned => parameters.self_signed(&key)?.pem().into_bytes(),
        Signer::Host => have_signed(host, parameters.serialize_request(&key)?.pem()?).await?,
    };
    let chain: Vec<_> = CertificateDer::pem_slice_iter(&pem).flatten().collect();
    let life_left = chain.first().and_then(life_left).ok_or(Error::Unreadable)?;
    let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
    Ok((
        CertifiedKey::from_der(chain, key, &tls::provider())?,
        life_left,
    ))
}

fn life_left(certificate: &CertificateDer) -> Option<Duration> {
    let (_, parsed) = x509_parser::parse_x509_certificate(certificate).ok()?;
    let seconds = parsed.validity().not_after.timestamp() - Timestamp::now().as_second();
    (seconds > 0).then(|| Duration::from_secs(seconds.unsigned_abs()))
}

/// The request always has one name, so that none pile up and the chart can grant rights to it alone.
async fn have_signed(host: &Host, request_pem: String) -> Result<Vec<u8>, Error> {
    let name = format!("{}-kubelet", host.policy.namespace);
    let api = Api::<CertificateSigningRequest>::all(host.client.clone());
    none_if(NOT_FOUND, api.delete(&name, &DeleteParams::default()).await)?;

    let request = CertificateSigningRequest {
        metadata: ObjectMeta {
            name: Some(name.clone()),
            ..ObjectMeta::default()
        },
        spec: CertificateSigningRequestSpec {
            request: ByteString(request_pem.into_bytes()),
            signer_name: SIGNER_NAME.into(),
            usages: Some(vec!["digital signature".into(), "server auth".into()]),
            ..CertificateSigningRequestSpec::default()
        },
        status: None,
    };
    let created = api.create(&PostParams::default(), &request).await?;

    // With the UID, nobody else's request of this name is approved.
    let approval = Patch::Merge(json!({
        "metadata": {"uid": created.metadata.uid},
        "status": {"conditions": [{"type": "Approved", "status": "True", "reason": "ServesVirtualNodes"}]},
    }));
    api.patch_approval(&name, &PatchParams::default(), &approval)
        .await?;

    let signed = timeout(SIGNING_DEADLINE, wait_for_certificate(&api, &name)).await;
    signed.map_err(|_| Error::NotSigned(name))?
}

async fn wait_for_certificate(
    api: &Api<CertificateSigningRequest>,
    name: &str,
) -> Result<Vec<u8>, Error> {
    loop {
        let status = api.get(name).await?.status;
        if let Some(certificate) = status.and_then(|status| status.certificate) {
            return Ok(certificate.0);
        }
        sleep(POLL_EVERY).await;
    }
}
