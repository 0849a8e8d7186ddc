//! Makes single certificates. Each is verified against its CA before it is given out.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa,
    Issuer, KeyIdMethod, KeyPair, KeyUsagePurpose, PublicKeyData, SigningKey,
};
use rustls::{
    RootCertStore,
    pki_types::{CertificateDer, UnixTime},
    server::WebPkiClientVerifier,
};
use time::OffsetDateTime;

use super::{
    ca::Ca,
    ca_key::CaKey,
    identity::{Identity, to_pem},
    invalid_ca::InvalidCa,
};
use crate::{model::text, tls};

const CA_LIFETIME: SignedDuration = SignedDuration::from_hours(24 * 3650);
/// A certificate is valid from this long ago, for clocks that lag.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(5);
/// The issuer comes after the version, the serial number and the algorithm.
const ISSUER_FIELD: usize = 3;

#[derive(Debug, thiserror::Error)]
pub enum IssueError {
    #[error(transparent)]
    Ca(#[from] InvalidCa),
    #[error(transparent)]
    Certificate(#[from] rcgen::Error),
    #[error(transparent)]
    Encoding(#[from] yasna::ASN1Error),
    #[error(transparent)]
    Time(#[from] time::error::ComponentRange),
}

/// Whom a certificate is for.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// etcd takes it as the user.
    pub common_name: Option<&'a str>,
    /// With none, the certificate is for a client alone.
    pub hosts: &'a [String],
}

pub fn new_ca(purpose: &str, now: Timestamp) -> Result<Identity, IssueError> {
    let key = KeyPair::generate()?;
    let key_id = text::digest(key.der_bytes(), 8);
    let subject = Subject {
        common_name: Some(&format!("Tapestry etcd {purpose} CA {key_id}")),
        hosts: &[],
    };

    let mut parameters = parameters(subject, now, now + CA_LIFETIME)?;
    parameters.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    parameters.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
    Ok(Identity {
        certificate: parameters.self_signed(&key)?.pem(),
        key: key.serialize_pem(),
    })
}

impl Ca {
    pub fn issue(
        &self,
        subject: Subject,
        now: Timestamp,
        expire_at: Timestamp,
    ) -> Result<Identity, IssueError> {
        let mut parameters = parameters(subject, now, expire_at)?;
        parameters.is_ca = IsCa::ExplicitNoCa;
        parameters.use_authority_key_identifier_extension = self.key_id.is_some();
        parameters.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        // A server is a client too: of its peers, and of itself for the JSON gateway.
        let usages = &mut parameters.extended_key_usages;
        usages.push(ExtendedKeyUsagePurpose::ClientAuth);
        if !subject.hosts.is_empty() {
            usages.push(ExtendedKeyUsagePurpose::ServerAuth);
        }

        let mut issuer = CertificateParams::default();
        issuer.key_identifier_method =
            KeyIdMethod::PreSpecified(self.key_id.clone().unwrap_or_default());
        let key = KeyPair::generate()?;
        let draft = parameters.signed_by(&key, &Issuer::new(issuer, &self.key))?;
        let certificate = self.sign_under_own_name(draft.der())?;
        self.verify(&certificate, now)
            .map_err(InvalidCa::DoesNotVerify)?;
        Ok(Identity {
            certificate: to_pem(&certificate) + &self.intermediates,
            key: key.serialize_pem(),
        })
    }

    /// Whether the CA's name constraints allow a host. One that they forbid spoils a whole certificate.
    pub fn permits(&self, host: &str, now: Timestamp) -> bool {
        if self.anchor.name_constraints.is_none() {
            return true;
        }
        let subject = Subject {
            common_name: None,
            hosts: &[host.into()],
        };
        self.with_cheap_key()
            .is_ok_and(|stand_in| stand_in.issue(subject, now, self.ends_at).is_ok())
    }

    /// The same names and constraints. A signature for each host would be slow with a large RSA key.
    fn with_cheap_key(&self) -> Result<Self, IssueError> {
        let key = KeyPair::generate()?;
        let mut anchor = self.anchor.clone();
        let key_fields = split_sequence(&key.subject_public_key_info())?;
        anchor.subject_public_key_info = key_fields.concat().into();
        Ok(Self {
            anchor,
            key: CaKey::Usual(Box::new(key)),
            subject: self.subject.clone(),
            key_id: None,
            ends_at: self.ends_at,
            intermediates: String::new(),
        })
    }

    /// Verifiers compare the issuer with the CA's subject byte for byte. rcgen cannot write every
    /// name, such as one with two `DC`s, so the CA's own bytes are put in, and the whole signed again.
    fn sign_under_own_name(&self, draft: &[u8]) -> Result<CertificateDer<'static>, IssueError> {
        let malformed = || yasna::ASN1Error::new(yasna::ASN1ErrorKind::Invalid);
        let [body, algorithm, _] = split_sequence(draft)?.try_into().map_err(|_| malformed())?;
        let mut fields = split_sequence(&body)?;
        *fields.get_mut(ISSUER_FIELD).ok_or_else(malformed)? = self.subject.clone();

        let body = join_sequence(&fields);
        let signature = self.key.sign(&body)?;
        let signature = yasna::construct_der(|writer| {
            writer.write_bitvec_bytes(&signature, signature.len() * 8)
        });
        Ok(join_sequence(&[body, algorithm, signature]).into())
    }

    pub fn verify(
        &self,
        certificate: &CertificateDer,
        now: Timestamp,
    ) -> Result<(), rustls::Error> {
        let roots = RootCertStore::from_iter([self.anchor.clone()]);
        let provider = tls::provider();
        let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), provider.into())
            .build()
            .map_err(|error| rustls::Error::General(error.to_string()))?;
        let now = UnixTime::since_unix_epoch(Duration::from_secs(now.as_second().unsigned_abs()));
        verifier.verify_client_cert(certificate, &[], now)?;
        Ok(())
    }
}

fn split_sequence(der: &[u8]) -> yasna::ASN1Result<Vec<Vec<u8>>> {
    yasna::parse_der(der, |reader| {
        reader.collect_sequence_of(|element| element.read_der())
    })
}

fn join_sequence(elements: &[Vec<u8>]) -> Vec<u8> {
    yasna::construct_der(|writer| {
        writer.write_sequence(|sequence| {
            for element in elements {
                sequence.next().write_der(element);
            }
        });
    })
}

fn parameters(
    subject: Subject,
    now: Timestamp,
    expire_at: Timestamp,
) -> Result<CertificateParams, IssueError> {
    let mut name = DistinguishedName::new();
    match subject.common_name {
        Some(common_name) => name.push(DnType::CommonName, common_name),
        // A subject must not be empty.
        None => name.push(DnType::OrganizationalUnitName, "etcd clients"),
    }
    let mut parameters = CertificateParams::new(subject.hosts)?;
    parameters.distinguished_name = name;
    parameters.not_before = OffsetDateTime::from_unix_timestamp((now - CLOCK_SKEW).as_second())?;
    parameters.not_after = OffsetDateTime::from_unix_timestamp(expire_at.as_second())?;
    Ok(parameters)
}
