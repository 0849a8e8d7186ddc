//! Encrypts credentials with AES-256-GCM. A sealed value is the key's ID, a nonce, then the ciphertext.
//! It is bound to its row, so it cannot be moved to another.

use std::str::FromStr;

use anyhow::{Context, anyhow};
use aws_lc_rs::{
    aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey},
    hmac,
};
use base64::{Engine, prelude::BASE64_STANDARD};

use crate::model::{kind::Key, text};

const ID_LENGTH: usize = 8;

pub struct Cipher {
    current: NamedKey,
    retired: Vec<NamedKey>,
}

struct NamedKey {
    id: String,
    key: RandomizedNonceKey,
    mac: hmac::Key,
}

impl FromStr for Cipher {
    type Err = &'static str;

    /// Keys in base64, with commas between. The first encrypts.
    fn from_str(list: &str) -> Result<Self, Self::Err> {
        const ADVICE: &str =
            "each key must be 32 bytes in base64; make one with `openssl rand -base64 32`";
        let mut keys = list.split(',').map(|encoded| -> Result<_, Self::Err> {
            let bytes = BASE64_STANDARD.decode(encoded.trim()).map_err(|_| ADVICE)?;
            let key = RandomizedNonceKey::new(&AES_256_GCM, &bytes).map_err(|_| ADVICE)?;
            let mac = hmac::Key::new(
                hmac::HMAC_SHA256,
                &[b"request digests ", bytes.as_slice()].concat(),
            );
            Ok(NamedKey {
                id: text::digest(&bytes, ID_LENGTH),
                key,
                mac,
            })
        });
        Ok(Self {
            current: keys.next().ok_or(ADVICE)??,
            retired: keys.collect::<Result<_, _>>()?,
        })
    }
}

impl Cipher {
    fn keys(&self) -> impl Iterator<Item = &NamedKey> {
        [&self.current].into_iter().chain(&self.retired)
    }

    pub(super) fn current_id(&self) -> &[u8] {
        self.current.id.as_bytes()
    }

    pub fn seal(&self, owner: &Key, plain: &[u8]) -> anyhow::Result<Vec<u8>> {
        let mut body = plain.to_vec();
        let nonce = self
            .current
            .key
            .seal_in_place_append_tag(Aad::from(owner.path()), &mut body)
            .map_err(|_| anyhow!("cannot encrypt"))?;
        Ok([self.current_id(), nonce.as_ref(), &body].concat())
    }

    pub fn open(&self, owner: &Key, sealed: &[u8]) -> anyhow::Result<Vec<u8>> {
        let damaged = "the stored credential is damaged; send it again";
        let (id, rest) = sealed.split_at_checked(ID_LENGTH).context(damaged)?;
        let (nonce, body) = rest.split_first_chunk::<NONCE_LEN>().context(damaged)?;
        let named = self.keys().find(|named| named.id.as_bytes() == id);
        let named = named.context("the stored credential was encrypted with a key that TAPESTRY_ENCRYPTION_KEY no longer lists")?;
        let mut body = body.to_vec();
        let plain = named.key.open_in_place(
            Nonce::assume_unique_for_key(*nonce),
            Aad::from(owner.path()),
            &mut body,
        );
        Ok(plain.map_err(|_| anyhow!(damaged))?.to_vec())
    }

    /// Digests of a request under each key, the current one first. A request may hold a password,
    /// and a plain hash of it would let a reader of the database test guesses.
    pub fn digests(&self, request: &[u8]) -> Vec<String> {
        self.keys()
            .map(|named| hex::encode(hmac::sign(&named.mac, request)))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::kind::Kind;

    #[test]
    fn a_value_opens_only_in_its_own_row_and_with_a_listed_key() {
        let [old, new] = [1, 2].map(|byte| BASE64_STANDARD.encode([byte; 32]));
        let (mine, theirs) = (Kind::Secret.key("a", "s"), Kind::Secret.key("b", "s"));
        let sealed = old
            .parse::<Cipher>()
            .unwrap()
            .seal(&mine, b"password")
            .unwrap();
        let both: Cipher = format!("{new}, {old}").parse().unwrap();
        assert_eq!(both.open(&mine, &sealed).unwrap(), b"password");
        assert!(both.open(&theirs, &sealed).is_err());
        assert!(both.open(&mine, &sealed[..10]).is_err());
        assert!(
            new.parse::<Cipher>()
                .unwrap()
                .open(&mine, &sealed)
                .unwrap_err()
                .to_string()
                .contains("no longer lists")
        );
    }
}
