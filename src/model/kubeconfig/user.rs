//! Vets a kubeconfig's user. What is kept is a token, a client certificate or both, all inline: it
//! runs no command and names no file.

use jiff::Timestamp;
use rustls::pki_types::{PrivateKeyDer, pem::PemObject};
use serde::Serialize;
use serde_json::Value;

use super::{
    error::Defect,
    fields::{certificate_end, encode_base64, pem_field, refuse_files, unredacted_field},
};

const CERTIFICATE_FIELD: &str = "client-certificate-data";

/// The only settings of a user that reach a client.
#[derive(Default, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct VettedUser {
    token: Option<String>,
    client_certificate_data: Option<String>,
    client_key_data: Option<String>,
    /// When the certificate ends, or the token if there is no certificate.
    #[serde(skip)]
    pub expires_at: Option<Timestamp>,
    #[serde(skip)]
    pub client_certificate: Option<ClientCertificate>,
}

/// A certificate and its key, in PEM.
#[derive(Clone)]
pub struct ClientCertificate {
    pub certificate: Vec<u8>,
    pub key: Vec<u8>,
}

pub fn vet(settings: &Value) -> Result<VettedUser, Defect> {
    refuse_unsupported_methods(settings)?;
    refuse_files(settings, &["tokenFile", "client-certificate", "client-key"])?;

    let mut user = VettedUser::default();
    if let Some(token) = unredacted_field(settings, "token")? {
        if !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Defect::InvalidToken);
        }
        user.token = Some(token.into());
        user.expires_at = token_end(token);
    }

    let certificate = pem_field(settings, CERTIFICATE_FIELD)?;
    let key = pem_field(settings, "client-key-data")?;
    match (certificate, key) {
        (Some(certificate), Some(key)) => {
            let end = certificate_end(&certificate).ok_or(Defect::NoCertificate {
                field: CERTIFICATE_FIELD,
            })?;
            if PrivateKeyDer::from_pem_slice(&key).is_err() {
                return Err(Defect::NoPrivateKey);
            }
            user.client_certificate_data = Some(encode_base64(&certificate));
            user.client_key_data = Some(encode_base64(&key));
            user.expires_at = Some(end);
            user.client_certificate = Some(ClientCertificate { certificate, key });
        }
        (Some(_), None) | (None, Some(_)) => return Err(Defect::UnpairedCertificate),
        (None, None) => {}
    }

    if user.token.is_none() && user.client_certificate_data.is_none() {
        return Err(Defect::NoCredential);
    }
    Ok(user)
}

fn refuse_unsupported_methods(settings: &Value) -> Result<(), Defect> {
    let methods = [
        ("exec", Defect::Exec),
        ("auth-provider", Defect::AuthProvider),
        ("as", Defect::Impersonation),
    ];
    for (field, defect) in methods {
        let value = settings.get(field);
        if value.is_some_and(|value| !value.is_null() && value != "") {
            return Err(defect);
        }
    }
    Ok(())
}

/// When a token ends, if it is a JWT that says so. The signature is the API server's to check.
fn token_end(token: &str) -> Option<Timestamp> {
    let claims = jsonwebtoken::dangerous::insecure_decode_claims::<Value>(token).ok()?;
    let seconds = claims.get("exp")?.as_i64()?;
    Timestamp::from_second(seconds).ok()
}
