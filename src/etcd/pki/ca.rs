//! Reads a CA, and holds it to the rules by which Go, and so etcd, accepts one.

use jiff::Timestamp;
use rcgen::PublicKeyData;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use x509_parser::{
    certificate::X509Certificate, extensions::ParsedExtension, parse_x509_certificate,
    x509::X509Version,
};

use super::{
    ca_key::CaKey,
    identity::{Identity, certificates_in, key_to_pem, to_pem},
};

/// What is wrong with a CA.
#[derive(Debug, thiserror::Error)]
pub enum InvalidCa {
    #[error("tls.crt holds no PEM certificate")]
    NoCertificate,
    #[error("tls.crt cannot be read")]
    Unreadable,
    #[error("tls.key holds no unencrypted PEM private key")]
    NoKey,
    #[error(
        "tls.key is not RSA of 1024 to 8192 bits (to 4096 with more than two primes), \
         ECDSA on P-224, P-256, P-384 or P-521, or Ed25519"
    )]
    UnsupportedKey,
    #[error("tls.crt is not a CA certificate")]
    NotCa,
    #[error("the key usage of tls.crt does not allow signing certificates (keyCertSign)")]
    MayNotSign,
    #[error("the extended key usage of tls.crt must allow both serverAuth and clientAuth")]
    WrongPurpose,
    #[error("tls.crt has a critical extension that etcd does not know, {0}")]
    UnknownExtension(String),
    #[error("tls.crt is not valid before {0}")]
    NotYetValid(Timestamp),
    #[error("tls.crt has expired, at {0}")]
    Expired(Timestamp),
    #[error("tls.key is not the key of tls.crt")]
    WrongKey,
    #[error("the name constraints of tls.crt do not permit {0}")]
    NameNotPermitted(String),
    #[error("a certificate that tls.crt signs does not verify: {0}")]
    DoesNotVerify(rustls::Error),
}

/// A CA that can sign now.
pub struct Ca {
    pub certificate: CertificateDer<'static>,
    pub key: CaKey,
    /// As the certificate has it, byte for byte.
    pub subject: Vec<u8>,
    pub key_id: Option<Vec<u8>>,
    pub has_name_constraints: bool,
    pub ends_at: Timestamp,
    /// The PEM certificates that lead from what it signs to a root, its own first. Empty for a root.
    pub intermediates: String,
}

/// A CA that a user brought, checked so that a mistake shows before any member depends on it.
pub fn user_ca(certificate: &str, key: &str, now: Timestamp) -> Result<Identity, InvalidCa> {
    // It is handed to clients, so a key in the same file must not go with it.
    let certificates = certificates_in(certificate);
    let key = PrivateKeyDer::from_pem_slice(key.as_bytes()).map_err(|_| InvalidCa::NoKey)?;
    let identity = Identity {
        certificate: certificates.iter().map(|der| to_pem(der)).collect(),
        key: key_to_pem(key.secret_der()),
    };
    Ca::load(&identity, now)?;
    Ok(identity)
}

impl Ca {
    /// The certificate that signs is the one whose key is there, wherever it stands in the file. If it
    /// has been renewed, it is the one that ends last.
    pub fn load(identity: &Identity, now: Timestamp) -> Result<Self, InvalidCa> {
        let key = pem::parse(&identity.key).map_err(|_| InvalidCa::NoKey)?;
        let key = CaKey::read(key.contents()).ok_or(InvalidCa::UnsupportedKey)?;
        let ders = certificates_in(&identity.certificate);
        if ders.is_empty() {
            return Err(InvalidCa::NoCertificate);
        }
        let mut chain = Vec::new();
        for der in &ders {
            let (_, parsed) = parse_x509_certificate(der).map_err(|_| InvalidCa::Unreadable)?;
            chain.push((der, parsed));
        }

        let (der, own) = chain
            .iter()
            .filter(|(_, parsed)| parsed.public_key().subject_public_key.data == key.der_bytes())
            .max_by_key(|(_, parsed)| parsed.validity().not_after)
            .ok_or(InvalidCa::WrongKey)?;
        check_extensions(own)?;
        let ends_at = check_validity(own, now)?;

        let mut intermediates = String::new();
        if !is_root(own) {
            let others = chain
                .iter()
                .filter(|(other, parsed)| other != der && !is_root(parsed));
            intermediates = to_pem(der);
            intermediates.extend(others.map(|(other, _)| to_pem(other)));
        }
        Ok(Self {
            certificate: (*der).clone(),
            key,
            subject: own.subject().as_raw().into(),
            key_id: key_id(own),
            has_name_constraints: matches!(own.name_constraints(), Ok(Some(_))),
            ends_at,
            intermediates,
        })
    }
}

fn is_root(certificate: &X509Certificate) -> bool {
    certificate.subject().as_raw() == certificate.issuer().as_raw()
}

fn key_id(certificate: &X509Certificate) -> Option<Vec<u8>> {
    let mut extensions = certificate.iter_extensions();
    extensions.find_map(|extension| match extension.parsed_extension() {
        ParsedExtension::SubjectKeyIdentifier(id) => Some(id.0.into()),
        _ => None,
    })
}

/// A certificate of version 1 has no extensions, and may be a CA.
fn check_extensions(certificate: &X509Certificate) -> Result<(), InvalidCa> {
    if !certificate.is_ca() && certificate.version() != X509Version::V1 {
        return Err(InvalidCa::NotCa);
    }
    for extension in certificate.iter_extensions() {
        match extension.parsed_extension() {
            ParsedExtension::KeyUsage(usage) if !usage.key_cert_sign() => {
                return Err(InvalidCa::MayNotSign);
            }
            ParsedExtension::ExtendedKeyUsage(usage) => {
                let allows_both = usage.any || (usage.server_auth && usage.client_auth);
                if !allows_both {
                    return Err(InvalidCa::WrongPurpose);
                }
            }
            ParsedExtension::UnsupportedExtension { oid } if extension.critical => {
                return Err(InvalidCa::UnknownExtension(oid.to_id_string()));
            }
            _ => {}
        }
    }
    Ok(())
}

/// Gives the certificate's end.
fn check_validity(certificate: &X509Certificate, now: Timestamp) -> Result<Timestamp, InvalidCa> {
    let validity = certificate.validity();
    // A certificate that never ends has the year 9999, which is past the last timestamp.
    let timestamp = |seconds| Timestamp::from_second(seconds).unwrap_or(Timestamp::MAX);
    let begins_at = timestamp(validity.not_before.timestamp());
    let ends_at = timestamp(validity.not_after.timestamp());
    if now < begins_at {
        return Err(InvalidCa::NotYetValid(begins_at));
    }
    if ends_at <= now {
        return Err(InvalidCa::Expired(ends_at));
    }
    Ok(ends_at)
}
