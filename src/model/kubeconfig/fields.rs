//! Reads single fields of a kubeconfig. A field that is blank, or is not text, counts as absent.

use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::Timestamp;
use rustls::pki_types::{CertificateDer, pem::PemObject};
use serde_json::Value;

use super::error::Defect;

/// What `kubectl config view` prints in place of a credential.
const PLACEHOLDERS: [&str; 2] = ["DATA+OMITTED", "REDACTED"];

pub fn text_field<'a>(settings: &'a Value, field: &str) -> Option<&'a str> {
    let text = settings.get(field)?.as_str()?.trim();
    if text.is_empty() { None } else { Some(text) }
}

/// Fails if any of `fields`, each of which would name a file, is set.
pub fn refuse_files(settings: &Value, fields: &[&'static str]) -> Result<(), Defect> {
    for &field in fields {
        if text_field(settings, field).is_some() {
            return Err(Defect::NamesFile { field });
        }
    }
    Ok(())
}

pub fn unredacted_field<'a>(
    settings: &'a Value,
    field: &'static str,
) -> Result<Option<&'a str>, Defect> {
    match text_field(settings, field) {
        Some(text) if PLACEHOLDERS.contains(&text) => Err(Defect::Redacted {
            field,
            placeholder: text.into(),
        }),
        text => Ok(text),
    }
}

/// Decodes a field that holds PEM in base64.
pub fn pem_field(settings: &Value, field: &'static str) -> Result<Option<Vec<u8>>, Defect> {
    let Some(encoded) = unredacted_field(settings, field)? else {
        return Ok(None);
    };
    let pem = decode_base64(encoded).ok_or(Defect::NotBase64 { field })?;
    Ok(Some(pem))
}

/// Takes base64 that has been wrapped over several lines too.
pub fn decode_base64(text: &str) -> Option<Vec<u8>> {
    let unwrapped: String = text.split_whitespace().collect();
    BASE64_STANDARD.decode(unwrapped).ok()
}

/// Encodes on one line, which every client takes.
pub fn encode_base64(bytes: &[u8]) -> String {
    BASE64_STANDARD.encode(bytes)
}

/// When the first certificate in a PEM file ends.
pub fn certificate_end(pem: &[u8]) -> Option<Timestamp> {
    let der = CertificateDer::from_pem_slice(pem).ok()?;
    let (_, certificate) = x509_parser::parse_x509_certificate(&der).ok()?;
    // A certificate that never ends has the year 9999, which is past the last timestamp.
    let end = certificate.validity().not_after.timestamp();
    Timestamp::from_second(end.min(Timestamp::MAX.as_second())).ok()
}
