//! Encrypts credentials with AES-256-GCM. A sealed value is the key's ID, a nonce, then the
//! ciphertext. It is bound to its row, so it cannot be moved to another.

use std::{iter, str::FromStr};

use aws_lc_rs::{
    aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey},
    hmac,
};
use base64::{Engine, prelude::BASE64_STANDARD};

use crate::model::{kind::Key, text};

const ID_LENGTH: usize = 8;
/// Put before a key's bytes to make the key for digests, so that no key serves two purposes.
const DIGEST_KEY_PREFIX: &[u8] = b"request digests ";

#[derive(Debug, thiserror::Error)]
pub enum CipherError {
    #[error("each key must be 32 bytes in base64; make one with `openssl rand -base64 32`")]
    InvalidKey,
    #[error("cannot encrypt")]
    EncryptionFailed,
    #[error("the stored credential is damaged; send it again")]
    Damaged,
    #[error(
        "the stored credential was encrypted with a key that TAPESTRY_ENCRYPTION_KEY no longer \
         lists"
    )]
    UnlistedKey,
}

pub struct Cipher {
    current: CipherKey,
    /// Keys that only decrypt.
    retired: Vec<CipherKey>,
}

struct CipherKey {
    id: String,
    encryption: RandomizedNonceKey,
    digest: hmac::Key,
}

impl CipherKey {
    fn from_base64(encoded: &str) -> Result<Self, CipherError> {
        let bytes = BASE64_STANDARD
            .decode(encoded.trim())
            .map_err(|_| CipherError::InvalidKey)?;
        let encryption =
            RandomizedNonceKey::new(&AES_256_GCM, &bytes).map_err(|_| CipherError::InvalidKey)?;
        let digest_key = [DIGEST_KEY_PREFIX, bytes.as_slice()].concat();
        Ok(Self {
            id: text::digest(&bytes, ID_LENGTH),
            encryption,
            digest: hmac::Key::new(hmac::HMAC_SHA256, &digest_key),
        })
    }
}

impl FromStr for Cipher {
    type Err = CipherError;

    /// Keys in base64, with commas between. The first encrypts.
    fn from_str(list: &str) -> Result<Self, CipherError> {
        let mut encoded = list.split(',');
        let first = encoded.next().ok_or(CipherError::InvalidKey)?;
        let current = CipherKey::from_base64(first)?;
        let retired = encoded
            .map(CipherKey::from_base64)
            .collect::<Result<_, _>>()?;
        Ok(Self { current, retired })
    }
}

impl Cipher {
    fn keys(&self) -> impl Iterator<Item = &CipherKey> {
        iter::once(&self.current).chain(&self.retired)
    }

    pub(super) fn current_id(&self) -> &[u8] {
        self.current.id.as_bytes()
    }

    pub fn seal(&self, owner: &Key, plain: &[u8]) -> Result<Vec<u8>, CipherError> {
        let key = &self.current.encryption;
        let mut buffer = plain.to_vec();
        let nonce = key
            .seal_in_place_append_tag(Aad::from(owner.path()), &mut buffer)
            .map_err(|_| CipherError::EncryptionFailed)?;
        Ok([self.current_id(), nonce.as_ref(), &buffer].concat())
    }

    pub fn open(&self, owner: &Key, sealed: &[u8]) -> Result<Vec<u8>, CipherError> {
        let Some((id, rest)) = sealed.split_at_checked(ID_LENGTH) else {
            return Err(CipherError::Damaged);
        };
        let Some((nonce, ciphertext)) = rest.split_first_chunk::<NONCE_LEN>() else {
            return Err(CipherError::Damaged);
        };
        let Some(key) = self.keys().find(|key| key.id.as_bytes() == id) else {
            return Err(CipherError::UnlistedKey);
        };

        let nonce = Nonce::assume_unique_for_key(*nonce);
        let mut buffer = ciphertext.to_vec();
        let plain = key
            .encryption
            .open_in_place(nonce, Aad::from(owner.path()), &mut buffer)
            .map_err(|_| CipherError::Damaged)?;
        Ok(plain.to_vec())
    }

    /// Digests of a request under each key, the current one first. A request may hold a password,
    /// and a plain hash of it would let a reader of the database test guesses.
    pub fn digests(&self, request: &[u8]) -> Vec<String> {
        self.keys()
            .map(|key| hex::encode(hmac::sign(&key.digest, request)))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::kind::Kind;

    #[test]
    fn a_value_opens_only_in_its_own_row_and_with_a_listed_key() {
        let old_key = BASE64_STANDARD.encode([1_u8; 32]);
        let new_key = BASE64_STANDARD.encode([2_u8; 32]);
        let only_old: Cipher = old_key.parse().unwrap();
        let only_new: Cipher = new_key.parse().unwrap();
        let both: Cipher = format!("{new_key}, {old_key}").parse().unwrap();
        let own_row = Kind::Secret.key("a", "s");
        let other_row = Kind::Secret.key("b", "s");

        let sealed = only_old.seal(&own_row, b"password").unwrap();

        assert_eq!(both.open(&own_row, &sealed).unwrap(), b"password");
        assert!(both.open(&other_row, &sealed).is_err());
        assert!(both.open(&own_row, &sealed[..10]).is_err());
        let error = only_new.open(&own_row, &sealed).unwrap_err();
        assert!(error.to_string().contains("no longer lists"));
    }
}
