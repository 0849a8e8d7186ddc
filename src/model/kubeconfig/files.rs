//! Puts the files that a cluster or a user names into its settings. Only the command line does
//! this, on the disk of the person who runs it.

use rustls::pki_types::{CertificateDer, pem::PemObject};
use serde_json::Value;

use super::{
    error::Defect,
    fields::{encode_base64, pem_field, text_field},
};
use crate::model::document;

/// Gives the bytes of a path as the kubeconfig spells it, or why it cannot.
pub type ReadFile<'a> = dyn Fn(&str) -> Result<Vec<u8>, String> + 'a;

const AUTHORITY_DATA: &str = "certificate-authority-data";
const CERTIFICATE_DATA: &str = "client-certificate-data";
const KEY_DATA: &str = "client-key-data";
/// Each field that names a PEM file, and the field that holds the same inline.
const PEM_FIELDS: [(&str, &str); 3] = [
    ("certificate-authority", AUTHORITY_DATA),
    ("client-certificate", CERTIFICATE_DATA),
    ("client-key", KEY_DATA),
];

pub fn inline(settings: &Value, read_file: &ReadFile) -> Result<Value, Defect> {
    let mut inlined = settings.as_object().cloned().unwrap_or_default();

    for (field, data_field) in PEM_FIELDS {
        inlined.remove(field);
        if text_field(settings, data_field).is_none()
            && let Some(pem) = read_named(settings, field, read_file)?
        {
            inlined.insert(data_field.into(), encode_base64(pem.as_bytes()).into());
        }
    }

    // As for kubectl, the file's token goes before one that is inline.
    inlined.remove("tokenFile");
    if let Some(token) = read_named(settings, "tokenFile", read_file)? {
        inlined.insert("token".into(), token.into());
    }

    let mut inlined = Value::Object(inlined);
    for field in [AUTHORITY_DATA, CERTIFICATE_DATA] {
        if let Some(pem) = pem_field(&inlined, field)? {
            let certificates = certificates_in(&pem).ok_or(Defect::NoCertificate { field })?;
            inlined[field] = encode_base64(certificates.as_bytes()).into();
        }
    }
    if let Some(pem) = pem_field(&inlined, KEY_DATA)? {
        let key = first_key_in(&pem).ok_or(Defect::NoPrivateKey)?;
        inlined[KEY_DATA] = encode_base64(key.as_bytes()).into();
    }
    Ok(inlined)
}

/// kubectl uses the first key of a file, and no other is to be passed on.
fn first_key_in(pem: &[u8]) -> Option<String> {
    let blocks = pem::parse_many(pem).ok()?;
    let key = blocks
        .iter()
        .find(|block| block.tag().ends_with("PRIVATE KEY"))?;
    Some(pem::encode(key))
}

fn read_named(
    settings: &Value,
    field: &'static str,
    read_file: &ReadFile,
) -> Result<Option<String>, Defect> {
    let Some(path) = text_field(settings, field) else {
        return Ok(None);
    };
    let unreadable = |cause| Defect::UnreadableFile {
        field,
        path: path.into(),
        cause,
    };
    let bytes = read_file(path).map_err(unreadable)?;
    let text = document::decode(&bytes).map_err(|error| unreadable(error.to_string()))?;
    Ok(Some(text))
}

/// The certificates of a PEM file, if it has any. It may hold a CA's private key too, which must
/// not be passed on.
pub fn certificates_in(pem: &[u8]) -> Option<String> {
    let mut blocks = Vec::new();
    for certificate in CertificateDer::pem_slice_iter(pem) {
        blocks.push(pem::Pem::new("CERTIFICATE", certificate.ok()?.to_vec()));
    }
    (!blocks.is_empty()).then(|| pem::encode_many(&blocks))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn of_a_bundle_only_the_certificate_and_its_own_key_are_kept() {
        let own = rcgen::generate_simple_self_signed(["own".into()]).unwrap();
        let other_key = rcgen::KeyPair::generate().unwrap().serialize_pem();
        let bundle = own.cert.pem() + &own.signing_key.serialize_pem() + &other_key;
        let user = json!({"client-certificate": "all.pem", "client-key": "all.pem"});
        let inlined = inline(&user, &|_| Ok(bundle.clone().into())).unwrap();

        let contents = |field| {
            let blocks = pem::parse_many(pem_field(&inlined, field).unwrap().unwrap()).unwrap();
            blocks
                .into_iter()
                .map(pem::Pem::into_contents)
                .collect::<Vec<_>>()
        };
        assert_eq!(contents(CERTIFICATE_DATA), [own.cert.der().to_vec()]);
        assert_eq!(contents(KEY_DATA), [own.signing_key.serialize_der()]);
    }
}
