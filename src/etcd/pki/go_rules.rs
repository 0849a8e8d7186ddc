//! The rules by which Go, and so etcd, reads a certificate and accepts it as a CA.

use jiff::Timestamp;
use x509_parser::{
    certificate::X509Certificate,
    extensions::{GeneralName, NameConstraints, ParsedExtension, X509Extension},
    oid_registry::OID_KEY_TYPE_EC_PUBLIC_KEY,
    public_key::PublicKey,
    x509::{SubjectPublicKeyInfo, X509Version},
};

use super::invalid_ca::InvalidCa;

/// P-224, P-256, P-384 and P-521.
const CURVES: [&str; 4] = [
    "1.3.132.0.33",
    "1.2.840.10045.3.1.7",
    "1.3.132.0.34",
    "1.3.132.0.35",
];
const LARGEST_RSA_EXPONENT: u64 = (1 << 31) - 1;

/// A member does not start if it cannot read every certificate in its file of CAs. Some of these rules
/// are newer than the oldest etcd, so a CA that a cluster already runs on is not held to them.
pub fn check_readable(certificate: &X509Certificate) -> Result<(), InvalidCa> {
    let is_negative = certificate.raw_serial().first() >= Some(&0x80);
    if is_negative {
        return Err(InvalidCa::UnreadableByEtcd("a negative serial number"));
    }
    if certificate.iter_extensions().any(is_wrongly_critical) {
        return Err(InvalidCa::UnreadableByEtcd(
            "a key identifier or authority information that is marked critical",
        ));
    }
    if has_unknown_curve(certificate.public_key()) {
        return Err(InvalidCa::UnreadableByEtcd(
            "a key whose curve is not named P-224, P-256, P-384 or P-521",
        ));
    }
    Ok(())
}

fn is_wrongly_critical(extension: &X509Extension) -> bool {
    let must_not_be_critical = matches!(
        extension.parsed_extension(),
        ParsedExtension::SubjectKeyIdentifier(_)
            | ParsedExtension::AuthorityKeyIdentifier(_)
            | ParsedExtension::AuthorityInfoAccess(_)
    );
    extension.critical && must_not_be_critical
}

fn has_unknown_curve(key: &SubjectPublicKeyInfo) -> bool {
    if key.algorithm.algorithm != OID_KEY_TYPE_EC_PUBLIC_KEY {
        return false;
    }
    let parameters = key.algorithm.parameters.as_ref();
    let curve = parameters.and_then(|parameters| parameters.as_oid().ok());
    curve.is_none_or(|curve| !CURVES.contains(&curve.to_id_string().as_str()))
}

/// A certificate of version 1 has no extensions, and may be a CA.
pub fn check_signer(certificate: &X509Certificate) -> Result<(), InvalidCa> {
    if !certificate.is_ca() && certificate.version() != X509Version::V1 {
        return Err(InvalidCa::NotCa);
    }
    if let Ok(PublicKey::RSA(key)) = certificate.public_key().parsed()
        && key.try_exponent().unwrap_or(u64::MAX) > LARGEST_RSA_EXPONENT
    {
        return Err(InvalidCa::LargeExponent);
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
            ParsedExtension::NameConstraints(constraints)
                if extension.critical && !are_understood(constraints) =>
            {
                return Err(InvalidCa::UnknownConstraint);
            }
            other if extension.critical && !is_known(other) => {
                return Err(InvalidCa::UnknownExtension(extension.oid.to_id_string()));
            }
            _ => {}
        }
    }
    Ok(())
}

fn is_known(extension: &ParsedExtension) -> bool {
    matches!(
        extension,
        ParsedExtension::AuthorityKeyIdentifier(_)
            | ParsedExtension::BasicConstraints(_)
            | ParsedExtension::CertificatePolicies(_)
            | ParsedExtension::CRLDistributionPoints(_)
            | ParsedExtension::ExtendedKeyUsage(_)
            | ParsedExtension::InhibitAnyPolicy(_)
            | ParsedExtension::KeyUsage(_)
            | ParsedExtension::NameConstraints(_)
            | ParsedExtension::PolicyConstraints(_)
            | ParsedExtension::PolicyMappings(_)
            | ParsedExtension::SubjectAlternativeName(_)
            | ParsedExtension::SubjectKeyIdentifier(_)
            | ParsedExtension::AuthorityInfoAccess(_)
    )
}

fn are_understood(constraints: &NameConstraints) -> bool {
    let permitted = constraints.permitted_subtrees.iter().flatten();
    let excluded = constraints.excluded_subtrees.iter().flatten();
    permitted.chain(excluded).all(|subtree| {
        matches!(
            subtree.base,
            GeneralName::DNSName(_)
                | GeneralName::IPAddress(_)
                | GeneralName::RFC822Name(_)
                | GeneralName::URI(_)
        )
    })
}

/// Gives the certificate's end.
pub fn check_validity(
    certificate: &X509Certificate,
    now: Timestamp,
) -> Result<Timestamp, InvalidCa> {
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
