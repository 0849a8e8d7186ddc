//! Makes single certificates, and checks a CA that a user brings.

use jiff::{SignedDuration, Timestamp};
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose, PublicKeyData,
};
use rustls::pki_types::{CertificateDer, pem::PemObject};
use serde::{Deserialize, Serialize};
use time::OffsetDateTime;

use crate::model::text;

const CA_LIFETIME: SignedDuration = SignedDuration::from_hours(24 * 3650);
/// A certificate is valid from this long ago, for clocks that lag.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(5);

#[derive(Debug, thiserror::Error)]
pub enum IssueError {
    #[error(transparent)]
    Certificate(#[from] rcgen::Error),
    #[error(transparent)]
    Time(#[from] time::error::ComponentRange),
}

/// What is wrong with a user's CA.
#[derive(Debug, thiserror::Error)]
pub enum InvalidCa {
    #[error("tls.crt holds no PEM certificate")]
    NoCertificate,
    #[error("tls.crt cannot be read")]
    Unreadable,
    #[error("tls.key holds no unencrypted PEM private key")]
    NoKey,
    #[error("tls.crt is not a CA certificate")]
    NotCa,
    #[error("tls.crt has expired")]
    Expired,
    #[error("tls.key is not the key of tls.crt")]
    WrongKey,
}

/// A certificate and its key, in PEM.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub certificate: String,
    pub key: String,
}

impl Identity {
    /// A CA that a user brought, checked so that a mistake shows before any member depends on it.
    pub fn user_ca(certificate: &str, key: &str, now: Timestamp) -> Result<Self, InvalidCa> {
        let der = CertificateDer::from_pem_slice(certificate.as_bytes())
            .map_err(|_| InvalidCa::NoCertificate)?;
        let (_, parsed) =
            x509_parser::parse_x509_certificate(&der).map_err(|_| InvalidCa::Unreadable)?;
        let key = KeyPair::from_pem(key).map_err(|_| InvalidCa::NoKey)?;

        if !parsed.is_ca() {
            return Err(InvalidCa::NotCa);
        }
        if parsed.validity().not_after.timestamp() <= now.as_second() {
            return Err(InvalidCa::Expired);
        }
        if parsed.public_key().subject_public_key.data != key.der_bytes() {
            return Err(InvalidCa::WrongKey);
        }
        Ok(Self {
            // Certificates are joined into bundles, so every line ends alike, the last one too.
            certificate: certificate.lines().flat_map(|line| [line, "\n"]).collect(),
            key: key.serialize_pem(),
        })
    }

    pub(super) fn new_ca(purpose: &str, now: Timestamp) -> Result<Self, IssueError> {
        let key = KeyPair::generate()?;
        let key_id = text::digest(key.der_bytes(), 8);
        let common_name = format!("Tapestry etcd {purpose} CA {key_id}");

        let mut parameters = parameters(&common_name, &[], now, now + CA_LIFETIME)?;
        parameters.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        parameters.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        Ok(Self {
            certificate: parameters.self_signed(&key)?.pem(),
            key: key.serialize_pem(),
        })
    }

    /// A certificate that this CA signs. With no `names`, it is for a client alone.
    pub(super) fn issue(
        &self,
        common_name: &str,
        names: &[String],
        now: Timestamp,
        expire_at: Timestamp,
    ) -> Result<Self, IssueError> {
        let mut parameters = parameters(common_name, names, now, expire_at)?;
        parameters.is_ca = IsCa::ExplicitNoCa;
        parameters.use_authority_key_identifier_extension = true;
        parameters.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        // A server is a client too: of its peers, and of itself for the JSON gateway.
        let usages = &mut parameters.extended_key_usages;
        usages.push(ExtendedKeyUsagePurpose::ClientAuth);
        if !names.is_empty() {
            usages.push(ExtendedKeyUsagePurpose::ServerAuth);
        }

        let issuer = Issuer::from_ca_cert_pem(&self.certificate, KeyPair::from_pem(&self.key)?)?;
        let key = KeyPair::generate()?;
        Ok(Self {
            certificate: parameters.signed_by(&key, &issuer)?.pem(),
            key: key.serialize_pem(),
        })
    }
}

fn parameters(
    common_name: &str,
    names: &[String],
    now: Timestamp,
    expire_at: Timestamp,
) -> Result<CertificateParams, IssueError> {
    let mut parameters = CertificateParams::new(names)?;
    parameters
        .distinguished_name
        .push(DnType::CommonName, common_name);
    parameters.not_before = OffsetDateTime::from_unix_timestamp((now - CLOCK_SKEW).as_second())?;
    parameters.not_after = OffsetDateTime::from_unix_timestamp(expire_at.as_second())?;
    Ok(parameters)
}
